//! Every arithmetic operation at every type that it accepts, and the values at each type's edges.

use idom::{Arg, Block, Const, Layout, Module, Op, Signature, Ty, Value};
use idom_builder::ir::{Form, OPS};
use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{self, *};

/// The integers that fit a word, which are also those that a lane can hold.
pub const INTS: [Ty; 4] = [Ty::I64, Ty::I32, Ty::I16, Ty::I8];
/// The scalars that fit a word.
pub const SCALARS: [Ty; 8] =
    [Ty::I64, Ty::I32, Ty::I16, Ty::I8, Ty::Bool, Ty::F64, Ty::F32, Ty::Ptr];
pub const ALL_SCALARS: [Ty; 9] =
    [Ty::I64, Ty::I32, Ty::I16, Ty::I8, Ty::Bool, Ty::F64, Ty::F32, Ty::Ptr, Ty::I128];
/// The types of lanes, but for `bool`.
pub const NUMBERS: [Ty; 6] = [Ty::I32, Ty::I8, Ty::I16, Ty::I64, Ty::F32, Ty::F64];
pub const LANE_COUNTS: [usize; 6] = [4, 2, 8, 16, 32, 64];
/// The types that an atomic can hold.
pub const ATOMICS: [Ty; 6] = [Ty::I64, Ty::I32, Ty::I16, Ty::I8, Ty::Bool, Ty::Ptr];
pub const ORDERINGS: [Ordering; 5] = [SeqCst, Relaxed, Acquire, Release, AcqRel];

/// The operations that change an atomic `ty` by one operand, and give its old value.
pub fn updates_of(ty: Ty) -> &'static [Op] {
    use Op::*;
    const UPDATES: [Op; 11] = [
        AtomicSwap, FetchAnd, FetchNand, FetchOr, FetchXor, FetchAdd, FetchSub, FetchSMin,
        FetchSMax, FetchUMin, FetchUMax,
    ];
    match ty {
        Ty::Ptr => &UPDATES[..1],
        Ty::Bool => &UPDATES[..5],
        _ => &UPDATES,
    }
}

pub fn vector(lane: Ty, lanes: usize) -> Ty {
    Ty::vector(lane, lanes).unwrap()
}

/// As many lanes of type `lane` as `like` has, or one scalar.
pub fn with_lane(like: Ty, lane: Ty) -> Ty {
    like.lanes().map_or(lane, |lanes| vector(lane, lanes))
}

/// Whether it is a scalar, a vector or a mask.
pub fn is_plain(ty: Ty) -> bool {
    ty.is_scalar() || ty.is_vector()
}

/// A scalar counts as one lane.
pub fn lane_count(ty: Ty) -> usize {
    ty.lanes().unwrap_or(1)
}

/// Every type of vector and of mask.
pub fn vectors() -> impl Iterator<Item = Ty> {
    NUMBERS.into_iter().chain([Ty::Bool]).flat_map(|lane| LANE_COUNTS.map(|it| vector(lane, it)))
}

/// An operation at one choice of types.
#[derive(Clone, Debug)]
pub struct Operation {
    pub op: Op,
    pub operands: Vec<Ty>,
    pub result: Ty,
}

/// The operations on scalars. They follow the opcode table, so a new one is tested with no change here.
pub static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (&op, a) in OPS.iter().flat_map(|op| ALL_SCALARS.map(|ty| (op, ty))) {
        let at = |operands: &[Ty], result| Operation::new(op, operands, result);
        match Form::of(op) {
            Form::Unary(class) if class.contains(a) => all.push(at(&[a], a)),
            Form::Binary(class) if class.contains(a) => all.push(at(&[a, a], a)),
            Form::Ternary(class) if class.contains(a) => all.push(at(&[a, a, a], a)),
            Form::Test(class) if class.contains(a) => all.push(at(&[a, a], Ty::Bool)),
            Form::Shift if a.is_int() => {
                all.extend(INTS.into_iter().chain([Ty::I128]).map(|count| at(&[a, count], a)));
            }
            Form::Convert => {
                all.extend(ALL_SCALARS.map(|to| at(&[a], to)).into_iter().filter(seals));
            }
            _ if op == Op::Select => all.push(at(&[Ty::Bool, a, a], a)),
            _ => {}
        }
    }
    all
});

/// The operations that take or give a vector or a mask, in the order of the opcode table.
pub static VECTOR_OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (scalar, lanes) in OPERATIONS.iter().flat_map(|it| LANE_COUNTS.map(|lanes| (it, lanes))) {
        all.extend(lane_by_lane(scalar, lanes));
    }
    vectors().for_each(|ty| add_whole_vector_operations(&mut all, ty));
    all.sort_by_key(|operation| operation.op as u8);
    all
});

/// The operations of both lists whose first operand is a `ty`, in the order of the opcode table.
pub fn operations_on(ty: Ty) -> &'static [&'static Operation] {
    static BY_TYPE: LazyLock<HashMap<Ty, Vec<&Operation>>> = LazyLock::new(|| {
        let mut all = Vec::from_iter(OPERATIONS.iter().chain(&*VECTOR_OPERATIONS));
        all.sort_by_key(|operation| operation.op as u8);
        let mut by_type = HashMap::<_, Vec<_>>::new();
        all.into_iter().for_each(|it| by_type.entry(it.operands[0]).or_default().push(it));
        by_type
    });
    &BY_TYPE[&ty]
}

fn lane_by_lane(scalar: &Operation, lanes: usize) -> Option<Operation> {
    let operands = scalar.operands.iter().map(|&ty| Ty::vector(ty, lanes));
    let operands: Vec<Ty> = operands.collect::<Option<_>>()?;
    let is_mixed_shift = Form::of(scalar.op) == Form::Shift && operands[0] != operands[1];
    let result = Ty::vector(scalar.result, lanes)?;
    (!is_mixed_shift).then_some(Operation { op: scalar.op, operands, result })
}

fn add_whole_vector_operations(all: &mut Vec<Operation>, a: Ty) {
    let (lane, lanes) = (a.lane(), lane_count(a));
    let mut add = |op, operands: &[Ty], result| all.push(Operation::new(op, operands, result));
    for &op in OPS {
        match Form::of(op) {
            Form::Reduce(class) if class.contains(a) => add(op, &[a], lane),
            Form::Shift if lane.is_int() => {
                INTS.into_iter().chain([Ty::I128]).for_each(|count| add(op, &[a, count], a));
            }
            _ => {}
        }
    }
    add(Op::Splat, &[lane], a);
    add(Op::Select, &[Ty::Bool, a, a], a);
    add(Op::ExtractLane, &[a, Ty::I64], lane);
    add(Op::InsertLane, &[a, Ty::I64, lane], a);
    for indices in vectors().filter(|ty| ty.lane().is_int()) {
        add(Op::Swizzle, &[a, indices], with_lane(indices, lane));
        add(Op::Shuffle, &[a, a, indices], with_lane(indices, lane));
    }
    if a.is_mask() {
        add(Op::ToBitmask, &[a], Ty::I64);
        return add(Op::FromBitmask, &[Ty::I64], a);
    }
    for index in INTS {
        add(Op::Gather, &[Ty::Slice(Layout::scalar(lane).unwrap()), vector(index, lanes), a], a);
    }
    // Those between vectors with as many lanes go lane by lane.
    for to in vectors().filter(|to| to.size() == a.size() && to.lanes() != a.lanes()) {
        add(Op::Bitcast, &[a], to);
    }
    for scalar in ALL_SCALARS.into_iter().filter(|&ty| ty.size() == a.size() && ty != Ty::Ptr) {
        add(Op::Bitcast, &[a], scalar);
        add(Op::Bitcast, &[scalar], a);
    }
    let wider = INTS.into_iter().find(|&ty| lane.is_int() && width(ty) == 2 * width(lane));
    if let Some(sums) = wider.and_then(|wider| Ty::vector(wider, lanes / 2)) {
        add(Op::SDotPairs, &[a, a], sums);
    }
}

fn seals(operation: &Operation) -> bool {
    let module = Module::new();
    let func = module.declare_dyn("f", Signature::new(&operation.operands, &[operation.result]));
    let sealed = module.define(func, |b, operands, ret| {
        let result = operation.emit(&b, &operands);
        b.jump(ret, [result]);
    });
    sealed.is_ok()
}

impl Operation {
    pub fn new(op: Op, operands: &[Ty], result: Ty) -> Operation {
        Operation { op, operands: operands.to_vec(), result }
    }

    pub fn types(&self) -> impl Iterator<Item = Ty> {
        self.operands.iter().copied().chain([self.result])
    }

    pub fn emit<'f, 's>(&self, b: &Block<'f, 's>, operands: &[Value<'f, '_>]) -> Value<'f, 's> {
        match *operands {
            [a] if Form::of(self.op) == Form::Convert => b.convert(self.op, a, self.result),
            [a] => b.apply(self.op, [a]),
            [x, y] => b.apply(self.op, [x, y]),
            _ => b.apply(self.op, [operands[0], operands[1], operands[2]]),
        }
    }

    /// Whether it has one or two operands, and they and its result each fit a word.
    pub fn is_on_words(&self) -> bool {
        self.operands.len() <= 2 && self.types().all(|ty| SCALARS.contains(&ty))
    }

    pub fn divides(&self) -> bool {
        matches!(self.op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
    }

    /// Whether it can make a NaN, whose sign and payload are then unspecified.
    pub fn makes_nans(&self) -> bool {
        use Op::*;
        let moves_bits = matches!(self.op, FNeg | FAbs | Copysign | Bitcast | Splat)
            || matches!(Form::of(self.op), Form::Fixed(_));
        self.result.lane().is_float() && !moves_bits
    }

    /// Which operand picks lanes or elements.
    pub fn index_operand(&self) -> Option<usize> {
        match self.op {
            Op::ExtractLane | Op::InsertLane | Op::Swizzle | Op::Gather => Some(1),
            Op::Shuffle => Some(2),
            _ => None,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<String> = self.operands.iter().map(Ty::to_string).collect();
        write!(f, "{} {} -> {}", self.op, operands.join(" "), self.result)
    }
}

/// The scalar, vector or mask with these lanes, as a constant.
pub fn constant<'f>(b: &Block<'f, 'f>, lanes: &[Const]) -> Value<'f, 'f> {
    if let [scalar] = *lanes { b.constant(scalar) } else { b.vector_dyn(lanes) }
}

/// The same, as an argument.
pub fn argument(lanes: &[Const]) -> Arg<'static> {
    if let [scalar] = *lanes { scalar.into() } else { Arg::vector(lanes).unwrap() }
}

/// The bits of a scalar that fits a word, as an `i64`.
pub fn to_word<'f>(b: &Block<'f, 'f>, value: Value<'f, 'f>) -> Value<'f, 'f> {
    match value.ty() {
        Ty::I64 => value,
        Ty::F32 => to_word(b, b.convert(Op::Bitcast, value, Ty::I32)),
        Ty::F64 | Ty::Ptr => b.convert(Op::Bitcast, value, Ty::I64),
        _ => b.convert(Op::ZeroExtend, value, Ty::I64),
    }
}

pub fn width(ty: Ty) -> u32 {
    ty.size().unwrap() * 8
}

/// The values of a scalar type where arithmetic, conversions and encodings change their behaviour.
pub fn edge_values(ty: Ty) -> &'static [Const] {
    static VALUES: LazyLock<[Vec<Const>; 9]> = LazyLock::new(|| ALL_SCALARS.map(list_edge_values));
    &VALUES[ALL_SCALARS.iter().position(|&scalar| scalar == ty).unwrap()]
}

fn list_edge_values(ty: Ty) -> Vec<Const> {
    let from_bits = |bits: &[u64]| {
        bits.iter().map(|&bits| Const::from_bits(ty, bits.into()).unwrap()).collect()
    };
    let floats = || {
        let limits = [7, 8, 15, 16, 31, 32, 63, 64, 127].map(|bits| 2f64.powi(bits));
        let positive = [0.0, 0.5, 1.0, 2.5, 3.5, 127.9, 2147483647.5, 1e300, f64::INFINITY];
        let unsigned = [1.5 * 2f64.powi(63), 1.5 * 2f64.powi(127), 2f64.powi(128)];
        positive.into_iter().chain(limits).flat_map(|x| [x, -x]).chain(unsigned)
    };
    let mut values: Vec<Const> = match ty {
        Ty::Bool => from_bits(&[0, 1]),
        // The least and the greatest number, the last below a half, and NaNs, one of them signalling.
        Ty::F32 => from_bits(&[1, 0x7f7f_ffff, 0x3eff_ffff, 0x7fc0_0000, 0xff80_0001]),
        Ty::F64 => {
            from_bits(&[1, (0x7ff << 52) - 1, (0x3fe << 52) - 1, 0x7ff8 << 48, 0xfff << 52 | 1])
        }
        Ty::I128 => {
            let halves = [0, 1, (1 << 63) - 1, 1 << 63, u64::MAX].map(u128::from);
            let joined = halves.into_iter().flat_map(|high| halves.map(|low| high << 64 | low));
            let small = [2, 7, 10, 63, 64, 65, 127, 128, 129, 1 << 32, -2, -7];
            // Just past a tie in `f32` and in `f64`, where rounding twice goes wrong.
            let ties = [1 << 100 | 1 << 76 | 1, 1 << 100 | 1 << 47 | 1];
            let large =
                [10i128.pow(19), 10i128.pow(38), -0x7edc_ba98_7654_3210_0123_4567_89ab_cdef];
            let signed = small.into_iter().chain(ties).chain(large);
            joined.map(u128::cast_signed).chain(signed).map(Const::I128).collect()
        }
        _ => {
            let (bits, min) = (u64::from(width(ty)), 1u64 << (width(ty) - 1));
            let small = [0, 1, 2, 3, 7, 10, bits - 1, bits, bits + 1, 127, 128, 255];
            let negative = [-1i64, -2, -7, -128, -129, -1 << 31].map(i64::cast_unsigned);
            let large =
                [min - 1, min, min + 1, 1 << (bits / 2), (1 << 31) - 1, 1 << 31, (1 << 32) - 1];
            from_bits(&[&small[..], &negative, &large, &[0x8123_4567_89ab_cdef]].concat())
        }
    };
    match ty {
        Ty::F32 => values.extend(floats().map(|x| Const::F32(x as f32))),
        Ty::F64 => values.extend(floats().map(Const::F64)),
        _ => {}
    }
    values.sort_by_key(|value| value.to_bits());
    values.dedup_by_key(|value| value.to_bits());
    values
}

/// The comparisons of integers.
pub const ORDERS: [Op; 10] =
    [Op::ULt, Op::ULe, Op::UGt, Op::UGe, Op::SLt, Op::SLe, Op::SGt, Op::SGe, Op::Eq, Op::Ne];
