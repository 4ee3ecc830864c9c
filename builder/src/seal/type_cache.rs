//! Remembers which operations on which scalar types the typing rules have accepted.
//!
//! Applying a rule branches on the operation, which the processor cannot predict. Most instructions
//! are just like an earlier one, and finding that out here is one load with no branch. The rules
//! stay in one place: this table starts empty, and learns only from them.

use crate::ir::{OPS, Op, Ty};

/// All that decides whether an instruction with at most two scalar operands is well typed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case<'a> {
    pub op: Op,
    /// `Never` stands for an operand that the operation does not have.
    pub operands: [&'a Ty; 2],
    pub result: &'a Ty,
}

/// For each operation and pair of operand types, one bit for each type of result.
#[derive(Debug)]
pub(super) struct TypeCache(Box<[[[u16; Ty::KINDS]; Ty::KINDS]; OPS.len()]>);

impl Default for TypeCache {
    /// It is made on the heap, since a thread's stack may be small.
    fn default() -> TypeCache {
        let entries = vec![[[0; Ty::KINDS]; Ty::KINDS]; OPS.len()];
        TypeCache(entries.try_into().expect("that many were made"))
    }
}

impl TypeCache {
    #[inline(always)]
    pub fn allow(&self, Case { op, operands: [a, b], result }: Case<'_>) -> bool {
        self.0[op as usize][a.kind()][b.kind()] >> result.kind() & 1 != 0
    }

    /// Notes that the rules accepted `case`, unless they could have looked at more than it holds.
    pub fn add(&mut self, Case { op, operands: [a, b], result }: Case<'_>) {
        if [a, b, result].iter().all(|ty| ty.pointee().is_none() && !ty.is_vector()) {
            self.0[op as usize][a.kind()][b.kind()] |= 1 << result.kind();
        }
    }
}
