//! Orders a set of moves that should all happen at once, in linear time.

use crate::repr::flow::NONE;
use crate::repr::lir::Value;
use crate::repr::machine::{Move, Place};
use crate::x64::{Reg, abi};

/// A register or a slot.
#[derive(Clone, Copy, Debug)]
struct Cell {
    readers: u32,
    /// The move that is still to write it.
    writer: u32,
}

const IDLE: Cell = Cell { readers: 0, writer: NONE };

#[derive(Debug, Default)]
pub(super) struct Parallel {
    moves: Vec<Move>,
    /// All are idle between calls.
    cells: Vec<Cell>,
}

impl Parallel {
    /// No two moves may write one place.
    #[inline]
    pub fn add(&mut self, step: Move) {
        if step.from != step.to {
            self.moves.push(step);
        }
    }

    /// Emits the moves that were added. `slot` gives the number of a value's slot, if it has one
    /// that may be written. `spare` is a general register that none of them reads or writes.
    pub fn resolve(
        &mut self,
        slot: impl Fn(Value) -> Option<u32>,
        spare: Option<Reg>,
        mut emit: impl FnMut(Move),
    ) {
        let Parallel { moves, cells } = self;
        let cell = |place: Place| match place {
            Place::Reg(reg) => Some(reg.index()),
            Place::Home(value) => slot(value).map(|slot| Reg::COUNT + slot as usize),
        };
        moves.retain(|step| cell(step.from) != cell(step.to));
        if moves.len() <= 1 {
            return moves.drain(..).for_each(emit);
        }
        link(moves, cells, cell);
        // Each move frees its source, which may let the move that writes that go next. What is
        // left after the first round is cycles, and saving one member unblocks the rest.
        for in_cycles in [false, true] {
            for (place, first) in moves.iter().filter_map(|step| Some((step.to, cell(step.to)?))) {
                if cells[first].writer == NONE || (cells[first].readers > 0 && !in_cycles) {
                    continue;
                }
                let is_float = matches!(place, Place::Reg(reg) if reg.is_float());
                let scratch = Place::Reg(spare.filter(|_| !is_float).unwrap_or(abi::CYCLE_SCRATCH));
                if in_cycles {
                    emit(Move { from: place, to: scratch });
                }
                let mut target = first;
                while let Some(&step) =
                    moves.get(std::mem::replace(&mut cells[target].writer, NONE) as usize)
                {
                    let source = cell(step.from);
                    emit(if in_cycles && source == Some(first) {
                        Move { from: scratch, ..step }
                    } else {
                        step
                    });
                    let Some(source) = source else { break };
                    cells[source].readers -= 1;
                    if cells[source].readers > 0 {
                        break;
                    }
                    target = source;
                }
            }
        }
        moves.clear();
    }
}

/// Tells each cell how many of `moves` read it, and which writes it.
#[inline]
fn link(moves: &[Move], cells: &mut Vec<Cell>, cell: impl Fn(Place) -> Option<usize>) {
    let needed =
        moves.iter().flat_map(|step| [cell(step.from), cell(step.to)]).flatten().max().unwrap_or(0)
            + 1;
    cells.resize(cells.len().max(needed), IDLE);
    for (step, index) in moves.iter().zip(0..) {
        if let Some(from) = cell(step.from) {
            cells[from].readers += 1;
        }
        if let Some(to) = cell(step.to) {
            cells[to].writer = index;
        }
    }
}
