//! `become`. Stable Rust has none, so these tests state their results.

use crate::Outcome;
use idom::{Const, ErrorKind, Module, Signature, TrapKind, Ty, define, emit, jit};

#[test]
fn functions_of_any_parameters_become_each_other_in_constant_stack() -> Outcome {
    let is_even = jit!(|n: u64| -> (bool, u64) {
        fn even(n: u64, calls: u64) -> (bool, u64) {
            if n == 0 { (true, calls) } else { become odd(0.5, n - 1, calls + 1) }
        }
        fn odd(_: f32, n: u64, calls: u64) -> (bool, u64) {
            match n {
                0 => (false, calls),
                _ => become even(n - 1, calls + 1),
            }
        }
        become even(n, 0);
    })?;
    assert_eq!(is_even.call(10_000_001)?, (false, 10_000_001));
    Ok(())
}

#[test]
fn arguments_coerce_and_the_result_is_inferred() -> Outcome {
    let sum = jit!(|xs: &mut [i32; 3]| {
        fn sum(xs: &[i32], total: i32) -> i32 {
            for x in xs {
                become sum(&xs[1..], total + x);
            }
            total
        }
        become sum(xs, 100)
    })?;
    assert_eq!(sum.call(&mut [1, 2, 3])?, 106);
    Ok(())
}

#[test]
fn it_reaches_rust_functions_and_earlier_code() -> Outcome {
    // The macro emits instructions for a `splat`, unless it is one of the user's.
    fn splat(x: u8) -> u32 {
        u32::from_ne_bytes([x; 4])
    }
    let (module, add) = (Module::new(), |x: u8| u32::from(x) + 1);
    let earlier = module.import_compiled("earlier", &jit!(|x: u8| -> u32 { 100 / x as u32 })?);
    let func = define!(module, {
        fn choose(way: u8, x: u8) -> u32 {
            match way {
                0 => become splat(x),
                1 => become add(x),
                _ => become earlier(x),
            }
        }
    })?;
    for code in [idom::interpret(&module)?, idom::compile(&module)?] {
        let choose = code.get(func)?;
        assert_eq!([0, 1, 2].map(|way| choose.call(way, 4).unwrap()), [0x0404_0404, 5, 25]);
        assert_eq!(choose.call(2, 0).unwrap_err().kind(), TrapKind::DivisionByZero);
    }
    Ok(())
}

#[test]
fn it_calls_a_function_pointer_inside_unsafe() -> Outcome {
    let apply = jit!(|x: i32, p: bool| -> i32 {
        fn double(x: i32) -> i32 {
            x * 2
        }
        fn square(x: i32) -> i32 {
            x * x
        }
        let mut f: fn(i32) -> i32 = double;
        if p {
            f = square;
        }
        // SAFETY: the pointer is to one of the two functions.
        unsafe { become f(x) }
    })?;
    assert_eq!((apply.call(5, false)?, apply.call(5, true)?), (10, 25));
    Ok(())
}

#[test]
fn it_ends_a_labelled_block_and_takes_a_fragment() -> Outcome {
    macro_rules! counting {
        ($call:expr) => {
            jit!(|n: u32| -> u32 {
                if n == 0 {
                    goto!('last);
                }
                return n;
                #[block]
                'last: {
                    become $call;
                }
            })
        };
    }
    let count = counting!(u32::default())?;
    assert_eq!((count.call(0)?, count.call(3)?), (0, 3));
    Ok(())
}

#[test]
fn the_seal_compares_the_results_that_rustc_cannot_see() -> Outcome {
    let module = Module::new();
    let narrow = module.import("narrow", |x: i64| x as i32);
    let signature = Signature::new(&[Ty::I64], &[Ty::I32]);
    let untyped = module.import_dyn("untyped", signature, |_| Ok(vec![Const::I32(9)]))?;
    let right = module.declare::<i64, i32>("right");
    module.define(right, |mut b, x, _| emit!(b, { become narrow(x + 1) }))?;
    let wrong = module.declare::<i64, i64>("wrong");
    let error = module.define(wrong, |mut b, x, _| emit!(b, { become narrow(x) })).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TypeMismatch);
    let dynamic = define!(module, {
        fn dynamic(x: i64) -> i32 {
            become untyped(x)
        }
    })?;
    let code = idom::compile(&module)?;
    assert_eq!((code.get(right)?.call(1)?, code.get(dynamic)?.call(1)?), (2, 9));
    Ok(())
}

#[test]
fn a_local_array_is_refused_at_the_call() {
    let line = line!() + 6;
    let refused = jit!(|i: usize| -> u8 {
        fn first(xs: &[u8]) -> u8 {
            xs[0]
        }
        let local = [1, 2, 3];
        become first(&local[i..])
    });
    let error = refused.unwrap_err();
    let lines = Vec::from_iter(error.notes().iter().map(|note| note.location().line()));
    assert_eq!((error.kind(), lines), (ErrorKind::Dangling, vec![line - 1, line]), "{error}");
}
