//! Closures inside the closure, and what they may borrow.
//!
//! Several closures of one expression are alive at once. So each thing that can be changed is either
//! read by all of them, or offered to the first that takes it. The rest log through `note`.

use super::iterators::Item;
use super::scope::Access;
use super::templates::Bindings;
use super::types::Typing::{Given, Own};
use super::{Generator, statements};

impl Generator {
    /// Runs `write` for code during all of which its closures may be alive.
    pub(super) fn lending<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        self.scoped(|g| {
            for access in g.scope.accesses().filter(|access| **access == Access::Write) {
                *access = if g.random.bool() { Access::Offered } else { Access::Read };
            }
            write(g)
        })
    }

    /// Runs `write` with some of what is offered, which nothing after it can then use.
    pub(super) fn borrowing<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        let mut inner = self.scope.clone();
        for (inside, outside) in inner.accesses().zip(self.scope.accesses()) {
            if *inside == Access::Offered && self.random.u32(..3) > 0 {
                (*inside, *outside) = (Access::Write, Access::None);
            } else if *inside == Access::Offered {
                *inside = Access::None;
            }
        }
        self.scoped(|g| {
            g.scope = inner;
            write(g)
        })
    }
}

/// A closure whose `signature` is like `T,&U|R`.
pub fn closure(
    g: &mut Generator,
    bindings: &mut Bindings,
    signature: &'static str,
    names_types: bool,
) -> String {
    let (params, result) = signature.split_once('|').unwrap();
    let result = (result != "()").then(|| bindings.ty(g, result));
    g.borrowing(|g| {
        (g.scope.result, g.scope.targets) = (result, Vec::new());
        let moves = g.one_in(8);
        if moves {
            (g.scope.log, g.scope.array, g.scope.has_captures) =
                (Access::None, Access::None, false);
        }
        let mut bound = Vec::new();
        let params = Vec::from_iter(params.split_terminator(',').map(|param| {
            let item = match param.trim_start_matches('&') {
                "@" => bindings.item.clone().unwrap(),
                ty => Item::Value(bindings.ty(g, ty)),
            };
            let item = if param.starts_with('&') { Item::Reference(Box::new(item)) } else { item };
            match (item.pattern(g, &mut bound), item) {
                (pattern, Item::Value(ty)) if names_types => format!("{pattern}: {ty}"),
                (pattern, _) => pattern,
            }
        }));
        let head = format!("{}|{}|", if moves { "move " } else { "" }, params.join(", "));
        let mut effects = if g.one_in(3) { String::new() } else { statements::trace(g, &bound) };
        if g.one_in(3) {
            effects += &statements::assignment(g, ()).unwrap_or_else(|| statements::some(g));
        }
        match result {
            None => format!("{head} {{ {effects} }}"),
            Some(ty) if names_types || g.one_in(4) => {
                effects += &statements::let_tried(g, ()).unwrap_or_default();
                format!("{head} -> {ty} {{ {effects} {} }}", g.operand(ty, Given))
            }
            Some(ty) if effects.is_empty() => format!("{head} {}", g.operand(ty, Own)),
            Some(ty) => format!("{head} {{ {effects} {} }}", g.operand(ty, Own)),
        }
    })
}
