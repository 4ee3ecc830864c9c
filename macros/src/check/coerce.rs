//! What a context wants of its value: a `*const` for a `*mut`, and an array for a Rust array, which is
//! otherwise a slice.
//!
//! As in Rust, that happens in each arm and each member of a tuple, so the arms may differ.

use crate::ast::{Kind, Node, Pattern, PatternKind};
use proc_macro2::TokenStream;

/// Visits each expression whose value may be that of `expr`, which must be checked already.
fn each_result<'a>(expr: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
    match &expr.kind {
        _ if expr.diverges.get() => {}
        Kind::Block(_, tail) => tail.iter().for_each(|tail| each_result(tail, visit)),
        Kind::Unsafe(body) => each_result(body, visit),
        Kind::If(clauses, Some(last)) => clauses
            .iter()
            .map(|(_, body)| body)
            .chain([last])
            .for_each(|body| each_result(body, visit)),
        Kind::Match(_, arms) => arms.iter().for_each(|arm| each_result(arm.body, visit)),
        Kind::HostIf(arms) | Kind::HostMatch(_, arms) => {
            arms.iter().for_each(|arm| each_result(arm.body, visit))
        }
        _ => visit(expr),
    }
}

/// Notes that an array would be wanted as a value.
pub fn own(expr: Node) {
    each_result(expr, &mut |result| match (&result.kind, result.binding()) {
        (Kind::Tuple(members), _) => members.iter().copied().for_each(own),
        (_, Some(binding)) => binding.note(|uses| uses.as_array = true),
        (_, None) => result.is_owned.set(true),
    });
}

pub fn wants_array(pattern: &Pattern) -> bool {
    matches!(&pattern.kind, PatternKind::Elements(list) if list.is_slice)
}

/// Notes that `expr` is a function's result. `types` has one entry for each of its members.
pub fn coerce(expr: Node, types: &[Option<TokenStream>]) {
    own(expr);
    each_result(expr, &mut |result| match (&result.kind, types) {
        (Kind::Tuple(members), _) => {
            members.iter().zip(types.chunks(1)).for_each(|(member, ty)| coerce(member, ty))
        }
        // These may take their type from the result, as `as _` does, and a coercion would hide it.
        (Kind::Host(_), _) => {}
        (Kind::Cast(_, target), _) if has_hole(target) => {}
        (_, [ty]) => _ = result.coercion.replace(ty.clone()),
        _ => {}
    });
}

/// Whether a type leaves part of itself to inference.
fn has_hole(ty: &TokenStream) -> bool {
    ty.to_string().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "_")
}
