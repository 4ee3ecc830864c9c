//! Remembers which operations on which scalar types the typing rules have accepted.
//!
//! Applying a rule branches on the operation, which the processor cannot predict. Most instructions
//! are just like an earlier one, and finding that out here is one load with no branch. The rules
//! stay in one place: this table starts empty, and learns only from them.

use crate::ir::{Op, Ty};

/// All that decides whether an instruction with at most two scalar operands is well typed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub op: Op,
    /// `Never` stands for an operand that the operation does not have.
    pub operands: [Ty; 2],
    pub result: Ty,
}

/// For each operation and pair of operand types, one bit for each type of result.
#[derive(Debug, Default)]
pub(super) struct TypeCache(Vec<u16>);

impl Case {
    #[inline(always)]
    fn entry(self) -> usize {
        (self.op as usize * Ty::KINDS + self.operands[0].kind()) * Ty::KINDS
            + self.operands[1].kind()
    }
}

impl TypeCache {
    #[inline(always)]
    pub fn allow(&self, case: Case) -> bool {
        self.0.get(case.entry()).is_some_and(|results| results >> case.result.kind() & 1 != 0)
    }

    /// Notes that the rules accepted `case`, unless they could have looked at more than it holds.
    pub fn add(&mut self, case: Case) {
        let has_layout = |ty: Ty| ty.pointee().is_some();
        if case.operands.into_iter().chain([case.result]).any(has_layout) {
            return;
        }
        if self.0.len() <= case.entry() {
            self.0.resize(case.entry() + 1, 0);
        }
        self.0[case.entry()] |= 1 << case.result.kind();
    }
}
