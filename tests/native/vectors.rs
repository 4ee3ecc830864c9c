//! Vectors and `mul_add` against known results, where other code generators have had faults.

use crate::generate::operations::{INTS, vector, width};
use crate::harness::{assert_gives, assert_lanes, assert_with_lanes, int, min_of, number};
use idom::{Const, MemFlags, Op, Simd, TrapKind, Ty};

const FLOATS: [Ty; 2] = [Ty::F32, Ty::F64];
const NAN: f64 = f64::NAN;

/// `lanes` lanes of type `ty`, which repeat `numbers`.
fn repeated(ty: Ty, lanes: usize, numbers: &[f64]) -> Vec<Const> {
    numbers.iter().cycle().take(lanes).map(|&it| number(ty, it)).collect()
}

#[test]
fn an_unaligned_load_is_not_folded_into_an_instruction_that_needs_alignment() {
    #[repr(align(32))]
    struct Aligned([u8; 32]);
    let bytes = Aligned(std::array::from_fn(|at| at as u8));
    let address = vec![Const::Ptr(bytes.0.as_ptr().expose_provenance() as u64)];
    let expected = [0x0403_0202, 0x0807_0606, 0x0c0b_0a0a, 0x100f_0e0e].map(Const::I32);
    assert_lanes(&[address, vec![Const::I32(1); 4]], &[expected.into()], |_, b, x| {
        vec![b.apply(Op::Add, [x[1], b.load_dyn(x[1].ty(), x[0], 1, MemFlags::new())])]
    });
}

#[test]
fn minimums_treat_nans_and_zeros_alike_in_both_orders() {
    for (ty, lanes) in FLOATS.into_iter().flat_map(|ty| [(ty, 4), (ty, 8)]) {
        let of = |numbers: [f64; 4]| repeated(ty, lanes, &numbers);
        let inputs = [of([NAN, 5.0, -0.0, 0.0]), of([2.0, NAN, 0.0, -0.0])];
        for (op, expected) in [
            (Op::FMinimum, [NAN, NAN, -0.0, -0.0]),
            (Op::FMin, [2.0, 5.0, -0.0, -0.0]),
            (Op::FMaximum, [NAN, NAN, 0.0, 0.0]),
            (Op::FMax, [2.0, 5.0, 0.0, 0.0]),
        ] {
            assert_lanes(&inputs, &[of(expected), of(expected)], |_, b, x| {
                vec![b.apply(op, [x[0], x[1]]), b.apply(op, [x[1], x[0]])]
            });
        }
    }
}

#[test]
fn an_index_past_the_end_gives_zero_and_a_count_past_the_width_wraps() {
    for ty in INTS {
        let (lanes, bits) = (128 / width(ty) as usize, f64::from(width(ty)));
        let of = |numbers: &[f64]| repeated(ty, lanes, numbers);
        let inputs = [of(&[3.0, -8.0]), of(&[1.0, lanes as f64, 65.0, -127.0]), of(&[bits + 1.0])];
        let expected = [of(&[-8.0, 0.0, 0.0, 0.0]), of(&[6.0, -16.0]), of(&[1.0, -4.0])];
        assert_lanes(&inputs, &expected, |_, b, x| {
            let count = b.apply(Op::ExtractLane, [x[2], b.int(Ty::I64, 1)]);
            let swizzled = b.apply(Op::Swizzle, [x[0], x[1]]);
            vec![swizzled, b.apply(Op::Shl, [x[0], x[2]]), b.apply(Op::SShr, [x[0], count])]
        });
    }
}

#[test]
fn a_nan_becomes_zero_and_an_infinity_saturates_in_each_lane() {
    for (from, to) in FLOATS.into_iter().flat_map(|from| INTS.map(|to| (from, to))) {
        let input = repeated(from, 4, &[NAN, f64::INFINITY, f64::NEG_INFINITY, -1.5]);
        let (signed, unsigned) = ([0, !min_of(to), min_of(to), -1], [0, -1, 0, 0]);
        let expected = [signed, unsigned].map(|lanes| lanes.map(|it| int(to, it)).to_vec());
        assert_lanes(&[input], &expected, |_, b, x| {
            let ops = [Op::FloatToSigned, Op::FloatToUnsigned];
            ops.map(|op| b.convert(op, x[0], vector(to, 4))).into()
        });
    }
}

#[test]
fn a_division_traps_as_its_lowest_trapping_lane_would() {
    for ty in INTS {
        for (divisors, kind) in
            [([1, 0, -1, 1], TrapKind::DivisionByZero), ([1, -1, 1, 0], TrapKind::Overflow)]
        {
            let inputs = [vec![int(ty, min_of(ty)); 4], divisors.map(|it| int(ty, it)).into()];
            assert_with_lanes(&inputs, &[], Err(kind), |_, b, x| {
                let _unused = b.apply(Op::SDiv, [x[0], x[1]]);
                Vec::new()
            });
        }
    }
}

#[test]
fn a_float_sum_adds_its_lanes_in_order() {
    for (ty, lanes) in FLOATS.into_iter().flat_map(|ty| [(ty, 4), (ty, 16)]) {
        let input = repeated(ty, lanes, &[1e30, 1.0, -1e30, 1.0]);
        let zeros = repeated(ty, lanes, &[-0.0]);
        assert_lanes(&[input, zeros], &[1.0, -0.0].map(|it| vec![number(ty, it)]), |_, b, x| {
            x.iter().map(|&it| b.apply(Op::ReduceFSum, [it])).collect()
        });
    }
}

#[test]
fn a_negation_does_not_move_into_a_fused_multiply_add() {
    for (ty, lanes) in FLOATS.into_iter().flat_map(|ty| [(ty, 1), (ty, 4)]) {
        let of = |it| repeated(ty, lanes, &[it]);
        assert_lanes(&[2.0, 3.0, 6.0].map(of), &[-0.0, 0.0].map(of), |_, b, x| {
            let negated = |it| b.apply(Op::FNeg, [it]);
            let difference = b.apply(Op::MulAdd, [x[0], x[1], negated(x[2])]);
            vec![negated(difference), b.apply(Op::MulAdd, [negated(x[0]), x[1], x[2]])]
        });
    }
}

#[test]
fn only_mul_add_rounds_once() {
    for (ty, small) in [(Ty::F32, 2f64.powi(-15)), (Ty::F64, 2f64.powi(-30))] {
        for lanes in [1, 2, 8] {
            let of = |it| repeated(ty, lanes, &[it]);
            let inputs = [1.0 + small, 1.0 - small, -1.0].map(of);
            assert_lanes(&inputs, &[-small * small, 0.0].map(of), |_, b, x| {
                let unfused = b.apply(Op::FAdd, [b.apply(Op::FMul, [x[0], x[1]]), x[2]]);
                vec![b.apply(Op::MulAdd, [x[0], x[1], x[2]]), unfused]
            });
        }
    }
}

/// The exact result is just below a tie, and the nearest `f64` is the tie itself.
#[test]
fn mul_add_of_f32_does_not_round_through_f64() {
    let (small, odd) = (2f32.powi(-23), 2f32.powi(24) + 2.0);
    assert_gives(&[1.0 + small, 1.0 - small, odd].map(Const::F32), &[odd.into()], |_, b, x| {
        vec![b.apply(Op::MulAdd, [x[0], x[1], x[2]])]
    });
}

#[test]
fn lanes_that_are_widened_and_narrowed_again_keep_their_order() {
    for (narrow, wide) in [(Ty::I8, Ty::I16), (Ty::I16, Ty::I32)] {
        let (bits, lanes) = (width(narrow), 512 / width(narrow) as usize);
        let numbers = Vec::from_iter(
            (0..lanes as i64).map(|at| (at * 0x9e3779b9) << (64 - bits) >> (64 - bits)),
        );
        for (extend, mask) in [(Op::SignExtend, -1), (Op::ZeroExtend, (1 << bits) - 1)] {
            let of = |change: &dyn Fn(i64) -> i64| {
                Vec::from_iter(numbers.iter().map(|&it| int(narrow, change(it))))
            };
            let expected = of(&|it| ((it & mask) * 77 + (!it & mask)) >> bits);
            let inputs = [of(&|it| it), vec![int(wide, 77)]];
            assert_lanes(&inputs, &[expected], |_, b, x| {
                let long = vector(wide, lanes);
                let [first, second] = [x[0], b.not(x[0])].map(|it| b.convert(extend, it, long));
                let sum = b.add(b.mul(first, b.convert(Op::Splat, x[1], long)), second);
                let high = b.apply(Op::UShr, [sum, b.int(Ty::I32, bits.into())]);
                vec![b.convert(Op::Narrow, high, x[0].ty())]
            });
        }
    }
}

#[test]
fn a_lane_keeps_its_sign_on_the_way_to_a_float() {
    for (ty, all) in [(Ty::I8, 256.0), (Ty::I16, 65536.0)] {
        let lanes = repeated(ty, 16, &[5.0, -3.0, 7.0]);
        let expected =
            [-3.0, all - 3.0, -3.0, all - 3.0, 4_294_967_293.0].map(|it| vec![number(Ty::F32, it)]);
        assert_lanes(&[lanes], &expected, |_, b, x| {
            let lane = b.apply(Op::ExtractLane, [x[0], b.int(Ty::I64, 13)]);
            let [signed, unsigned] =
                [Op::SignExtend, Op::ZeroExtend].map(|op| b.convert(op, lane, Ty::I32));
            let ways = [
                (Op::SignedToFloat, lane),
                (Op::UnsignedToFloat, lane),
                (Op::SignedToFloat, signed),
                (Op::SignedToFloat, unsigned),
                (Op::UnsignedToFloat, signed),
            ];
            ways.map(|(op, it)| b.convert(op, it, Ty::F32)).into()
        });
    }
}

#[test]
fn a_search_with_vectors_stops_in_the_right_trip_and_traps_on_a_short_tail() {
    let search = idom::jit!(|text: &[u8]| -> usize {
        let mut sum = 0usize;
        for at in (0..text.len()).step_by(16) {
            let chunk = Simd::<u8, 16>::from_slice(&text[at..]);
            if chunk.simd_eq(Simd::splat(0)).any() {
                return 1000 * at + sum;
            }
            sum += chunk.reduce_max() as usize;
        }
        sum
    })
    .unwrap();
    for zero in 0..200 {
        let text: [u8; 200] = std::array::from_fn(|at| u8::from(at != zero));
        let expected =
            if zero < 192 { Ok(16_001 * (zero / 16)) } else { Err(TrapKind::OutOfBounds) };
        assert_eq!(search.call(&text[..]).map_err(|trap| trap.kind()), expected);
    }
}
