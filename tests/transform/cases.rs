//! Loops that other compilers have got wrong, against known results.

use crate::{Engine, Outcome, assert_gets, engines};
use idom::RemarkKind::*;
use idom::TrapKind::*;
use idom::{Module, Trap, TrapKind, define};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn kind<T>(result: Result<T, Trap>) -> Result<T, TrapKind> {
    result.map_err(|trap| trap.kind())
}

/// How many elements at the start are not zero, where all the others are.
#[track_caller]
fn written(values: &[i32]) -> usize {
    let count = values.iter().take_while(|&&value| value != 0).count();
    assert!(values[count..].iter().all(|&value| value == 0), "{values:?}");
    count
}

#[test]
fn a_counter_that_wraps_past_its_bound_goes_on() -> Outcome {
    let module = Module::new();
    let (constant, variable) = define!(module, {
        fn constant() -> (usize, i32) {
            let (mut trips, mut i) = (0, 0);
            while i < 2_000_000_000 {
                i += 1_500_000_000;
                trips += 1;
            }
            (trips, i)
        }
        fn variable(out: &mut [i32], end: i32) -> (usize, i32) {
            let (mut trips, mut i) = (0, 0);
            while i < end {
                i += 1_500_000_000;
                out[trips] = 1;
                trips += 1;
            }
            (trips, i)
        }
    })?;
    assert_gets(&module, Unrolled);
    assert_gets(&module, Vectorised);
    for (constant, variable) in engines(&module, constant).iter().zip(engines(&module, variable)) {
        let mut out = [0; 100];
        assert_eq!(constant.call()?, (10, 2_115_098_112));
        assert_eq!(variable.call(&mut out, 2_000_000_000)?, (10, 2_115_098_112));
        assert_eq!(written(&out), 10);
    }
    Ok(())
}

#[test]
fn an_index_that_wraps_and_turns_negative_traps() -> Outcome {
    let module = Module::new();
    let (byte, half) = define!(module, {
        fn byte(out: &mut [i32], count: usize) {
            let mut i = 0i8;
            for _ in 0..count {
                out[i as usize] = 1;
                i += 1;
            }
        }
        fn half(out: &mut [i32], count: usize) {
            let mut i = 32_640i16;
            for _ in 0..count {
                out[i as usize - 32_640] = 1;
                i += 1;
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    for fill in [byte, half].into_iter().flat_map(|func| engines(&module, func)) {
        let mut out = [0; 300];
        assert_eq!(kind(fill.call(&mut out, 128)), Ok(()));
        assert_eq!(kind(fill.call(&mut out, 300)), Err(OutOfBounds));
        assert_eq!(written(&out), 128);
    }
    Ok(())
}

#[test]
fn a_test_that_comes_after_the_read_does_not_guard_it() -> Outcome {
    let module = Module::new();
    let copy = define!(module, {
        fn copy(xs: &[i32], out: &mut [i32]) {
            let mut i = 0;
            loop {
                out[i] = xs[i];
                if i >= xs.len() {
                    break;
                }
                i += 1;
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    for copy in engines(&module, copy) {
        for len in [0, 1, 63, 64, 65] {
            let mut out = [0; 100];
            assert_eq!(kind(copy.call(&[7; 100][..len], &mut out)), Err(OutOfBounds));
            assert_eq!(written(&out), len);
        }
    }
    Ok(())
}

#[test]
fn a_sum_that_wraps_in_32_bits_is_no_bound() -> Outcome {
    let module = Module::new();
    let fill = define!(module, {
        fn fill(out: &mut [i32], mut i: u32) {
            while i + 2 < out.len() as u32 {
                out[i as usize] = 1;
                i += 1;
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    for fill in engines(&module, fill) {
        let mut out = [0; 100];
        assert_eq!(kind(fill.call(&mut out, u32::MAX - 1)), Err(OutOfBounds));
        assert_eq!(written(&out), 0);
        fill.call(&mut out, 0)?;
        assert_eq!(written(&out), 98);
    }
    Ok(())
}

#[test]
fn what_lies_between_two_checks_comes_before_the_second_fails() -> Outcome {
    let (module, calls) = (Module::new(), Arc::new(AtomicUsize::new(0)));
    let counted = calls.clone();
    let count = module.import("count", move || _ = counted.fetch_add(1, Relaxed));
    let (divides, stores, calls_rust, returns) = define!(module, {
        fn divides(xs: &[i32]) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                sum += 100 / xs[i];
                sum += xs[i + 3] + xs[i + 2];
            }
            sum
        }
        fn stores(xs: &[i32], out: &mut [i32]) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                out[i] = xs[i];
                sum += xs[i + 3];
            }
            sum
        }
        fn calls_rust(xs: &[i32]) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                sum += xs[i];
                count();
                sum += xs[i + 3];
            }
            sum
        }
        fn returns(xs: &[i32]) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                if xs[i] == 0 {
                    return sum;
                }
                sum += xs[i + 3];
            }
            -1
        }
    })?;
    assert_gets(&module, Vectorised);
    assert_gets(&module, ChecksRemoved);
    // Trip 64 is the first whose second check fails.
    let (ones, mut with_zero) = ([1; 67], [1; 67]);
    with_zero[64] = 0;
    for divides in engines(&module, divides) {
        assert_eq!(kind(divides.call(&with_zero)), Err(DivisionByZero));
        assert_eq!(kind(divides.call(&ones)), Err(OutOfBounds));
    }
    for stores in engines(&module, stores) {
        let mut out = [0; 100];
        assert_eq!((kind(stores.call(&ones, &mut out)), written(&out)), (Err(OutOfBounds), 65));
    }
    for calls_rust in engines(&module, calls_rust) {
        assert_eq!((kind(calls_rust.call(&ones)), calls.swap(0, Relaxed)), (Err(OutOfBounds), 65));
    }
    for returns in engines(&module, returns) {
        assert_eq!(kind(returns.call(&with_zero)), Ok(63));
        assert_eq!(kind(returns.call(&ones)), Err(OutOfBounds));
    }
    Ok(())
}

#[test]
fn an_invariant_division_or_load_that_never_runs_does_not_trap() -> Outcome {
    let module = Module::new();
    let (divides, loads) = define!(module, {
        fn divides(xs: &[i32], always: bool, y: usize) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                if always | (xs[i] < 0) {
                    sum += (7 / y) as i32;
                }
                sum += xs[i];
            }
            sum
        }
        fn loads(xs: &[i32], always: bool, y: usize) -> i32 {
            let mut sum = 0;
            for i in 0..xs.len() {
                if always | (xs[i] < 0) {
                    sum += xs[!y];
                }
                sum += xs[i];
            }
            sum
        }
    })?;
    assert_gets(&module, Vectorised);
    for (func, trap) in [(divides, DivisionByZero), (loads, OutOfBounds)] {
        for sum in engines(&module, func) {
            assert_eq!(sum.call(&[], true, 0)?, 0);
            assert_eq!(sum.call(&[2; 100], false, 0)?, 200);
            assert_eq!(kind(sum.call(&[2; 100], true, 0)), Err(trap));
        }
    }
    Ok(())
}

#[test]
fn an_inlined_array_is_zero_in_each_trip() -> Outcome {
    let module = Module::new();
    let (.., sum) = define!(module, {
        fn in_memory(x: usize) -> usize {
            let mut seen = [0; 4];
            if x > 1 {
                seen[x % 4] += x;
            }
            seen[0] + seen[1] + seen[2] + seen[3]
        }
        fn in_values(x: usize) -> usize {
            let mut seen = [0; 2];
            if x % 2 == 1 {
                seen[1] += 1000;
            }
            seen[0] + seen[1]
        }
        fn sum(count: usize) -> usize {
            let mut sum = 0;
            for x in 0..count {
                sum += in_memory(x) + in_values(x);
            }
            sum
        }
    })?;
    assert_gets(&module, Inlined);
    for sum in engines(&module, sum) {
        assert_eq!(sum.call(10)?, 5044);
    }
    Ok(())
}

#[test]
fn a_flattened_choice_of_floats_gives_the_bits_that_the_branch_does() -> Outcome {
    let module = Module::new();
    let (at_once, one_by_one) = define!(module, {
        fn at_once(xs: &[f64], ys: &[f64], less: &mut [f64], not_less: &mut [f64]) {
            for i in 0..xs.len() {
                let (a, b) = (xs[i], ys[i]);
                less[i] = if a < b { a } else { b };
                not_less[i] = if !(a < b) { a } else { b };
            }
        }
        fn one_by_one(xs: &[f64], ys: &[f64], less: &mut [f64], not_less: &mut [f64]) {
            let mut i = 0;
            while i * i < xs.len() * xs.len() {
                let (a, b) = (xs[i], ys[i]);
                less[i] = if a < b { a } else { b };
                not_less[i] = if !(a < b) { a } else { b };
                i += 1;
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    assert_gets(&module, Flattened);
    let values = [0.0, -0.0, 1.0, f64::NEG_INFINITY, f64::NAN, f64::from_bits(0xfff << 52 | 1)];
    let pairs = values.into_iter().flat_map(|a| values.map(|b| (a, b)));
    let (xs, ys): (Vec<_>, Vec<_>) = pairs.unzip();
    for choose in [at_once, one_by_one].into_iter().flat_map(|func| engines(&module, func)) {
        let (mut less, mut not_less) = ([9.0; 36], [9.0; 36]);
        choose.call(&xs, &ys, &mut less, &mut not_less)?;
        for (at, (&a, &b)) in xs.iter().zip(&ys).enumerate() {
            let expected = if a < b { [a, b] } else { [b, a] };
            assert_eq!([less[at], not_less[at]].map(f64::to_bits), expected.map(f64::to_bits));
        }
    }
    Ok(())
}

#[test]
fn endless_tail_recursion_overflows_the_stack() -> Outcome {
    let module = Module::new();
    let count = define!(module, {
        fn count(left: u64, sum: u64) -> u64 {
            if left == 0 { sum } else { count(left - 2, sum + left) }
        }
    })?;
    assert_gets(&module, TailCallLoop);
    for count in engines(&module, count) {
        assert_eq!(count.call(1000, 0)?, 250_500);
    }
    for code in [idom::interpret(&module)?, idom::compile(&module)?] {
        assert_eq!(kind(code.get(count)?.call(1, 0)), Err(StackOverflow));
    }
    Ok(())
}

/// The fuel runs out before the first minimum, so nothing may have made the NaN quiet.
#[test]
fn a_signalling_nan_in_memory_stays_if_no_trip_has_the_fuel_to_change_it() -> Outcome {
    let module = Module::new();
    let least = define!(module, {
        fn least(xs: &[f32], least: &mut f32) {
            for &x in xs {
                *least = x.min(*least);
            }
        }
    })?;
    idom::passes::meter_with(&module, least, |function, block| {
        function.insts(block).filter(|&it| function.inst(it).op() == idom::Op::FMin).count() as u64
    })?;
    for least in engines(&module, least) {
        let mut cell = f32::from_bits(0x7f80_0001);
        assert_eq!(kind(least.call_with_fuel(&mut 0, &[1.0; 100], &mut cell)), Err(OutOfFuel));
        assert_eq!(cell.to_bits(), 0x7f80_0001);
    }
    Ok(())
}

#[test]
fn a_long_counter_becomes_the_right_float_on_both_sides_of_the_range_of_i32() -> Outcome {
    let module = Module::new();
    let ramp = define!(module, {
        fn ramp(signed: &mut [f64], unsigned: &mut [f64], start: i64) {
            for i in 0..signed.len() {
                signed[i] = (start + i as i64) as f64;
                unsigned[i] = (start - 3 * i as i64) as u64 as f64;
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    for ramp in engines(&module, ramp) {
        for start in [0, 150, 1000, -40, (1 << 31) - 50, (1 << 31) + 50, (1 << 32) + 1000] {
            let (mut signed, mut unsigned) = ([0.0; 100], [0.0; 100]);
            ramp.call(&mut signed, &mut unsigned, start)?;
            assert_eq!(signed, std::array::from_fn(|i| (start + i as i64) as f64));
            assert_eq!(unsigned, std::array::from_fn(|i| (start - 3 * i as i64) as u64 as f64));
        }
    }
    Ok(())
}

#[test]
fn a_flag_that_only_follows_the_data_does_not_stop_vectors() -> Outcome {
    let module = Module::new();
    let runs = define!(module, {
        fn runs(bytes: &[u8], mut is_inside: bool) -> (usize, bool) {
            let mut count = 0;
            for &byte in bytes {
                if byte == 0 {
                    is_inside = false;
                } else if !is_inside {
                    is_inside = true;
                    count += 1;
                }
            }
            (count, is_inside)
        }
    })?;
    assert_gets(&module, Vectorised);
    let bytes: Vec<_> = (1..=200).map(|at: u8| at % 7).collect();
    for runs in engines(&module, runs) {
        assert_eq!(runs.call(&bytes, false)?, (29, true));
        assert_eq!(runs.call(&bytes[..196], true)?, (27, false));
    }
    Ok(())
}

#[test]
fn a_quotient_by_a_power_of_two_keeps_its_bits() -> Outcome {
    let (least, tiny) = (f32::MIN_POSITIVE, f32::from_bits(1));
    let xs = [1.0, -3.0, 0.0, -0.0, tiny, 3.0 * tiny, least, f32::MAX, f32::INFINITY].repeat(5);
    for divisor in
        [2.0, -0.25, 3.0, least, least / 2.0, tiny, 0.5 / least, 1.0 / least, 2.0 / least]
    {
        let module = Module::new();
        let divide = define!(module, {
            fn divide(singles: &mut [f32], doubles: &mut [f64], xs: &[f32]) {
                for i in 0..xs.len() {
                    singles[i] = xs[i] / divisor;
                    doubles[i] = xs[i] as f64 / divisor as f64;
                }
            }
        })?;
        for divide in engines(&module, divide) {
            let (mut singles, mut doubles) = ([0.0; 45], [0.0; 45]);
            divide.call(&mut singles, &mut doubles, &xs)?;
            for (at, &x) in xs.iter().enumerate() {
                assert_eq!(singles[at].to_bits(), (x / divisor).to_bits());
                assert_eq!(doubles[at].to_bits(), (f64::from(x) / f64::from(divisor)).to_bits());
            }
        }
    }
    Ok(())
}

#[test]
fn a_store_under_a_condition_keeps_its_own_element_and_not_a_loaded_neighbour() -> Outcome {
    let module = Module::new();
    let close_gaps = define!(module, {
        fn close_gaps(xs: &mut [i32], is_gap: &[u8]) {
            for i in 0..is_gap.len() {
                let next = xs[i + 1];
                if is_gap[i] != 0 {
                    xs[i] = next;
                }
            }
        }
    })?;
    assert_gets(&module, Vectorised);
    let is_gap: [u8; 99] = std::array::from_fn(|i| u8::from(i % 3 == 0));
    for close_gaps in engines(&module, close_gaps) {
        let mut xs: [i32; 100] = std::array::from_fn(|i| i as i32);
        close_gaps.call(&mut xs, &is_gap)?;
        assert_eq!(xs, std::array::from_fn(|i| i as i32 + i32::from(i % 3 == 0 && i < 99)));
    }
    Ok(())
}

#[test]
fn a_pure_call_that_gives_the_address_of_an_unused_load_is_kept() -> Outcome {
    static BYTE: u8 = 7;
    let module = Module::new();
    let address = module.import("address", idom::Pure(|| &raw const BYTE));
    let f = define!(module, {
        fn f() -> u8 {
            // SAFETY: it is the address of a static.
            let _unused = unsafe { *address() };
            1
        }
    })?;
    for engine in Engine::ALL.into_iter().chain(Engine::TRANSFORMED) {
        // SAFETY: the function reads only the static.
        let f = unsafe { engine.load(&module).get_unchecked(f) }?;
        assert_eq!(f.call()?, 1);
    }
    Ok(())
}
