//! The marks of a function, and which functions can be pure.

use super::{Callable, FuncDecl, FuncKind, Program};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{Effect, Inst, Op, Ty};
use std::fmt;

/// What the frontend has said about a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    /// A block that calls it is cold.
    pub is_cold: bool,
    /// It has no effect, and its results depend only on its arguments and on what they point at.
    /// The seal refuses a call of a function that has this mark and cannot be pure.
    pub is_pure: bool,
}

impl Marks {
    pub(crate) const NONE: Marks = Marks { is_cold: false, is_pure: false };
    pub(crate) const COLD: Marks = Marks { is_cold: true, ..Marks::NONE };
    pub(crate) const PURE: Marks = Marks { is_pure: true, ..Marks::NONE };

    pub(crate) fn with(self, other: Marks) -> Marks {
        Marks { is_cold: self.is_cold || other.is_cold, is_pure: self.is_pure || other.is_pure }
    }
}

/// As attributes in IR text, each after a space.
impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_pure { " pure" } else { "" })?;
        f.write_str(if self.is_cold { " cold" } else { "" })
    }
}

impl Program {
    /// Whether `inst` is an ordinary call of a pure import.
    #[inline]
    pub fn is_pure_call(&self, inst: &Inst) -> bool {
        inst.op == Op::Call && inst.func().is_some_and(|func| self.func(func).marks.is_pure)
    }

    /// Whether a load may give something else after `inst` than before it.
    #[inline]
    pub fn may_write(&self, inst: &Inst) -> bool {
        (inst.op.effect() == Effect::Writes || inst.op.is_try_call())
            && !matches!(inst.op, Op::Charge | Op::SetRoot)
            && !self.is_pure_call(inst)
    }
}

impl FuncDecl {
    /// Whether its results may depend on memory, although it is pure.
    pub fn reads_memory(&self) -> bool {
        self.signature.params().iter().any(|&ty| ty == Ty::Ptr || ty.pointee().is_some())
    }

    /// Checks that it may be marked as pure.
    pub(crate) fn check_pure(&self) -> Result<(), Error> {
        self.impurity().map_or(Ok(()), |report| Err(report.into()))
    }

    /// The same for an import that is to run `callable`.
    pub(crate) fn check_pure_with(&self, callable: &dyn Callable) -> Result<(), Error> {
        self.impurity_with(Some(callable)).map_or(Ok(()), |report| Err(report.into()))
    }

    /// Why it cannot be pure, if so.
    pub(super) fn impurity(&self) -> Option<Report> {
        match &self.kind {
            FuncKind::Rust { callable, .. } => self.impurity_with(callable.as_deref()),
            FuncKind::C { .. } => self.impurity_with(None),
            _ => Some(self.impure("it is not an import")),
        }
    }

    fn impurity_with(&self, callable: Option<&dyn Callable>) -> Option<Report> {
        Some(self.impure(match callable {
            _ if self.signature.params().iter().any(|ty| ty.is_mutable()) => {
                "it takes a mutable reference"
            }
            // Generated code shares its caller's fuel, and may reach any import.
            Some(it) if it.compiled().is_some() || it.table().is_some() => "it runs generated code",
            Some(it) if it.visits_roots() => "it takes the roots",
            _ => return None,
        }))
    }

    #[cold]
    fn impure(&self, reason: &str) -> Report {
        let message = format!("`{}` cannot be pure: {reason}", self.name);
        Report::new(ErrorKind::BadSignature, message).note("declared", self.location.clone())
    }
}
