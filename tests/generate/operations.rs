//! Every arithmetic operation at every type that it accepts, and the values at each type's edges.

use idom::{Block, Const, Module, Op, Signature, Ty, Value};
use idom_builder::ir::Form;
use std::sync::LazyLock;

pub const INTS: [Ty; 4] = [Ty::I64, Ty::I32, Ty::I16, Ty::I8];
pub const SCALARS: [Ty; 8] =
    [Ty::I64, Ty::I32, Ty::I16, Ty::I8, Ty::Bool, Ty::F64, Ty::F32, Ty::Ptr];

/// An operation at one choice of types.
#[derive(Clone, Debug)]
pub struct Operation {
    pub op: Op,
    pub operands: Vec<Ty>,
    pub result: Ty,
}

/// It follows the opcode table, so a new operation is tested with no change here.
pub static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (&op, a) in idom_builder::ir::OPS.iter().flat_map(|op| SCALARS.map(|ty| (op, ty))) {
        let at = |operands: &[Ty], result| Operation { op, operands: operands.to_vec(), result };
        match Form::of(op) {
            Form::Unary(class) if class.contains(a) => all.push(at(&[a], a)),
            Form::Binary(class) if class.contains(a) => all.push(at(&[a, a], a)),
            Form::Test(class) if class.contains(a) => all.push(at(&[a, a], Ty::Bool)),
            Form::Shift if a.is_int() => all.extend(INTS.map(|count| at(&[a, count], a))),
            Form::Convert => all.extend(SCALARS.map(|to| at(&[a], to)).into_iter().filter(seals)),
            _ => {}
        }
    }
    all
});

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
    pub fn emit<'f, 's>(&self, b: &Block<'f, 's>, operands: &[Value<'f, '_>]) -> Value<'f, 's> {
        match *operands {
            [a] if Form::of(self.op) == Form::Convert => b.convert(self.op, a, self.result),
            [a] => b.apply(self.op, [a]),
            _ => b.apply(self.op, [operands[0], operands[1]]),
        }
    }

    pub fn divides(&self) -> bool {
        matches!(self.op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
    }

    /// Whether it can make a NaN, whose sign and payload are then unspecified.
    pub fn makes_nans(&self) -> bool {
        let moves_bits = matches!(self.op, Op::FNeg | Op::FAbs | Op::Copysign | Op::Bitcast);
        self.result.is_float() && !moves_bits
    }
}

/// The bits of a scalar, as an `i64`.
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
pub fn edge_values(ty: Ty) -> Vec<Const> {
    let from_bits = |bits: &[u64]| {
        bits.iter().map(|&bits| Const::from_bits(ty, bits.into()).unwrap()).collect()
    };
    let floats = || {
        let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
        let positive = [0.0, 0.5, 1.0, 2.5, 3.5, 127.9, 2147483647.5, 1e300, f64::INFINITY];
        positive.into_iter().chain(limits).flat_map(|x| [x, -x]).chain([1.5 * 2f64.powi(63)])
    };
    let mut values: Vec<Const> = match ty {
        Ty::Bool => from_bits(&[0, 1]),
        // The least and the greatest number, the last below a half, and NaNs, one of them signalling.
        Ty::F32 => from_bits(&[1, 0x7f7f_ffff, 0x3eff_ffff, 0x7fc0_0000, 0xff80_0001]),
        Ty::F64 => {
            from_bits(&[1, (0x7ff << 52) - 1, (0x3fe << 52) - 1, 0x7ff8 << 48, 0xfff << 52 | 1])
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
