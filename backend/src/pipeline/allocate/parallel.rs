//! Resolves a parallel move: orders a set of moves that should all happen at once, in linear time.

use crate::repr::*;

/// A register or a slot.
#[derive(Clone, Copy, Debug)]
struct Cell {
    readers: u32,
    /// The move that is still to write it.
    writer: MoveId,
}

const IDLE: Cell = Cell { readers: 0, writer: MoveId::NONE };

type Slots = Table<Value, Slot>;

/// A constant at home has no cell.
fn cell(slots: &Slots, place: Place) -> Option<usize> {
    match place {
        Place::Reg(reg) => Some(reg.index()),
        Place::Home(value) => Some(Reg::COUNT + slots.get(value)?.some()?.index()),
    }
}

/// The registers that can break a cycle. One of `ints` that is `free` is cheaper for an integer.
#[derive(Clone, Copy)]
pub(super) struct Scratch {
    pub ints: RegSet,
    pub free: RegSet,
    pub reserved: Reg,
}

#[derive(Debug, Default)]
pub(super) struct Parallel {
    moves: Table<MoveId, Move>,
    /// All are idle between calls.
    cells: Vec<Cell>,
}

impl Parallel {
    /// No two moves may write one place.
    pub fn add(&mut self, step: Move) {
        if step.from != step.to {
            self.moves.push(step);
        }
    }

    /// Emits the moves that were added.
    #[inline(always)]
    pub fn resolve(&mut self, slots: &Slots, scratch: Scratch, mut emit: impl FnMut(Move)) {
        let cell = |place| cell(slots, place);
        // If no move reads what an earlier one wrote, they are in order already.
        let (mut written, mut is_in_order) = (0u64, true);
        let mark = |place| cell(place).map_or(0, |cell| 1 << (cell % 64));
        for step in self.moves.iter() {
            is_in_order &= written & mark(step.from) == 0;
            written |= mark(step.to);
        }
        if is_in_order {
            self.moves
                .iter()
                .copied()
                .filter(|step| cell(step.from) != cell(step.to))
                .for_each(emit);
        } else {
            self.untangle(slots, scratch, &mut emit);
        }
        self.moves.clear();
    }

    fn untangle(&mut self, slots: &Slots, scratch: Scratch, mut emit: impl FnMut(Move)) {
        let (Parallel { moves, cells }, cell) = (self, |place| cell(slots, place));
        for id in moves.ids() {
            let (from, to) = (cell(moves[id].from), cell(moves[id].to));
            let Some(to) = to.filter(|&to| from != Some(to)) else { continue };
            cells.resize(cells.len().max(to.max(from.unwrap_or(0)) + 1), IDLE);
            cells[to].writer = id;
            from.into_iter().for_each(|from| cells[from].readers += 1);
        }
        // Each move frees its source, which may let the move that writes that go next. What is
        // left after the first round is cycles, and saving one member unblocks the rest.
        for in_cycles in [false, true] {
            for (place, first) in moves.iter().filter_map(|step| Some((step.to, cell(step.to)?))) {
                let is_due = |at: &Cell| at.writer.is_some() && (at.readers == 0 || in_cycles);
                if !cells.get(first).is_some_and(is_due) {
                    continue;
                }
                let is_int = !matches!(place, Place::Reg(reg) if !scratch.ints.has(reg));
                let saved =
                    Place::Reg(scratch.free.first().filter(|_| is_int).unwrap_or(scratch.reserved));
                if in_cycles {
                    emit(Move { from: place, to: saved });
                }
                let mut target = first;
                while let Some(&step) = moves.get(cells[target].writer) {
                    cells[target].writer = MoveId::NONE;
                    let source = cell(step.from);
                    let from = if in_cycles && source == Some(first) { saved } else { step.from };
                    emit(Move { from, ..step });
                    let Some(source) = source else { break };
                    cells[source].readers -= 1;
                    if cells[source].readers > 0 {
                        break;
                    }
                    target = source;
                }
            }
        }
    }
}
