//! Alias analysis, in a form like memory SSA: which writes a load can see.
//!
//! Each alias class has a *version*, which changes whenever something may write to it: at a store,
//! at an impure call, where paths with different versions meet, and at the header of a loop that writes. A
//! block keeps a fixed number of them, so the cost is linear.

use crate::repr::*;
use idom_builder::MemFlags;
use idom_builder::engine::Program;
use idom_builder::ir::Function;

ids! {
    /// The first is that of memory which nothing writes.
    Version "version"
}

/// The classes that are told apart. The first is "any", and the IR's others share the rest.
const CLASSES: usize = 8;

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
    let number = flags.class().number().checked_sub(1);
    number.map_or(0, |class| 1 + usize::from(class % (CLASSES as u8 - 1)))
}

#[derive(Debug, Default)]
pub(super) struct Versions {
    current: [u32; CLASSES],
    at_exit: Table<BlockId, [u32; CLASSES]>,
    /// The block in which each version began.
    origins: Table<Version, BlockId>,
    written_in_loop: Table<LoopId, Classes>,
}

impl Versions {
    pub fn prepare(&mut self, program: &Program, function: Option<&Function>, flow: &Flow) {
        self.current = [1; CLASSES];
        self.at_exit.grow(flow.blocks.len(), self.current);
        self.origins.reset(2, BlockId::FIRST);
        self.written_in_loop.reset(flow.loops.len(), Classes::default());
        let Some(function) = function.filter(|_| !flow.loops.is_empty()) else { return };
        for block in flow.blocks.iter().filter(|block| block.role != Role::Preheader) {
            let written = self.written_in_loop.get_mut(block.in_loop);
            let Some(written) = written.filter(|written| written.0 != Classes::ALL.0) else {
                continue;
            };
            for inst in function.insts(block.source).map(|id| function.inst(id)) {
                if program.may_write(inst) {
                    written.0 |= Classes::written_by(inst.flags()).0;
                }
            }
        }
        for inner in flow.loops.ids() {
            let written = self.written_in_loop[inner];
            if let Some(outer) = self.written_in_loop.get_mut(flow.loops[inner].parent) {
                outer.0 |= written.0;
            }
        }
    }

    pub fn enter(&mut self, flow: &Flow, lir: &Lir, block: BlockId) {
        let info = &flow.blocks[block];
        let mut changed = match info.role {
            _ if info.is_reentered => Classes::ALL,
            Role::Header => self.written_in_loop[info.in_loop],
            _ => Classes::default(),
        };
        let mut states = lir.entries(block).map(|edge| &self.at_exit[flow.edges[edge].from]);
        let first = states.next().copied().unwrap_or_default();
        for other in states {
            (0..CLASSES)
                .for_each(|class| changed.0 |= u8::from(other[class] != first[class]) << class);
        }
        self.current = first;
        self.change(changed, block);
    }

    pub fn leave(&mut self, block: BlockId) {
        self.at_exit[block] = self.current;
    }

    /// The version of each class, for `restore`.
    pub fn now(&self) -> [u32; CLASSES] {
        self.current
    }

    /// Takes back the writes since `now` gave `versions`.
    pub fn restore(&mut self, versions: [u32; CLASSES]) {
        self.current = versions;
    }

    /// The version that a load with `flags` sees now.
    pub fn seen_by(&self, flags: MemFlags) -> Version {
        if flags.is_read_only() { Version::FIRST } else { Version(self.current[class_of(flags)]) }
    }

    /// The block in which `version` began.
    pub fn origin(&self, version: Version) -> BlockId {
        self.origins[version]
    }

    /// Notes a store with `flags` in `block`, and gives the version that it begins.
    pub fn store(&mut self, flags: MemFlags, block: BlockId) -> Version {
        self.change(Classes::written_by(flags), block);
        Version(self.current[class_of(flags)])
    }

    fn change(&mut self, classes: Classes, block: BlockId) {
        if classes.0 != 0 {
            let version = self.origins.push(block).0;
            for (class, current) in self.current.iter_mut().enumerate() {
                *current = if classes.0 >> class & 1 != 0 { version } else { *current };
            }
        }
    }
}
