//! What vectors add to the syntax: constant lanes, arrays of lanes, and the functions that make one.

use super::atomics::spelt_ordering;
use super::{Parser, bare, peek};
use crate::ast::{Kind, Mode, Node, Op};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Lit, Result, UnOp};

/// The functions that are instructions if rustc finds that they are those of `idom` or of `std`,
/// with the number of their arguments.
const FUNCTIONS: [(usize, &str); 4] = [
    (
        1,
        "splat from_array from_slice from_bits from_le_bytes from_ne_bytes from_bitmask \
         load_or_default fence from_ptr",
    ),
    (2, "load_or gather_or_default"),
    (3, "gather_or"),
    (4, "gather_select"),
];

/// The method of `Pick` that decides what the function at `path` is.
pub(super) fn chooser(path: &syn::Path, args: &[Rust]) -> Option<&'static str> {
    let name = &path.segments.last()?.ident;
    let (_, names) = FUNCTIONS.iter().find(|(arity, _)| *arity == args.len())?;
    match names.split(' ').find(|&own| name == own)? {
        // Its choice copies the callee, which a closure may not allow.
        "from_ptr" if path.segments.len() == 1 => None,
        "fence" if spelt_ordering(&args[0]).is_some_and(|it| it == "Relaxed") => {
            Some("relaxed_fence")
        }
        other => Some(other),
    }
}

/// How many lanes the text of `indices` needs in all, as far as they are literals.
fn lanes_needed(indices: &Rust) -> u32 {
    let value = |index: &Rust| match peek(index) {
        Rust::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse::<u16>().ok(),
        _ => None,
    };
    let greatest = match indices {
        Rust::Array(list) => list.elems.iter().filter_map(value).max(),
        Rust::Repeat(repeat) => value(&repeat.expr),
        _ => None,
    };
    greatest.map_or(0, |index| u32::from(index) + 1)
}

impl<'a> Parser<'a> {
    /// The argument of `from_array`, as a Rust array or whatever its name stands for.
    pub(super) fn lanes(&mut self, array: Rust) -> Result<Node<'a>> {
        let array = bare(array);
        let span = array.span();
        let lanes = match array {
            Rust::Repeat(syn::ExprRepeat { expr, len, .. }) => {
                let copies = Op::new("copies", [self.expr(*expr)?]);
                self.op(Op { turbofish: quote!(::<{ #len }, _>), ..copies }, span)
            }
            Rust::Unary(syn::ExprUnary { op: UnOp::Deref(_), ref expr, .. })
                if matches!(peek(expr), Rust::Lit(_)) =>
            {
                self.captured(array, span)
            }
            other => self.expr(other)?,
        };
        Ok(self.taken_as(Mode::Borrowed, lanes))
    }

    /// `simd_swizzle!(vector, indices)` or `simd_swizzle!(first, second, indices)`.
    pub(super) fn swizzle(&mut self, mut args: Vec<Rust>, span: Span) -> Result<Kind<'a>> {
        let (Some(indices), sources @ 1..=2) = (args.pop().map(bare), args.len()) else {
            let usage = "write `simd_swizzle!(vector, [1, 0])`, or `simd_swizzle!(a, b, [0, 2])`";
            return Err(Error::new(span, usage));
        };
        let least = lanes_needed(&indices).div_ceil(sources as u32).next_power_of_two().max(2);
        let least = least as usize;
        let method = if sources == 1 { "swizzle" } else { "shuffle" };
        let sources = args.into_iter().map(|source| self.operand(source));
        let op = Op::new(method, sources.collect::<Result<Vec<_>>>()?);
        Ok(Kind::Op(Op {
            turbofish: quote_spanned!(span=> ::<#least, _, _>),
            rest: self.rust(indices),
            ..op
        }))
    }
}
