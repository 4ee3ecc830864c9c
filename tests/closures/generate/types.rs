//! The scalar types, and how an expression comes by its type.

use super::Generator;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    name: &'static str,
    pub class: Class,
    pub bits: u32,
}

macro_rules! types {
    ($($constant:ident $name:ident $class:ident $bits:literal,)*) => {
        impl Ty {
            $(pub const $constant: Ty = Ty { name: stringify!($name), class: Class::$class, bits: $bits };)*
            const ALL: &[Ty] = &[$(Ty::$constant),*];
        }
    };
}

types! {
    BOOL bool Bool 1, F32 f32 Float 32, F64 f64 Float 64,
    I8 i8 Signed 8, I16 i16 Signed 16, I32 i32 Signed 32, I64 i64 Signed 64, ISIZE isize Signed 64,
    U8 u8 Unsigned 8, U16 u16 Unsigned 16, U32 u32 Unsigned 32, U64 u64 Unsigned 64, USIZE usize Unsigned 64,
    I128 i128 Signed 128, U128 u128 Unsigned 128,
}

/// Where the type of an expression comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// Its context gives it, sooner or later, so it may be all unsuffixed literals.
    Given,
    /// It must show by itself, as for the receiver of a method.
    Own,
}

impl Ty {
    pub fn is_int(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn is_number(self) -> bool {
        self != Ty::BOOL
    }

    pub fn has_sign(self) -> bool {
        matches!(self.class, Class::Signed | Class::Float)
    }

    /// The least and the greatest value of an integer type, as far as an `i128` goes.
    pub fn limits(self) -> (i128, i128) {
        let greatest = i128::MAX >> (128 - self.bits);
        if self.has_sign() { (!greatest, greatest) } else { (0, greatest << 1 & i128::MAX | 1) }
    }

    /// What is needed where the context says nothing: literals are then `i32` and `f64`.
    pub fn unconstrained(self) -> Typing {
        if self == Ty::I32 || self == Ty::F64 { Typing::Given } else { Typing::Own }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Generator {
    /// A type that is `such`. It is often that of a variable, so that variables get used.
    pub(super) fn ty(&mut self, such: impl Fn(Ty) -> bool) -> Ty {
        let mut types = Vec::from_iter(self.variables().iter().map(|variable| variable.ty));
        if self.one_in(2) || !types.iter().any(|&ty| such(ty)) {
            types = Ty::ALL.to_vec();
        }
        types.retain(|&ty| such(ty));
        self.pick(&types)
    }

    /// One of the ways to name `ty`.
    pub(super) fn type_name(&mut self, ty: Ty) -> String {
        match self.random.u32(..6) {
            0 => format!("std::primitive::{ty}"),
            1 => self.macros.fragment("ty", ty.to_string()).unwrap_or(ty.to_string()),
            _ => ty.to_string(),
        }
    }

    /// The typings of `count` expressions that share one type. If that must show, one shows it.
    pub(super) fn typings(&mut self, count: usize, typing: Typing) -> Vec<Typing> {
        let mut typings = vec![Typing::Given; count];
        typings[self.random.usize(..count)] = typing;
        typings
    }
}
