//! The cases that one operation is tried in.

use super::case::{Case, Rows, Source, Use};
use super::inputs::values_for;
use crate::generate::operations::{INTS, NUMBERS, Operation, lane_count, width};
use crate::generate::shuffles::{SHAPE_COUNT, indices};
use crate::harness::int;
use fastrand::Rng;
use idom::{Const, Op, Ty};
use idom_builder::ir::Form;

struct Forms<'a> {
    operation: &'static Operation,
    rng: &'a mut Rng,
    cases: Vec<Case>,
}

pub fn cases(operation: &'static Operation, rng: &mut Rng) -> Vec<Case> {
    let mut forms = Forms { operation, rng, cases: Vec::new() };
    forms.add(forms.arguments(), Use::Result, Rows::Pairs);
    if matches!(operation.op, Op::Swizzle | Op::Shuffle) {
        forms.shuffles();
    }
    if !is_like_another(operation) {
        forms.loaded_operands();
        forms.constant_operands();
        forms.computed_operands();
        forms.with_masks();
    }
    forms.cases
}

/// Whether it differs only in the type of its count or indices from one that gets every form.
fn is_like_another(operation: &Operation) -> bool {
    let (first, last) = (operation.operands[0], operation.operands[operation.operands.len() - 1]);
    match operation.op {
        Op::Swizzle | Op::Shuffle => {
            last.lanes() != first.lanes() || last.lane().size() != first.lane().size()
        }
        op => Form::of(op) == Form::Shift && first.is_vector() && last.is_int() && last != Ty::I32,
    }
}

impl Forms<'_> {
    fn add(&mut self, sources: Vec<Source>, usage: Use, rows: Rows) {
        let (operation, seed) = (self.operation, self.rng.u64(..));
        self.cases.push(Case { operation, sources, usage, rows, seed });
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn arguments(&self) -> Vec<Source> {
        vec![Source::Argument; self.operation.operands.len()]
    }

    /// The number and type of each operand but a slice.
    fn operands(&self) -> Vec<(usize, Ty)> {
        let all = self.operation.operands.iter().copied().enumerate();
        all.filter(|(_, ty)| !ty.is_slice()).collect()
    }

    /// Takes each operand from where `source` says, or else from an argument.
    fn sources(&mut self, source: impl Fn(&mut Self, usize, Ty) -> Option<Source>) -> Vec<Source> {
        let mut sources = self.arguments();
        for (at, ty) in self.operands() {
            sources[at] = source(self, at, ty).unwrap_or(Source::Argument);
        }
        sources
    }

    /// Adds a case in which only operand `at` is not an argument.
    fn add_with(&mut self, at: usize, source: Source) {
        let (mut sources, usage) = (self.arguments(), self.any_use());
        sources[at] = source;
        self.add(sources, usage, Rows::Edges);
    }

    fn add_unless_plain(&mut self, sources: Vec<Source>) {
        if sources != self.arguments() {
            let usage = self.any_use();
            self.add(sources, usage, Rows::Edges);
        }
    }

    fn uses(&self) -> Vec<Use> {
        let mut uses = vec![Use::Result, Use::Parameter];
        match self.operation.result {
            ty if ty.is_mask() => {
                uses.extend(NUMBERS.into_iter().chain([Ty::Bool]).map(Use::Select));
                uses.extend([Op::ReduceOr, Op::ReduceAnd].map(Use::Branch));
                uses.extend([Use::Bitmask, Use::Extend(Ty::I8), Use::Extend(Ty::I32)]);
            }
            Ty::Bool => {
                uses.extend([Ty::I64, Ty::I128, Ty::F64].map(Use::Select));
                uses.extend([Use::Branch(Op::ReduceOr), Use::Trap, Use::Extend(Ty::I128)]);
            }
            Ty::I8 | Ty::I16 | Ty::I32 => uses.extend([Use::Memory, Use::Extend(Ty::I64)]),
            _ => uses.extend([Use::Memory, Use::Result]),
        }
        uses
    }

    fn any_use(&mut self) -> Use {
        self.pick(&self.uses())
    }

    fn any_mask_source(&mut self) -> Source {
        if self.rng.u8(..7) == 0 { Source::Argument } else { Source::Compared(self.pick(&NUMBERS)) }
    }

    fn loaded_operands(&mut self) {
        for (at, _) in self.operands().into_iter().filter(|(_, ty)| !ty.is_mask()) {
            self.add_with(at, Source::Memory);
        }
    }

    fn varied_constant(&mut self, at: usize, ty: Ty) -> Source {
        let mut values = values_for(self.operation, Some(at), ty.lane());
        if self.operation.divides() && at == 1 && ty.is_vector() {
            values.retain(|value| value.to_bits() != 0);
        }
        Source::Constant((0..lane_count(ty)).map(|_| self.pick(&values)).collect())
    }

    /// The values of which operand `at` is tried as a uniform constant.
    fn uniform_values(&mut self, at: usize, ty: Ty) -> Vec<Const> {
        let (op, first) = (self.operation.op, self.operation.operands[0]);
        let mut values = values_for(self.operation, Some(at), ty.lane());
        if Form::of(op) == Form::Shift && at == 1 {
            let bits = i64::from(width(first.lane()));
            let counts = (1..8).chain((8..bits).step_by(8)).chain([bits - 1]);
            values.extend(counts.map(|count| int(ty.lane(), count)));
        }
        // Code depends most on a constant second operand, and less on the count of lanes.
        let is_scalar = !self.operation.types().any(Ty::is_vector);
        let count = match (at, first.size()) {
            (1, _) if matches!(op, Op::ExtractLane | Op::InsertLane) => 20,
            (1, _) if is_scalar && op != Op::MulAdd && ty == first => values.len(),
            _ if is_scalar => 8,
            (1, Some(16 | 32)) => 6,
            _ => 1,
        };
        self.rng.shuffle(&mut values);
        values.truncate(count);
        values
    }

    fn constant_operands(&mut self) {
        for (at, ty) in self.operands() {
            for value in self.uniform_values(at, ty) {
                self.add_with(at, Source::Constant(vec![value; lane_count(ty)]));
            }
            if ty.is_vector() {
                let source = self.varied_constant(at, ty);
                self.add_with(at, source);
            }
        }
        if self.operands().len() > 1 {
            let sources = self.sources(|forms, at, ty| Some(forms.varied_constant(at, ty)));
            self.add_unless_plain(sources);
        }
    }

    /// Operands that the backend knows more about, or that leave junk in their registers.
    fn computed_operands(&mut self) {
        let with_junk = self.sources(|forms, _, ty| match ty.size() {
            Some(..16) if ty.is_vector() => Some(Source::FirstLanes(Source::Argument.into())),
            Some(..8) if ty.is_int() => Some(Source::Converted(Op::Narrow, Ty::I64)),
            _ if ty.is_mask() && lane_count(ty) < 16 => {
                Some(Source::FirstLanes(forms.any_mask_source().into()))
            }
            _ => None,
        });
        self.add_unless_plain(with_junk);

        let widens = matches!(self.operation.op, Op::Mul | Op::Add | Op::Sub | Op::SDotPairs);
        for op in [Op::ZeroExtend, Op::SignExtend] {
            let extended = self.sources(|_, _, ty| {
                let is_half =
                    |half: &Ty| ty.lane().is_int() && 2 * width(*half) == width(ty.lane());
                INTS.into_iter().find(is_half).map(|half| Source::Converted(op, half))
            });
            if widens || self.operation.operands[0] == Ty::I128 || self.rng.u8(..4) == 0 {
                self.add_unless_plain(extended);
            }
        }
        let (at, ty) = self.pick(&self.operands());
        if ty.is_vector() && self.rng.bool() {
            self.add_with(at, Source::Splat);
        }
    }

    /// Conditions from comparisons of every width, and every use of a condition.
    fn with_masks(&mut self) {
        let Some(&(at, _)) = self.operands().iter().find(|(_, ty)| ty.lane() == Ty::Bool) else {
            if self.operation.result.lane() == Ty::Bool {
                let mut uses = self.uses();
                // Tests are many, and all make their masks in a few ways.
                let is_basic = matches!(self.operation.op, Op::Eq | Op::ULt | Op::FLe | Op::FNe);
                if self.operation.operands[0].is_vector() && !is_basic {
                    uses = vec![self.any_use()];
                }
                uses.into_iter().for_each(|it| self.add(self.arguments(), it, Rows::Edges));
            }
            return;
        };
        for lane in NUMBERS {
            for is_mixed in [false, true] {
                let sources = self.sources(|forms, other, ty| match ty.lane() {
                    Ty::Bool if is_mixed && other != at => Some(forms.any_mask_source()),
                    Ty::Bool => Some(Source::Compared(lane)),
                    _ => None,
                });
                if !self.cases.iter().any(|case| case.sources == sources) {
                    self.add_unless_plain(sources);
                }
            }
        }
    }

    /// The shapes are shared out among the types of indices, which constants make alike.
    fn shuffles(&mut self) {
        let (operation, at) = (self.operation, self.operation.operands.len() - 1);
        let (from, to) = (lane_count(operation.operands[0]), lane_count(operation.result));
        let share = INTS.iter().position(|&ty| ty == operation.operands[at].lane()).unwrap();
        for shape in (share..SHAPE_COUNT).step_by(INTS.len()) {
            let (is_plain, is_varied) = match from.max(to) / from.min(to) {
                1 => (true, self.rng.bool()),
                2 => (shape < 6 || self.rng.u8(..3) == 0, self.rng.u8(..8) == 0),
                _ => (shape < 3 || self.rng.u8(..12) == 0, false),
            };
            for is_varied in is_plain.then_some(false).into_iter().chain(is_varied.then_some(true))
            {
                let mut sources = self.sources(|forms, at, ty| match forms.rng.u8(..12) {
                    _ if ty.is_mask() => Some(forms.any_mask_source()),
                    0 | 1 => Some(Source::Memory),
                    2 if at == 1 => Some(Source::Constant(vec![int(ty.lane(), 0); lane_count(ty)])),
                    3 if from < 64 => Some(Source::FirstLanes(Source::Argument.into())),
                    _ => None,
                });
                sources[at] = Source::Constant(indices(operation, shape, is_varied, self.rng));
                let usage = self.any_use();
                self.add(sources, usage, Rows::Few);
            }
        }
    }
}
