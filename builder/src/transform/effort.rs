//! Decides where the stage is worth its time.
//!
//! Any change costs a copy of the whole function. One with raw accesses has mostly been through
//! another optimiser, which has inlined and unrolled what it should. So it is copied only if the
//! changes are many for its size, and if it is large only its promising loops are examined.

use super::outline::Body;
use super::{Context, Source};
use crate::ir::{Function, InstId, Op};

/// The most instructions of a raw loop that is examined in a large function.
const MAX_RAW_LOOP: usize = 120;

/// The kinds of work that are limited in a function with raw accesses. Each discriminant is the
/// most instructions that the function may have, for one unit of that work to be done.
#[derive(Clone, Copy, Debug)]
pub(super) enum Worth {
    /// For each call that is inlined, loop that is written out, or branch that is removed.
    SmallChange = 128,
    /// For all its loops to be examined.
    AnyLoop = 300,
    /// For it to be searched for loops to write out and branches to remove.
    Search = 1500,
    /// For each fast loop.
    FastLoop = 2500,
}

impl Worth {
    /// Whether `count` of these pay for the work on `function`.
    pub fn pays(self, count: usize, function: &Function) -> bool {
        count > 0
            && (function.first_raw.is_none() || function.inst_count() <= count * self as usize)
    }
}

impl Context<'_> {
    /// How many remarks there are so far.
    pub(super) fn remark_count(&self) -> usize {
        self.remarks.as_ref().map_or(0, |remarks| remarks.len())
    }

    /// Whether this many small changes are worth a copy. If not, it drops the remarks about them,
    /// which are those after the first `remark_count`.
    pub(super) fn is_worth_copying(
        &mut self,
        source: Source<'_>,
        changes: usize,
        remark_count: usize,
    ) -> bool {
        let is_worth_copying = Worth::SmallChange.pays(changes, source.function);
        if let Some(remarks) = self.remarks.as_mut().filter(|_| !is_worth_copying) {
            remarks.truncate(remark_count);
        }
        is_worth_copying
    }
}

/// What is tried on one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    Nothing(&'static str),
    VectorsOnly,
    Everything,
}

pub(super) fn for_loop(function: &Function, body: Body<'_>) -> Effort {
    let insts = || body.blocks().flat_map(|block| function.body_of(block));
    let is_checked = |id| {
        matches!(
            function.inst(id).op,
            Op::Read | Op::Write | Op::ReadTag | Op::ReadPayload | Op::WriteVariant
        )
    };
    if Worth::AnyLoop.pays(1, function) || insts().any(is_checked) {
        return Effort::Everything;
    }
    let edges = body.blocks().flat_map(|block| function.edges(block));
    if edges.filter(|edge| !body.holds(edge.target)).count() > 1 {
        return Effort::Nothing("it has several exits, in a large function with raw accesses");
    } else if body.size(function) > MAX_RAW_LOOP {
        return Effort::Nothing("it is long, in a large function with raw accesses");
    }
    // A bit for each instruction near the header that depends on loaded data.
    let start = function.blocks[body.header().index()].insts.start;
    let bit = |id: InstId| 1u128.checked_shl(id.0.wrapping_sub(start)).unwrap_or(0);
    let (mut data, mut computes, mut has_floats) = (0, false, false);
    for (id, inst) in insts().map(|id| (id, function.inst(id))) {
        let operands = &inst.words[..inst.op.arity().unwrap_or(0)];
        match inst.op {
            Op::Load | Op::Store if data & bit(inst.words[0]) != 0 => {
                return Effort::Nothing("an address does not move by a constant step");
            }
            // An `always_valid` load reads something like the size of a memory, and does not count
            // as data.
            Op::Load if !inst.flags.is_always_valid() => data |= bit(id),
            _ if operands.iter().any(|&value| data & bit(value) != 0) => {
                data |= bit(id);
                computes |=
                    !matches!(inst.op, Op::Store | Op::Narrow | Op::ZeroExtend | Op::SignExtend);
                has_floats |= computes && inst.ty.is_float();
            }
            _ => {}
        }
    }
    match (computes, has_floats) {
        (false, _) => Effort::Nothing("it only moves data, in a large function with raw accesses"),
        (_, false) => Effort::VectorsOnly,
        _ => Effort::Everything,
    }
}
