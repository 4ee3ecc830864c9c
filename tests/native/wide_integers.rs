//! `i128` against known results, where its two halves could be mixed up.

use crate::generate::engines::Engine;
use crate::generate::operations::edge_values;
use crate::harness::{assert_gives, handles, int, number};
use idom::{Const, Module, Op, Signature, Ty};

fn joined(high: u64, low: u64) -> i128 {
    i128::from(high) << 64 | i128::from(low)
}

#[test]
fn a_shift_carries_bits_between_the_halves() {
    for (count, high, low) in [(0, 3, 5), (1, 6, 10), (64, 5, 0), (127, 1 << 63, 0), (128, 3, 5)] {
        for ty in [Ty::I8, Ty::I32, Ty::I128] {
            let inputs = [Const::I128(joined(3, 5)), int(ty, count)];
            assert_gives(&inputs, &[Const::I128(joined(high, low))], |_, b, x| {
                vec![b.apply(Op::Shl, [x[0], x[1]])]
            });
        }
    }
}

#[test]
fn a_select_on_floats_never_mixes_the_halves() {
    let (yes, no) = (Const::I128(joined(1, 2)), Const::I128(joined(3, 4)));
    for ty in [Ty::F32, Ty::F64] {
        for (a, b) in [(1.0, 1.0), (1.0, 2.0), (f64::NAN, 1.0), (f64::NAN, f64::NAN), (0.0, -0.0)] {
            let expected = if a == b { [yes, no] } else { [no, yes] };
            assert_gives(&[number(ty, a), number(ty, b), yes, no], &expected, |_, b, x| {
                let select = |op| b.apply(Op::Select, [b.apply(op, [x[0], x[1]]), x[2], x[3]]);
                vec![select(Op::FEq), select(Op::FNe)]
            });
        }
    }
}

#[test]
fn carries_run_through_a_sum_of_products() {
    let words = [u64::MAX, u64::MAX, 1 << 63, u64::MAX - 1, 3, u64::MAX];
    for extend in [Op::ZeroExtend, Op::SignExtend] {
        let wide = |word: u64| match extend {
            Op::ZeroExtend => i128::from(word),
            _ => i128::from(word.cast_signed()),
        };
        let products = words.windows(2).map(|it| wide(it[0]).wrapping_mul(wide(it[1])));
        let sum = products.fold(wide(words[0]), i128::wrapping_add);
        let expected = [Const::I128(sum), Const::I64((sum >> 64) as i64), Const::I64(sum as i64)];
        assert_gives(&words.map(|it| Const::I64(it.cast_signed())), &expected, |_, b, x| {
            let wide = Vec::from_iter(x.iter().map(|&it| b.convert(extend, it, Ty::I128)));
            let sum = wide.windows(2).fold(wide[0], |sum, it| b.add(sum, b.mul(it[0], it[1])));
            let high = b.apply(Op::UShr, [sum, b.int(Ty::I32, 64)]);
            vec![sum, b.convert(Op::Narrow, high, Ty::I64), b.convert(Op::Narrow, sum, Ty::I64)]
        });
    }
}

#[test]
fn a_switch_tells_apart_keys_that_differ_in_one_half() {
    let key_sets: [Vec<i128>; 7] = [
        vec![joined(1, 0)],
        (0..12).collect(),
        (-6..6).collect(),
        (0..12).map(|high| joined(high, 7)).collect(),
        (0..12).map(|low| joined(1 << 63, low)).collect(),
        (-6..6).map(|offset| joined(1, 0) + offset).collect(),
        edge_values(Ty::I128).iter().map(|key| key.to_bits().cast_signed()).collect(),
    ];
    for keys in key_sets {
        let module = Module::new();
        let func = module.declare_dyn("position", Signature::new(&[Ty::I128], &[Ty::I64]));
        let sealed = module.define(func, |b, x, ret| {
            let positions = Vec::from_iter((-1..keys.len() as i64).map(|at| b.int(Ty::I64, at)));
            let mut cases = b.switch_to(x[0], ret, [positions[0]]);
            keys.iter()
                .zip(&positions[1..])
                .for_each(|(&key, &at)| cases.case_dyn([key], ret, [at]));
        });
        sealed.unwrap();
        for function in handles(&Engine::ALL, &module, func) {
            let flips = [0, 1, 1 << 32, 1 << 63, 1 << 64, 1 << 127, -1 << 64, u64::MAX.into()];
            for probe in keys.iter().flat_map(|key| flips.map(|flip| key ^ flip)) {
                let expected = keys.iter().position(|&key| key == probe).map_or(-1, |at| at as i64);
                let found = function.call([Const::I128(probe)]).unwrap();
                assert_eq!(found, [Const::I64(expected)], "{probe:#x}\n{module}");
            }
        }
    }
}

#[test]
fn a_chain_of_carries_survives_whatever_lies_between_its_steps() {
    let edges = [0, u64::MAX, 1, u64::MAX - 1];
    for (choice, is_sum) in (0..256).step_by(7).flat_map(|choice| [(choice, true), (choice, false)])
    {
        let words: [u64; 6] = std::array::from_fn(|at| edges[(choice >> at) & 3]);
        let (mut carry, mut expected) = (false, Vec::new());
        for at in 0..3 {
            let step = if is_sum { u64::carrying_add } else { u64::borrowing_sub };
            let result;
            (result, carry) = step(words[at], words[at + 3], carry);
            expected.extend([result, result ^ words[0]].map(|it| Const::I64(it.cast_signed())));
        }
        expected.push(Const::Bool(carry));
        let (op, wraps) =
            if is_sum { (Op::Add, Op::UAddOverflows) } else { (Op::Sub, Op::USubOverflows) };
        // An `xor` changes the flags. It comes before a step's tests, after them, or at the very end.
        for place in 0..3 {
            assert_gives(&words.map(|it| Const::I64(it.cast_signed())), &expected, |_, b, x| {
                let (mut carry, mut results) = (b.constant(Const::Bool(false)), Vec::new());
                for at in 0..3 {
                    let (partial, bit) = (
                        b.apply(op, [x[at], x[at + 3]]),
                        b.convert(Op::ZeroExtend, carry, Ty::I64),
                    );
                    let result = b.apply(op, [partial, bit]);
                    let early = (place == 0).then(|| b.xor(result, x[0]));
                    carry =
                        b.or(b.apply(wraps, [x[at], x[at + 3]]), b.apply(wraps, [partial, bit]));
                    results.push((
                        result,
                        early.or_else(|| (place == 1).then(|| b.xor(result, x[0]))),
                    ));
                }
                let both = results
                    .into_iter()
                    .map(|(it, mixed)| [it, mixed.unwrap_or_else(|| b.xor(it, x[0]))]);
                both.flatten().chain([carry]).collect()
            });
        }
    }
}

/// The update is computed before the first step and stored before the second, so it could become
/// one instruction there.
#[test]
fn a_chain_of_carries_survives_an_update_of_memory_between_its_steps() {
    macro_rules! check {
        ($($int:ident)*) => {$(
            let f = idom::jit!(|cell: &mut $int, x: u64, y: u64, p: bool| -> (u64, u64, bool) {
                let next = *cell + 1;
                let (low, carry) = x.carrying_add(y, p);
                *cell = next;
                let (high, carry) = y.carrying_add(y, carry);
                (low, high, carry)
            })
            .unwrap();
            let mut cell = 0;
            assert_eq!(f.call(&mut cell, u64::MAX, 5, false).unwrap(), (4, 11, false));
            assert_eq!(cell, 1);
        )*};
    }
    check!(u8 u16 u32 u64);
}
