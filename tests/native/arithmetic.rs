//! Arithmetic that other code generators have got wrong, against results worked out by Rust.

use crate::generate::operations::{INTS, to_word, width};
use crate::harness::{assert_gives, assert_outcome, int, min_of, number, used_each_way};
use idom::{Const, Op, TrapKind, Ty};

const FLOATS: [Ty; 2] = [Ty::F32, Ty::F64];

#[track_caller]
fn assert_applies(op: Op, a: Const, b: Const, expected: Const) {
    assert_gives(&[a, b], &[expected], |_, b, x| vec![b.apply(op, [x[0], x[1]])]);
}

#[test]
fn a_carry_out_of_a_narrow_integer_is_lost() {
    for ty in INTS {
        for (op, a, b, wrapped) in
            [(Op::Add, -56, 100, 44), (Op::Sub, 1, -2, 3), (Op::Mul, -2, -3, 6)]
        {
            assert_gives(&[int(ty, a), int(ty, b)], &[Const::I64(wrapped)], |_, b, x| {
                vec![to_word(b, b.apply(op, [x[0], x[1]]))]
            });
        }
    }
}

#[test]
fn shift_counts_are_taken_modulo_the_width() {
    for ty in INTS {
        let top = min_of(ty);
        let quarter = 1 << (width(ty) - 2);
        for count in INTS.map(|count| int(count, i64::from(width(ty)) + 1)) {
            assert_applies(Op::Shl, int(ty, 3), count, int(ty, 6));
            assert_applies(Op::UShr, int(ty, top), count, int(ty, quarter));
            assert_applies(Op::SShr, int(ty, top), count, int(ty, -quarter));
            assert_applies(Op::RotateLeft, int(ty, top + 1), count, int(ty, 3));
            assert_applies(Op::RotateRight, int(ty, 3), count, int(ty, top + 1));
        }
    }
}

#[test]
fn division_traps_without_a_signal_even_if_its_result_is_unused() {
    for ty in INTS {
        let min = int(ty, min_of(ty));
        assert_applies(Op::SRem, min, int(ty, -1), int(ty, 0));
        let by_zero =
            [Op::SDiv, Op::UDiv, Op::SRem, Op::URem].map(|op| (op, 0, TrapKind::DivisionByZero));
        for (op, divisor, kind) in by_zero.into_iter().chain([(Op::SDiv, -1, TrapKind::Overflow)]) {
            for results in [&[ty][..], &[]] {
                assert_outcome(&[min, int(ty, divisor)], results, Err(kind), |_, b, x| {
                    [b.apply(op, [x[0], x[1]])][..results.len()].to_vec()
                });
            }
        }
    }
}

#[test]
fn minimum_and_maximum_order_zeros_and_treat_nan_by_flavour() {
    const NAN: f64 = f64::NAN;
    let flavours = [
        (Op::FMin, -0.0, 1.0),
        (Op::FMax, 0.0, 1.0),
        (Op::FMinimum, -0.0, NAN),
        (Op::FMaximum, 0.0, NAN),
    ];
    for ty in FLOATS {
        for (op, of_zeros, with_nan) in flavours {
            for operands in [[-0.0, 0.0, of_zeros], [NAN, 1.0, with_nan]] {
                let [a, b, expected] = operands.map(|it| number(ty, it));
                assert_applies(op, a, b, expected);
                assert_applies(op, b, a, expected);
            }
        }
    }
}

#[test]
fn nan_is_unordered_as_a_value_a_branch_and_a_select() {
    for nan in FLOATS.map(|ty| number(ty, f64::NAN)) {
        for op in [Op::FEq, Op::FNe, Op::FLt, Op::FLe, Op::FGt, Op::FGe] {
            for (second, negated) in [(0, false), (1, false), (1, true)] {
                let expected = [Const::Bool((op == Op::FNe) != negated); 3];
                assert_gives(&[nan, nan], &expected, |graph, b, x| {
                    used_each_way(graph, b, |b| {
                        let test = b.apply(op, [x[0], x[second]]);
                        if negated { b.not(test) } else { test }
                    })
                });
            }
        }
    }
}

#[test]
fn unsigned_integers_round_to_floats_only_once() {
    for (from, expected) in [
        (Const::from((1u64 << 63) + 1025), Const::F64(((1u64 << 63) + 2048) as f64)),
        (Const::from((1u64 << 63) + (1 << 39) + 1), Const::F32(f32::from_bits(0x5f00_0001))),
        (Const::from(u32::MAX), Const::F64(4294967295.0)),
        (Const::from(u16::MAX), Const::F32(65535.0)),
        (Const::from(u8::MAX), Const::F32(255.0)),
    ] {
        assert_gives(&[from], &[expected, from], |_, b, x| {
            vec![b.convert(Op::UnsignedToFloat, x[0], expected.ty()), x[0]]
        });
    }
}

#[test]
fn a_float_above_the_signed_range_converts_and_is_left_unchanged() {
    for (from, to) in FLOATS.into_iter().flat_map(|from| INTS.map(|to| (from, to))) {
        let input = number(from, -1.5 * min_of(to) as f64);
        let expected = [int(to, min_of(to) >> 1), int(to, !min_of(to)), input];
        assert_gives(&[input], &expected, |_, b, x| {
            vec![
                b.convert(Op::FloatToUnsigned, x[0], to),
                b.convert(Op::FloatToSigned, x[0], to),
                x[0],
            ]
        });
    }
}

#[test]
fn a_switch_sees_exactly_the_bits_of_its_operand() {
    for (ty, case_count) in INTS.into_iter().flat_map(|ty| [(ty, 2), (ty, 12)]) {
        let expected = Const::I32(if ty == Ty::I64 { -1 } else { 1 });
        assert_gives(&[Const::I64((1 << width(ty).min(32)) + 1)], &[expected], |graph, b, x| {
            let on = if ty == Ty::I64 { x[0] } else { b.convert(Op::Narrow, x[0], ty) };
            let keys: Vec<_> = (-1..case_count).map(|key| b.int(Ty::I32, key)).collect();
            let (join, after, taken) = graph.block(&[Ty::I32]);
            let mut cases = std::mem::replace(b, after).switch_to(on, join, [keys[0]]);
            (0..).zip(&keys[1..]).for_each(|(key, &value)| cases.case_dyn([key], join, [value]));
            taken
        });
    }
}

#[test]
fn a_choice_between_compared_floats_keeps_the_bits_of_the_one_chosen() {
    type Relation = (Op, fn(&f64, &f64) -> bool);
    let relations: [Relation; 4] =
        [(Op::FLt, f64::lt), (Op::FLe, f64::le), (Op::FEq, f64::eq), (Op::FNe, f64::ne)];
    let pairs =
        [(0.0, -0.0), (-0.0, 0.0), (f64::NAN, 1.0), (1.0, f64::NAN), (1.0, 2.0), (2.0, 0.0)];
    for (ty, (x, y)) in FLOATS.into_iter().flat_map(|ty| pairs.map(|pair| (ty, pair))) {
        let picked = |(_, holds): Relation| if holds(&x, &y) { [x, y] } else { [y, x] };
        let expected =
            Vec::from_iter(relations.into_iter().flat_map(picked).map(|it| number(ty, it)));
        assert_gives(&[number(ty, x), number(ty, y)], &expected, |_, b, x| {
            let both_ways = |(op, _)| {
                let test = b.apply(op, [x[0], x[1]]);
                [[test, x[0], x[1]], [test, x[1], x[0]]]
                    .map(|operands| b.apply(Op::Select, operands))
            };
            relations.into_iter().flat_map(both_ways).collect()
        });
    }
}

#[test]
fn a_test_for_a_range_is_right_at_each_end_of_every_type() {
    for ty in INTS {
        let (min, max) = (min_of(ty), !min_of(ty));
        for (low, high) in [(-3, 5), (5, -3), (4, 5), (min, max), (max, min), (0, -1)] {
            for value in [low, low.wrapping_add(1), high, high.wrapping_add(1)] {
                let [x, low_bits, high_bits] = [value, low, high].map(|it| int(ty, it).to_bits());
                let value = value << (64 - width(ty)) >> (64 - width(ty));
                let (signed, unsigned) =
                    (low < value && value <= high, x < low_bits || x >= high_bits);
                assert_gives(&[int(ty, value)], &[signed, unsigned].map(Const::Bool), |_, b, x| {
                    let test = |op, limit| b.apply(op, [x[0], b.constant(int(ty, limit))]);
                    let inside = b.apply(Op::And, [test(Op::SGt, low), test(Op::SLe, high)]);
                    vec![inside, b.apply(Op::Or, [test(Op::UGe, high), test(Op::ULt, low)])]
                });
            }
        }
    }
}
