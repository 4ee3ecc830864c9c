//! One random function as it is being built: what is in scope, and how operands are chosen.

use super::super::dice::Dice;
use super::super::operations::{INTS, Operation, constant, is_plain, lane_count, to_word};
use super::Callee;
use super::host::Host;
use super::raw::Region;
use super::style::Style;
use idom::{Block, Const, Error, Func, Graph, Label, Location, Module, Op, Row, Ty, Var};

pub type Value<'f> = idom::Value<'f, 'f>;

/// A value that later statements may use.
#[derive(Clone, Copy)]
pub struct Known<'f> {
    pub value: Value<'f>,
    /// Whether it may be a NaN with unspecified bits.
    pub is_loose: bool,
}

/// All that dominates the end of the open block.
#[derive(Clone, Default)]
pub struct Scope<'f> {
    pub values: Vec<Known<'f>>,
    pub regions: Vec<Region<'f>>,
    pub applied: Vec<(&'static Operation, Vec<Known<'f>>)>,
}

pub struct Body<'f, 'a, 'bytes> {
    pub dice: &'a mut Dice<'bytes>,
    pub style: &'a Style,
    pub host: &'a Host,
    pub callees: &'a [Callee],
    pub graph: Graph<'f>,
    pub b: Block<'f, 'f>,
    pub scope: Scope<'f>,
    pub arena: Value<'f>,
    pub params: Vec<Value<'f>>,
    /// Is added to the number of each alias class, so that functions disagree about them.
    pub class_shift: u8,
    pub ret: Label<'f, 'f, Row>,
    pub results: Vec<Ty>,
    pub checksum: Var<'f, 'f>,
    variables: Vec<Var<'f, 'f>>,
    pub roots: Vec<(Var<'f, 'f>, Ty)>,
    /// How often the open block can run in one call, and how deeply it is nested.
    pub trips: usize,
    pub depth: usize,
    /// How many statements one call can run.
    pub cost: usize,
    /// The bytes that are kept for later blocks and functions.
    pub reserved: usize,
    pub is_main: bool,
    line: u32,
}

impl<'f> Body<'f, '_, '_> {
    /// Defines `func`, leaving bytes for `later` functions, and gives its cost.
    pub fn define(
        module: &Module,
        func: Func,
        dice: &mut Dice<'_>,
        style: &Style,
        host: &Host,
        callees: &[Callee],
        later: usize,
    ) -> usize {
        let mut cost = 0;
        let sealed = module.try_define_graph(func, |graph, b, params, ret| {
            let mut body = Body {
                reserved: dice.bytes_left() * later / (later + 1),
                checksum: b.var(b.int(Ty::I64, 0)),
                results: module.signature(func)?.results().to_vec(),
                arena: params[0],
                params: params.clone(),
                class_shift: dice.below(4) as u8,
                scope: Scope::default(),
                variables: Vec::new(),
                roots: Vec::new(),
                trips: 1,
                depth: 0,
                cost: 0,
                is_main: later == 0,
                line: 0,
                dice,
                style,
                host,
                callees,
                graph,
                b,
                ret,
            };
            body.keep_all(&params[1..]);
            body.add_arena();
            if later > 0 && body.dice.one_in(2) {
                body.short_line();
            } else {
                body.add_variables();
                body.add_roots();
                body.control_flow_graph();
            }
            cost = body.cost;
            Ok::<(), Error>(())
        });
        sealed.unwrap();
        cost
    }

    /// A body that is often small enough to inline.
    fn short_line(&mut self) {
        let most = self.dice.range(1..=3);
        self.statements(most);
        if self.tail_call() {
            return;
        }
        let results = self.exact_list(&self.results.clone());
        self.b.take().jump(self.ret, results);
    }

    fn add_variables(&mut self) {
        for _ in 0..self.dice.count(3, 20) {
            let ty = self.style.any_ty(self.dice);
            let first = self.exact(ty);
            self.variables.push(self.b.var(first));
        }
    }

    /// Emits up to `most` statements, each with a line of its own.
    pub fn statements(&mut self, most: usize) {
        for _ in 0..most {
            if self.dice.bytes_left() <= self.reserved {
                break;
            }
            self.next_line();
            self.cost += self.trips;
            self.dice.pick(&self.style.statements)(self);
        }
    }

    pub fn next_line(&mut self) {
        self.line += 1;
        self.b.set_location(Location::new("random", self.line, 1));
    }

    pub fn takes_risk(&mut self) -> bool {
        self.style.takes_risks && self.dice.one_in(12)
    }

    pub fn keep(&mut self, value: Value<'f>) {
        self.scope.values.push(Known { value, is_loose: false });
    }

    pub fn keep_all(&mut self, values: &[Value<'f>]) {
        values.iter().for_each(|&value| self.keep(value));
    }

    /// A value in scope whose type passes `test`. Recent ones are likelier.
    pub fn find(&mut self, test: impl Fn(Ty) -> bool) -> Option<Known<'f>> {
        let most = self.dice.pick(&[1, 4, usize::MAX, usize::MAX]);
        let fitting = self.scope.values.iter().rev().filter(|known| test(known.value.ty()));
        let fitting: Vec<_> = fitting.take(most).collect();
        (!fitting.is_empty()).then(|| *self.dice.pick(&fitting))
    }

    /// An operand for an operation that treats all NaNs alike.
    pub fn operand(&mut self, ty: Ty) -> Known<'f> {
        let choice = self.dice.below(8);
        let found = if choice < 6 { self.find(|found| found == ty) } else { None };
        found.unwrap_or_else(|| {
            let value = match choice {
                _ if !is_plain(ty) => self.make_borrow(ty),
                0..6 => self.load_any(ty),
                _ => self.constant(ty),
            };
            Known { value, is_loose: false }
        })
    }

    /// An operand whose every bit is specified.
    pub fn exact(&mut self, ty: Ty) -> Value<'f> {
        let known = self.operand(ty);
        self.settle(known)
    }

    pub fn exact_list(&mut self, types: &[Ty]) -> Vec<Value<'f>> {
        types.iter().map(|&ty| self.exact(ty)).collect()
    }

    pub fn any_int(&mut self) -> Value<'f> {
        let ty = self.dice.pick(&INTS);
        self.exact(ty)
    }

    pub fn settle(&self, Known { value, is_loose }: Known<'f>) -> Value<'f> {
        if !is_loose {
            return value;
        }
        let ty = value.ty();
        let nan = if ty.lane() == Ty::F32 { Const::F32(f32::NAN) } else { Const::F64(f64::NAN) };
        let is_nan = self.b.apply(Op::FNe, [value, value]);
        self.b.apply(Op::Select, [is_nan, constant(&self.b, &vec![nan; lane_count(ty)]), value])
    }

    pub fn constant(&mut self, ty: Ty) -> Value<'f> {
        constant(&self.b, &self.dice.lanes(ty))
    }

    /// The low bits of `number`, as a `ty` or in each of its lanes.
    pub fn int(&self, ty: Ty, number: u64) -> Value<'f> {
        let lane = Const::from_bits(ty.lane(), number.into()).unwrap();
        constant(&self.b, &vec![lane; lane_count(ty)])
    }

    /// `a op number`.
    pub fn with(&self, op: Op, a: Value<'f>, number: u64) -> Value<'f> {
        self.b.apply(op, [a, self.int(a.ty(), number)])
    }

    /// `a op b`, for a comparison.
    pub fn test(&self, op: Op, a: Value<'f>, b: Value<'f>) -> idom::Value<'f, 'f, bool> {
        self.b.apply(op, [a, b]).typed().unwrap()
    }

    pub fn word(&self, value: Value<'f>) -> Value<'f> {
        to_word(&self.b, value)
    }

    /// Makes some of the values from `start` on count in the checksum. The rest may be dead.
    pub fn observe_from(&mut self, start: usize) {
        let step = self.dice.pick(&[1, 1, 2, 5]);
        for index in (start..self.scope.values.len()).rev().step_by(step) {
            self.observe(self.scope.values[index]);
        }
    }

    pub fn observe_one(&mut self) {
        if let Some(known) = self.find(is_plain) {
            self.observe(known);
        }
    }

    fn observe(&mut self, known: Known<'f>) {
        if !is_plain(known.value.ty()) {
            return;
        }
        let value = self.settle(known);
        let word = match value.ty() {
            Ty::Vector(_) => self.vector_hash(value),
            Ty::I128 => {
                let halves = [value, self.with(Op::UShr, value, 64)];
                let [low, high] = halves.map(|half| self.b.convert(Op::Narrow, half, Ty::I64));
                self.b.add(low, self.with(Op::RotateLeft, high, 13))
            }
            _ => self.word(value),
        };
        let turned = self.with(Op::RotateLeft, self.b.value(self.checksum), 7);
        self.b.set(self.checksum, self.b.add(turned, word));
    }

    pub fn variable(&mut self) {
        if self.variables.is_empty() {
            return;
        }
        let variable = self.dice.pick(&self.variables);
        let old = self.b.value(variable);
        if self.dice.one_in(2) {
            let new = self.exact(old.ty());
            self.b.set(variable, new);
        }
        self.keep(old);
    }

    /// More values than there are registers.
    pub fn many_values(&mut self) {
        let ty = self.style.plain_ty(self.dice);
        for _ in 0..self.dice.count(6, 20) {
            let value = self.load_any(ty);
            self.keep(value);
        }
    }
}
