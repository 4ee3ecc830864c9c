//! The register state at a loop's header, which every back edge must restore.
//!
//! A survey of the body weighs each value that comes from outside by how often it is used. The
//! heaviest are loaded before the loop. One that only passes through stays in its register if there
//! is room, and otherwise goes home before the loop rather than inside it. The survey skips loops
//! that lie deeper than a fixed number of levels, so each instruction is read a bounded number of
//! times.

use super::Allocator;
use crate::repr::*;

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

ids!(CandidateId "candidate");

#[derive(Clone, Copy, Debug)]
struct Candidate {
    value: Value,
    /// Uses for each run of the header.
    weight: f32,
    /// Where it is, or for a parameter where its first argument is.
    reg: Option<Reg>,
    is_clean: bool,
    /// The registers that it may have, once it is chosen.
    allowed: RegSet,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    candidates: Table<CandidateId, Candidate>,
    /// For each variable, its index in `candidates`. All are `NONE` between loops.
    indices: Table<Value, CandidateId>,
}

#[derive(Default)]
struct Survey {
    /// Calls for each run of the header.
    calls: f32,
    /// The most registers of each class that the body's own values take at once.
    pressure: ByClass<usize>,
    /// How many they take at the point that the survey has reached.
    live: ByClass<isize>,
    clobbers: RegSet,
}

impl Allocator<'_> {
    pub(super) fn start_loop(&mut self, insts: &[Inst]) {
        let (block, start) = (self.block, self.position);
        self.adopt(block.previous());
        self.tables.loops.indices.grow(self.lir.nodes.len(), CandidateId::NONE);
        for (param, arg) in self.lir.bindings(self.flow.blocks[block.previous()].edges.start, block)
        {
            // At home, a parameter costs a store on each trip that changes it, besides its loads.
            let stores = self.tables.variables.changes(self.flow, self.lir, param);
            self.weigh(param, stores).reg = self.reg_of(arg);
        }
        self.drop_dead();
        self.held.iter().for_each(|reg| _ = self.weigh(self.file[reg.index()], 0.0));
        let survey = self.survey(self.flow.loops[self.in_loop], insts);

        let mut candidates = std::mem::take(&mut self.tables.loops.candidates);
        let (indices, variables) = (&mut self.tables.loops.indices, &self.tables.variables);
        candidates.iter().for_each(|each| indices[variables.of(each.value)] = CandidateId::NONE);
        // The bits of a float that is not negative rise with it.
        candidates.sort_unstable_by_key(|each| (!each.weight.to_bits(), each.value));
        self.shortlist(&mut candidates, &survey);
        self.held = RegSet::EMPTY;
        // First come those that can stay where they are, and then the rest.
        for stays in [true, false] {
            for candidate in candidates.iter_mut().filter(|each| each.value.is_some()) {
                let (free, unsaved) =
                    (candidate.allowed - self.held, RegSet::ALL - self.callee_saved);
                let reg = match candidate.reg.filter(|&reg| free.has(reg)) {
                    None if stays => continue,
                    // The body takes registers from the low end, where the fixed ones are too.
                    None => free.favouring(unsaved).favouring(self.machine.used).last(),
                    kept => kept,
                };
                let value = std::mem::replace(&mut candidate.value, Value::NONE);
                if self.lives[value].first_block == block {
                    self.define(value, reg, start);
                } else if let Some(reg) = reg {
                    self.hold(reg, value, candidate.is_clean);
                }
            }
        }
        candidates.clear();
        self.tables.loops.candidates = candidates;
        self.loop_regs = self.held;
        self.finish_start();
    }

    /// Decides which candidates get a register, and of what kind.
    fn shortlist(&self, candidates: &mut [Candidate], survey: &Survey) {
        let saved = if survey.calls > SOME_CALLS { self.callee_saved } else { RegSet::EMPTY };
        let count =
            |among| ByClass(Class::ALL.map(|class| (self.registers.allowed[class] & among).len()));
        let (mut left, mut saved_left) = (count(RegSet::ALL), count(saved));
        for candidate in candidates {
            let life = &self.lives[candidate.value];
            let (class, all) = (life.class, self.registers.allowed[life.class]);
            let is_param = life.first_block == self.block;
            let is_hot =
                is_param || candidate.weight >= if life.is_constant { HOT_CONSTANT } else { HOT };
            let pressure = survey.pressure[class].clamp(MIN_SPARE, MAX_SPARE);
            let spare = if is_hot { pressure.min(MIN_SPARE + 1) } else { pressure };
            let is_worth_loading =
                is_param || candidate.reg.is_some() || candidate.weight > WORTH_LOADING;
            if !is_worth_loading || left[class] <= spare {
                continue;
            }
            let is_saved_now = candidate.reg.is_some_and(|reg| saved.has(reg));
            let outweighs_calls = candidate.weight >= survey.calls;
            if saved_left[class] > 0
                && (candidate.weight > 0.0 || (is_saved_now && !outweighs_calls))
            {
                saved_left[class] -= 1;
                candidate.allowed = all & saved;
            } else if outweighs_calls {
                candidate.allowed = all - saved - survey.clobbers;
            }
            left[class] -= usize::from(!candidate.allowed.is_empty());
        }
    }

    #[inline(always)]
    fn weigh(&mut self, value: Value, weight: f32) -> &mut Candidate {
        let variable = self.tables.variables.of(value);
        let mut index = self.tables.loops.indices[variable];
        if !index.is_some() {
            let reg = self.reg_of(value);
            let is_clean = reg.is_none_or(|reg| self.clean.has(reg));
            let candidate = Candidate { value, weight: 0.0, reg, is_clean, allowed: RegSet::EMPTY };
            index = self.tables.loops.candidates.push(candidate);
            self.tables.loops.indices[variable] = index;
        }
        let candidate = &mut self.tables.loops.candidates[index];
        candidate.weight += weight;
        candidate
    }

    fn survey(&mut self, around: Loop, insts: &[Inst]) -> Survey {
        let (flow, header) = (self.flow, self.block);
        let (mut survey, mut next) = (Survey::default(), header);
        while next < around.blocks.end {
            let (block, info) = (next, &flow.blocks[next]);
            let inner = flow.loop_of(block).unwrap_or(&around);
            next = block.next();
            if inner.depth > around.depth + SURVEYED_LEVELS {
                (survey.pressure, next) = (ByClass([MAX_SPARE; _]), inner.blocks.end);
            } else if !info.is_cold {
                // An inner loop loads what it needs once, however often it then uses it.
                let share = if inner.depth > around.depth { 1.0 } else { f32::MAX };
                let weight = (info.frequency / flow.blocks[header].frequency).min(share);
                for param in self.lir.params(block).filter(|_| block != header) {
                    survey.live[self.lives[param].class] += 1;
                }
                for position in self.machine.blocks[block].iter() {
                    let inst = &insts[position.backward_index()];
                    self.survey_inst(inst, position, weight, &mut survey);
                }
            }
        }
        survey
    }

    /// `weight` is how often it runs for each run of the header.
    fn survey_inst(&mut self, inst: &Inst, position: Position, weight: f32, survey: &mut Survey) {
        if let Some(call) = self.lir.transfers.get(inst.transfer) {
            survey.calls += weight;
            for pin in &self.lir.pins[call.uses] {
                let weight = if self.lives[pin.value].is_constant { 0.0 } else { weight };
                self.survey_use(pin.value, position, weight, survey);
            }
            return;
        }
        for &value in &inst.values[FIRST..] {
            self.survey_use(value, position, weight, survey);
        }
        if let Some(&super::Life { class, .. }) = self.lives.get(inst.values[RESULT]) {
            survey.live[class] += 1;
            survey.pressure[class] = survey.pressure[class].max(survey.live[class].max(0) as usize);
        }
        if weight > OFTEN_CLOBBERED {
            survey.clobbers = survey.clobbers | inst.roles.clobbers;
        }
    }

    #[inline(always)]
    fn survey_use(&mut self, value: Value, position: Position, weight: f32, survey: &mut Survey) {
        let Some(life) = self.lives.get(value) else { return };
        let is_inside = life.first_block >= self.block;
        survey.live[life.class] -= isize::from(is_inside & (life.end == position));
        if !is_inside || self.tables.loops.indices[self.tables.variables.of(value)].is_some() {
            self.weigh(value, weight);
        }
    }
}
