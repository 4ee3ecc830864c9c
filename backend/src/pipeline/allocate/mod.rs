//! Stage 4: gives each value a register wherever it is used, in one forward walk.
//!
//! The walk keeps a picture of the register file. A value is in at most one register, and when it
//! is in none it is at *home*: in its stack slot, or, for a constant, nowhere. When a register is
//! needed and none is free, the value whose next use is farthest goes home. It is stored only if
//! its slot is stale. Once a value's stores would run as often as its definition, they are all
//! replaced by one store there.
//!
//! ```text
//! v1 = load [p]          mov rax, [rdi]
//! v2 = call f(v1)        mov rbx, rax        v1 crosses a call, so it moves to a saved register
//! v3 = add v1, v2        mov rdi, rax
//!                        call f
//!                        add rax, rbx
//! ```
//!
//! A block with one predecessor carries on with that picture. A merge adopts the picture of its
//! hottest predecessor (`merges`), and a loop gets one that suits its body (`loops`). Afterwards
//! slots are shared out (`slots`), and each edge gets the moves that reconcile its ends (`edges`).
//!
//! No step looks at more values than there are registers, so the cost is linear.

mod check;
mod choose;
mod edges;
mod insts;
mod liveness;
mod loops;
mod merges;
mod parallel;
mod slots;

pub(crate) use check::check;

use crate::repr::flow::{Flow, Role};
use crate::repr::lir::{Lir, Value};
use crate::repr::machine::{Machine, Move, Place};
use crate::x64::{Features, Reg, RegSet, abi};
use idom_builder::graphs::reset;
use liveness::{Life, Liveness};

/// Frequencies are guesses, so this share of one counts as all of it.
const NEARLY: f32 = 0.9;

/// The registers that may be handed out.
pub(crate) fn registers(few: bool) -> RegSet {
    const FEW: [Reg; 8] = [
        Reg::RAX,
        Reg::RCX,
        Reg::RDX,
        Reg::RBX,
        Reg::xmm(0),
        Reg::xmm(1),
        Reg::xmm(2),
        Reg::xmm(3),
    ];
    if few { RegSet::of(&FEW) } else { (RegSet::INTS | RegSet::FLOATS) - abi::RESERVED }
}

/// How a value reaches its stack slot.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stores {
    Never,
    /// Wherever it is evicted. Together these run this often.
    OnEviction(f32),
    /// Once, so its slot is never stale.
    AtDefinition,
}

#[derive(Clone, Copy, Debug)]
struct Status {
    reg: Option<Reg>,
    /// The register that it was defined in.
    birth: Option<Reg>,
    /// The first position after its definition.
    start: u32,
    last_use: u32,
    stores: Stores,
}

/// The register file at the start or the end of a block.
#[derive(Clone, Copy, Debug, Default)]
struct Picture {
    held: RegSet,
    /// Those whose value is at home too.
    clean: RegSet,
    /// Where the values of `held` start in `Tables::pictured`.
    start: u32,
}

impl Picture {
    /// Each register that is held, and the index of its value in `Tables::pictured`.
    #[inline]
    fn entries(self) -> impl Iterator<Item = (Reg, usize)> {
        self.held.iter().zip(self.start as usize..)
    }
}

/// The allocator's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    liveness: Liveness,
    status: Vec<Status>,
    /// Only a block with several entries has a picture at its start.
    at_start: Vec<Option<Picture>>,
    at_end: Vec<Picture>,
    pictured: Vec<Value>,
    /// The values that need a slot.
    stored: Vec<Value>,
    /// The moves before instructions, without the stores at definitions.
    moves: Vec<(u32, Move)>,
    /// Each parameter of a merge, and the register in which the hottest edge brings it.
    arrivals: Vec<(Value, Option<Reg>)>,
    loops: loops::Tables,
    slots: slots::Tables,
    parallel: parallel::Parallel,
}

struct Allocator<'a> {
    flow: &'a Flow,
    lir: &'a Lir,
    machine: &'a mut Machine,
    tables: &'a mut Tables,
    features: Features,
    allowed: RegSet,
    /// What is in each register of `held`.
    file: [Value; Reg::COUNT],
    held: RegSet,
    clean: RegSet,
    block: u32,
    position: u32,
    /// The positions of the innermost loop, and the registers that its header holds.
    loop_span: std::ops::Range<u32>,
    loop_regs: RegSet,
}

pub(crate) fn allocate(
    flow: &Flow,
    lir: &Lir,
    features: Features,
    allowed: RegSet,
    tables: &mut Tables,
    machine: &mut Machine,
) {
    tables.liveness.compute(flow, lir, machine, features);
    reset(
        &mut tables.status,
        lir.nodes.len(),
        Status { reg: None, birth: None, start: 0, last_use: 0, stores: Stores::Never },
    );
    reset(&mut tables.at_start, flow.blocks.len(), None);
    reset(&mut tables.at_end, flow.blocks.len(), Picture::default());
    tables.pictured.clear();
    tables.stored.clear();
    tables.moves.clear();
    machine.used = RegSet::EMPTY;
    let mut allocator = Allocator {
        flow,
        lir,
        machine,
        tables,
        features,
        allowed,
        file: [Value::NONE; Reg::COUNT],
        held: RegSet::EMPTY,
        clean: RegSet::EMPTY,
        block: 0,
        position: 0,
        loop_span: 0..0,
        loop_regs: RegSet::EMPTY,
    };
    for block in 0..flow.blocks.len() as u32 {
        allocator.allocate_block(block);
    }
    allocator.assign_slots();
    allocator.place_stores();
    allocator.connect_edges();
}

impl Allocator<'_> {
    fn allocate_block(&mut self, block: u32) {
        let (span, info) = (self.machine.blocks[block as usize], self.flow.block(block));
        if span.range().is_empty() {
            return;
        }
        (self.block, self.position) = (block, span.start);
        self.tables.liveness.enter(self.flow, block);
        self.note_loop();
        let mut entries = self.lir.entries(block);
        match (entries.next(), entries.next()) {
            (None, _) => {}
            _ if info.role == Role::Header => self.start_loop(),
            (Some(only), None) if self.lir.params(block).next().is_none() && !info.is_reentered => {
                self.adopt(self.flow.edges[only].from);
                self.drop_dead();
            }
            _ => self.start_merge(),
        }
        for position in span.start..span.end {
            self.position = position;
            self.allocate_inst();
        }
        self.pass_arguments();
        self.tables.at_end[block as usize] = self.picture();
    }

    fn note_loop(&mut self) {
        (self.loop_span, self.loop_regs) =
            self.flow.loop_of(self.block).map_or((0..0, RegSet::EMPTY), |around| {
                let (first, last) = (around.blocks.start as usize, around.blocks.end as usize - 1);
                let held =
                    self.tables.at_start[first].map_or(RegSet::EMPTY, |picture| picture.held);
                (self.machine.blocks[first].start..self.machine.blocks[last].end, held)
            });
    }

    /// The arguments of the block's edges count as used.
    fn pass_arguments(&mut self) {
        for edge in self.flow.block(self.block).edges.range() {
            for (_, at) in self.lir.indexed_bindings(edge, self.flow.edges[edge].to) {
                self.note_use(self.lir.lists[at], self.tables.liveness.after_arg[at]);
            }
        }
    }

    #[inline]
    fn life(&self, value: Value) -> &Life {
        &self.tables.liveness.lives[value.index()]
    }

    #[inline]
    fn reg_of(&self, value: Value) -> Option<Reg> {
        self.tables.status[value.index()].reg
    }

    #[inline]
    fn place_of(&self, value: Value) -> Place {
        self.reg_of(value).map_or(Place::Home(value), Place::Reg)
    }

    #[inline]
    fn frequency(&self) -> f32 {
        self.flow.block(self.block).frequency
    }

    /// Notes that `value` is used here, and next at `after`.
    #[inline]
    fn note_use(&mut self, value: Value, after: u32) {
        let (status, life) = (
            &mut self.tables.status[value.index()],
            &mut self.tables.liveness.lives[value.index()],
        );
        let is_again = std::mem::replace(&mut status.last_use, self.position) == self.position;
        life.next_use = if is_again { life.next_use.max(after) } else { after };
    }

    /// Whether `value`, which was just used or defined, is needed again.
    #[inline]
    fn survives(&self, value: Value) -> bool {
        self.life(value).next_use < self.machine.blocks[self.block as usize].end
            || self.tables.liveness.is_live_out(value, self.block)
    }

    #[inline]
    fn hold(&mut self, reg: Reg, value: Value, is_clean: bool) {
        self.file[reg.index()] = value;
        self.tables.status[value.index()].reg = Some(reg);
        self.held.add(reg);
        self.machine.used.add(reg);
        if is_clean { self.clean.add(reg) } else { self.clean.remove(reg) }
    }

    #[inline]
    fn release(&mut self, reg: Reg) {
        self.tables.status[self.file[reg.index()].index()].reg = None;
        self.held.remove(reg);
        self.clean.remove(reg);
    }

    /// Starts the life of `value`, in a register or at home, just before `start`.
    #[inline]
    fn define(&mut self, value: Value, reg: Option<Reg>, start: u32) {
        let status = &mut self.tables.status[value.index()];
        (status.birth, status.start) = (reg, start);
        let Some(reg) = reg else {
            status.stores = Stores::AtDefinition;
            return self.tables.stored.push(value);
        };
        self.hold(reg, value, false);
        // The parameter that it will be passed to can now wish for the same register.
        let like = self.life(value).like;
        if let Some(like) = self.tables.liveness.lives.get_mut(like.index()) {
            like.wish.get_or_insert(reg);
        }
    }

    /// Counts a store of `value` that runs `frequency` times.
    fn count_store(&mut self, value: Value, frequency: f32) {
        let stores = &mut self.tables.status[value.index()].stores;
        let total = match *stores {
            Stores::AtDefinition => return,
            Stores::OnEviction(so_far) => so_far + frequency,
            Stores::Never => {
                self.tables.stored.push(value);
                frequency
            }
        };
        let at_definition = self.flow.block(self.lir[value].block).frequency;
        *stores = if total >= NEARLY * at_definition {
            Stores::AtDefinition
        } else {
            Stores::OnEviction(total)
        };
    }

    #[inline]
    fn emit(&mut self, from: Place, to: Place) {
        self.tables.moves.push((self.position, Move { from, to }));
    }

    /// Sends the value in `reg` home.
    fn evict(&mut self, reg: Reg) {
        let value = self.file[reg.index()];
        if !self.clean.has(reg) {
            self.count_store(value, self.frequency());
            self.emit(Place::Reg(reg), Place::Home(value));
        }
        self.release(reg);
    }

    fn picture(&mut self) -> Picture {
        let start = self.tables.pictured.len() as u32;
        self.tables.pictured.extend(self.held.iter().map(|reg| self.file[reg.index()]));
        Picture { held: self.held, clean: self.clean, start }
    }

    /// Makes the register file what it was at the end of `block`.
    fn adopt(&mut self, block: u32) {
        self.held.iter().for_each(|reg| self.release(reg));
        let picture = self.tables.at_end[block as usize];
        for (reg, at) in picture.entries() {
            let value = self.tables.pictured[at];
            self.file[reg.index()] = value;
            self.tables.status[value.index()].reg = Some(reg);
        }
        (self.held, self.clean) = (picture.held, picture.clean);
    }

    fn is_live_in(&self, value: Value, block: u32) -> bool {
        self.tables.liveness.is_live_in(self.flow, value, block)
    }

    /// Frees the registers whose values the current block does not need.
    fn drop_dead(&mut self) {
        for reg in self.held.iter() {
            if !self.is_live_in(self.file[reg.index()], self.block) {
                self.release(reg);
            }
        }
    }
}
