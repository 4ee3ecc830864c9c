//! More live values than there are registers.

use crate::generate::operations::{INTS, SCALARS};
use crate::harness::{assert_gives, int, number};
use idom::{Const, Layout, Op, Ty};
use std::mem;

#[test]
fn making_a_zero_does_not_clobber_the_flags() {
    for ty in SCALARS.into_iter().filter(|&ty| ty != Ty::Bool) {
        let inputs: Vec<Const> =
            [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3].map(Const::I64).into();
        let [zero, seven] = [0.0, 7.0].map(|it| number(ty, it));
        let picks = inputs
            .windows(2)
            .map(|it| if it[0].to_bits() < it[1].to_bits() { zero } else { seven });
        assert_gives(&inputs, &[picks.collect(), inputs.clone()].concat(), |_, b, x| {
            let picks = x
                .windows(2)
                .map(|it| b.select(b.lt(it[0], it[1]), b.constant(zero), b.constant(seven)));
            picks.chain(x.iter().copied()).collect()
        });
    }
}

#[test]
fn forty_loop_parameters_rotate() {
    let mixed: &[Ty] = &[Ty::I8, Ty::F32, Ty::I64, Ty::F64];
    for kinds in [&[Ty::I64], &[Ty::I32], &[Ty::I16], &[Ty::I8], &[Ty::F32], &[Ty::F64], mixed] {
        let types = kinds.repeat(40 / kinds.len());
        let values: Vec<Const> = (0..).zip(&types).map(|(at, &ty)| number(ty, at.into())).collect();
        let expected: Vec<Const> = (0..40).map(|at| values[(at + 3 * kinds.len()) % 40]).collect();
        assert_gives(&[&[Const::I32(3)], &values[..]].concat(), &expected, |graph, b, x| {
            let (again, header, params) = graph.block(&types);
            let (exit, after, _) = graph.block(&[]);
            let trips = b.var(x[0]);
            mem::replace(b, header).jump(again, &x[1..]);
            b.jump_if(b.eq(trips, b.lit(0)), exit, []);
            b.set(trips, b.sub(trips, b.lit(1)));
            let mut rotated = params.clone();
            rotated.rotate_left(kinds.len());
            mem::replace(b, after).jump(again, rotated);
            params
        });
    }
}

#[test]
fn narrow_values_in_every_register_use_its_low_part() {
    for ty in INTS {
        let numbers = (0..14).map(|at| 17 * at - 110);
        let inputs: Vec<Const> = numbers.clone().chain([-7]).map(|it| int(ty, it)).collect();
        let results = |it: i64| {
            [int(ty, it / -7), int(ty, it % -7), (it < -7).into(), Const::I64(it), int(ty, it)]
        };
        assert_gives(&inputs, &numbers.flat_map(results).collect::<Vec<_>>(), |_, b, x| {
            let (array, divisor) = (b.array_dyn(Layout::scalar(ty).unwrap(), 14), x[14]);
            let x = &x[..14];
            let each = |op| x.iter().map(|&it| b.apply(op, [it, divisor])).collect::<Vec<_>>();
            let (quotients, remainders, below) = (each(Op::SDiv), each(Op::SRem), each(Op::SLt));
            x.iter().enumerate().for_each(|(at, &it)| b.set_index(array, at, it));
            let wide = |it| if ty == Ty::I64 { it } else { b.convert(Op::SignExtend, it, Ty::I64) };
            let results = |at: usize| {
                [quotients[at], remainders[at], below[at], wide(x[at]), b.index(array, at)]
            };
            (0..14).flat_map(results).collect()
        });
    }
}

/// Past 512 live values, liveness goes by dominance, which does not know of folded branches.
#[test]
fn a_value_from_the_only_arm_taken_survives_among_many_live_values() {
    let inputs = [Const::Bool(true), Const::I64(3)];
    let expected: Vec<Const> =
        (0..600).map(|at| Const::I64(3 + at)).chain([Const::I64(9)]).collect();
    assert_gives(&inputs, &expected, |graph, b, x| {
        let mut live: Vec<_> = (0..600).map(|at| b.add(x[1], b.lit(at))).collect();
        let (join, after, picked) = graph.block(&[Ty::I64]);
        b.jump_unless(x[0].typed().unwrap(), join, [x[1]]);
        let square = b.mul(x[1], x[1]);
        mem::replace(b, after).jump(join, [square]);
        live.extend(picked);
        live
    });
}
