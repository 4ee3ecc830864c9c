//! A value, and what is known about it while generating code.

use super::{Block, Value};
use crate::layout::*;
use idom::emit;

#[derive(Clone, Copy)]
pub enum Operand<'f> {
    Number(Value<'f, f64>),
    Bool(Value<'f, bool>),
    /// The address of something that never moves.
    Constant(Word),
    Any(Value<'f>),
}

impl<'f> Operand<'f> {
    /// The operand for a word that is in memory.
    pub fn of(b: &mut Block<'f>, word: Value<'f>, is_number: bool) -> Self {
        let any = Operand::Any(word);
        if is_number { Operand::Number(any.float(b)) } else { any }
    }

    pub fn boxed(self, b: &mut Block<'f>) -> Value<'f> {
        match self {
            Operand::Number(number) => emit!(b, number.to_bits() + NUMBERS),
            Operand::Bool(truth) => emit!(b, FALSE + truth as u64),
            Operand::Constant(word) => b.value(word),
            Operand::Any(word) => word,
        }
    }

    /// The number. For anything else this is a NaN.
    pub fn float(self, b: &mut Block<'f>) -> Value<'f, f64> {
        if let Operand::Number(number) = self {
            return number;
        }
        let word = self.boxed(b);
        emit!(b, f64::from_bits(word - NUMBERS))
    }

    pub fn is_number(self, b: &mut Block<'f>) -> Value<'f, bool> {
        match self {
            Operand::Any(word) => emit!(b, word >= NUMBERS),
            known => b.value(matches!(known, Operand::Number(_))),
        }
    }

    pub fn is_truthy(self, b: &mut Block<'f>) -> Value<'f, bool> {
        match self {
            Operand::Number(_) => b.value(true),
            Operand::Bool(truth) => truth,
            Operand::Constant(word) => b.value(word > FALSE),
            Operand::Any(word) => emit!(b, word > FALSE),
        }
    }

    pub fn equals(self, b: &mut Block<'f>, other: Self) -> Value<'f, bool> {
        let (left, right) = (self.boxed(b), other.boxed(b));
        let (x, y) = (self.float(b), other.float(b));
        match (self, other) {
            (Operand::Number(_), _) | (_, Operand::Number(_)) => emit!(b, x == y),
            (Operand::Any(_), Operand::Any(_)) => {
                emit!(b, if left < NUMBERS { left == right } else { x == y })
            }
            _ => emit!(b, left == right),
        }
    }
}
