//! What the source alone shows of an expression's type.
//!
//! The expansion asks rustc what `a + b` or `x.len()` means, and each question takes it time. Most
//! code is arithmetic on declared numbers, where there is nothing to ask.

use crate::ast::{Borrow, Evidence, Kind, Mode, Node, Operator, Role};
use Evidence::{NoReference, Nothing, Number, Numbers, Reference};

/// The methods of numbers that give a number.
const NUMERIC: [&str; 12] = [
    "add",
    "sub",
    "mul",
    "shl",
    "shr",
    "abs",
    "min",
    "max",
    "rotate_left",
    "rotate_right",
    "count_ones",
    "sqrt",
];

/// That of `expr`, whose parts are checked.
pub fn of(expr: Node) -> Evidence {
    let is_number = |operand: Node| operand.evidence.get() == Number;
    let number_if = |holds| if holds { Number } else { NoReference };
    match &expr.kind {
        Kind::Int(_)
        | Kind::Float(_)
        | Kind::Logic(..)
        | Kind::Binary(Operator::Comparison(_), ..) => Number,
        Kind::Name(_, binding) => match binding.get() {
            Some(binding) if matches!(binding.role.get(), Role::Array(_)) => NoReference,
            binding => binding.map_or(Nothing, |binding| binding.evidence.get()),
        },
        Kind::Cast(_, ty) => {
            number_if(syn::parse2(ty.clone()).is_ok_and(|ty| crate::parse::is_number(&ty)))
        }
        Kind::Binary(_, left, right) => number_if(is_number(left) && is_number(right)),
        Kind::Unary(_, operand) => number_if(is_number(operand)),
        Kind::Index(base, _) if of_place(base) == Numbers => Number,
        Kind::Borrow(Borrow::Shared | Borrow::Unique, place)
            if let Kind::Slice(base, ..) = place.kind =>
        {
            if of_place(base) == Numbers {
                Numbers
            } else {
                Reference
            }
        }
        Kind::As(Mode::Operand | Mode::CastInteger(_) | Mode::CastFloat(_), inner) => {
            number_if(is_number(inner))
        }
        Kind::As(Mode::Count | Mode::Owned, inner)
        | Kind::Block(_, Some(inner))
        | Kind::Unsafe(inner) => inner.evidence.get(),
        Kind::Op(op) if NUMERIC.contains(&op.name) => {
            number_if(op.args.iter().all(|&arg| is_number(arg)))
        }
        Kind::Method(call) if call.method == "len" && of_place(call.receiver) == Numbers => Number,
        Kind::Method(call)
            if is_number(call.receiver)
                && call.own.is_some_and(|own| NUMERIC.contains(&own.name)) =>
        {
            Number
        }
        Kind::Tuple(_) | Kind::Array(_) | Kind::Repeat(..) | Kind::Struct(..) => NoReference,
        _ => Nothing,
    }
}

/// That of the handle of a place. The name of a local array stands for a slice.
pub fn of_place(place: Node) -> Evidence {
    place.binding().map_or(place.evidence.get(), |binding| binding.evidence.get())
}

pub fn of_local_array(array: Node) -> Evidence {
    let first = match &array.kind {
        Kind::Array(elements) => elements.first(),
        Kind::Repeat(element, _) => Some(element),
        _ => None,
    };
    if first.is_some_and(|first| first.evidence.get() == Number) { Numbers } else { Reference }
}

/// That of the slice that a `for` runs over.
pub fn of_items(source: Node) -> Evidence {
    match &source.kind {
        Kind::Method(call) if call.method == "iter" => of_place(call.receiver),
        Kind::Borrow(_, place) if place.binding().is_some() => of_place(place),
        _ => source.evidence.get(),
    }
}
