//! Finds which registers are worth keeping in variables at each point of a region.

use crate::decode::Inst;
use crate::region::BasicBlock;
use crate::register::Registers;

/// A loop that uses more registers than this has no host registers to spare.
const MAX_LOOP_REGISTERS: u32 = 12;

/// What the code after some point does with the registers' values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Liveness {
    /// The region may read these before it next leaves.
    pub read: Registers,
    /// Any code may read these. The others are about to be overwritten.
    pub needed: Registers,
}

impl Liveness {
    /// The same before `inst`.
    pub fn before(self, inst: Inst) -> Liveness {
        let after = match inst.leaves() {
            true => Liveness { read: Registers::NONE, needed: Registers::ALL },
            false => self,
        };
        let before = |set| (set - inst.writes()) | inst.reads();
        Liveness { read: before(after.read), needed: before(after.needed) }
    }
}

/// The registers that a loop reads or writes, and those that it writes.
#[derive(Clone, Copy, Default)]
pub struct Loop {
    pub used: Registers,
    pub written: Registers,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub at_start: Liveness,
    pub at_end: Liveness,
    /// The loop whose header this block is.
    pub heads: Option<Loop>,
    /// These are stored only when the loop around this block ends, even if it never reads them again.
    pub deferred: Registers,
}

impl Facts {
    /// The registers that should stay in variables, at a point of the block that has `liveness`.
    pub fn wanted(&self, liveness: Liveness) -> Registers {
        liveness.read | (self.deferred & liveness.needed)
    }
}

/// The facts of each block.
pub fn analyse(blocks: &[BasicBlock]) -> Vec<Facts> {
    let mut facts = vec![Facts::default(); blocks.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, block) in blocks.iter().enumerate().rev() {
            let mut at_end = Liveness::default();
            for next in block.successors.iter().map(|&it| facts[it].at_start) {
                at_end =
                    Liveness { read: at_end.read | next.read, needed: at_end.needed | next.needed };
            }
            let at_start = block.steps.iter().rfold(at_end, |after, step| after.before(step.inst));
            has_changed |= at_start != facts[number].at_start;
            facts[number] = Facts { at_start, at_end, ..facts[number] };
        }
    }

    // An inner loop comes after those around it, so it has the last word on its blocks.
    for header in 0..blocks.len() {
        let Some(body) = loop_body(blocks, header) else { continue };
        let (mut found, mut has_calls) = (Loop::default(), false);
        for inst in body.iter().flat_map(|&it| &blocks[it].steps).map(|step| step.inst) {
            found.used = found.used | inst.reads() | inst.writes();
            found.written = found.written | inst.writes();
            has_calls |= inst.leaves();
        }
        facts[header].heads = Some(found);
        if !has_calls && found.used.len() <= MAX_LOOP_REGISTERS {
            body.iter().for_each(|&it| facts[it].deferred = facts[it].deferred | found.written);
        }
    }
    facts
}

/// The blocks that lead back to `header`, if there are any.
fn loop_body(blocks: &[BasicBlock], header: usize) -> Option<Vec<usize>> {
    let later_predecessors = |it: usize| blocks[it].predecessors.iter().filter(|&&it| it >= header);
    later_predecessors(header).next()?;
    let (mut is_inside, mut pending) = (vec![false; blocks.len()], vec![header]);
    while let Some(number) = pending.pop() {
        if !std::mem::replace(&mut is_inside[number], true) {
            pending.extend(later_predecessors(number));
        }
    }
    Some((header..blocks.len()).filter(|&it| is_inside[it]).collect())
}
