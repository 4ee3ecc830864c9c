//! `catch!`, `trap_with!` and `rethrow!`. Rust has none of them, so these tests state their results.

use crate::Outcome;
use idom::{Module, Trap, TrapKind, define, emit, jit};

const THROWN: TrapKind = TrapKind::User(0);
const THROWN_CODE: u32 = THROWN.code();

#[test]
fn arms_are_tried_in_order_on_either_side() -> Outcome {
    let f = jit!(|x: i64| -> i64 {
        fn risky(x: i64) -> (i64, bool) {
            if x < 0 {
                trap_with!(THROWN, -x)
            }
            (100 / x, x > 10)
        }
        match catch!(risky(x)) {
            Err((THROWN_CODE, 1)) => -1,
            Ok((100, _)) => 1,
            Err((THROWN_CODE, thrown)) if thrown < 10 => -2,
            Ok((part, true)) => part,
            _ => 0,
        }
    })?;
    let found = [-1, -5, -50, 0, 1, 2, 20].map(|x| f.call(x).unwrap());
    assert_eq!(found, [-1, -2, 0, 0, 1, 0, 5]);
    Ok(())
}

#[test]
fn a_handler_may_continue_break_return_or_rethrow() -> Outcome {
    fn check(x: i64) -> Result<i64, Trap> {
        if x < 0 { Err(Trap::new(THROWN).with_payload(x)) } else { Ok(x) }
    }
    let f = jit!(|xs: &[i64]| -> i64 {
        let mut sum = 0;
        for &x in xs {
            let value = match catch!(check(x)) {
                Ok(value) => value,
                Err((_, -1)) => continue,
                Err((_, -2)) => break,
                Err((_, -3)) => return -sum,
                Err((code, payload)) => rethrow!(code, payload),
            };
            sum += value;
        }
        sum
    })?;
    assert_eq!([-1, -2, -3].map(|x| f.call(&[1, x, 10]).unwrap()), [11, 1, -1]);
    let trap = f.call(&[-4]).unwrap_err();
    assert_eq!((trap.kind(), trap.payload()), (THROWN, -4));
    Ok(())
}

#[test]
fn the_arguments_are_computed_outside_the_handler() -> Outcome {
    let f = jit!(|x: i64| -> bool {
        fn half(x: i64) -> i64 {
            assert!(x % 2 == 0);
            x / 2
        }
        matches!(catch!(half(6 / x)), Ok(_))
    })?;
    assert_eq!((f.call(1)?, f.call(2)?), (true, false));
    assert_eq!(f.call(0).unwrap_err().kind(), TrapKind::DivisionByZero);
    Ok(())
}

#[test]
fn while_let_runs_until_a_trap_and_emit_takes_a_function_pointer() -> Outcome {
    let module = Module::new();
    let at = define!(&module, {
        fn at(xs: &[u8], index: usize) -> u8 {
            xs[index]
        }
    })?;
    let sum = module.declare::<&[u8], u8>("sum");
    module.define(sum, |mut b, xs, ret| {
        let address = b.func_address(at);
        let total = emit!(b, {
            let (mut total, mut index) = (0, 0);
            unsafe {
                while let Ok(x) = catch!(address(xs, index)) {
                    (total, index) = (total + x, index + 1);
                }
            }
            total
        });
        b.jump(ret, total);
    })?;
    // SAFETY: the address is that of a function with the call's signature.
    let sum = unsafe { idom::compile(&module)?.get_unchecked(sum) }?;
    assert_eq!(sum.call(&[1, 2, 3])?, 6);
    Ok(())
}
