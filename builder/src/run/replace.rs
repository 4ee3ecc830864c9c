//! Replacing a function of code that may be running. The checks are here, and the engine does the rest.

use super::{Code, Compiled};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::FuncId;
use crate::module::Func;
use crate::program::FuncKind;
use std::panic::Location;

impl Code {
    /// Makes every later call of `func` in this code run `with`. Calls that have begun, on any
    /// thread, finish in the old code, which is freed after the last of them.
    ///
    /// This code now holds `with`. If `with` holds this code too, by importing from it, both live
    /// until [`restore`](Self::restore) or another replacement.
    ///
    /// # Errors
    /// If `func` is not from [`Module::replaceable`](crate::Module::replaceable), the signatures
    /// differ, or `func` is safe to call and `with` is not.
    #[track_caller]
    pub fn replace<P, R>(&self, func: Func<P, R>, with: &Compiled<P, R>) -> Result<(), Error> {
        let id = self.replaceable(func)?;
        let decl = self.0.program.func(id);
        let name = &decl.name;
        let report = if decl.signature != *with.signature() {
            let (old, new) = (&decl.signature, with.signature());
            let message = format!("`{name}` has the signature `{old}`, not `{new}`");
            Report::new(ErrorKind::TypeMismatch, message)
        } else if self.0.safety.is_safe(id)
            && let Some(why) = with.code.objection(with.func)
        {
            let message = format!("`{name}` takes only a safe replacement, and {}", why.message);
            Report { message, help: None, ..why }
        } else {
            // SAFETY: the signature and the verdict were just compared.
            return unsafe { self.0.engine.replace(id, Some(with.clone().into_dyn())) };
        };
        Err(report.note("replaced", Location::caller()).into())
    }

    /// Makes `func` run its first definition again, and lets go of its replacement.
    ///
    /// # Errors
    /// If `func` is not from [`Module::replaceable`](crate::Module::replaceable).
    #[track_caller]
    pub fn restore<P, R>(&self, func: Func<P, R>) -> Result<(), Error> {
        let id = self.replaceable(func)?;
        // SAFETY: there is no replacement to vouch for.
        unsafe { self.0.engine.replace(id, None) }
    }

    #[track_caller]
    fn replaceable<P, R>(&self, func: Func<P, R>) -> Result<FuncId, Error> {
        let id = self.complete(func)?;
        match self.0.program.func(id).kind {
            FuncKind::Replaceable { .. } => Ok(id),
            _ => Err(self.unfit(id, "replaceable", "make one with `Module::replaceable`")),
        }
    }
}
