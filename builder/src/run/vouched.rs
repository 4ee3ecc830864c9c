//! The look-up of a `jit!` that has `unsafe` blocks.

use super::{Code, Compiled};
use crate::error::Error;
use crate::module::{Func, Module};
use crate::program::{Safety, Vouches};

/// Code in which what a [`Vouch`](crate::engine::Vouch) has marked is allowed, and its module.
#[derive(Debug)]
pub struct Vouched<'a>(pub &'a Code, pub &'a Module);

impl Vouched<'_> {
    /// As [`Code::get`].
    ///
    /// # Safety
    /// As for [`Code::get_unchecked`], for the instructions that are marked. The code must have
    /// been made from the module as it is now.
    ///
    /// # Errors
    /// If `func` can reach a raw operation without passing one of those.
    #[track_caller]
    pub unsafe fn get<P, R>(self, func: Func<P, R>) -> Result<Compiled<P, R>, Error> {
        let (id, program) = (self.0.callable(func)?, &self.1.read());
        let help = "put that, or the call that leads to it, in an `unsafe` block";
        match Safety::of(program, Vouches::Trusted).objection(program, id) {
            Some(report) => Err(report.help(help).into()),
            None => Ok(Compiled::new(self.0.clone(), id)),
        }
    }
}
