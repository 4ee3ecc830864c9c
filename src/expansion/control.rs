//! The scope of an arm, and the parts of `for` and `match` that depend on types or on Rust constants.

use super::Ops;
use crate::types::{CastTo, Int, Scalar};
use crate::{Block, TrapKind, Ty, Value};
use idom_builder::engine::duplicate;
use std::collections::HashSet;

/// The keys that a switch has so far. In a `match` the first arm wins, but a switch takes no key twice.
#[derive(Debug, Default)]
pub struct Keys(HashSet<i128>);

impl Keys {
    /// The keys in the inclusive `ranges` that no earlier arm has.
    pub fn fresh(&mut self, ranges: &[(i128, i128)]) -> Vec<i128> {
        ranges
            .iter()
            .flat_map(|&(first, last)| first..=last)
            .filter(|&key| self.0.insert(key))
            .collect()
    }
}

/// A constant pattern of the scrutinee's type, as a key. That of a `u128` is its bits.
pub fn key<T: Int + Scalar>(_: Value<'_, '_, T>, constant: T) -> i128 {
    let unused = 128 - 8 * T::ty().size().unwrap_or(16);
    let bits = constant.to_double_word() as i128;
    if T::SIGNED { bits << unused >> unused } else { bits }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The open block, with values that live only as long as `_arm`.
    pub fn within<'arm>(self, _arm: &'arm ()) -> Block<'f, 'arm>
    where
        'f: 'arm,
    {
        duplicate(self.0)
    }

    /// The ends of a range. A `Dyn` literal takes the type of the other end.
    #[track_caller]
    pub fn bounds<T: Int>(
        self,
        start: Value<'f, '_, T>,
        end: Value<'f, '_, T>,
    ) -> (Value<'f, 's, T>, Value<'f, 's, T>) {
        let b = self.0;
        let (start, end) = (b.value(start), b.value(end));
        match (start.ty(), end.ty()) {
            (Ty::Never, _) => (b.select(true, start, end), end),
            (_, Ty::Never) => (start, b.select(true, end, start)),
            _ => (start, end),
        }
    }

    /// The argument of `step_by`, which may not be zero.
    #[track_caller]
    pub fn step(self, step: Value<'f, '_, usize>) -> Value<'f, 's, usize> {
        let step = self.0.value(step);
        self.0.trap_if(self.0.eq(step, 0), TrapKind::Assertion);
        step
    }

    /// Whether a whole `step` fits from `low` to `high`, and the step as a `T`.
    #[track_caller]
    pub fn stride<T: Int + Scalar + CastTo<usize>>(
        self,
        low: Value<'f, '_, T>,
        high: Value<'f, '_, T>,
        step: Value<'f, '_, usize>,
    ) -> (Value<'f, 's, bool>, Value<'f, 's, T>) {
        let b = self.0;
        if T::ty() == Ty::I128 {
            let distance = b.bitcast::<u128, T>(b.sub(high, low));
            return (b.ge(distance, b.cast::<u128, usize>(step)), b.cast::<T, usize>(step));
        }
        let distance = b.sub(b.cast::<usize, T>(high), b.cast::<usize, T>(low));
        (b.ge(distance, step), b.cast::<T, usize>(step))
    }
}

methods! {
    fn assert(e, condition: bool) -> () {
        e.trap_if(e.not(condition), TrapKind::Assertion);
        e.unit()
    }

    fn assert_with_message(e, condition: bool; message: &str) -> () {
        e.panic_if(e.not(condition), message);
        e.unit()
    }
}
