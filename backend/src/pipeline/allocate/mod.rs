//! Gives each value a register wherever it is used, in one forward walk.
//!
//! # The idea
//!
//! The input is in SSA form, with block parameters, and selection has noted where each value is next
//! used. The allocator reads the instructions in order, and keeps the *register state*: which value
//! each register holds now. A value is in at most one register. When it is in none it is at *home*,
//! which is its stack slot. A constant has no slot, and is rematerialised when it is needed.
//!
//! For each instruction the allocator loads the inputs that are at home, frees the registers of
//! those that die there, and picks a register for the result. It knows an instruction only by the
//! roles of its operands (`repr/machine.rs`), so it serves every target. The listings below are for
//! a machine with two registers, `A` and `B`.
//!
//! # Spilling
//!
//! When no register is free, the value whose next use is farthest away is evicted, which is Belady's
//! rule. A use beyond the current loop counts as far, and a use in a *cold* block, one that seldom
//! runs, does not count.
//!
//! ```text
//! v1 = load x          A = load x
//! v2 = load y          B = load y
//! v3 = load z          slot = A          v1 is needed later than v2, so it is evicted
//!                      A = load z
//! v4 = add v2, v3      A = add B, A      both inputs die, so the result takes the place of one
//! v5 = add v4, v1      A = add A, slot   this instruction can read its second input from memory
//! ```
//!
//! A register is *clean* if its value is at home too, and evicting it then costs nothing. A value may
//! be evicted on several paths. If those stores together would run as often as its definition, one
//! store just after the definition replaces them all.
//!
//! # Hints and calls
//!
//! Among the free registers, the allocator prefers a *register hint*: the register that a call
//! wants the value in, or the one of a block parameter that the value is passed to. A value that
//! lives across a call prefers a callee-saved register, and moves to a free one at the call if it
//! has none. Here `B` is callee-saved, and `A` takes the argument and the result.
//!
//! ```text
//! v1 = load x          B = load x        v1 lives across the call
//! v2 = call f(v1)      A = B
//!                      call f
//! v3 = add v2, v1      A = add A, B
//! ```
//!
//! # Blocks
//!
//! A block with one predecessor carries on with that block's state. Any other block needs a state
//! of its own at its start. A merge adopts that of its hottest predecessor, and a loop header gets
//! one that suits the loop's body. When all blocks are done, each edge gets the moves that turn the
//! state at its start into the state at its end.
//!
//! ```text
//! b1: jump b3(v1)      v1 is in A, and this is the hotter edge, so it needs no move
//! b2: jump b3(v2)      v2 is in B, so this edge gets A = B
//! b3(v3):              v3 is in A
//! ```
//!
//! In a loop, the parameters that stand for one variable share a slot. One that most edges bring at
//! home stays there, so an interpreter's merge costs nothing for the variables that an arm leaves alone.
//!
//! An instruction or an edge takes time for its operands and the registers, so the cost is near linear.
//!
//! | File | Decides |
//! |---|---|
//! | `liveness` | Where each value is live and next used |
//! | `insts`, `calls` | The registers of one instruction |
//! | `handlers` | What is at home during a call that has a handler |
//! | `choose` | Which register a value gets, and which value is evicted |
//! | `merges`, `loops` | The state at the start of a block |
//! | `variables`, `slots` | Which values share a stack slot |
//! | `edges`, `parallel` | The moves on each edge, and their order |
//! | `check` | Whether all this was right |

mod calls;
mod check;
mod choose;
mod edges;
mod handlers;
mod insts;
mod liveness;
mod loops;
mod merges;
mod parallel;
mod slots;
mod variables;

pub(crate) use check::check;
pub(crate) use liveness::Liveness;

use crate::repr::*;
use liveness::Life;

/// Frequencies are guesses, so this share of one counts as all of it.
const NEARLY: f32 = 0.9;

/// How a value reaches its stack slot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stores {
    #[default]
    Never,
    /// Wherever it is evicted. Together these run this often.
    OnEviction(f32),
    /// Once, so its slot is never stale.
    AtDefinition,
}

ids!(Holding "holding");

/// A record of the register state at the start or the end of a block.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    held: RegSet,
    clean: RegSet,
    /// The value in each register of `held`.
    values: Span<Holding>,
}

/// The allocator's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(super) struct Tables {
    /// Selection fills this in.
    pub liveness: Liveness,
    /// Only a block with several entries or with parameters has a state at its start.
    at_start: Table<BlockId, Option<State>>,
    at_end: Table<BlockId, State>,
    holdings: Table<Holding, Value>,
    /// The values that need a slot.
    stored: Vec<Value>,
    /// The moves before instructions, without the stores at definitions.
    moves: Vec<(Position, Move)>,
    /// Each parameter of a merge, and the register in which the hottest edge brings it.
    arrivals: Vec<(Value, Option<Reg>)>,
    loops: loops::Tables,
    overhangs: handlers::Overhangs,
    slots: slots::Pool,
    variables: variables::Variables,
    parallel: parallel::Parallel,
}

struct Allocator<'a> {
    flow: &'a Flow,
    lir: &'a Lir,
    machine: &'a mut Machine,
    tables: &'a mut Tables,
    /// Those of the liveness, which every step reads.
    lives: Table<Value, Life>,
    registers: Registers,
    callee_saved: RegSet,

    /// The register state. `file` and `clean` mean something only for the registers in `held`.
    file: [Value; Reg::COUNT],
    held: RegSet,
    clean: RegSet,

    block: BlockId,
    block_end: Position,
    is_cold: bool,
    /// Whether a value that lives across a call should start in a callee-saved register.
    favours_saved: bool,
    position: Position,
    /// The next call outside a cold block, from `position` on.
    next_call: Position,
    /// The innermost loop, its positions, and the registers that its header holds.
    in_loop: LoopId,
    loop_span: Span<Position>,
    loop_regs: RegSet,
}

impl Tables {
    /// The function must keep the registers `callee_saved` for its own caller.
    pub fn run(&mut self, registers: Registers, callee_saved: RegSet, forms: &mut Forms) {
        let (tables, Forms { flow, lir, machine }) = (self, forms);
        tables.at_start.reset(flow.blocks.len(), None);
        tables.at_end.grow(flow.blocks.len(), State::default());
        tables.holdings.clear();
        tables.stored.clear();
        tables.moves.clear();
        tables.overhangs.clear();
        tables.variables.find(flow, lir, &tables.liveness);
        machine.used = RegSet::EMPTY;
        let mut insts = std::mem::take(&mut machine.insts);
        let mut allocator = Allocator {
            flow,
            lir,
            machine,
            lives: std::mem::take(&mut tables.liveness.lives),
            next_call: tables.liveness.calls.pop().unwrap_or(Position::NONE),
            tables,
            registers,
            callee_saved,
            file: [Value::NONE; Reg::COUNT],
            held: RegSet::EMPTY,
            clean: RegSet::EMPTY,
            block: BlockId::NONE,
            block_end: Position::FIRST,
            is_cold: false,
            favours_saved: false,
            position: Position::FIRST,
            in_loop: LoopId::NONE,
            loop_span: Span::default(),
            loop_regs: RegSet::EMPTY,
        };
        flow.blocks.ids().for_each(|block| allocator.allocate_block(block, &mut insts));
        allocator.assign_slots();
        allocator.place_stores();
        allocator.connect_edges();
        allocator.tables.liveness.lives = allocator.lives;
        machine.insts = insts;
    }
}

impl Allocator<'_> {
    fn allocate_block(&mut self, block: BlockId, insts: &mut [Inst]) {
        let (span, info) = (self.machine.blocks[block], &self.flow.blocks[block]);
        if span.is_empty() {
            return;
        }
        let latest = std::mem::replace(&mut self.block, block);
        (self.position, self.block_end, self.is_cold) = (span.start, span.end, info.is_cold);
        // Until the function has passed its early returns, it should need no frame.
        let is_early = self.next_call.is_some()
            && (self.machine.used & self.callee_saved).is_empty()
            && !info.in_loop.is_some()
            && self.next_call >= span.end
            && self.flow.exits(block).iter().any(|edge| self.returns_soon(edge.to));
        self.favours_saved = !info.is_cold && !is_early;
        self.tables.liveness.sets.enter(self.flow, block);
        if info.in_loop != self.in_loop {
            self.enter_loop(info.in_loop);
        }
        let first = self.lir.blocks[block].first_entry;
        let Some(entry) = self.lir.edges.get(first) else { return self.allocate_insts(insts) };
        let is_merge = entry.next_entry.is_some() || info.is_reentered;
        if info.role == Role::Header {
            self.start_loop(insts);
        } else if is_merge || self.lir.params(block).next().is_some() {
            self.start_merge();
        } else {
            let from = self.flow.edges[first].from;
            if matches!(self.lir.blocks[from].exit, Exit::Try(handler) if handler == first) {
                self.held = RegSet::EMPTY;
            } else if from != latest {
                self.adopt(from);
            }
            self.drop_dead();
        }
        self.allocate_insts(insts);
    }

    /// Whether `block` returns, or jumps to a block that does.
    fn returns_soon(&self, block: BlockId) -> bool {
        let last = if let [edge] = self.flow.exits(block) { edge.to } else { block };
        matches!(self.lir.blocks[last].exit, Exit::Return(_))
    }

    fn allocate_insts(&mut self, insts: &mut [Inst]) {
        let last = self.block_end.previous();
        for inst in insts[last.backward_index()..=self.position.backward_index()].iter_mut().rev() {
            self.allocate_inst(inst);
            self.position = self.position.next();
        }
        // The arguments of the edges count as used.
        self.position = last;
        for edge in self.flow.blocks[self.block].edges.iter() {
            for (_, item) in self.lir.arguments(edge, self.flow.edges[edge].to) {
                let (arg, after) = (self.lir.lists[item], self.tables.liveness.after_arg[item]);
                self.note_use(arg, after.max(self.lives[arg].next_use));
            }
        }
        if let Exit::Try(handler) = self.lir.blocks[self.block].exit {
            self.prepare_handler(handler);
        }
        self.tables.at_end[self.block] = self.record();
    }

    fn enter_loop(&mut self, inner: LoopId) {
        self.in_loop = inner;
        (self.loop_span, self.loop_regs) = Default::default();
        let Some(blocks) = self.flow.loops.get(inner).map(|inner| inner.blocks) else { return };
        self.loop_span.start = self.machine.blocks[blocks.start].start;
        self.loop_span.end = self.machine.blocks[blocks.end.previous()].end;
        self.loop_regs = self.tables.at_start[blocks.start].unwrap_or_default().held;
    }

    fn holds(&self, reg: Reg, value: Value) -> bool {
        self.held.has(reg) & (self.file[reg.index()] == value)
    }

    fn reg_of(&self, value: Value) -> Option<Reg> {
        Some(self.lives[value].latest_reg).filter(|&reg| self.holds(reg, value))
    }

    fn place_of(&self, value: Value) -> Place {
        self.reg_of(value).map_or(Place::Home(value), Place::Reg)
    }

    /// Notes that `value` is used here, and next at `after`.
    fn note_use(&mut self, value: Value, after: Position) {
        let life = &mut self.lives[value];
        (life.last_use, life.next_use) = (self.position, after);
    }

    /// Whether `value`, which was just used or defined, is needed again.
    #[inline(always)]
    fn survives(&self, value: Value) -> bool {
        let life = &self.lives[value];
        (life.next_use < self.block_end) | self.tables.liveness.sets.is_live_out(life, self.block)
    }

    fn hold(&mut self, reg: Reg, value: Value, is_clean: bool) {
        self.file[reg.index()] = value;
        self.lives[value].latest_reg = reg;
        self.held.add(reg);
        self.machine.used.add(reg);
        if is_clean { self.clean.add(reg) } else { self.clean.remove(reg) }
    }

    /// Starts the life of `value`, in a register or at home, just before `start`.
    #[inline(always)]
    fn define(&mut self, value: Value, reg: Option<Reg>, start: Position) {
        let life = &mut self.lives[value];
        (life.first_reg, life.start) = (reg, start);
        let (Some(reg), partner) = (reg, life.partner) else {
            life.stores = Stores::AtDefinition;
            return self.tables.stored.push(value);
        };
        self.hold(reg, value, false);
        // The parameter that it will be passed to now has a reason to want the same register.
        if let Some(partner) = self.lives.get_mut(partner) {
            partner.hint.get_or_insert(reg);
        }
    }

    /// Counts a store of `value` that runs `frequency` times.
    fn count_store(&mut self, value: Value, frequency: f32) {
        let life = &mut self.lives[value];
        let total = match life.stores {
            Stores::AtDefinition => return,
            Stores::OnEviction(so_far) => so_far + frequency,
            Stores::Never => {
                self.tables.stored.push(value);
                frequency
            }
        };
        let is_frequent = total >= NEARLY * self.flow.blocks[life.first_block].frequency;
        life.stores = if is_frequent { Stores::AtDefinition } else { Stores::OnEviction(total) };
    }

    fn emit(&mut self, from: Place, to: Place) {
        self.tables.moves.push((self.position, Move { from, to }));
    }

    /// Sends the value in `reg` home.
    fn evict(&mut self, reg: Reg) {
        let value = self.file[reg.index()];
        if !self.clean.has(reg) && self.lives[value].stores != Stores::AtDefinition {
            self.count_store(value, self.flow.blocks[self.block].frequency);
            self.emit(Place::Reg(reg), Place::Home(value));
        }
        self.held.remove(reg);
    }

    fn record(&mut self) -> State {
        let start = self.tables.holdings.next_id();
        let (holdings, file) = (&mut self.tables.holdings, &self.file);
        self.held.iter().for_each(|reg| _ = holdings.push(file[reg.index()]));
        State { held: self.held, clean: self.clean, values: holdings.since(start) }
    }

    /// Makes the register state what it was at the end of `block`.
    fn adopt(&mut self, block: BlockId) {
        let state = self.tables.at_end[block];
        for (reg, value) in state.entries(&self.tables.holdings) {
            self.file[reg.index()] = value;
            self.lives[value].latest_reg = reg;
        }
        (self.held, self.clean) = (state.held, state.clean);
    }

    fn is_live_in(&self, value: Value, block: BlockId) -> bool {
        self.tables.liveness.sets.live_in(self.flow, block)(&self.lives[value])
    }

    /// Frees the registers whose values the current block does not need.
    fn drop_dead(&mut self) {
        let is_live = self.tables.liveness.sets.live_in(self.flow, self.block);
        self.held = self.held.filter(|reg| is_live(&self.lives[self.file[reg.index()]]));
    }
}

impl State {
    /// Each register that is held, and its value.
    fn entries(self, holdings: &Table<Holding, Value>) -> impl Iterator<Item = (Reg, Value)> {
        self.held.iter().zip(holdings[self.values].iter().copied())
    }
}
