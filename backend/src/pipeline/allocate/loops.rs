//! The register file at a loop's header, which every way back must restore.
//!
//! A survey of the body weighs each value that comes from outside by how often it is used. The
//! heaviest are loaded before the loop. One that only passes through stays in its register if there
//! is room, and otherwise goes home before the loop rather than inside it. The survey skips loops
//! that lie deeper than a fixed number of levels, so each instruction is read a bounded number of
//! times.

use super::Allocator;
use crate::repr::flow::{Loop, NONE};
use crate::repr::lir::Value;
use crate::repr::machine::{INPUTS, Op, RESULT};
use crate::x64::{Reg, RegSet, abi};

const SURVEYED_LEVELS: u32 = 2;
/// Registers that are left for the body's own values, whatever else could use them.
const MIN_SPARE: usize = 2;
const MAX_SPARE: usize = 7;

// The rest are counted for each run of the header.
/// With more calls than this, the registers that callees save go to the heaviest values.
const SOME_CALLS: f32 = 0.05;
/// A value at home is loaded before the loop if it has more uses than this.
const WORTH_LOADING: f32 = 0.15;
/// A value with this many uses may take a register that the body would like.
const HOT: f32 = 0.9;
/// The same for a constant, which is cheap to make again.
const HOT_CONSTANT: f32 = 1.5;
/// The fixed registers of an instruction that runs more often than this are kept empty.
const OFTEN_CLOBBERED: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
struct Candidate {
    value: Value,
    /// Uses for each run of the header.
    weight: f32,
    /// Where it is, or for a parameter where its first argument is.
    reg: Option<Reg>,
    is_clean: bool,
    /// The registers that it may have, once it is chosen.
    seats: RegSet,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    candidates: Vec<Candidate>,
    /// For each value, its index in `candidates`. All are `NONE` between loops.
    indices: Vec<u32>,
}

#[derive(Default)]
struct Survey {
    /// Calls for each run of the header.
    calls: f32,
    /// The most registers of each class that the body's own values take at once.
    pressure: [usize; 2],
    /// How many they take at the point that the survey has reached.
    live: [isize; 2],
    clobbers: RegSet,
}

impl Allocator<'_> {
    pub(super) fn start_loop(&mut self) {
        let (block, start) = (self.block, self.position);
        let around = *self.flow.loop_of(block).expect("a header is in its loop");
        self.adopt(block - 1);
        let indices = &mut self.tables.loops.indices;
        indices.resize(indices.len().max(self.lir.nodes.len()), NONE);
        for (param, arg) in
            self.lir.bindings(self.flow.block(block - 1).edges.start as usize, block)
        {
            // At home, a parameter costs a store on each trip besides its loads.
            self.weigh(param, 1.0).reg = self.reg_of(arg);
        }
        self.drop_dead();
        self.held.iter().for_each(|reg| _ = self.weigh(self.file[reg.index()], 0.0));
        let survey = self.survey(around);

        let mut candidates = std::mem::take(&mut self.tables.loops.candidates);
        candidates
            .iter()
            .for_each(|candidate| self.tables.loops.indices[candidate.value.index()] = NONE);
        candidates
            .sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(a.value.cmp(&b.value)));
        self.shortlist(&mut candidates, &survey);
        self.held.iter().for_each(|reg| self.release(reg));
        // First those that can stay where they are, and then the rest.
        for stay in [true, false] {
            candidates.retain(|&Candidate { value, reg, is_clean, seats, .. }| {
                let free = seats - self.held;
                let seat = match reg.filter(|&reg| free.has(reg)) {
                    None if stay => return true,
                    // The body takes registers from the low end, where the fixed ones are too.
                    None => {
                        free.favouring(free - abi::CALLEE_SAVED).favouring(self.machine.used).last()
                    }
                    kept => kept,
                };
                if self.lir[value].block == block {
                    self.define(value, seat, start);
                } else if let Some(seat) = seat {
                    self.hold(seat, value, is_clean);
                }
                false
            });
        }
        self.tables.loops.candidates = candidates;
        self.loop_regs = self.held;
        self.finish_start();
    }

    /// Decides which candidates get a register, and of what kind.
    fn shortlist(&self, candidates: &mut [Candidate], survey: &Survey) {
        let mut taken = [0; 2];
        let mut saved_left =
            if survey.calls > SOME_CALLS { (abi::CALLEE_SAVED & self.allowed).len() } else { 0 };
        let saved = if saved_left > 0 { abi::CALLEE_SAVED } else { RegSet::EMPTY };
        for candidate in candidates {
            let life = self.life(candidate.value);
            let (class, all) = (usize::from(life.is_float), self.allowed & life.class());
            let is_hot = candidate.weight >= if life.is_constant { HOT_CONSTANT } else { HOT };
            let pressure = survey.pressure[class].clamp(MIN_SPARE, MAX_SPARE);
            let spare = if is_hot { pressure.min(MIN_SPARE + 1) } else { pressure };
            let is_worth_loading = candidate.reg.is_some() || candidate.weight > WORTH_LOADING;
            if !is_worth_loading || taken[class] + spare >= all.len() {
                continue;
            }
            if !life.is_float && saved_left > 0 && candidate.weight > 0.0 {
                saved_left -= 1;
                candidate.seats = all & saved;
            } else if candidate.weight >= survey.calls {
                candidate.seats = all - saved - survey.clobbers;
            } else if saved_left > 0 && candidate.reg.is_some_and(|reg| saved.has(reg)) {
                saved_left -= 1;
                candidate.seats = all & saved;
            }
            taken[class] += usize::from(!candidate.seats.is_empty());
        }
    }

    fn weigh(&mut self, value: Value, weight: f32) -> &mut Candidate {
        let reg = self.reg_of(value);
        let Tables { candidates, indices } = &mut self.tables.loops;
        if indices[value.index()] == NONE {
            indices[value.index()] = candidates.len() as u32;
            let is_clean = reg.is_none_or(|reg| self.clean.has(reg));
            candidates.push(Candidate { value, weight: 0.0, reg, is_clean, seats: RegSet::EMPTY });
        }
        let candidate = &mut candidates[indices[value.index()] as usize];
        candidate.weight += weight;
        candidate
    }

    fn survey(&mut self, around: Loop) -> Survey {
        let (flow, header) = (self.flow, self.block);
        let mut survey = Survey::default();
        let mut block = header;
        while block < around.blocks.end {
            let info = flow.block(block);
            let inner = flow.loop_of(block).unwrap_or(&around);
            if inner.depth > around.depth + SURVEYED_LEVELS {
                (survey.pressure, block) = ([MAX_SPARE; 2], inner.blocks.end);
                continue;
            }
            // An inner loop loads what it needs once, however often it then uses it.
            let share = if inner.depth > around.depth { 1.0 } else { f32::MAX };
            let weight = (info.frequency / flow.block(header).frequency).min(share);
            let span =
                if info.is_cold { Default::default() } else { self.machine.blocks[block as usize] };
            if block != header && !info.is_cold {
                self.lir
                    .params(block)
                    .for_each(|param| survey.live[usize::from(self.life(param).is_float)] += 1);
            }
            for position in span.start..span.end {
                self.survey_inst(position, weight, &mut survey);
            }
            block += 1;
        }
        survey
    }

    /// `weight` is how often it runs for each run of the header.
    #[inline]
    fn survey_inst(&mut self, position: u32, weight: f32, survey: &mut Survey) {
        let header = self.block;
        let inst = self.machine.insts[position as usize];
        let pins = if inst.op == Op::Call {
            &self.lir.pins[self.lir.calls[inst.entry()].args.range()]
        } else {
            &[]
        };
        let used = INPUTS
            .into_iter()
            .map(|place| inst.values[place])
            .chain(pins.iter().map(|pin| pin.value));
        for value in used.filter(|value| value.is_some()) {
            let life = *self.life(value);
            if self.lir[value].block < header || self.tables.loops.indices[value.index()] != NONE {
                self.weigh(
                    value,
                    if inst.op == Op::Call && life.is_constant { 0.0 } else { weight },
                );
            }
            survey.live[usize::from(life.is_float)] -=
                isize::from(life.end == position && self.lir[value].block >= header);
        }
        if let Some(result) = self.tables.liveness.lives.get(inst.values[RESULT].index()) {
            let class = usize::from(result.is_float);
            survey.live[class] += 1;
            survey.pressure[class] = survey.pressure[class].max(survey.live[class].max(0) as usize);
        }
        if inst.op == Op::Call {
            survey.calls += weight;
        } else if let Some(fixed) = inst.fixed().filter(|_| weight > OFTEN_CLOBBERED) {
            survey.clobbers = survey.clobbers | fixed.clobbers;
        }
    }
}
