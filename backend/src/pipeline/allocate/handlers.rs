//! A handler starts with nothing in the registers. So all that it needs is stored before the call,
//! and keeps its slot until the call is over.

use super::Allocator;
use crate::repr::*;

/// A slot is held for one interval of positions, which covers a call if its handler comes later. Where the
/// handler comes first, this has the position of the `try`, and the furthest end so far of such a
/// call's block. Both rise.
#[derive(Debug, Default)]
pub(super) struct Overhangs(Vec<(Position, Position)>);

impl Overhangs {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// How long a value whose last use is at `end` must keep its slot.
    pub fn extend(&self, end: Position) -> Position {
        let before = &self.0[..self.0.partition_point(|overhang| overhang.0 <= end)];
        before.last().map_or(end, |overhang| overhang.1.max(end))
    }
}

impl Allocator<'_> {
    /// Ends a block whose exit is a `try`. The values stay in their registers too.
    #[inline(never)]
    pub(super) fn prepare_handler(&mut self, edge: EdgeId) {
        let (call, handler) = (self.flow.edges[edge.previous()].to, self.flow.edges[edge].to);
        for reg in (self.held - self.clean).iter() {
            let value = self.file[reg.index()];
            if self.is_live_in(value, handler) {
                self.evict(reg);
                self.hold(reg, value, true);
            }
        }
        if handler < call {
            let end =
                self.tables.overhangs.extend(self.position).max(self.machine.blocks[call].end);
            self.tables.overhangs.0.push((self.position, end));
        }
    }
}
