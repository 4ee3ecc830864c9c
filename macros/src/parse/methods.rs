//! The methods that the language has. They are found by name, so they work on generic values too.

use super::{Parser, bare, refuse};
use crate::ast::{Choice, Expr, Hint, Method, Op};
use proc_macro2::Ident;
use quote::{quote, quote_spanned};
use syn::{Error, Expr as Rust, Result};

const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

/// What a method is called on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    Number,
    Integer,
    /// A `u8`, which Rust takes by reference.
    Byte,
    Float,
    Pointer,
    Slice,
    MutableSlice,
    /// A slice or an atomic.
    Place,
    Atomic,
    /// A vector or a mask.
    Vector,
    /// The same, for a method that takes generic arguments.
    GenericVector,
    /// The `Result` or the `Option` that another method gives.
    Enum,
}

/// A method that vectors have too, in a form of their own.
const fn either(name: &'static str) -> Method {
    Method::Chosen(Choice::Number, name)
}

/// A receiver, the number of other arguments, the kind of method, and the names. A name that
/// differs in the builder is written `rust=builder`.
type Family = (Receiver, usize, fn(&'static str) -> Method, &'static str);

const METHODS: &[Family] = &[
    (Receiver::Number, 0, Method::Block, "abs"),
    (Receiver::Number, 1, Method::Ops, "min max"),
    (Receiver::Number, 2, Method::Ops, "clamp"),
    (Receiver::Integer, 0, Method::Block, "swap_bytes wrapping_neg=neg wrapping_abs=abs"),
    (
        Receiver::Integer,
        1,
        Method::Block,
        "rotate_left rotate_right wrapping_shl=shl wrapping_shr=shr",
    ),
    (
        Receiver::Integer,
        0,
        either,
        "count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones \
         is_negative is_positive signum",
    ),
    (Receiver::Integer, 0, Method::Ops, "is_power_of_two unsigned_abs"),
    (Receiver::Integer, 1, either, "abs_diff saturating_add saturating_sub"),
    (Receiver::Integer, 2, Method::Ops, "carrying_add borrowing_sub carrying_mul"),
    (Receiver::Integer, 3, Method::Ops, "carrying_mul_add"),
    (
        Receiver::Integer,
        1,
        Method::Ops,
        "overflowing_add overflowing_sub overflowing_mul wrapping_add=add wrapping_sub=sub \
         wrapping_mul=mul wrapping_rem pow wrapping_pow=pow wrapping_div rem_euclid \
         div_euclid saturating_mul widening_mul",
    ),
    (
        Receiver::Byte,
        0,
        Method::Ops,
        "is_ascii_digit is_ascii_lowercase is_ascii_uppercase is_ascii_alphabetic",
    ),
    (Receiver::Float, 0, Method::Block, "sqrt floor ceil trunc round_ties_even"),
    (Receiver::Float, 0, either, "to_bits is_nan is_finite is_infinite fract recip round"),
    (Receiver::Float, 1, Method::Ops, "copysign"),
    (Receiver::Float, 2, Method::Ops, "mul_add"),
    (Receiver::Pointer, 0, Method::Ops, "is_null"),
    (Receiver::Pointer, 1, Method::Ops, "wrapping_offset=offset"),
    (Receiver::Pointer, 0, Method::Unsafe, "read=load read_unaligned=load"),
    (
        Receiver::Pointer,
        1,
        Method::Unsafe,
        "add=add_elements sub=sub_elements offset write=store write_unaligned=store",
    ),
    (Receiver::Slice, 0, Method::Block, "len"),
    (Receiver::Slice, 0, Method::Ops, "is_empty"),
    (Receiver::MutableSlice, 0, Method::Block, "as_mut_ptr=as_ptr"),
    (Receiver::MutableSlice, 1, Method::Writes, "fill"),
    (Receiver::Place, 0, |name| Method::Chosen(Choice::Place, name), "as_ptr"),
    (Receiver::Place, 2, |name| Method::Chosen(Choice::Place, name), "swap"),
    (Receiver::Atomic, 1, Method::Writes, "load=atomic_load fetch_not"),
    (
        Receiver::Atomic,
        2,
        Method::Writes,
        "store=atomic_store fetch_add fetch_sub fetch_and fetch_nand fetch_or fetch_xor fetch_min \
         fetch_max",
    ),
    (
        Receiver::Atomic,
        4,
        Method::Writes,
        "compare_exchange compare_exchange_weak=compare_exchange",
    ),
    (Receiver::Enum, 0, Method::Ops, "is_ok is_err is_some is_none unwrap"),
    (Receiver::Enum, 1, Method::Ops, "unwrap_or"),
    (
        Receiver::Vector,
        0,
        Method::Ops,
        "reduce_sum reduce_product reduce_min reduce_max reduce_and reduce_or reduce_xor reverse \
         saturating_neg saturating_abs is_sign_negative is_sign_positive to_le_bytes \
         to_ne_bytes=to_le_bytes any all first_set to_bitmask to_simd to_int=to_simd",
    ),
    (
        Receiver::Vector,
        1,
        Method::Ops,
        "simd_eq simd_ne simd_lt simd_le simd_gt simd_ge simd_min simd_max swizzle_dyn interleave \
         deinterleave test",
    ),
    (Receiver::Vector, 1, Method::Writes, "copy_to_slice"),
    (Receiver::Vector, 2, Method::Ops, "simd_clamp select set"),
    (
        Receiver::GenericVector,
        0,
        Method::Ops,
        "cast=cast_lanes extract rotate_elements_left rotate_elements_right",
    ),
    (Receiver::GenericVector, 1, Method::Ops, "resize shift_elements_left shift_elements_right"),
];

/// Whether numbers, pointers or slices have this method. A Rust value may well have any other.
pub(super) fn is_method(name: &Ident) -> bool {
    use Receiver::{Atomic, Enum, GenericVector, Vector};
    entry(name)
        .is_some_and(|(receiver, ..)| !matches!(receiver, Atomic | Enum | GenericVector | Vector))
}

/// Whether the language has `ty::name`. Any other function is Rust's to run.
pub(super) fn is_built_in(ty: &Ident, name: &Ident) -> bool {
    let is_among = |types: &[&str]| types.iter().any(|primitive| ty == primitive);
    let receiver = match name.to_string().as_str() {
        "from" => Some(Receiver::Number),
        "from_bits" => Some(Receiver::Float),
        // Stable Rust lacks these, so such a path names a function of the user's own trait.
        "widening_mul" => None,
        "carrying_add" | "borrowing_sub" | "carrying_mul" | "carrying_mul_add"
            if ty.to_string().starts_with('i') =>
        {
            None
        }
        _ => entry(name).map(|(receiver, ..)| receiver),
    };
    match receiver {
        Some(Receiver::Number) => is_among(&INTEGERS) || is_among(&FLOATS),
        Some(Receiver::Integer) => is_among(&INTEGERS),
        Some(Receiver::Byte) => ty == "u8",
        Some(Receiver::Float) => is_among(&FLOATS),
        _ => false,
    }
}

fn entry(name: &Ident) -> Option<(Receiver, usize, Method)> {
    METHODS.iter().find_map(|&(receiver, arity, method, names)| {
        let mut names =
            names.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
        let (_, builder) = names.find(|(rust, _)| name == rust)?;
        Some((receiver, arity, method(builder)))
    })
}

fn find(name: &Ident, given: usize) -> Result<(Receiver, Method)> {
    // With an argument, these are the methods of iterators.
    let takes_closure = given == 1 && (name == "any" || name == "all");
    if let Some((receiver, arity, method)) = entry(name).filter(|_| !takes_closure) {
        return arguments(name, arity, given).map(|()| (receiver, method));
    }
    let text = name.to_string();
    let instead = match text.as_str() {
        "iter" | "iter_mut" | "into_iter" | "sum" | "map" | "fold" | "filter" | "any" | "all"
        | "count" | "for_each" | "contains" => "write a `for` loop",
        "get" | "get_mut" | "first" | "last" => "compare with `len()`, and index",
        "to_array" => "give the array a `let` of its own, or index it, or loop over it",
        "fetch_update" | "try_update" | "update" => "write a loop with `compare_exchange`",
        "into" | "try_into" | "cast_mut" | "cast_const" => "convert with `as`",
        _ if text.starts_with("checked_") => {
            "use `overflowing_add`, `_sub` or `_mul`, or compare first"
        }
        _ => {
            "to call it while generating, write `host!(...)` around the call; \
              to call Rust at run time, write a path, as in `f64::exp(x)`"
        }
    };
    refuse(name, &format!("method `{name}`"), instead)
}

pub(super) fn arguments(name: &Ident, wanted: usize, given: usize) -> Result<()> {
    if wanted == given {
        return Ok(());
    }
    let plural = if wanted == 1 { "" } else { "s" };
    Err(Error::new(name.span(), format!("`{name}` takes {wanted} argument{plural}, not {given}")))
}

/// A call of `method`, whose receiver is the first of `args`.
fn operation(method: Method, mut args: Vec<Expr>) -> Op {
    let counts = matches!(method, Method::Block("rotate_left" | "rotate_right" | "shl" | "shr"));
    if let Some(count) = args.pop_if(|_| counts) {
        args.push(count.hinted(Hint::Count));
    }
    Op::new(method, args)
}

impl Parser<'_> {
    /// `f64::from_bits(x)`, `i64::from(x)`, or a method that is called as `u32::min(x, y)`.
    pub(super) fn associated(&mut self, ty: &Ident, name: &Ident, args: Vec<Rust>) -> Result<Expr> {
        let special = match name.to_string().as_str() {
            "from" => Some(("from", quote_spanned!(name.span()=> ::<#ty, _>))),
            "from_bits" => Some(("from_bits", quote!(::<#ty>))),
            _ => None,
        };
        if let Some((method, turbofish)) = special {
            arguments(name, 1, args.len())?;
            let op = Op::new(Method::Ops(method), self.exprs(args)?);
            return Ok(Op { turbofish, ..op }.at(name.span()));
        }
        let (receiver, method) = find(name, args.len().saturating_sub(1))?;
        let mut args = args.into_iter();
        let first = match (receiver, args.next().map(bare)) {
            (_, None) => return arguments(name, 1, 0).map(|()| Expr::unit(name.span())),
            (Receiver::Byte, Some(Rust::Reference(borrow))) => self.operand(*borrow.expr)?,
            (Receiver::Byte, Some(first)) => self.operand(first)?,
            (_, Some(first)) => self.expr(first)?,
        };
        let args = [first.ascribed(ty)].into_iter().chain(self.exprs(args)?);
        Ok(operation(method, args.collect()).at(name.span()))
    }

    pub(super) fn method_call(&mut self, call: syn::ExprMethodCall) -> Result<Expr> {
        let span = call.method.span();
        let (receiver, method) = find(&call.method, call.args.len())?;
        let turbofish = match &call.turbofish {
            None => quote!(),
            Some(given) if receiver == Receiver::GenericVector => {
                let given = given.args.iter();
                quote_spanned!(span=> ::<#(#given,)* _>)
            }
            Some(given) => {
                return Err(Error::new_spanned(given, "this method takes no type arguments"));
            }
        };
        let mut args = vec![match receiver {
            Receiver::Atomic => return self.atomic(method, call),
            Receiver::Place if call.method == "swap" => return self.swap(call),
            Receiver::Place => self.place(*call.receiver)?,
            Receiver::Vector if call.method == "set" => {
                return self.set_lane(&call.method, *call.receiver, Vec::from_iter(call.args));
            }
            Receiver::Slice => self.slice(*call.receiver)?,
            Receiver::MutableSlice => {
                Op::new(Method::Ops("borrow_mut"), [self.slice(*call.receiver)?]).at(span)
            }
            _ => self.operand(*call.receiver)?,
        }];
        args.extend(self.exprs(call.args)?);
        Ok(Op { turbofish, ..operation(method, args) }.at(span))
    }
}
