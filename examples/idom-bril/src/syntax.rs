//! A Bril program as it was written. Names borrow from the source text.

use idom::{Const, Location, Ty};
use std::fmt;

/// Why a program is refused.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Refuses the program because of what is written at `at`.
pub fn refuse<T>(at: &Location, message: impl fmt::Display) -> Result<T> {
    Err(format!("{at}: {message}").into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Int,
    Bool,
    Float,
    Char,
}

/// A base type inside `depth` layers of `ptr<..>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub base: Base,
    pub depth: usize,
}

pub const INT: Type = Type { base: Base::Int, depth: 0 };
pub const BOOL: Type = Type { base: Base::Bool, depth: 0 };
pub const FLOAT: Type = Type { base: Base::Float, depth: 0 };
pub const CHAR: Type = Type { base: Base::Char, depth: 0 };

impl Type {
    /// What a pointer of this type points at.
    pub fn pointee(self) -> Option<Type> {
        Some(Type { depth: self.depth.checked_sub(1)?, ..self })
    }

    /// The IR type that holds it. A pointer is packed into an integer, as `heap` describes.
    pub fn ty(self) -> Ty {
        match self {
            BOOL => Ty::Bool,
            FLOAT => Ty::F64,
            CHAR => Ty::I32,
            _ => Ty::I64,
        }
    }

    /// Reads a constant, or an argument of `main`. A character has no quotes or escapes here.
    pub fn constant(self, text: &str) -> Option<Const> {
        match self {
            INT => text.parse().ok().map(Const::I64),
            BOOL => text.parse().ok().map(Const::Bool),
            FLOAT => text.parse().ok().map(Const::F64),
            CHAR => text.parse::<char>().ok().map(|c| u32::from(c).into()),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base = match self.base {
            Base::Int => "int",
            Base::Bool => "bool",
            Base::Float => "float",
            Base::Char => "char",
        };
        write!(f, "{}{base}{}", "ptr<".repeat(self.depth), ">".repeat(self.depth))
    }
}

/// `name: type`.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub name: &'a str,
    pub ty: Type,
}

/// `dest = op operands;`, with the operands sorted by kind.
#[derive(Debug)]
pub struct Instruction<'a> {
    pub at: Location,
    pub dest: Option<Binding<'a>>,
    pub op: &'a str,
    pub constant: Option<Const>,
    pub args: Vec<&'a str>,
    /// With their `@`.
    pub funcs: Vec<&'a str>,
    /// With their `.`.
    pub labels: Vec<&'a str>,
}

/// The instructions from one label to the next.
#[derive(Debug)]
pub struct Section<'a> {
    pub at: Location,
    /// With its `.`. A function's first section is called `entry`, which no jump can name.
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub at: Location,
    /// With its `@`.
    pub name: &'a str,
    pub params: Vec<Binding<'a>>,
    pub result: Option<Type>,
    pub sections: Vec<Section<'a>>,
    /// The closing brace.
    pub end: Location,
}
