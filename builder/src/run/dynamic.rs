//! Calls whose types are checked when they are made.

use super::{Arg, Compiled, Interrupt, Limits, NO_ROOTS};
use crate::ir::{Const, Signature, TrapKind, Ty, word_count};
use crate::trap::Trap;

impl Compiled {
    /// Calls the function with arguments whose types are checked now: `[1i64, 2]`, a `Vec` of
    /// [`Const`]s, or for a mix `[Arg::from(slice), Arg::from(1u8)]`. With none, write
    /// `call::<Const>([])`.
    ///
    /// A vector or a mask is passed as one [`Arg::vector`]. As a result, it gives one `Const` for
    /// each lane, in order.
    ///
    /// # Errors
    /// If the code traps, or the arguments do not fit the signature.
    pub fn call<'a, A: Into<Arg<'a>>>(
        &self,
        args: impl IntoIterator<Item = A>,
    ) -> Result<Vec<Const>, Trap> {
        self.call_with_fuel(&mut { u64::MAX }, args)
    }

    /// As [`call`](Self::call), taking what the code charges from `fuel`.
    ///
    /// # Errors
    /// If the code traps, the arguments do not fit the signature, or the fuel runs out, which
    /// leaves it at 0.
    pub fn call_with_fuel<'a, A: Into<Arg<'a>>>(
        &self,
        fuel: &mut u64,
        args: impl IntoIterator<Item = A>,
    ) -> Result<Vec<Const>, Trap> {
        Limits::lend(fuel, None, |limits| self.call_within(limits, args))
    }

    /// As [`call`](Self::call), where `interrupt` may end the call.
    ///
    /// # Errors
    /// If the code traps or is interrupted, or the arguments do not fit the signature.
    pub fn call_with_interrupt<'a, A: Into<Arg<'a>>>(
        &self,
        interrupt: &Interrupt,
        args: impl IntoIterator<Item = A>,
    ) -> Result<Vec<Const>, Trap> {
        self.call_with_fuel_and_interrupt(&mut { u64::MAX }, interrupt, args)
    }

    /// As [`call`](Self::call), with both [fuel](Self::call_with_fuel) and an [`Interrupt`].
    ///
    /// # Errors
    /// If the code traps, runs out of fuel or is interrupted, or the arguments do not fit the
    /// signature.
    pub fn call_with_fuel_and_interrupt<'a, A: Into<Arg<'a>>>(
        &self,
        fuel: &mut u64,
        interrupt: &Interrupt,
        args: impl IntoIterator<Item = A>,
    ) -> Result<Vec<Const>, Trap> {
        Limits::lend(fuel, Some(interrupt), |limits| self.call_within(limits, args))
    }

    fn call_within<'a, A: Into<Arg<'a>>>(
        &self,
        limits: &mut Limits<'_>,
        args: impl IntoIterator<Item = A>,
    ) -> Result<Vec<Const>, Trap> {
        let signature = self.signature();
        let (mut types, mut words) = (Vec::new(), Vec::new());
        // One more than the parameters shows that there are too many.
        for (&wanted, arg) in signature.params().iter().chain(&[Ty::Never]).zip(args) {
            let arg = arg.into().coerced(wanted);
            types.push(arg.ty);
            words.extend(arg.words());
        }
        if types != signature.params() {
            let name = &self.code.0.program.func(self.func).name;
            let message =
                format!("`{name}{signature}` was called with `{}`", Signature::new(&types, &[]));
            return Err(Trap::caused(TrapKind::Signature, message.into()));
        }
        words.resize(words.len().max(word_count(signature.results())), 0);
        // SAFETY: the arguments have the signature's types, and their borrows last for `'a`.
        unsafe { self.invoke(words.as_mut_ptr(), limits, NO_ROOTS)? };
        Ok(Const::unpack(signature.results(), &words))
    }
}
