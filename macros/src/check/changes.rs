//! What may change while a method's arguments are computed, and which closures change their own variables.
//!
//! Any reference may lead to a receiver, so every write counts, unless Rust's rules for parameters say otherwise.

use super::names::root;
use super::{Checker, evidence};
use crate::ast::{
    Binding, Borrow, Callee, Captures, Closure, Effect, Evidence, Kind, MethodCall, Node, Param,
};
use crate::mistake::{Mistake, Result};
use proc_macro2::Ident;
use std::ptr;

#[derive(Default)]
pub struct Changes<'a> {
    /// How many expressions so far may write.
    count: usize,
    /// The function's parameters that are not `mut`.
    parameters: Vec<(&'a Binding<'a>, Reached)>,
    /// The loops and labelled blocks around, innermost last.
    repeats: Vec<Repeat>,
}

/// Code that may run many times, with the numbers of the names and the closures outside it.
struct Repeat {
    names: usize,
    closures: usize,
}

/// What can write whatever a parameter leads to.
#[derive(Clone, Copy)]
enum Reached {
    /// It is a shared reference.
    Never,
    ByItsName,
}

impl<'a> Changes<'a> {
    pub fn add_parameters(&mut self, params: &[Param<'a>]) {
        for Param { pattern, ty } in params {
            let text = ty.as_ref().map(|ty| ty.tokens.to_string()).unwrap_or_default();
            let is_shared = text.starts_with('&') && !text.contains("mut");
            let reached = if is_shared { Reached::Never } else { Reached::ByItsName };
            self.parameters.extend(pattern.name().filter(|it| !it.mutable).map(|it| (it, reached)));
        }
    }

    /// Counts `expr`, whose parts are checked, if it may write by itself.
    pub fn note(&mut self, expr: Node<'a>) {
        let writes = match &expr.kind {
            Kind::Assign(..) | Kind::Update(..) | Kind::Borrow(Borrow::Unique, _) => true,
            Kind::Host(host) => host.block.is_some(),
            Kind::Op(op) => op.effect == Effect::Writes,
            Kind::Method(call) => may_write(call),
            Kind::Call { args, target, .. } => {
                matches!(target.get(), Callee::Closure(_))
                    || args.iter().any(|arg| arg.evidence.get() != Evidence::Number)
            }
            // A pattern may bind a `&mut`, but only one of the above can write through that.
            _ => false,
        };
        self.count += usize::from(writes);
    }
}

/// Whether the method itself may write. One with a common name may be the user's, and take `&mut self`.
pub fn may_write(call: &MethodCall) -> bool {
    let receiver = evidence::of_place(call.receiver);
    call.own.is_none_or(|own| {
        let may_be_users = own.is_common && receiver != Evidence::Numbers;
        receiver != Evidence::Number
            && (own.effect == Effect::Writes || own.mutates || may_be_users)
    })
}

impl<'a> Checker<'a, '_> {
    pub(super) fn method_call(&mut self, call: &MethodCall<'a>) -> Result<()> {
        self.place(call.receiver)?;
        let name = root(call.receiver);
        if call.own.is_none_or(|own| own.mutates) {
            name.inspect(|binding| binding.note(|uses| uses.as_array = true));
        }
        if may_write(call) {
            self.changed(call.receiver);
        }
        let mentions = || name.map(|binding| binding.uses.get().count);
        let before = (self.changes.count, mentions());
        self.arguments(&call.args)?;

        let mut parameters = self.changes.parameters.iter();
        let is_reached = match parameters.find(|it| name.is_some_and(|name| ptr::eq(it.0, name))) {
            Some((_, Reached::Never)) => false,
            Some((_, Reached::ByItsName)) => mentions() != before.1,
            None => true,
        };
        // A closure runs only once the language's own method has read its receiver.
        let has_values = call.args.iter().any(|arg| !matches!(arg.kind, Kind::Closure(_)));
        call.may_change.set(is_reached && has_values && self.changes.count != before.0);
        Ok(())
    }

    /// Checks code that may run many times.
    pub(super) fn repeated(&mut self, check: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.changes
            .repeats
            .push(Repeat { names: self.names.len(), closures: self.closures.len() });
        check(self)?;
        self.changes.repeats.pop();
        Ok(())
    }

    /// Checks a use of `closure`, whose `name` is at `at` among the names.
    ///
    /// Rust may copy a closure that is passed or moved, and here the two would share their variables.
    /// So one that changes them may be passed only once, and not be used afterwards.
    pub(super) fn use_closure(
        &self,
        name: &Ident,
        closure: &'a Closure<'a>,
        at: usize,
    ) -> Result<()> {
        if !closure.has_state.get() {
            return Ok(());
        }
        let depth = self.closures.partition_point(|&(_, outside)| outside <= at);
        let takes = |(other, _): &(&Closure, _)| !matches!(other.captures, Captures::ByReference);
        let owner = self.closures.get(depth).filter(|first| takes(first)).map(|first| first.0);
        let is_repeated =
            self.changes.repeats.iter().any(|it| at < it.names && it.closures <= depth);
        let is_copied = self.closures.iter().skip(depth + 1).any(takes)
            || owner.is_some() && is_repeated
            || closure.owner.get().is_some_and(|known| owner.is_none_or(|it| !ptr::eq(it, known)));
        if is_copied {
            let message = format!(
                "`{name}` changes its own variables, so it cannot be copied, and can be passed only once\n\
                 help: pass a closure that calls it and has no `move`, as in `|x| {name}(x)`"
            );
            return Err(Mistake::at(name.span(), message));
        }
        closure.owner.set(owner);
        owner.inspect(|owner| owner.has_state.set(true));
        Ok(())
    }

    /// Notes that `place`, which is checked, may be written.
    pub(super) fn changed(&self, place: Node<'a>) {
        let Some(variable) = root(place) else { return };
        for (closure, _) in &self.closures {
            if matches!(closure.captures, Captures::ByValue(_))
                && closure.variables.borrow().iter().any(|&own| ptr::eq(own, variable))
            {
                closure.has_state.set(true);
            }
        }
    }
}
