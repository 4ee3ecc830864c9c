//! The type that an unsuffixed literal takes, and the error when it does not fit.

#![allow(unreachable_code, reason = "it still takes part in inference")]

use crate::Outcome;
use idom::{Dyn, Error, ErrorKind, Module, Signature, Ty, emit, jit};

type Word = u64;
type Single = f32;

agree! {
    a_cast_types_a_literal_through_signs_and_braces: |mut x: u64| -> (u64, i64, u64, u64, u64, u64) {
        let counted = { x += 1; !0xFF_0000_0000 } as u64;
        let labelled = 'a: { if x == 3 { break 'a 6_000_000_000; } 5_000_000_000 } as u64;
        (x & !0xFF_0000_0000 as u64, -(!{ 5_000_000_000 }) as i64, !0x8000_0000 as u64, counted, labelled, const { !0x8000_0000 } as u64)
    }
    a_cast_types_a_literal_under_any_name_of_the_type: |x: u64| -> (u64, u64, usize, f32, f32) {
        // Rounded to an `f64` first, this would be a tie, and would go down.
        let (named, braced) = (16_777_217.000_000_001 as Single, -{ 16_777_217.000_000_001 } as f32);
        (x ^ 0xFF_0000_0000 as Word, 0x8000_0000 as std::primitive::u64, !0x8000_0000 as *const u8 as usize, named, braced)
    }
    a_cast_types_no_literal_in_an_arm_or_an_operand: |p: bool| -> (u64, u64, f64, u8) {
        ((if p { 1 } else { 2 } << 30) as u64, match p { true => 0x7fff_ffff + p as i32, false => 1 } as u64, !5 as f64, -2.5 as u8)
    }
    the_count_of_a_method_is_a_u32: |x: u64| -> (u64, u64, u64) {
        let (n, m) = (3, 4);
        (x.rotate_left(n) ^ u64::wrapping_shl(x, m), !n as u64 + !m as u64, x.rotate_right(4_000_000_001) ^ x.wrapping_shl(4_000_000_004 >> 1u8))
    }
    a_tail_that_is_never_reached_still_gives_a_type: |x: u64| -> u64 {
        let big = 3_000_000_000;
        if x == 1 { { return 7; 5_000_000_000u64 }; }
        if x < 5 { return !big as u64 ^ 1; }
        let seen: u32 = if x == 6 { return 0; big } else { 1 };
        if x == 7 { panic!(); 5_000_000_000 } else { seen as u64 }
    }
    an_alternative_that_decides_nothing_still_gives_a_type: |x: u64| -> u64 {
        match 3 { n @ (1u8 | _) => x + !n as u64 }
    }
}

#[track_caller]
fn assert_does_not_fit<T>(result: Result<T, Error>, message: &str) {
    let error = result.err().expect("the literal is refused");
    assert_eq!((error.kind(), error.message()), (ErrorKind::OutOfRange, message));
}

#[test]
fn a_literal_that_nothing_types_must_fit_an_i32() -> Outcome {
    let message = "the literal 5000000000 does not fit `i32`";
    let named = jit!(|x: i64| -> i64 {
        let k = 5_000_000_000;
        x + k as i64
    });
    assert_does_not_fit(named, message);
    assert_does_not_fit(jit!(|| 5_000_000_000 as f64), message);
    assert_does_not_fit(jit!(|x: u64| x << 5_000_000_000), message);
    assert_does_not_fit(jit!(|p: bool| if p { 5_000_000_000 } else { 0 } as u64), message);
    assert_does_not_fit(jit!(|| 2_147_483_648), "the literal 2147483648 does not fit `i32`");
    assert_does_not_fit(jit!(|| -2_147_483_649), "the literal -2147483649 does not fit `i32`");
    assert_eq!(jit!(|| (2_147_483_647, -2_147_483_648))?.call()?, (i32::MAX, i32::MIN));
    Ok(())
}

#[test]
fn a_literal_under_a_cast_must_fit_the_target() {
    assert_does_not_fit(jit!(|| !256 as u8), "the literal 256 does not fit `u8`");
    assert_does_not_fit(jit!(|| -1 as Word), "the literal -1 does not fit `u64`");
}

#[test]
fn a_float_literal_must_be_finite() -> Outcome {
    let message = "a float literal does not fit `f32`";
    assert_does_not_fit(jit!(|x: f32| x * 1e39), message);
    assert_does_not_fit(jit!(|| -1e39 as f32), message);
    let edges = jit!(|x: f32| (x * 3.402_823_5e38, 1e39, (x * 1e30 * 1e30).is_infinite()))?;
    assert_eq!(edges.call(1.0)?, (f32::MAX, 1e39, true));

    let module = Module::new();
    let f = module.declare_dyn("f", Signature::new(&[Ty::F32], &[Ty::F32]));
    let refusal = module.define(f, |mut b, args, ret| {
        let product: idom::Value<Dyn> = emit!(b, host!(args[0]) * (1e39 * 0.0));
        b.jump(ret, [product]);
    });
    assert_does_not_fit(refusal, message);
    Ok(())
}

#[test]
fn a_literal_is_cast_to_a_generic_or_an_inferred_type() -> Outcome {
    fn seven<T: idom::types::Num + idom::types::Scalar>() -> Result<idom::Compiled<(), T>, Error> {
        jit!(|| -> T { 7 as T })
    }
    assert_eq!((seven::<u8>()?.call()?, seven::<f32>()?.call()?), (7, 7.0));
    assert_eq!(jit!(|| -> f64 { !7 as _ })?.call()?, -8.0);
    Ok(())
}

#[test]
fn a_count_that_has_another_type_keeps_it() -> Outcome {
    let weights = [1u64, 10];
    let f = jit!(|x: u64, n: u8| {
        let mut sum = x.rotate_left(n);
        #[host]
        for index in 0..2 {
            sum += x.rotate_left(index) * host!(weights[index]);
        }
        sum
    })?;
    assert_eq!(f.call(1, 3)?, 8 + 1 + 20);
    Ok(())
}
