//! Which writes a load can see.
//!
//! Each alias class has a *version*, which changes whenever something may write to it: at a store,
//! at a call, where paths with different versions meet, and at the header of a loop that writes. A
//! block keeps a fixed number of them, so the cost is linear.

use crate::repr::flow::{Flow, Role};
use crate::repr::lir::Lir;
use idom_builder::MemFlags;
use idom_builder::graphs::reset;
use idom_builder::ir::{self, Effect, Function};

/// The classes that are told apart. The first is "any", and the IR's others share the rest.
const CLASSES: usize = 8;
/// The version of memory that nothing writes.
const READ_ONLY: u32 = 0;

/// A set of classes.
#[derive(Clone, Copy, Debug, Default)]
struct Classes(u8);

impl Classes {
    const ALL: Classes = Classes(u8::MAX);

    /// Those that a store with `flags` may change.
    fn written_by(flags: MemFlags) -> Classes {
        match class_of(flags) {
            0 => Classes::ALL,
            class => Classes(1 | 1 << class),
        }
    }
}

fn class_of(flags: MemFlags) -> usize {
    usize::from(flags.class().number()).checked_sub(1).map_or(0, |class| 1 + class % (CLASSES - 1))
}

#[derive(Debug, Default)]
pub(super) struct Versions {
    current: [u32; CLASSES],
    at_exit: Vec<[u32; CLASSES]>,
    /// The block in which each version began.
    origins: Vec<u32>,
    written_in_loop: Vec<Classes>,
}

impl Versions {
    pub fn prepare(&mut self, function: Option<&Function>, flow: &Flow) {
        self.current = [1; CLASSES];
        reset(&mut self.at_exit, flow.blocks.len(), self.current);
        reset(&mut self.origins, 2, 0);
        reset(&mut self.written_in_loop, flow.loops.len(), Classes::default());
        let Some(function) = function else { return };
        for block in flow.blocks.iter().filter(|block| block.role != Role::Preheader) {
            let Some(written) = self.written_in_loop.get_mut(block.in_loop as usize) else {
                continue;
            };
            for inst in function.insts(block.source).map(|id| function.inst(id)) {
                if inst.op().effect() == Effect::Writes && inst.op() != ir::Op::Charge {
                    written.0 |= Classes::written_by(inst.flags()).0;
                }
            }
        }
        for (index, inner) in flow.loops.iter().enumerate() {
            let written = self.written_in_loop[index];
            if let Some(outer) = self.written_in_loop.get_mut(inner.parent as usize) {
                outer.0 |= written.0;
            }
        }
    }

    pub fn enter(&mut self, flow: &Flow, lir: &Lir, block: u32) {
        let info = flow.block(block);
        let mut changed = match info.role {
            _ if info.is_reentered => Classes::ALL,
            Role::Header => self.written_in_loop[info.in_loop as usize],
            _ => Classes::default(),
        };
        let mut states =
            lir.entries(block).map(|edge| self.at_exit[flow.edges[edge].from as usize]);
        let first = states.next().unwrap_or_default();
        for other in states {
            (0..CLASSES)
                .for_each(|class| changed.0 |= u8::from(other[class] != first[class]) << class);
        }
        self.current = first;
        self.change(changed, block);
    }

    pub fn leave(&mut self, block: u32) {
        self.at_exit[block as usize] = self.current;
    }

    /// The version that a load with `flags` sees now.
    #[inline]
    pub fn seen_by(&self, flags: MemFlags) -> u32 {
        if flags.is_read_only() { READ_ONLY } else { self.current[class_of(flags)] }
    }

    /// The block in which `version` began.
    #[inline]
    pub fn origin(&self, version: u32) -> u32 {
        self.origins[version as usize]
    }

    /// Notes a store with `flags` in `block`, and gives the version that it begins.
    #[inline]
    pub fn store(&mut self, flags: MemFlags, block: u32) -> u32 {
        self.change(Classes::written_by(flags), block);
        self.current[class_of(flags)]
    }

    pub fn change_all(&mut self, block: u32) {
        self.change(Classes::ALL, block);
    }

    fn change(&mut self, classes: Classes, block: u32) {
        if classes.0 != 0 {
            let version = self.origins.len() as u32;
            self.origins.push(block);
            (0..CLASSES)
                .filter(|class| classes.0 >> class & 1 != 0)
                .for_each(|class| self.current[class] = version);
        }
    }
}
