//! Merges the equal calls of a pure import.
//!
//! A call takes the results of one that dominates it, with the same arguments and, if it reads memory,
//! the same version of that. No call is moved. The transform stage drops and hoists them.

use super::Optimiser;
use super::versions::Version;
use crate::repr::*;
use idom_builder::MemFlags;
use idom_builder::ir::FuncId;
use std::collections::HashMap;

#[derive(Debug, PartialEq, Eq, Hash)]
struct Call {
    func: FuncId,
    memory: Version,
    args: Vec<Value>,
}

/// The block and the results of the latest of each call.
#[derive(Debug, Default)]
pub(super) struct Calls(HashMap<Call, (BlockId, Vec<Value>)>);

impl Calls {
    #[inline]
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            // To clear it would take as long as the largest function has made it.
            self.0 = HashMap::new();
        }
    }
}

impl Optimiser<'_> {
    /// Replaces `words` by what the pure import `func` gives for them.
    #[inline(never)]
    pub(super) fn call_pure(&mut self, func: FuncId) {
        let memory = match self.program.func(func).reads_memory() {
            true => self.tables.memory.seen_by(MemFlags::new()),
            false => Version::FIRST,
        };
        let call = Call { func, memory, args: self.tables.words.clone() };
        if let Some((block, results)) = self.tables.pure_calls.0.get(&call)
            && self.flow.dominates(*block, self.block)
        {
            return self.tables.words.clone_from(results);
        }
        let before = self.tables.memory.now();
        self.call_func(func);
        self.tables.memory.restore(before);
        self.tables.pure_calls.0.insert(call, (self.block, self.tables.words.clone()));
    }
}
