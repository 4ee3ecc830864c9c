//! Each kind of remark has the user's own line, and says plainly what happened.

use crate::{Outcome, remarks_on};
use idom::RemarkKind::{self, *};
use idom::{Module, define};

/// Checks for a remark about `function` that holds `words`, on a line of this file that holds `code`.
#[track_caller]
fn assert_remark(module: &Module, function: &str, kind: RemarkKind, code: &str, words: &str) {
    let remarks = remarks_on(module);
    let source = |line: u32| include_str!("remarks.rs").lines().nth(line as usize - 1).unwrap();
    let found = remarks.iter().find(|it| {
        (it.kind(), it.function(), it.location().file()) == (kind, function, file!())
            && source(it.location().line()).contains(code)
            && it.message().contains(words)
    });
    let found = found.unwrap_or_else(|| panic!("{remarks:#?}"));
    let shown = format!("{}: in `{function}`: {}", found.location(), found.message());
    assert_eq!(found.to_string(), shown);
}

#[test]
fn a_loop_says_whether_it_is_vectorised_and_what_is_in_the_way() -> Outcome {
    let module = Module::new();
    let log = module.import("log", |_: i32| {});
    define!(module, {
        fn ints(xs: &[i32]) -> i32 {
            let mut sum = 0;
            for &int in xs {
                sum += int;
            }
            sum
        }
        fn floats(xs: &[f32]) -> f32 {
            let mut sum = 0.0;
            for &float in xs {
                sum += float;
            }
            sum
        }
        fn logs(xs: &[i32]) {
            for &x in xs {
                log(x);
            }
        }
        fn prefix_sums(xs: &mut [i32]) {
            for i in 1..xs.len() {
                xs[i] += xs[i - 1];
            }
        }
    })?;
    assert_remark(&module, "ints", Vectorised, "for &int in xs", "iterations at a time");
    assert_remark(&module, "floats", NotVectorised, "sum += float", "must keep its order");
    assert_remark(&module, "logs", NotVectorised, "log(x)", "makes a call");
    assert_remark(&module, "prefix_sums", NotVectorised, "xs[i - 1]", "one iteration stores what");
    Ok(())
}

#[test]
fn a_check_that_stays_is_named() -> Outcome {
    let module = Module::new();
    define!(module, {
        fn look_up(keys: &[u32], table: &[i64], weights: &[i64], out: &mut [i64]) {
            for row in 0..keys.len() {
                let key = keys[row] as usize;
                let found = table[key];
                out[row] = found * weights[row];
            }
        }
    })?;
    assert_remark(&module, "look_up", ChecksRemoved, "for row in", "without the checks");
    assert_remark(&module, "look_up", CheckKept, "table[key]", "does not move by a constant step");
    assert_eq!(remarks_on(&module).iter().filter(|it| it.kind() == CheckKept).count(), 1);
    Ok(())
}

#[test]
fn a_check_that_constants_decide_is_not_named() -> Outcome {
    let module = Module::new();
    let log = module.import("log", |_: i32| {});
    define!(module, {
        fn play(knobs: &[i32; 4], count: u32, chosen: usize) {
            for _ in 0..count {
                log(knobs[3]);
                log(idom::Simd::<i32, 2>::from_slice(&knobs[1..3]).reduce_sum());
                log(idom::Simd::<i32, 4>::from_slice(knobs).reduce_sum());
                log(knobs[chosen]);
            }
        }
    })?;
    assert_remark(&module, "play", CheckKept, "knobs[chosen]", "makes a call");
    assert_eq!(remarks_on(&module).iter().filter(|it| it.kind() == CheckKept).count(), 1);
    Ok(())
}

#[test]
fn unrolled_loops_and_their_arrays_are_named() -> Outcome {
    let module = Module::new();
    define!(module, {
        fn powers(x: i64) -> i64 {
            let mut powers = [1; 4];
            for power in 1..4 {
                powers[power] = powers[power - 1] * x;
            }
            powers[2] + powers[3]
        }
    })?;
    assert_remark(&module, "powers", Unrolled, "for power in 1..4", "unrolled");
    assert_remark(&module, "powers", ArrayToValues, "[1; 4]", "held in values");
    Ok(())
}

#[test]
fn calls_and_branches_that_are_gone_are_named() -> Outcome {
    let module = Module::new();
    define!(module, {
        fn step(x: u64) -> u64 {
            if x & 1 == 0 { x >> 1 } else { 3 * x + 1 }
        }
        fn steps(mut x: u64) -> u64 {
            let mut count = 0;
            while x > 1 {
                x = step(x);
                count += 1;
            }
            count
        }
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 {
                return a;
            }
            gcd(b, a % b)
        }
        fn parts(mut x: u64, by: u64) -> u64 {
            while x > 1 {
                let is_last = if x > 100 { x % by == 0 } else { false };
                if is_last {
                    break;
                }
                x /= 3;
            }
            x
        }
    })?;
    assert_remark(&module, "steps", Inlined, "x = step(x)", "`step` is inlined");
    // The line is the callee's, and the function is the one that was being compiled.
    assert_remark(&module, "steps", Flattened, "if x & 1 == 0", "flattened");
    assert_remark(&module, "gcd", TailCallLoop, "gcd(b, a % b)", "is a jump");
    assert_remark(&module, "parts", Threaded, "if is_last", "copied");
    Ok(())
}

#[test]
fn straight_code_has_no_remarks() -> Outcome {
    let module = Module::new();
    define!(module, {
        fn square(x: i64) -> i64 {
            x * x
        }
    })?;
    assert!(remarks_on(&module).is_empty());
    Ok(())
}

#[test]
fn a_large_function_with_raw_accesses_vectorises_only_a_loop_that_computes() -> Outcome {
    let text = |work: &str| {
        let padding = "store %from, %n, volatile\n".repeat(500);
        format!(
            "idom 1
            fn @f(%to: ptr, %from: ptr, %n: i64) {{
                {padding}
                %zero: i64 = const 0
                jump loop(%zero)
            loop(%i: i64):
                %source: ptr = byte_offset %from, %i
                %target: ptr = byte_offset %to, %i
                %x: i8 = load %source
                {work}
                %one: i64 = const 1
                %next: i64 = add %i, %one
                %more: bool = ult %next, %n
                branch %more, loop(%next), done
            done:
                return
            }}"
        )
    };
    let doubles = Module::parse(&text("%y: i8 = add %x, %x\nstore %target, %y"), "large.idom")?;
    crate::assert_gets(&doubles, Vectorised);
    let remarks = remarks_on(&Module::parse(&text("store %target, %x"), "large.idom")?);
    let [remark] = &remarks[..] else { panic!("{remarks:#?}") };
    assert!(remark.message().contains("it only moves data"), "{remark}");
    Ok(())
}
