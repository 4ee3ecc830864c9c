//! Runs a fast loop in strips of a bounded number of trips, and tests for an interruption between them.
//!
//! ```text
//!          stop = min(end, STRIP)
//! strip:   the fast loop, until its counter is stop
//!          if stop == end: goto done
//!          if interrupted: count = stop; goto done
//!          stop = min(end, stop + STRIP); goto strip
//! ```
//!
//! So a trip costs nothing more. The fast loop never traps for an interruption, since it may hold
//! cells in values. It leaves to the original loop, whose header has a `check_interrupt`.

use super::super::writer::Writer;
use crate::draft::VarId;
use crate::ir::{BlockId, Inst, InstId, MemFlags, Op, Ty};

/// The trips of the original loop in one strip. It is a multiple of those that a fast loop does at once.
pub(super) const STRIP: u64 = 1 << 14;

pub(super) struct Strips {
    trips: u64,
    start: BlockId,
    end: InstId,
    /// Where the current strip ends.
    pub stop: VarId,
}

impl Strips {
    /// Begins the first strip of a loop that ends at `end`, unless it is sure to need only one.
    pub fn open(out: &mut Writer, trips: u64, end: InstId) -> Option<Strips> {
        if out.known(end).is_some_and(|end| end.to_word() <= trips) {
            return None;
        }
        let (stop, start) = (out.by(Op::UMin, end, trips), out.new_block([]));
        let stop = out.variable_of(stop);
        let edge = out.edge(start, &[]);
        out.jump(edge);
        out.block = start;
        Some(Strips { trips, start, end, stop })
    }

    /// Writes what follows a strip: the next one, or the way to `done`. An interruption lowers
    /// `count`, the trips that a later stage may go up to.
    pub fn close(&self, out: &mut Writer, count: Option<VarId>, done: BlockId) {
        let stop = out.get(self.stop);
        let is_last = out.op(Op::Eq, &[stop, self.end]);
        out.require(is_last, false, done);
        out.make_cold(out.block);
        let next = out.by(Op::Add, stop, self.trips);
        let next = out.op(Op::UMin, &[next, self.end]);
        out.set(self.stop, next);
        // This private form of `check_interrupt` gives whether it would trap.
        let flags = MemFlags::new().volatile();
        let is_requested = out.push(Inst { flags, ..Inst::new(Op::CheckInterrupt, Ty::Bool, &[]) });
        out.require(is_requested, true, self.start);
        count.into_iter().for_each(|count| out.set(count, stop));
        let edge = out.edge(done, &[]);
        out.jump(edge);
    }
}
