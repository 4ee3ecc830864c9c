//! Calls of generated functions, Rust functions, closures and function pointers.

use crate::Outcome;
use idom::{Const, Func, Module, Signature, Trap, TrapKind, Ty, define, jit};
use std::sync::{Arc, Mutex};

fn checksum(bytes: &[u8], seed: u32) -> u32 {
    bytes.iter().fold(seed, |sum, &byte| sum.rotate_left(5) ^ u32::from(byte))
}

fn split(x: u32) -> (u16, u16) {
    ((x >> 16) as u16, x as u16)
}

agree! {
    recursion: |n: u8| -> u64 {
        fn fibonacci(n: u8) -> u64 { if n < 2 { n as u64 } else { fibonacci(n - 1) + fibonacci(n - 2) } }
        fibonacci(n % 10)
    }
    functions_in_any_order: |n: u8| -> bool {
        const BASE: u8 = 0;
        fn even(n: u8) -> bool { n == BASE || odd(n - 1) }
        let result = even(n % 32);
        fn odd(n: u8) -> bool { n != BASE && even(n - 1) }
        result
    }
    several_results_and_none: |x: i32, y: i32, out: &mut i32| -> i32 {
        fn divide(x: i32, y: i32) -> (i32, i32) { (x / y, x % y) }
        fn set(place: &mut i32, value: i32) { *place = value; }
        fn seven() -> i32 { 7 }
        let (quotient, rest) = divide(x, y);
        if rest > 0 { set(out, rest) } else { set(out, seven()) }
        quotient + divide(100, 7).1
    }
    arguments_coerce: |xs: &mut [i32], pair: &mut [i32; 2]| -> i32 {
        fn sum(xs: &[i32]) -> i32 { let mut sum = 0; for x in xs { sum += x; } sum }
        fn bump(xs: &mut [i32]) { xs[0] += 1; }
        let mut local = [1, 2, 3];
        bump(&mut local);
        bump(pair);
        bump(&mut xs[1..]);
        sum(xs) + sum(&local) + sum(pair) + sum(&[4, 5])
    }
    rust_functions: |bytes: &mut [u8], seed: u32| -> (u16, u16) { split(checksum(bytes, seed) + checksum(b"abc", 1)) }
    functions_of_floats_with_the_names_of_integer_methods: |x: f32, y: f64, z: f64| -> (f32, f64, f64, f64) {
        use std::ops::Add;
        (f32::signum(x), f64::rem_euclid(y, z), f64::div_euclid(y, 2.0), f64::add(y, z))
    }
    functions_of_integers_with_the_names_of_pointer_methods: |x: u8, y: u8| -> u8 {
        use std::ops::Sub;
        u8::sub(x | y, y)
    }
    functions_that_borrow_or_take_a_bool: |x: u8, xs: &[u8], p: bool| -> (bool, f64, f32) {
        let mut any = u8::is_ascii_digit(&(x + b'0'));
        for byte in xs { any ^= u8::is_ascii_alphabetic(byte); }
        (any, f64::from(p), f32::from(!p))
    }
    function_pointers: |x: i32, p: bool| -> i32 {
        fn double(x: i32) -> i32 { x * 2 }
        fn square(x: i32) -> i32 { x * x }
        #[allow(unused_unsafe)]
        fn twice(f: fn(i32) -> i32, x: i32) -> i32 {
            // SAFETY: every pointer is to one of the two functions.
            unsafe { f(f(x)) }
        }
        let mut f: fn(i32) -> i32 = double;
        if p { f = square; }
        twice(f, x) + twice(double as fn(i32) -> i32, 1)
    }
}

#[test]
fn a_closure_is_called_at_run_time() -> Outcome {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = {
        let seen = seen.clone();
        move |x: i32| seen.lock().unwrap().push(x)
    };
    let count = jit!(|n: i32| {
        for i in 0..n {
            record(i);
        }
        record(-1)
    })?;
    assert!(seen.lock().unwrap().is_empty());
    count.call(2)?;
    assert_eq!(*seen.lock().unwrap(), [0, 1, -1]);
    Ok(())
}

#[test]
fn a_rust_function_can_trap() -> Outcome {
    let narrow = |x: i64| u8::try_from(x).map_err(Trap::host);
    let f = jit!(|x: i64| narrow(x) + 1)?;
    assert_eq!(f.call(4)?, 5);
    assert_eq!(f.call(-1).unwrap_err().kind(), TrapKind::Host);
    Ok(())
}

#[test]
fn handles_are_called_and_completed() -> Outcome {
    let module = Module::new();
    let later: Vec<Func<i64, i64>> = vec![module.declare("later")];
    let negate = module.import("negate", |x: i64| -x);
    let first = define!(module, {
        fn first(x: i64) -> i64 {
            host!(later[0])(negate(x)) + 1
        }
    })?;
    define!(&module, later[0], |x: i64| x * 10)?;
    assert_eq!(idom::compile(&module)?.get(first)?.call(4)?, -39);
    Ok(())
}

#[test]
fn a_signature_may_be_known_only_while_generating() -> Outcome {
    let module = Module::new();
    let signature = Signature::new(&[Ty::I64, Ty::I64], &[Ty::I64]);
    let second = module.import_dyn("second", signature, |args: &[Const]| Ok(vec![args[1]]))?;
    let f = define!(module, {
        fn f(x: i64) -> i64 {
            let [result] = second(x, x + 1);
            (result * 2) as i64
        }
    })?;
    assert_eq!(idom::compile(&module)?.get(f)?.call(4)?, 10);
    Ok(())
}

#[test]
fn a_function_with_no_state_is_imported_once() -> Outcome {
    let (module, base) = (Module::new(), 2.0);
    let shift = move |x: f64| x + base;
    let f = define!(module, {
        fn f(x: f64) -> f64 {
            shift(shift(f64::exp(x) + f64::exp(-x))) % 4.0 % 3.0
        }
    })?;
    let names = module.funcs().map(|func| module.name(func)).collect::<Result<Vec<_>, _>>()?;
    assert_eq!(names, ["f", "exp", "shift", "shift", "rem_f64"]);
    assert_eq!(idom::compile(&module)?.get(f)?.call(0.0)?, 2.0);
    Ok(())
}

#[test]
fn a_module_of_rust_can_be_named_by_a_short_path() {
    use std::{array, iter};
    const WEIGHTS: [i64; 2] = [10, 100];
    let f = idom::jit!(|xs: &[i64], n: usize| -> i64 {
        let mut rest = iter::repeat(2).take(n);
        let mut sum = rest.next().unwrap_or(0) + rest.sum::<i64>();
        let first = iter::once(&xs[0]);
        sum += first.chain(xs).sum::<i64>() + iter::repeat_n::<i64>(5, n).sum::<i64>();
        let pair: [i64; 2] = array::from_fn(|at| xs[at]);
        for (x, weight) in iter::zip(&pair, WEIGHTS) {
            sum += *x * weight;
        }
        for weight in WEIGHTS {
            sum += iter::once(weight).count() as i64;
        }
        let counted = iter::zip(xs.iter().rev(), 0..3).map(|(x, at)| *x * at);
        sum + counted.sum::<i64>() + iter::zip(pair, [1, 1]).map(|(x, y)| x * y).sum::<i64>()
    });
    assert_eq!(f.unwrap().call(&[1, 2], 3).unwrap(), 6 + 4 + 15 + 210 + 2 + 1 + 3);
}

#[test]
fn a_turbofish_gives_its_type_to_the_arguments_of_a_function_of_std() {
    use std::iter;
    const LARGE: f64 = (1i64 << 40) as f64;
    let f = jit!(|| -> [f64; 10] {
        let (mut a, mut b, mut c, mut d) = (1 << 40, 0, 1 << 40, 1 << 40);
        std::mem::swap::<i64>(&mut a, &mut b);
        [
            b as f64,
            std::mem::replace::<i64>(&mut c, 0) as f64,
            std::mem::take::<i64>(&mut d) as f64,
            std::cmp::max::<i64>(1 << 40, 0) as f64,
            if std::cmp::Reverse::<i64>(1 << 40) < std::cmp::Reverse(256) { LARGE } else { 0.0 },
            std::iter::once::<i64>(1 << 40).map(|x| x as f64).sum(),
            std::iter::repeat_n::<i64>(1 << 40, 1).map(|x| x as f64).sum(),
            iter::repeat::<i64>(1 << 40).take(1).map(|x| x as f64).sum(),
            iter::from_fn::<i64, _>(|| Some(1 << 40)).take(1).map(|x| x as f64).sum(),
            iter::successors::<i64, _>(Some(1 << 40), |_| None).map(|x| x as f64).sum(),
        ]
    });
    assert_eq!(f.unwrap().call().unwrap(), [LARGE; 10]);
}

#[test]
fn a_turbofish_may_have_lifetimes_function_pointers_and_holes() {
    let f = jit!(|x: i64, y: i64| {
        fn greater<'a>(a: &'a i64, b: &'a i64) -> i64 {
            *Some::<&'a i64>(std::cmp::max::<&'a i64>(a, b)).unwrap()
        }
        fn double(x: i64) -> i64 {
            2 * x
        }
        let pointer: fn(i64) -> i64 = double;
        let count = std::iter::once::<fn(i64) -> i64>(pointer).count();
        greater(&x, &y) + count as i64 + std::iter::zip::<_, _>(0..x, 0..y).count() as i64
    });
    assert_eq!(f.unwrap().call(10, 200).unwrap(), 200 + 1 + 10);
}

#[test]
#[allow(non_snake_case)]
fn a_function_may_hide_a_variant_of_the_prelude() {
    fn Some(x: i64) -> i64 {
        x + 1
    }
    fn Ok(x: i64) -> i64 {
        x + 2
    }
    fn Err(x: i64, y: i64) -> i64 {
        x * y
    }
    let f = jit!(|x: i64| Some(x) + Ok(7) + Err(x, x));
    assert_eq!(f.unwrap().call(10).unwrap(), 11 + 9 + 100);
}

#[test]
fn a_range_of_characters_does_not_call_a_module_named_char() {
    mod char {
        pub fn from_u32(code: u32) -> u32 {
            code + 1
        }
    }
    let f = jit!(|| ('a'..='c').map(|letter| char::from_u32(letter as u32)).sum::<u32>());
    assert_eq!(f.unwrap().call().unwrap(), 98 + 99 + 100);
}

#[test]
fn an_ordering_may_be_a_field_with_the_name_of_a_variable() {
    use std::sync::atomic::{AtomicU32, Ordering};
    struct Settings {
        order: Ordering,
    }
    let settings = Settings { order: Ordering::Acquire };
    let f = jit!(|cell: &AtomicU32, order: u32| {
        cell.load(settings.order) + cell.load(std::convert::identity(settings.order)) + order
    });
    assert_eq!(f.unwrap().call(&AtomicU32::new(3), 4).unwrap(), 10);
}
