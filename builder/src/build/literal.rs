//! Constants whose type comes from inference or from the generator.

use super::Block;
use super::state::Number;
use crate::error::ErrorKind;
use crate::ir::{Const, Ty, VectorTy};
use crate::types::private::{TOKEN, Token};
use crate::types::{Dyn, Float, Int, Type, Value};

/// An unsuffixed integer literal, for [`Block::lit`].
///
/// rustc picks the `i128` impl once `T` is known to be anything but `i32`. The `i32` impl is what
/// makes an unconstrained literal an `i32`, as in Rust.
#[diagnostic::on_unimplemented(
    message = "expected `{T}`, found an integer literal",
    label = "not an integer here"
)]
pub trait Literal<T> {
    #[doc(hidden)]
    fn get(self, _: Token) -> i128;
}

#[diagnostic::do_not_recommend]
impl<T: Int> Literal<T> for i128 {
    fn get(self, _: Token) -> i128 {
        self
    }
}

#[diagnostic::do_not_recommend]
impl Literal<i32> for i32 {
    fn get(self, _: Token) -> i128 {
        self.into()
    }
}

/// An unsuffixed float literal, for the macros. It works as [`Literal`] does.
#[diagnostic::on_unimplemented(
    message = "expected `{T}`, found a float literal",
    label = "not a float here"
)]
pub trait FloatLiteral<T> {
    #[doc(hidden)]
    fn get(self, _: Token) -> f32;
}

#[diagnostic::do_not_recommend]
impl<T: Float> FloatLiteral<T> for f32 {
    fn get(self, _: Token) -> f32 {
        self
    }
}

#[diagnostic::do_not_recommend]
impl FloatLiteral<f64> for f64 {
    fn get(self, _: Token) -> f32 {
        self as f32
    }
}

impl<'f, 's> Block<'f, 's> {
    /// An integer of whatever type its use asks for, a generic or [`Dyn`] one included. It is a
    /// seal error if it does not fit. `value` is an unsuffixed literal or an `i128`.
    ///
    /// A `Dyn` literal is signed. It takes the type of the other operand, parameter or variable at
    /// each use, and is an `i32` where there is none. Arithmetic on such literals gives another.
    /// Beside a vector, it stands in every lane.
    #[must_use]
    #[track_caller]
    pub fn lit<T: Int>(&self, value: impl Literal<T>) -> Value<'f, 's, T> {
        self.number(Number::Int(value.get(TOKEN)))
    }

    /// For the macros: a float of whatever type its use asks for. They write the literal twice, so
    /// that each width is rounded only once. It is a seal error if only rounding makes it infinite.
    #[doc(hidden)]
    #[track_caller]
    pub fn float_lit<T: Float>(&self, wide: f64, narrow: impl FloatLiteral<T>) -> Value<'f, 's, T> {
        let narrow =
            Some(narrow.get(TOKEN)).filter(|narrow| narrow.is_finite() == wide.is_finite());
        self.number(Number::Float(wide, narrow))
    }

    /// An integer of type `ty`, or a vector with it in every lane. It is a seal error if it fits
    /// neither the signed nor the unsigned range.
    #[must_use]
    #[track_caller]
    pub fn int(&self, ty: Ty, value: i64) -> Value<'f, 's, Dyn> {
        let mut state = self.state();
        if !ty.lane().is_int() {
            let help = "use `constant` for a scalar of any type";
            state.mistake(ErrorKind::TypeMismatch, format!("`int` cannot make a `{ty}`"), help);
        }
        let site = state.site();
        let bits = state.fit("constant", value.into(), ty.lane(), None, site);
        if ty.is_wide() {
            let inst = state.wide_literal(ty, bits);
            return Value::new(state.append(self.id, inst));
        }
        drop(state);
        Value::new(self.emit_constant(ty, bits as u64))
    }

    /// A scalar whose type is chosen at run time.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn constant(&self, value: Const) -> Value<'f, 's, Dyn> {
        Value::new(match value {
            Const::I128(_) => self.emit_words(Ty::I128, &value.to_words()),
            _ => self.emit_constant(value.ty(), value.to_word()),
        })
    }

    /// The vector or mask with these lanes. It is a seal error if no vector has that many, or
    /// their types differ.
    #[must_use]
    #[track_caller]
    pub fn vector_dyn(&self, lanes: &[Const]) -> Value<'f, 's, Dyn> {
        let Some((ty, words)) = Const::pack(lanes) else {
            let message = format!("these {} constants are not the lanes of a vector", lanes.len());
            self.state().mistake(ErrorKind::TypeMismatch, message, VectorTy::RULE);
            return self.never();
        };
        Value::new(self.emit_words(ty, &words))
    }

    #[track_caller]
    fn number<T: Type>(&self, number: Number) -> Value<'f, 's, T> {
        let mut state = self.state();
        let Some(ty) = T::known_ty() else { return Value::new(state.untyped(number)) };
        let site = state.site();
        let inst = state.typed_literal(number, ty, T::SIGNED, site);
        Value::new(state.append(self.id, inst))
    }
}
