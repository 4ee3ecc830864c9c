//! 128-bit integers, and saturating and fused arithmetic, against Rust's own.

use crate::{Outcome, engines, interpreted, operation};
use idom::{Arg, Const, Dyn, ErrorKind, Module, Op, Signature, TrapKind, Ty};

const EDGES: [i128; 14] = [
    0,
    1,
    -1,
    -129,
    64,
    255,
    u64::MAX as i128,
    1 << 64,
    -1 << 63,
    (3 << 64) + 5,
    0x0123_4567_89ab_cdef_fedc_ba98_7654_3211,
    i128::MAX,
    i128::MIN,
    i128::MIN + 1,
];

fn pairs() -> impl Iterator<Item = (i128, i128)> {
    EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)))
}

/// The upper half of the product, by adding one shifted copy of `a` for each bit of `b`.
fn product_high(a: i128, b: i128, is_signed: bool) -> i128 {
    let sign = |x: i128| if is_signed { (x >> 127) as u128 } else { 0 };
    let (mut high, mut low) = (0u128, 0u128);
    for bit in [sign(b), b as u128]
        .into_iter()
        .flat_map(|half| (0..128).rev().map(move |at| half >> at & 1))
    {
        (high, low) = (high << 1 | low >> 127, low << 1);
        if bit == 1 {
            let (sum, carry) = low.overflowing_add(a as u128);
            (high, low) = (high.wrapping_add(sign(a)).wrapping_add(carry.into()), sum);
        }
    }
    high as i128
}

#[test]
fn arithmetic_is_rusts() {
    type Model = fn(i128, i128, u128, u128) -> Option<i128>;
    let binary: [(&str, Model); 26] = [
        ("add", |a, b, _, _| Some(a.wrapping_add(b))),
        ("sub", |a, b, _, _| Some(a.wrapping_sub(b))),
        ("mul", |a, b, _, _| Some(a.wrapping_mul(b))),
        ("sdiv", |a, b, _, _| a.checked_div(b)),
        ("udiv", |_, _, a, b| Some(a.checked_div(b)? as i128)),
        ("srem", |a, b, _, _| (b != 0).then(|| a.checked_rem(b).unwrap_or(0))),
        ("urem", |_, _, a, b| Some(a.checked_rem(b)? as i128)),
        ("smul_high", |a, b, _, _| Some(product_high(a, b, true))),
        ("umul_high", |a, b, _, _| Some(product_high(a, b, false))),
        ("smin", |a, b, _, _| Some(a.min(b))),
        ("smax", |a, b, _, _| Some(a.max(b))),
        ("umin", |_, _, a, b| Some(a.min(b) as i128)),
        ("umax", |_, _, a, b| Some(a.max(b) as i128)),
        ("sadd_sat", |a, b, _, _| Some(a.saturating_add(b))),
        ("ssub_sat", |a, b, _, _| Some(a.saturating_sub(b))),
        ("uadd_sat", |_, _, a, b| Some(a.saturating_add(b) as i128)),
        ("usub_sat", |_, _, a, b| Some(a.saturating_sub(b) as i128)),
        ("uaverage", |_, _, a, b| Some((a.midpoint(b) + (a ^ b) % 2) as i128)),
        ("and", |a, b, _, _| Some(a & b)),
        ("or", |a, b, _, _| Some(a | b)),
        ("xor", |a, b, _, _| Some(a ^ b)),
        ("shl", |a, b, _, _| Some(a.wrapping_shl(b as u32))),
        ("sshr", |a, b, _, _| Some(a.wrapping_shr(b as u32))),
        ("ushr", |_, _, a, b| Some(a.wrapping_shr(b as u32) as i128)),
        ("rotate_left", |a, b, _, _| Some(a.rotate_left(b as u32))),
        ("rotate_right", |a, b, _, _| Some(a.rotate_right(b as u32))),
    ];
    for (op, model) in binary {
        let f = operation(op, &["i128"; 2], "i128");
        for (a, b) in pairs() {
            let trap = if b == 0 { TrapKind::DivisionByZero } else { TrapKind::Overflow };
            let wanted =
                model(a, b, a as u128, b as u128).map(|x| vec![Const::I128(x)]).ok_or(trap);
            let found = f.call([a, b].map(Const::I128)).map_err(|trap| trap.kind());
            assert_eq!(found, wanted, "{op} {a} {b}");
        }
    }
}

#[test]
fn tests_are_rusts() {
    type Model = fn(i128, i128, u128, u128) -> bool;
    let tests: [(&str, Model); 16] = [
        ("eq", |a, b, _, _| a == b),
        ("ne", |a, b, _, _| a != b),
        ("slt", |a, b, _, _| a < b),
        ("sle", |a, b, _, _| a <= b),
        ("sgt", |a, b, _, _| a > b),
        ("sge", |a, b, _, _| a >= b),
        ("ult", |_, _, a, b| a < b),
        ("ule", |_, _, a, b| a <= b),
        ("ugt", |_, _, a, b| a > b),
        ("uge", |_, _, a, b| a >= b),
        ("sadd_overflows", |a, b, _, _| a.checked_add(b).is_none()),
        ("ssub_overflows", |a, b, _, _| a.checked_sub(b).is_none()),
        ("smul_overflows", |a, b, _, _| a.checked_mul(b).is_none()),
        ("uadd_overflows", |_, _, a, b| a.checked_add(b).is_none()),
        ("usub_overflows", |_, _, a, b| a.checked_sub(b).is_none()),
        ("umul_overflows", |_, _, a, b| a.checked_mul(b).is_none()),
    ];
    for (op, model) in tests {
        let f = operation(op, &["i128"; 2], "bool");
        for (a, b) in pairs() {
            let wanted = Const::Bool(model(a, b, a as u128, b as u128));
            assert_eq!(f.call([a, b].map(Const::I128)).unwrap(), [wanted], "{op} {a} {b}");
        }
    }
}

#[test]
fn conversions_and_unary_operations_are_rusts() {
    use Const::*;
    type Model = fn(i128) -> (Const, Const);
    let models: [(&str, Model); 24] = [
        ("neg", |x| (I128(x), I128(x.wrapping_neg()))),
        ("abs", |x| (I128(x), I128(x.wrapping_abs()))),
        ("not", |x| (I128(x), I128(!x))),
        ("leading_zeros", |x| (I128(x), I128(x.leading_zeros().into()))),
        ("trailing_zeros", |x| (I128(x), I128(x.trailing_zeros().into()))),
        ("count_ones", |x| (I128(x), I128(x.count_ones().into()))),
        ("swap_bytes", |x| (I128(x), I128(x.swap_bytes()))),
        ("narrow", |x| (I128(x), I16(x as i16))),
        ("zero_extend", |x| (Bool(x < 0), I128((x < 0).into()))),
        ("zero_extend", |x| (I64(x as i64), I128((x as u64).into()))),
        ("sign_extend", |x| (I8(x as i8), I128((x as i8).into()))),
        ("signed_to_float", |x| (I128(x), F32(x as f32))),
        ("signed_to_float", |x| (I128(x), F64(x as f64))),
        ("unsigned_to_float", |x| (I128(x), F32(x as u128 as f32))),
        ("unsigned_to_float", |x| (I128(x), F64(x as u128 as f64))),
        ("float_to_signed", |x| (F32(x as f32 * 1.5), I128((x as f32 * 1.5) as i128))),
        ("float_to_signed", |_| (F64(f64::NAN), I128(0))),
        ("float_to_unsigned", |x| (F64(x as f64 * 2.5), I128((x as f64 * 2.5) as u128 as i128))),
        ("snarrow_sat", |x| (I128(x), I64(x.try_into().unwrap_or((x >> 127) as i64 ^ i64::MAX)))),
        ("unarrow_sat", |x| (I128(x), I64(u64::try_from(x).map_or(-1, u64::cast_signed)))),
        ("sunarrow_sat", |x| (I128(x), I8(x.clamp(0, 255) as i8))),
        ("snarrow_sat", |x| (I64(x as i64), I8((x as i64).clamp(-128, 127) as i8))),
        ("unarrow_sat", |x| {
            (I32(x as i32), I8(u8::try_from(x as u32).map_or(-1, u8::cast_signed)))
        }),
        ("sunarrow_sat", |x| (I64(x as i64), I16((x as i64).clamp(0, 65535) as i16))),
    ];
    for (op, model) in models {
        let (from, to) = model(0);
        let f = operation(op, &[&from.ty().to_string()], &to.ty().to_string());
        for (operand, wanted) in EDGES.map(model) {
            assert_eq!(f.call([operand]).unwrap(), [wanted], "{op} {operand:?}");
        }
    }
}

#[test]
fn narrow_integers_saturate_as_rusts_do() {
    macro_rules! check {
        ($($ty:literal $signed:ident $unsigned:ident),*) => {$(
            let edges = [0, 1, 2, -1, -2, $signed::MIN, $signed::MIN + 1, $signed::MAX];
            let models: [(&str, fn($unsigned, $unsigned) -> $unsigned); 5] = [
                ("sadd_sat", |a, b| a.cast_signed().saturating_add(b as _).cast_unsigned()),
                ("ssub_sat", |a, b| a.cast_signed().saturating_sub(b as _).cast_unsigned()),
                ("uadd_sat", $unsigned::saturating_add),
                ("usub_sat", $unsigned::saturating_sub),
                ("uaverage", |a, b| a.midpoint(b) + (a ^ b) % 2),
            ];
            for (op, model) in models {
                let f = operation(op, &[$ty; 2], $ty);
                for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                    let wanted = Const::from(model(a as _, b as _));
                    assert_eq!(f.call([a, b]).unwrap(), [wanted], "{op} {a} {b}");
                }
            }
        )*};
    }
    check!("i8" i8 u8, "i16" i16 u16, "i32" i32 u32, "i64" i64 u64);
}

#[test]
fn a_shift_takes_a_count_of_any_width() -> Outcome {
    let (shl, halves) =
        (operation("shl", &["i128", "i8"], "i128"), |high: i128, low| high << 64 | low);
    let rows = [(0, (3, 5)), (1, (6, 10)), (64, (5, 0)), (127, (1 << 63, 0))];
    for (count, (high, low)) in rows {
        let found = shl.call([Const::I128(halves(3, 5)), Const::I8(count)])?;
        assert_eq!(found, [Const::I128(halves(high, low))]);
    }
    let narrow = operation("shl", &["i8", "i128"], "i8");
    assert_eq!(narrow.call([Const::I8(1), Const::I128(halves(7, 10))])?, [Const::I8(4)]);
    Ok(())
}

#[test]
fn mul_add_rounds_once() -> Outcome {
    let (fused, tiny) = (operation("mul_add", &["f64"; 3], "f64"), 1.0 / f64::from(1 << 30));
    assert_eq!(fused.call([1.0 + tiny, 1.0 - tiny, -1.0])?, [Const::F64(-tiny * tiny)]);
    assert_eq!(fused.call([2.0, 3.0, -6.0])?, [Const::F64(0.0)]);
    assert_eq!(fused.call([-2.0, 3.0, 6.0])?, [Const::F64(0.0)]);
    assert_eq!(fused.call([-2.0, 0.0, -0.0])?, [Const::F64(-0.0)]);
    // The exact result lies just below a tie of `f32`, and rounding to `f64` first would make it one.
    let (a, b) = (1.0 + f32::EPSILON, (1.0 - f32::EPSILON) * f32::EPSILON / 2.0);
    assert_eq!(operation("mul_add", &["f32"; 3], "f32").call([a, b, a])?, [Const::F32(a)]);
    Ok(())
}

#[test]
fn both_halves_pass_through_selects_memory_and_blocks() -> Outcome {
    let f = interpreted(
        "fn @f(%x: f64, %a: i128, %b: i128) -> (i128, f64) {
            %is_number: bool = feq %x, %x
            %chosen: i128 = select %is_number, %a, %b
            %array: slice mut i128 = array 2
            %one: i64 = const 1
            %second: ref mut i128 = element %array, %one
            write %second, %chosen
            %again: i128 = read %second
            jump done(%again, %x)
        done(%n: i128, %y: f64):
            return %n, %y
        }",
    );
    let (a, b) = (Const::I128(EDGES[10]), Const::I128(!EDGES[10]));
    for (x, wanted) in [(Const::F64(1.0), a), (Const::F64(f64::NAN), b)] {
        assert_eq!(f.call([x, a, b])?, [wanted, x]);
    }
    Ok(())
}

#[test]
fn a_switch_tells_keys_apart_by_all_their_bits() -> Outcome {
    let module = Module::new();
    let f = module.declare_dyn("f", Signature::new(&[Ty::I128], &[Ty::I64]));
    module.define(f, |mut b, args, ret| {
        let (mut switch, _) = b.switch::<(), Dyn>(args[0]);
        for (&key, number) in EDGES.iter().zip(1..) {
            let arm = switch.case_dyn([key]);
            let number = arm.int(Ty::I64, number);
            arm.jump(ret, [number]);
        }
        switch.end();
        let zero = b.lit(0);
        b.jump(ret, [zero]);
    })?;
    for f in engines(&module, f) {
        for (&key, number) in EDGES.iter().zip(1..) {
            assert_eq!(f.call([Const::I128(key)])?, [Const::I64(number)]);
            assert_eq!(f.call([Const::I128(key ^ 1 << 100)])?, [Const::I64(0)]);
        }
    }
    Ok(())
}

#[test]
fn a_literal_is_computed_at_the_width_of_its_use() -> Outcome {
    let module = Module::new();
    let f = module.declare_dyn("f", Signature::new(&[], &[Ty::I128; 4]));
    module.define(f, |b, _, ret| {
        let shifted = b.shl(b.lit::<Dyn>(1), b.lit::<Dyn>(100));
        let sum = b.add(b.lit::<Dyn>(1 << 90), b.lit(1));
        let values = [shifted, sum, b.lit(i128::MIN), b.int(Ty::I128, -2)];
        b.jump(ret, values);
    })?;
    let found = idom::interpret(&module)?.get(f)?.call::<Arg>([])?;
    assert_eq!(found, [1 << 100, (1 << 90) + 1, i128::MIN, -2].map(Const::I128));

    let g = module.declare_dyn("g", Signature::new(&[Ty::I64], &[Ty::I64]));
    let error = module.define(g, |b, args, ret| {
        let sum = b.apply(Op::Add, [args[0], b.add(b.lit::<Dyn>(1 << 90), b.lit(1))]);
        b.jump(ret, [sum]);
    });
    assert_eq!(error.unwrap_err().kind(), ErrorKind::OutOfRange);
    Ok(())
}

#[test]
fn a_u128_takes_the_largest_keys_and_no_negative_literal() -> Outcome {
    let module = Module::new();
    let f = module.declare::<u128, u128>("f");
    module.define(f, |mut b, x, ret| {
        let (mut switch, _) = b.switch::<(), u128>(x);
        let arm = switch.case([u128::MAX, 1 << 127]);
        arm.jump(ret, u128::MAX - 1);
        switch.end();
        b.jump(ret, x);
    })?;
    let f = idom::interpret(&module)?.get(f)?;
    for (x, wanted) in [(u128::MAX, u128::MAX - 1), (1 << 127, u128::MAX - 1)] {
        assert_eq!(f.call(x)?, wanted);
        assert_eq!(f.call(x >> 1)?, x >> 1);
    }
    let unsigned = module.define(module.declare::<(), u128>("h"), |b, (), ret| {
        let negative = b.lit(-1);
        b.jump(ret, negative);
    });
    assert_eq!(unsigned.unwrap_err().message(), "the literal -1 does not fit `u128`");
    Ok(())
}
