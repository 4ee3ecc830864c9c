//! One function of a kernel as it is being built, and what the whole kernel is made of.

use super::super::dice::Dice;
use super::super::operations::width;
use idom::{
    Block, Const, Error, Func, Graph, Label, Layout, Location, Module, Op, Row, Signature, Ty, Var,
};

pub type Value<'f> = idom::Value<'f, 'f>;
pub type Target<'f> = Label<'f, 'f, Row>;
type Statement = fn(&mut Body<'_, '_, '_>);

pub const TYPES: [Ty; 10] =
    [Ty::I32, Ty::I8, Ty::I16, Ty::I64, Ty::F32, Ty::F64, Ty::Bool, Ty::I32, Ty::I8, Ty::I16];
const MAX_DEPTH: usize = 4;

/// Those that a vector loop can do, with their weights. Only the last two hold other statements.
const PLAIN: [(Statement, usize); 10] = [
    (|body| body.store(), 4),
    (|body| body.store_fields(), 1),
    (|body| body.reduce(), 3),
    (|body| body.keep_extreme(), 1),
    (|body| body.hand_on(), 1),
    (|body| body.update_cell(), 1),
    (|body| body.name_value(), 1),
    (|body| body.add_up(), 2),
    (|body| body.diamond(), 3),
    (|body| body.switch(), 1),
];

/// A kernel has few of these, since each may keep its loop from being fast.
const UNUSUAL: [Statement; 11] = [
    |body| body.exit(),
    |body| body.check(),
    |body| body.charge(),
    |body| body.recurrence(),
    |body| body.branch_on_flag(),
    |body| body.small_array(),
    |body| body.counted_loop(),
    |body| body.slice(),
    |body| body.dispatch_loop(),
    |body| body.call(),
    |body| body.call_pure(),
];

/// The elements of a slice: one scalar, or a struct or an array of them with no padding.
pub struct Column {
    pub fields: Vec<Ty>,
    pub is_array: bool,
}

impl Column {
    pub fn layout(&self) -> Layout {
        let fields: Vec<_> = self.fields.iter().map(|&ty| Layout::scalar(ty).unwrap()).collect();
        match fields[..] {
            [only] => only,
            _ if self.is_array => Layout::array(fields[0], fields.len() as u32).unwrap(),
            _ => Layout::structure(&fields).unwrap(),
        }
    }
}

/// What one kernel favours.
pub struct Style {
    pub columns: Vec<Column>,
    /// The types of the variables that the loops carry and the functions return.
    pub carried: Vec<Ty>,
    statements: Vec<Statement>,
    /// In 4, how many accesses are raw.
    pub raw_share: usize,
    /// In 4, how many integers are computed by an idiom.
    pub idiom_share: usize,
    /// Whether any operation is as likely as the common ones.
    pub is_varied: bool,
    /// Whether indices, divisors and bounds are sometimes left free to go wrong.
    pub takes_risks: bool,
    /// Whether most indices are other than the counter plus a constant.
    pub has_odd_indices: bool,
}

impl Style {
    pub fn choose(dice: &mut Dice<'_>) -> Style {
        let favourite = dice.pick(&TYPES);
        let ty = |dice: &mut Dice<'_>| if dice.one_in(2) { dice.pick(&TYPES) } else { favourite };
        let columns = (0..dice.range(1..=3)).map(|_| {
            let fields = match dice.below(12) {
                0..9 => vec![ty(dice)],
                9 | 10 => vec![ty(dice); dice.range(2..=5)],
                _ => vec![Ty::F32, Ty::I16, Ty::I8, Ty::Bool],
            };
            Column { is_array: fields.last() == fields.first() && dice.one_in(3), fields }
        });
        let columns = columns.collect();
        let mut statements = vec![PLAIN[0].0];
        for (statement, weight) in PLAIN {
            statements.extend(vec![statement; weight * dice.below(3)]);
        }
        for _ in 0..dice.count(2, 6) {
            statements.extend([dice.pick(&UNUSUAL); 5]);
        }
        Style {
            columns,
            carried: (0..dice.range(2..=5)).map(|_| ty(dice)).collect(),
            statements,
            raw_share: dice.pick(&[0, 0, 0, 0, 4, 1]),
            idiom_share: dice.pick(&[0, 0, 1, 3]),
            is_varied: dice.one_in(3),
            takes_risks: dice.one_in(4),
            has_odd_indices: dice.one_in(3),
        }
    }

    /// The context, the columns, a count, two offsets, and the first `carried` variables.
    pub fn signature(&self, carried: usize) -> Signature {
        let mut params = vec![Ty::Ptr];
        params.extend(self.columns.iter().map(|column| Ty::SliceMut(column.layout())));
        params.extend([Ty::I64; 3].iter().chain(&self.carried[..carried]));
        Signature::new(&params, &self.carried[..carried])
    }
}

/// A column or a part of it.
#[derive(Clone, Copy)]
pub struct View<'f> {
    pub slice: Value<'f>,
    pub column: usize,
}

/// A value that moves from trip to trip, and is `bias` more than an index of at least `least`.
#[derive(Clone, Copy)]
pub struct Counter<'f> {
    pub value: Value<'f>,
    pub bias: Option<Value<'f>>,
    pub least: i64,
}

/// All that dominates the end of the open block.
#[derive(Clone, Default)]
pub struct Scope<'f> {
    pub values: Vec<Value<'f>>,
    pub views: Vec<View<'f>>,
    pub counters: Vec<Counter<'f>>,
    /// For each loop around the block, where `break` and `continue` go.
    pub loops: Vec<[Target<'f>; 2]>,
    depth: usize,
}

pub struct Body<'f, 'a, 'bytes> {
    pub dice: &'a mut Dice<'bytes>,
    pub style: &'a Style,
    pub func: Func,
    pub callees: &'a [Func],
    pub graph: Graph<'f>,
    pub b: Block<'f, 'f>,
    pub scope: Scope<'f>,
    pub context: Value<'f>,
    pub trips: Value<'f>,
    pub offsets: [Value<'f>; 2],
    /// Each with the operation that mostly changes it.
    pub carried: Vec<(Var<'f, 'f>, Op)>,
    /// The block that returns them.
    pub end: Target<'f>,
    /// Whether its raw accesses say their classes.
    pub makes_promises: bool,
    line: u32,
}

impl<'f> Body<'f, '_, '_> {
    pub fn define(
        module: &Module,
        func: Func,
        dice: &mut Dice<'_>,
        style: &Style,
        callees: &[Func],
        fill: Statement,
    ) {
        let sealed = module.try_define_graph(func, |graph, b, params, ret| {
            let (slices, numbers) = params[1..].split_at(style.columns.len());
            let views = slices.iter().zip(0..).map(|(&slice, column)| View { slice, column });
            let (end, last, _) = graph.block(&[]);
            let mut body = Body {
                scope: Scope {
                    views: views.collect(),
                    values: numbers[3..].to_vec(),
                    ..Scope::default()
                },
                context: params[0],
                trips: numbers[0],
                offsets: [numbers[1], numbers[2]],
                carried: Vec::new(),
                makes_promises: !dice.one_in(3),
                line: 0,
                dice,
                style,
                func,
                callees,
                graph,
                b,
                end,
            };
            for &first in &numbers[3..] {
                let first = if body.dice.one_in(4) { body.constant(first.ty()) } else { first };
                let op = body.reduction(first.ty());
                body.carried.push((body.b.var(first), op));
            }
            fill(&mut body);
            body.jump(end, last);
            let results = body.carried.iter().map(|it| body.settle(body.b.value(it.0)));
            let results: Vec<_> = results.collect();
            body.b.jump(ret, results);
            Ok::<(), Error>(())
        });
        sealed.unwrap();
    }

    pub fn main(&mut self) {
        for _ in 0..self.dice.count(2, 4) {
            self.slice();
        }
        for _ in 0..=self.dice.count(0, 2) {
            self.counted_loop();
            if self.dice.one_in(6) {
                self.statements(1);
            }
        }
    }

    /// Emits `count` statements, each with a line of its own.
    pub fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.next_line();
            match self.scope.depth {
                MAX_DEPTH.. => self.dice.pick(&PLAIN[..PLAIN.len() - 2]).0(self),
                _ => self.dice.pick(&self.style.statements)(self),
            }
        }
    }

    pub fn next_line(&mut self) {
        self.line += 1;
        self.b.set_location(Location::new("kernel", self.line, 1));
    }

    /// Runs `fill` in a scope of its own.
    pub fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let result = fill(self);
        self.scope = outer;
        result
    }

    pub fn block(&self) -> (Target<'f>, Block<'f, 'f>) {
        let (label, block, _) = self.graph.block(&[]);
        (label, block)
    }

    /// Ends the open block with a jump, and goes on in `next`.
    pub fn jump(&mut self, to: Target<'f>, next: Block<'f, 'f>) {
        std::mem::replace(&mut self.b, next).jump(to, []);
    }

    pub fn jump_if(&mut self, condition: Value<'f>, wanted: bool, to: Target<'f>) {
        let condition = condition.typed::<bool>().unwrap();
        if wanted {
            self.b.jump_if(condition, to, [])
        } else {
            self.b.jump_unless(condition, to, [])
        }
    }

    pub fn takes_risk(&mut self) -> bool {
        self.style.takes_risks && self.dice.one_in(6)
    }

    pub fn constant(&mut self, ty: Ty) -> Value<'f> {
        self.b.constant(self.dice.scalar(ty))
    }

    /// The low bits of `number`, as a `ty`.
    pub fn int(&self, ty: Ty, number: i64) -> Value<'f> {
        self.b.constant(Const::from_bits(ty, number as u128).unwrap())
    }

    /// `a op number`.
    pub fn with(&self, op: Op, a: Value<'f>, number: i64) -> Value<'f> {
        self.b.apply(op, [a, self.int(a.ty(), number)])
    }

    /// An integer at another width.
    pub fn resize(&self, value: Value<'f>, to: Ty, extension: Op) -> Value<'f> {
        match value.ty() {
            from if from == to => value,
            from if width(from) > width(to) => self.b.convert(Op::Narrow, value, to),
            _ => self.b.convert(extension, value, to),
        }
    }

    /// The same value, with every bit specified even if it is a NaN.
    pub fn settle(&self, value: Value<'f>) -> Value<'f> {
        let nan = match value.ty() {
            Ty::F32 => Const::F32(f32::NAN),
            Ty::F64 => Const::F64(f64::NAN),
            _ => return value,
        };
        let is_nan = self.b.apply(Op::FNe, [value, value]);
        self.b.apply(Op::Select, [is_nan, self.b.constant(nan), value])
    }
}
