//! What instructions, jumps and calls accept.

use super::Block;
use crate::ir::Ty;
use crate::types::private::{TOKEN, Token};
use crate::types::{Flat, Plain, Raw, Row, Type, Value, Var, for_each_arity};

/// What an instruction accepts as a `T`: a [`Value`], a [`Var`], which is read on the spot, or a
/// Rust scalar or vector, which becomes a constant.
///
/// It does not mention the scope: if the operand can be named, it is in scope.
#[diagnostic::on_unimplemented(
    message = "expected a value of type `{T}`, found `{Self}`",
    label = "not a value, variable or constant of type `{T}`",
    note = "beside a `Dyn` value, write a number as `b.lit(1)`; `into_dyn` and `typed` convert a value"
)]
pub trait Operand<'f, T> {
    #[doc(hidden)]
    fn raw(self, _: Token, block: &Block<'f, '_>) -> Raw;
}

impl<'f, T> Operand<'f, T> for Value<'f, '_, T> {
    #[inline]
    fn raw(self, _: Token, _: &Block<'f, '_>) -> Raw {
        self.0
    }
}

impl<'f, T> Operand<'f, T> for Var<'f, '_, T> {
    #[inline]
    #[track_caller]
    fn raw(self, _: Token, block: &Block<'f, '_>) -> Raw {
        if self.0.is_group() {
            return block.get_group(self.0);
        }
        block.state().get(block.id, self.0)
    }
}

#[diagnostic::do_not_recommend]
impl<'f, T: Plain> Operand<'f, T> for T {
    #[inline]
    #[track_caller]
    fn raw(self, _: Token, block: &Block<'f, '_>) -> Raw {
        if T::ty().is_wide() {
            let mut words = Vec::new();
            self.put_words(&mut |word| words.push(word));
            return block.emit_words(T::ty(), &words);
        }
        let mut bits = 0;
        self.put_words(&mut |word| bits = word);
        block.emit_constant(T::ty(), bits)
    }
}

/// What a jump or a call accepts for the shape `S`: an [`Operand`], a tuple of them, or for a
/// [`Row`] an array, slice or `Vec` of values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as `{S}`",
    note = "pass `()`, one operand or a tuple of them; a `Row` takes an array, slice or `Vec` of `Dyn` values"
)]
pub trait Args<'f, S> {
    #[doc(hidden)]
    fn stage(self, _: Token, block: &Block<'f, '_>);
}

#[diagnostic::do_not_recommend]
impl<'f, T: Type, O: Operand<'f, T>> Args<'f, T> for O {
    #[inline]
    #[track_caller]
    fn stage(self, _: Token, block: &Block<'f, '_>) {
        block.stage_one(self);
    }
}

macro_rules! rows {
    ($([$($generics:tt)*] $row:ty,)*) => {$(
        impl<'f, $($generics)*> Args<'f, Row> for $row {
            #[inline]
            fn stage(self, _: Token, block: &Block<'f, '_>) {
                block.state().staged.extend(self.iter().map(|value| value.0));
            }
        }
    )*};
}

// A generic argument does not coerce, so each way to write a list needs an impl.
rows! {
    [] &[Value<'f, '_>],
    [] Vec<Value<'f, '_>>,
    [] &Vec<Value<'f, '_>>,
    [const N: usize] [Value<'f, '_>; N],
    [const N: usize] &[Value<'f, '_>; N],
}

macro_rules! tuple {
    ($($t:ident $o:ident $v:ident),*) => {
        #[allow(unused_variables)]
        impl<'f, $($t: Flat, $o: Operand<'f, $t>),*> Args<'f, ($($t,)*)> for ($($o,)*) {
            #[inline]
            #[track_caller]
            fn stage(self, _: Token, block: &Block<'f, '_>) {
                let ($($v,)*) = self;
                $(block.stage_one::<$t>($v);)*
            }
        }
    };
}

tuple!(A OA a);
for_each_arity!(tuple);

impl<'f, 's> Block<'f, 's> {
    /// Turns an operand into a [`Value`] of this scope. A Rust scalar becomes a constant, and a
    /// variable is read. A value from an outer scope needs no instruction.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn value<T>(&self, operand: impl Operand<'f, T>) -> Value<'f, 's, T> {
        Value::new(operand.raw(TOKEN, self))
    }

    /// The operand, where a literal has become a `T` if `T` is known.
    #[inline]
    #[track_caller]
    pub(crate) fn operand<T: Type>(&self, operand: impl Operand<'f, T>) -> Raw {
        let raw = operand.raw(TOKEN, self);
        if !raw.is_settled()
            && let Some(ty) = T::known_ty()
        {
            return self.settle(raw, ty, T::SIGNED);
        }
        raw
    }

    /// The operand, where a literal has become a `ty`.
    #[inline]
    #[track_caller]
    pub(crate) fn operand_as<T: Type>(&self, operand: impl Operand<'f, T>, ty: Ty) -> Raw {
        let raw = self.operand(operand);
        if raw.is_settled() { raw } else { self.settle(raw, ty, true) }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn settle(&self, raw: Raw, wanted: Ty, signed: bool) -> Raw {
        self.state().settle_with_sign(self.id, raw, wanted, signed)
    }

    /// Adds the leaves of one argument to those of the call or the jump that is being made.
    #[inline]
    #[track_caller]
    fn stage_one<T: Flat>(&self, operand: impl Operand<'f, T>) {
        let mut raw = operand.raw(TOKEN, self);
        if T::IS_AGGREGATE {
            let leaves = self.leaves(raw).map(|(_, leaves)| leaves);
            let leaves = leaves.as_deref().unwrap_or(&[Raw::PLACEHOLDER]);
            return self.state().staged.extend(leaves);
        }
        if !raw.is_settled() && T::flat_ty() != Ty::Never {
            raw = self.settle(raw, T::flat_ty(), T::FLAT_SIGNED);
        }
        self.state().staged.push(raw);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn stage<S>(&self, args: impl Args<'f, S>) {
        args.stage(TOKEN, self);
    }
}
