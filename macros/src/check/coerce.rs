//! Turns a `*mut T` that a function returns into the `*const T` that it declares.
//!
//! As in Rust, that happens in each arm and each member of a tuple, so the arms may differ.

use crate::ast::{Expr, Kind, Method, Op};
use proc_macro2::TokenStream;

/// `expr` must be checked already. `types` has one entry for each of its members.
pub fn coerce(expr: &mut Expr, types: &[Option<TokenStream>]) {
    if expr.diverges || types.iter().all(Option::is_none) {
        return;
    }
    match (&mut expr.kind, types) {
        (Kind::Block(_, tail), _) => tail.iter_mut().for_each(|tail| coerce(tail, types)),
        (Kind::Unsafe(body), _) => coerce(body, types),
        (Kind::If(clauses, Some(last)), _) => {
            clauses.iter_mut().for_each(|(_, body)| coerce(body, types));
            coerce(last, types);
        }
        (Kind::Match(_, arms), _) => arms.iter_mut().for_each(|arm| coerce(&mut arm.body, types)),
        (Kind::HostIf(arms) | Kind::HostMatch(_, arms), _) => {
            arms.iter_mut().for_each(|arm| coerce(&mut arm.body, types))
        }
        (Kind::Tuple(members), _) => {
            members.iter_mut().zip(types.chunks(1)).for_each(|(member, ty)| coerce(member, ty))
        }
        // These may take their type from the result, as `as _` does, and a coercion would hide it.
        (Kind::Host(_), _) => {}
        (Kind::Op(Op { method: Method::Block("cast"), turbofish, .. }), _)
            if has_hole(turbofish) => {}
        (_, [Some(ty)]) => *expr = std::mem::replace(expr, Expr::unit(expr.span)).ascribed(ty),
        _ => {}
    }
}

/// Whether a cast's `::<Target, _>` leaves part of the target to inference.
fn has_hole(turbofish: &TokenStream) -> bool {
    turbofish
        .to_string()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|&word| word == "_")
        .count()
        > 1
}
