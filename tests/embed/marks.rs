//! Functions that are marked as cold or pure.

use crate::support::{Outcome, parse};
use idom::{Cold, Func, Module, Pure, Simd, compile};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn marks_are_printed_and_parsed() -> Outcome {
    let items = "
import pure cold @a(i64) -> i64
import unsafe pure @b(ptr) -> i64
import c cold @abort()
declare cold @d()
replaceable cold @e() = @f
export cold @g() = @f

fn cold @f() {
entry:
    return
}
";
    let printed = parse(items).to_string();
    assert_eq!(printed, format!("idom 1\n{items}"));

    let module = parse("import @a(i64) -> i64");
    module.bind(module.find("a").unwrap(), Pure(|x: i64| x))?;
    module.mark_cold(module.import("b", |x: i64| x))?;
    let twice = Cold(Pure(|x: i64| 2 * x));
    let f = idom::define!(module, {
        fn f(x: i64) -> i64 {
            twice(x)
        }
    })?;
    assert_eq!(compile(&module)?.get(f)?.call(4)?, 8);
    for line in ["import pure @a(", "import cold @b(", "import pure cold @twice("] {
        assert!(module.to_string().contains(line), "{module}");
    }
    assert!(Module::new().mark_cold(f).is_err());
    Ok(())
}

#[test]
fn a_cold_function_is_not_inlined() -> Outcome {
    let module = Module::new();
    let (_, rare) = idom::define!(module, {
        fn sum(xs: &[i64]) -> i64 {
            let mut total = 0;
            for &x in xs {
                total += if x < 0 { rare(x) } else { x };
            }
            total
        }
        fn rare(x: i64) -> i64 {
            if x < -100 { 100 } else { -x }
        }
    })?;
    let inlines = || {
        let remarks = idom::Compiler::new().remarks(&module).unwrap();
        remarks.iter().any(|remark| remark.kind() == idom::RemarkKind::Inlined)
    };
    assert!(inlines());
    module.mark_cold(rare)?;
    assert!(!inlines());
    Ok(())
}

/// Counts the calls of an import.
#[derive(Clone, Default)]
struct Calls(Arc<AtomicUsize>);

impl Calls {
    fn note<T>(&self, result: T) -> T {
        self.0.fetch_add(1, Relaxed);
        result
    }

    /// Since this was last asked.
    fn take(&self) -> usize {
        self.0.swap(0, Relaxed)
    }

    fn square(&self, module: &Module) -> Func<i64, i64> {
        let calls = self.clone();
        module.import("square", Pure(move |x: i64| calls.note(x * x)))
    }

    fn total(&self, module: &Module) -> Func<&'static [i64], i64> {
        let calls = self.clone();
        module.import("total", Pure(move |xs: &[i64]| calls.note(xs.iter().sum::<i64>())))
    }
}

#[test]
fn equal_calls_are_merged_and_unused_ones_dropped() -> Outcome {
    let (calls, module) = (Calls::default(), Module::new());
    let square = calls.square(&module);
    let f = idom::define!(module, {
        fn f(x: i64, out: &mut i64) -> i64 {
            let mut _unused = square(square(x + 5));
            for i in 0..x {
                _unused += square(_unused + i);
            }
            *out = square(x + 1);
            if x > 2 { square(x + 1) + square(x) } else { square(x) }
        }
    })?;
    let (native, mut out) = (compile(&module)?.get(f)?, 0);
    assert_eq!((native.call(3, &mut out)?, out, calls.take()), (25, 16, 2));
    assert_eq!((native.call(2, &mut out)?, out, calls.take()), (4, 9, 2));
    assert_eq!((idom::interpret(&module)?.get(f)?.call(1, &mut out)?, calls.take()), (1, 5));
    Ok(())
}

#[test]
fn calls_that_read_memory_are_merged_only_while_that_is_unchanged() -> Outcome {
    let (calls, module) = (Calls::default(), Module::new());
    let (total, square) = (calls.total(&module), Pure(|x: i64| x * x));
    let bump = |xs: &mut [i64]| xs[0] += 100;
    let (straight, looping) = idom::define!(module, {
        fn straight(xs: &mut [i64]) -> (i64, i64, i64) {
            let before = total(xs) + square(xs[0]) + total(xs);
            xs[1] += 10;
            let stored = total(xs);
            bump(xs);
            (before, stored, total(xs))
        }
        fn looping(xs: &mut [i64], n: i64) -> i64 {
            let mut sum = 0;
            for _ in 0..n {
                for _ in 0..n {
                    sum += total(xs);
                }
                xs[0] += 1;
            }
            sum
        }
    })?;
    let code = compile(&module)?;
    assert_eq!((code.get(straight)?.call(&mut [1, 2])?, calls.take()), ((7, 13, 113), 3));
    assert_eq!((code.get(looping)?.call(&mut [1, 2], 4)?, calls.take()), (4 * 18, 4));
    Ok(())
}

#[test]
fn an_invariant_call_is_made_once_for_its_loop() -> Outcome {
    let (calls, module) = (Calls::default(), Module::new());
    let square = calls.square(&module);
    let (scale, nest) = idom::define!(module, {
        fn scale(xs: &mut [i64], k: i64) {
            for i in 0..xs.len() {
                xs[i] += square(square(k + 1));
            }
        }
        fn nest(n: i64, k: i64) -> i64 {
            let mut sum = 0;
            for i in 0..n {
                for j in 0..n {
                    sum += square(i);
                    if j == 7 {
                        sum += square(k);
                    }
                }
            }
            sum
        }
    })?;
    let remarks = idom::Compiler::new().remarks(&module)?;
    assert!(remarks.iter().any(|it| it.kind() == idom::RemarkKind::Vectorised), "{remarks:#?}");
    let (code, mut xs) = (compile(&module)?, [1; 100]);
    let (scale, nest) = (code.get(scale)?, code.get(nest)?);
    scale.call(&mut xs, 1)?;
    assert_eq!((xs, calls.take()), ([17; 100], 2));
    scale.call(&mut [], 1)?;
    assert_eq!(calls.take(), 0);
    assert_eq!((nest.call(10, 3)?, calls.take()), (10 * 285 + 10 * 9, 10 + 1));
    assert_eq!((nest.call(3, 3)?, calls.take()), (3 * 5, 3));
    Ok(())
}

#[test]
fn results_of_every_type_are_kept() -> Outcome {
    let calls = Calls::default();
    let counted = calls.clone();
    let parts = Pure(move |x: u8| {
        counted.note((x > 1, f32::from(x), i128::from(x) << 70, Simd::<u8, 64>::splat(x)))
    });
    let f = idom::jit!(|n: u8, x: u8| -> i128 {
        let mut sum = 0;
        for i in 0..n {
            let (_, _, _, _) = parts(i);
            if i % 2 == 1 {
                let (flag, float, wide, lanes) = parts(x);
                sum += flag as i128 + float as i32 as i128 + wide + lanes.reduce_sum() as i128;
            }
        }
        sum
    })?;
    assert_eq!((f.call(20, 2)?, calls.take()), (10 * (1 + 2 + (2 << 70) + 128), 1));
    Ok(())
}

#[test]
fn a_call_with_a_handler_is_always_made() -> Outcome {
    let module = parse(
        "import pure @fail(i32) -> i32
        fn @f(%x: i32) -> i32 {
            try_call @fail(%x), returned, caught
        returned(%unused: i32):
            return %x
        caught(%code: i32, %payload: i64):
            return %code
        }",
    );
    let kind = idom::TrapKind::User(3);
    module
        .bind(module.find("fail").unwrap(), move |_: u32| Err::<u32, _>(idom::Trap::new(kind)))?;
    let f = module.typed::<u32, u32>(module.find("f").unwrap())?;
    assert_eq!(compile(&module)?.get(f)?.call(0)?, kind.code());
    Ok(())
}
