//! The types, and how an expression comes by its type.

use super::Generator;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// A `char`, or a struct or an enum that can lie in memory.
    Element,
    /// A struct or an enum that is only a value.
    Aggregate,
}

/// What a type is built into. Wrappers do not nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapper {
    None,
    Option,
    Result,
    Array,
    Slice,
}

impl Wrapper {
    pub const ALL: [Wrapper; 4] =
        [Wrapper::Option, Wrapper::Result, Wrapper::Array, Wrapper::Slice];

    /// What stands before and after the inner type.
    pub fn brackets(self) -> (&'static str, &'static str) {
        match self {
            Wrapper::None => ("", ""),
            Wrapper::Option => ("Option<", ">"),
            Wrapper::Result => ("Result<", ", u8>"),
            Wrapper::Array => ("[", "; 3]"),
            Wrapper::Slice => ("&[", "]"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    name: &'static str,
    class: Class,
    pub bits: u32,
    pub wrapper: Wrapper,
}

macro_rules! types {
    ($($constant:ident $name:ident $class:ident $bits:literal,)*) => {
        impl Ty {
            $(pub const $constant: Ty = Ty { name: stringify!($name), class: Class::$class, bits: $bits, wrapper: Wrapper::None };)*
            const ALL: &[Ty] = &[$(Ty::$constant),*];
        }
    };
}

types! {
    BOOL bool Bool 1, F32 f32 Float 32, F64 f64 Float 64,
    I8 i8 Signed 8, I16 i16 Signed 16, I32 i32 Signed 32, I64 i64 Signed 64, ISIZE isize Signed 64,
    U8 u8 Unsigned 8, U16 u16 Unsigned 16, U32 u32 Unsigned 32, U64 u64 Unsigned 64, USIZE usize Unsigned 64,
    I128 i128 Signed 128, U128 u128 Unsigned 128,
    CHAR char Element 0, WORD Word Element 0, POINT Point Element 0, SUIT Suit Element 0,
    FIGURE Figure Element 0, ENTRY Entry Aggregate 0, ORDERING Ordering Aggregate 0,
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
    pub fn named(name: &str) -> Ty {
        *Ty::ALL.iter().find(|ty| ty.name == name).unwrap_or_else(|| panic!("no type `{name}`"))
    }

    pub fn within(self, wrapper: Wrapper) -> Ty {
        Ty { wrapper, ..self }
    }

    pub fn inner(self) -> Ty {
        self.within(Wrapper::None)
    }

    /// What it holds, if it has that wrapper.
    pub fn inside(self, wrapper: Wrapper) -> Option<Ty> {
        (self.wrapper == wrapper).then(|| self.inner())
    }

    /// Whether a wrapper can hold it.
    pub fn is_element(self) -> bool {
        self.wrapper == Wrapper::None && self.class != Class::Aggregate
    }

    pub fn is_scalar(self) -> bool {
        self.is_number() || self == Ty::BOOL
    }

    pub fn is_int(self) -> bool {
        self.is_element() && matches!(self.class, Class::Signed | Class::Unsigned)
    }

    pub fn is_float(self) -> bool {
        self.is_element() && self.class == Class::Float
    }

    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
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
        let (open, close) = self.wrapper.brackets();
        write!(f, "{open}{}{close}", self.name)
    }
}

impl Generator {
    /// A scalar type that is `such`.
    pub(super) fn ty(&mut self, such: impl Fn(Ty) -> bool) -> Ty {
        self.any_ty(|ty| ty.is_scalar() && such(ty))
    }

    /// A type that is `such`. It is often that of a variable or a function, so that those get used.
    pub(super) fn any_ty(&mut self, such: impl Fn(Ty) -> bool) -> Ty {
        let mut types = Vec::from_iter(self.variables().iter().map(|variable| variable.ty));
        types.extend(self.scope.functions.iter().map(|function| function.result));
        if self.one_in(2) || !types.iter().any(|&ty| such(ty)) {
            types = Ty::ALL.to_vec();
            // These have the most methods of their own.
            let common = [Ty::U8, Ty::U32, Ty::USIZE, Ty::CHAR, Ty::POINT];
            for wrapper in [Wrapper::Option, Wrapper::Option, Wrapper::Result, Wrapper::Array] {
                let any = self.pick(Ty::ALL);
                let held = [any, self.pick(&common)].into_iter().filter(|ty| ty.is_element());
                types.extend(held.map(|ty| ty.within(wrapper)));
            }
            types.extend([Ty::U8, Ty::U16].map(|ty| ty.within(Wrapper::Slice)));
        }
        types.retain(|&ty| such(ty));
        self.pick(&types)
    }

    /// One of the ways to name `ty`.
    pub(super) fn type_name(&mut self, ty: Ty) -> String {
        match self.random.u32(..6) {
            0 if ty.is_scalar() => format!("std::primitive::{ty}"),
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
