//! The handle that calls one function.

use super::{Code, Interrupt, Limits, NO_ROOTS, Roots};
use crate::interpret::Interpreted;
use crate::ir::{FuncId, Signature};
use crate::program::Program;
use crate::trap::{Trap, invalid_value};
use crate::types::private::TOKEN;
use crate::types::{Parameter, Returns, Row, Static, Tuple, for_each_arity};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A function that is ready to call, with parameters `P` and results `R`.
///
/// It owns its code, is cheap to clone, and may be called from many threads at once.
pub struct Compiled<P = Row, R = Row> {
    pub(super) code: Code,
    pub(super) func: FuncId,
    shape: PhantomData<fn() -> (P, R)>,
}

impl<P, R> Compiled<P, R> {
    /// `func` must be callable, with a signature that `P` and `R` describe, and safe or vouched for.
    pub(super) fn new(code: Code, func: FuncId) -> Self {
        Compiled { code, func, shape: PhantomData }
    }

    /// The function's signature.
    pub fn signature(&self) -> &Signature {
        &self.code.0.program.func(self.func).signature
    }

    /// The code that the function is part of.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The same function, with its arguments checked at each call.
    #[must_use]
    pub fn into_dyn(self) -> Compiled {
        Compiled::new(self.code, self.func)
    }

    /// Whether both call the same function of the same code.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.code.0, &other.code.0) && self.func == other.func
    }

    /// The function, with its program and its engine, if that is the interpreter.
    pub(crate) fn interpreted(&self) -> Option<(&Program, &Interpreted, FuncId)> {
        Some((&self.code.0.program, self.code.0.engine.interpreted()?, self.func))
    }

    /// # Safety
    /// `words` must hold valid arguments for the signature, and have room for its results.
    #[inline]
    pub(super) unsafe fn invoke(
        &self,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        let shared = &*self.code.0;
        // SAFETY: the caller vouches for `words`. `Compiled::new` requires the function to be
        // callable, and safe or vouched for.
        unsafe { shared.engine.invoke(&shared.program, self.func, words, limits, roots) }
    }
}

/// Room for the words of a call's arguments, and then for those of its results.
#[repr(C)]
union Buffer<Arguments: Copy, Results: Copy> {
    arguments: Arguments,
    results: Results,
    alignment: [u64; 0],
}

#[inline]
fn words_of<A: Copy, R: Copy>(buffer: &mut MaybeUninit<Buffer<A, R>>) -> &mut [MaybeUninit<u64>] {
    let len = size_of::<Buffer<A, R>>() / size_of::<u64>();
    // SAFETY: the buffer is aligned for words and holds that many, which may be uninitialised.
    unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), len) }
}

macro_rules! typed_calls {
    ($($t:ident $o:ident $v:ident),*) => {
        typed_calls!(($($t,)*) where []: $($t $v),*);
    };
    ($params:ty where [$($bounds:tt)*]: $($t:ident $v:ident),*) => {
        #[allow(unused_parens, unused_variables, unused_mut, clippy::too_many_arguments)]
        impl<$($t: Parameter,)* R: Returns> Compiled<$params, R> where $($bounds)* {
            /// Calls the function.
            ///
            /// # Errors
            /// If the code traps.
            #[inline]
            pub fn call(&self, $($v: $t::Argument<'_>),*) -> Result<R, Trap> {
                self.call_within(&mut { Limits::NONE }, $($v),*)
            }

            /// Calls the function, taking what the code charges from `fuel`.
            ///
            /// # Errors
            /// If the code traps, or the fuel runs out, which leaves it at 0.
            #[inline]
            pub fn call_with_fuel(&self, fuel: &mut u64, $($v: $t::Argument<'_>),*) -> Result<R, Trap> {
                Limits::lend(fuel, None, |limits| self.call_within(limits, $($v),*))
            }

            /// Calls the function, and lets `interrupt` end the call.
            ///
            /// # Errors
            /// If the code traps, or finds that an interruption is requested.
            #[inline]
            pub fn call_with_interrupt(&self, interrupt: &Interrupt, $($v: $t::Argument<'_>),*) -> Result<R, Trap> {
                self.call_with_fuel_and_interrupt(&mut { u64::MAX }, interrupt, $($v),*)
            }

            /// Calls the function with both [fuel](Self::call_with_fuel) and an [`Interrupt`].
            ///
            /// # Errors
            /// If the code traps, runs out of fuel or is interrupted.
            #[inline]
            pub fn call_with_fuel_and_interrupt(
                &self,
                fuel: &mut u64,
                interrupt: &Interrupt,
                $($v: $t::Argument<'_>),*
            ) -> Result<R, Trap> {
                Limits::lend(fuel, Some(interrupt), |limits| self.call_within(limits, $($v),*))
            }

            #[inline]
            fn call_within(&self, limits: &mut Limits<'_>, $($v: $t::Argument<'_>),*) -> Result<R, Trap> {
                let mut buffer = MaybeUninit::<Buffer<($($t::WordBuffer,)*), R::WordBuffer>>::uninit();
                let (mut words, mut heap) = (words_of(&mut buffer), Vec::new());
                let needed = 0usize$(.saturating_add($t::FLAT_WORDS))*.max(R::FLAT_WORDS);
                if needed > words.len() {
                    heap.reserve(needed);
                    words = heap.spare_capacity_mut();
                }
                let mut slots = words.iter_mut();
                $($t::put_argument(TOKEN, $v, &mut |word| slots.next().map_or((), |slot| *slot = MaybeUninit::new(word)));)*
                // SAFETY: a `Func<P, R>` is made only for a function of that signature, and the
                // arguments are borrowed for the call.
                unsafe { self.invoke(words.as_mut_ptr().cast(), limits, NO_ROOTS)? };
                let mut slots = words.iter();
                // SAFETY: a call that succeeds has written the words of each result.
                let mut next = || slots.next().map_or(0, |slot| unsafe { slot.assume_init() });
                R::flat_take(&mut next).ok_or_else(invalid_value::<R>)
            }
        }
    };
}

typed_calls!(A where [A: Static]: A a);
typed_calls!((A,) where [A: Tuple]: A a);
for_each_arity!(typed_calls);

impl<P, R> Clone for Compiled<P, R> {
    fn clone(&self) -> Self {
        Compiled::new(self.code.clone(), self.func)
    }
}

impl<P, R> fmt::Debug for Compiled<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Compiled({}{})", self.code.0.program.func(self.func).name, self.signature())
    }
}
