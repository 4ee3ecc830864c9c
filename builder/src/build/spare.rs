//! Sealing with the tables of this thread's last function, and keeping them for its next.

use super::state::State;
use crate::error::Error;
use crate::ir::{FuncId, Function};
use crate::module::Module;
use crate::seal::Seal;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// A thread keeps the tables of its last function, unless they are for more instructions than this.
pub(crate) const KEPT_INSTS: usize = 1 << 18;

/// Tables for more instructions than this are kept only while functions use a fair part of them.
const SMALL_INSTS: usize = 1 << 14;

thread_local! {
    static SPARE_STATE: Cell<Option<Box<RefCell<State>>>> = const { Cell::new(None) };
    static SPARE_SEAL: Cell<Option<Box<Seal>>> = const { Cell::new(None) };
}

/// An empty state, with the tables of this thread's last function if it kept them.
#[inline]
pub(crate) fn spare_state() -> Box<RefCell<State>> {
    SPARE_STATE.try_with(Cell::take).ok().flatten().unwrap_or_default()
}

impl Module {
    pub(crate) fn seal(
        &self,
        func: FuncId,
        mut cell: Box<RefCell<State>>,
    ) -> Result<Arc<Function>, Error> {
        let state = cell.get_mut();
        let mut seal = SPARE_SEAL.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let sealed = seal.run(&state.draft, &self.read(), func);
        let (used, room) = (state.draft.body.insts.len(), state.draft.body.insts.capacity());
        if used <= KEPT_INSTS && room <= SMALL_INSTS.max(64 * used) {
            state.clear();
            // While a thread ends there is nowhere to keep them, and they are simply dropped.
            let _ = SPARE_STATE.try_with(|spare| spare.set(Some(cell)));
            let _ = SPARE_SEAL.try_with(|spare| spare.set(Some(seal)));
        }
        sealed
    }
}
