//! Decides where the stage is worth its time.
//!
//! Any change costs a copy of the whole function. A large function with raw accesses has mostly been
//! through another optimiser, which has inlined and unrolled what it should. So there the stage makes
//! a copy only for many small changes, or for a loop that computes.

use super::outline::Body;
use super::{Context, Source};
use crate::ir::{Form, Function, InstId, Op};

/// A function with raw accesses is copied if it has at most this many instructions for each change.
const INSTS_PER_CHANGE: usize = 400;
/// The most instructions of a raw loop that is looked at in a large function.
const MAX_RAW_LOOP: usize = 160;

/// What is tried on one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    Nothing(&'static str),
    VectorsOnly,
    Everything,
}

fn is_worth_copying(function: &Function, changes: usize) -> bool {
    changes > 0
        && (function.first_raw.is_none() || function.inst_count() <= changes * INSTS_PER_CHANGE)
}

impl Context<'_> {
    /// How many remarks there are so far.
    pub(super) fn said(&self) -> usize {
        self.remarks.as_ref().map_or(0, |remarks| remarks.len())
    }

    /// Whether this many small changes are worth a copy. If not, it drops the remarks about them,
    /// which are those after the first `said`.
    pub(super) fn goes_ahead(&mut self, source: Source<'_>, changes: usize, said: usize) -> bool {
        let goes_ahead = is_worth_copying(source.function, changes);
        if let Some(remarks) = self.remarks.as_mut().filter(|_| !goes_ahead) {
            remarks.truncate(said);
        }
        goes_ahead
    }
}

/// Whether `value` was loaded, and is not something that is always there, like the size of a memory.
fn is_data(function: &Function, body: Body<'_>, value: InstId) -> bool {
    let mut inst = function.inst(value);
    if Form::of(inst.op) == Form::Convert {
        inst = function.inst(inst.words[0]);
    }
    inst.op == Op::Load && !inst.flags.is_always_valid() && body.holds(function.block_of(value))
}

pub(super) fn for_loop(function: &Function, body: Body<'_>) -> Effort {
    let insts =
        || body.blocks().flat_map(|block| function.body_of(block)).map(|id| function.inst(id));
    if is_worth_copying(function, 1) || insts().any(|inst| matches!(inst.op, Op::Read | Op::Write))
    {
        return Effort::Everything;
    }
    let edges = body.blocks().flat_map(|block| function.edges(block));
    if edges.filter(|edge| !body.holds(edge.target)).count() > 1 {
        return Effort::Nothing(
            "it is in a large function with raw accesses, and has several exits",
        );
    } else if body.size(function) > MAX_RAW_LOOP {
        return Effort::Nothing("it is in a large function with raw accesses, and is long itself");
    }
    let (mut computes, mut has_floats) = (false, false);
    for inst in insts().filter(|inst| inst.op != Op::Store) {
        let is_cast = matches!(inst.op, Op::Narrow | Op::ZeroExtend | Op::SignExtend);
        let operands = &inst.words[..inst.op.arity().filter(|_| !is_cast).unwrap_or(0)];
        if operands.iter().any(|&value| is_data(function, body, value)) {
            (computes, has_floats) = (true, has_floats || inst.ty.is_float());
        }
    }
    match (computes, has_floats) {
        (false, _) => Effort::Nothing(
            "it is in a large function with raw accesses, and computes nothing from what it loads",
        ),
        (_, false) => Effort::VectorsOnly,
        _ => Effort::Everything,
    }
}
