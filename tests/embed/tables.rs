//! Function tables: calls through them, fallbacks, and what they refuse.

use crate::linking::{ENGINES, Engine, Unary, after, engine_pairs, holding};
use crate::support::{Outcome, parse};
use idom::{Compiled, Compiler, Const, Error, ErrorKind, Module, Signature, Simd, Table, Trap};
use idom::{TrapKind, Ty, define, jit};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Entry `index` of `table`, called with `x`.
pub fn through(
    table: &Table<i64, i64>,
    engine: Engine,
) -> Result<Compiled<(usize, i64), i64>, Error> {
    let module = Module::new();
    let table = module.import_table("table", table);
    let caller = define!(module, {
        fn caller(index: usize, x: i64) -> i64 {
            table(index, x)
        }
    })?;
    engine(&module)?.get(caller)
}

pub fn adding(n: i64, engine: Engine) -> Result<Unary, Error> {
    let module = Module::new();
    let add = define!(module, {
        fn add(x: i64) -> i64 {
            x + n
        }
    })?;
    engine(&module)?.get(add)
}

#[test]
fn a_call_runs_what_the_entry_holds_now() -> Outcome {
    for (outer, inner) in engine_pairs() {
        let table = Table::new(3)?;
        let caller = through(&table, outer)?;
        let run = |index| caller.call(index, 10).map_err(|trap| trap.kind());
        table.set(0, &adding(1, inner)?)?;
        table.set(2, &adding(2, inner)?)?;
        assert_eq!([0, 1, 2].map(run), [Ok(11), Err(TrapKind::EmptyEntry), Ok(12)]);
        assert_eq!([3, 1 << 61, usize::MAX].map(run), [Err(TrapKind::OutOfBounds); 3]);
        table.set(0, &adding(5, inner)?)?;
        assert_eq!((run(0), table.get(0).unwrap().call(1)?), (Ok(15), 6));
        assert_eq!((table.remove(0).unwrap().call(1)?, run(0)), (6, Err(TrapKind::EmptyEntry)));
        table.clear();
        assert_eq!(run(2), Err(TrapKind::EmptyEntry));
        assert!(table.get(2).is_none() && table.get(9).is_none() && table.remove(9).is_none());
    }
    Ok(())
}

#[test]
fn traps_name_the_call_or_the_entry_alike_on_both_engines() -> Outcome {
    let table = Table::new(2)?;
    table.set(1, &holding(&Arc::new(()), idom::compile)?)?;
    for (index, function) in [(0, "caller"), (1, "divide"), (2, "caller")] {
        let [native, interpreted] =
            ENGINES.map(|engine| through(&table, engine).unwrap().call(index, 0).unwrap_err());
        assert_eq!(
            (native.function(), native.to_string()),
            (Some(function), interpreted.to_string())
        );
    }
    Ok(())
}

#[test]
fn the_fallback_fills_each_entry_once() -> Outcome {
    for (outer, inner) in engine_pairs() {
        let asked = Arc::new(AtomicUsize::new(0));
        let count = asked.clone();
        let table = Table::with_fallback(100, move |_, index| {
            count.fetch_add(1, Ordering::Relaxed);
            match index {
                7 => Err(Trap::new(TrapKind::User(7))),
                8 => panic!("no code for 8"),
                _ => adding(index as i64, inner).map_err(Trap::host),
            }
        })?;
        let caller = through(&table, outer)?;
        let results = [3, 99, 3, 99, 3].map(|index| caller.call(index, 100).unwrap());
        assert_eq!((results, asked.load(Ordering::Relaxed)), ([103, 199, 103, 199, 103], 2));
        let trap = caller.call(7, 0).unwrap_err();
        assert_eq!((trap.kind(), trap.function()), (TrapKind::User(7), Some("caller")));
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| caller.call(8, 0)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"no code for 8"));
        assert_eq!(caller.call(100, 0).unwrap_err().kind(), TrapKind::OutOfBounds);
        assert!(table.get(7).is_none() && asked.load(Ordering::Relaxed) == 4);
    }
    Ok(())
}

#[test]
fn a_fallback_may_use_its_own_table() -> Outcome {
    for engine in ENGINES {
        let table = Table::with_fallback(3, move |table, index| {
            match index {
                0 => table.set(0, &adding(1, engine).unwrap()).unwrap(),
                1 => table.clear(),
                _ => _ = through(table, engine).unwrap().call(2, 0)?,
            }
            Ok(adding(2, engine).unwrap())
        })?;
        let caller = through(&table, engine)?;
        assert_eq!(
            (caller.call(0, 10)?, caller.call(1, 10)?, table.get(0).is_none()),
            (11, 12, true)
        );
    }
    Ok(())
}

/// The fallback has read the guest's code when another thread changes that, and invalidates it.
#[test]
fn an_entry_that_is_emptied_while_the_fallback_runs_is_not_filled_with_its_answer() -> Outcome {
    type Change = fn(&Table<i64, i64>);
    let changes: [(Change, i64); 3] = [
        (|table| drop(table.remove(0)), 2),
        (|table| table.clear(), 2),
        (|table| drop(table.remove(1)), 1),
    ];
    for ((outer, inner), (change, later)) in engine_pairs().flat_map(|a| changes.map(|b| (a, b))) {
        let version = AtomicUsize::new(1);
        let table = Table::with_fallback(2, move |table, _| {
            let read = version.swap(2, Ordering::Relaxed);
            if read == 1 {
                std::thread::scope(|scope| scope.spawn(|| change(table)).join().unwrap());
            }
            adding(read as i64, inner).map_err(Trap::host)
        })?;
        let caller = through(&table, outer)?;
        assert_eq!([caller.call(0, 0)?, caller.call(0, 0)?], [1, later]);
        assert_eq!(table.get(0).unwrap().call(0)?, later);
    }
    Ok(())
}

/// The cold path must keep every register, since the allocator knows nothing of it.
#[test]
fn filling_an_entry_keeps_the_arguments_and_all_that_is_live() -> Outcome {
    for vector in ["i32x4", "i32x8"] {
        let types: Vec<_> = ["i64", "f64", vector].into_iter().cycle().take(39).collect();
        let each = |piece: &dyn Fn(usize, &str) -> String| {
            types.iter().enumerate().map(|(at, ty)| piece(at, ty)).collect::<Vec<_>>().join(", ")
        };
        let (list, params) = (types.join(", "), each(&|at, ty| format!("%a{at}: {ty}")));
        let mut text = format!("import @table(i64, {list}) -> ({list})\n");
        writeln!(
            text,
            "fn @echo({params}) -> ({list}) {{\nreturn {}\n}}",
            each(&|at, _| format!("%a{at}"))
        )?;
        writeln!(text, "fn @caller(%index: i64, {params}) -> ({list}, {list}) {{")?;
        for (at, ty) in types.iter().enumerate() {
            writeln!(
                text,
                "%b{at}: {ty} = {}add %a{at}, %a{at}",
                if *ty == "f64" { "f" } else { "" }
            )?;
        }
        let doubled = each(&|at, _| format!("%b{at}"));
        writeln!(
            text,
            "{} = call @table(%index, {doubled})",
            each(&|at, ty| format!("%c{at}: {ty}"))
        )?;
        writeln!(text, "return {}, {doubled}\n}}", each(&|at, _| format!("%c{at}")))?;

        let outcomes = [(false, false), (true, false), (false, true)].map(|(baseline, few)| {
            let module = parse(&text);
            let [table, echo, caller] =
                ["table", "echo", "caller"].map(|it| module.find(it).unwrap());
            let (signature, source) = (module.signature(echo).unwrap(), parse(&text));
            let empty = Table::new_dyn(0, signature.clone()).unwrap();
            source.bind_table(source.find("table").unwrap(), &empty).unwrap();
            let fallback = move |_: &Table, _| {
                let wide = jit!(|v: Simd<f32, 64>| -> Simd<f32, 64> { v * v + v }).unwrap();
                assert_eq!(wide.call(Simd::splat(2.0))?, Simd::splat(6.0));
                Ok(idom::compile(&source).unwrap().get(source.find("echo").unwrap()).unwrap())
            };
            let lazy = Table::with_fallback_dyn(4, signature.clone(), fallback).unwrap();
            module.bind_table(table, &lazy).unwrap();
            let mut compiler =
                Compiler::new().check_allocation(true).baseline_cpu(baseline).few_registers(few);
            let codes = [compiler.compile(&module).unwrap(), idom::interpret(&module).unwrap()];
            codes.map(|code| {
                let args = signature.params().iter().zip(1..).map(|(ty, n)| match ty.lanes() {
                    Some(lanes) => idom::Arg::vector(&Vec::from_iter(
                        (0..lanes as i32).map(|at| Const::I32(100 * n + at)),
                    ))
                    .unwrap(),
                    None if *ty == Ty::F64 => f64::from(n).into(),
                    None => i64::from(n).into(),
                });
                code.get(caller).unwrap().call([3_i64.into()].into_iter().chain(args)).unwrap()
            })
        });
        for [native, interpreted] in outcomes {
            let (echoed, kept) = native.split_at(native.len() / 2);
            assert_eq!((echoed, &native), (kept, &interpreted));
        }
    }
    Ok(())
}

#[test]
fn references_pass_through_and_fuel_is_shared() -> Outcome {
    for (outer, inner) in engine_pairs() {
        let (module, table) = (Module::new(), Table::<(&mut [u8], u8), ()>::new(1)?);
        let fill = define!(module, {
            fn fill(bytes: &mut [u8], with: u8) {
                for at in 0..bytes.len() {
                    bytes[at] = with;
                }
            }
        })?;
        idom::passes::meter(&module, fill)?;
        let fill = inner(&module)?.get(fill)?;
        table.set(0, &fill)?;
        let module = Module::new();
        let import = module.import_table("table", &table);
        let (mut bytes, mut direct, mut indirect) = ([0; 5], 1000, 1000);
        fill.call_with_fuel(&mut direct, &mut bytes, 1)?;
        outer(&module)?.get(import)?.call_with_fuel(&mut indirect, 0, &mut bytes, 9)?;
        assert_eq!((bytes, indirect, direct < 1000), ([9; 5], direct, true));
    }
    Ok(())
}

#[test]
fn endless_recursion_through_a_table_overflows_the_stack() -> Outcome {
    for (first, second) in engine_pairs() {
        let (module, table) = (Module::new(), Table::<i64, i64>::new(1)?);
        let again = module.import_table("table", &table);
        let deeper = define!(module, {
            fn deeper(x: i64) -> i64 {
                again(0, x) + 1
            }
        })?;
        table.set(0, &after(&first(&module)?.get(deeper)?, second)?)?;
        assert_eq!(table.get(0).unwrap().call(0).unwrap_err().kind(), TrapKind::StackOverflow);
        table.clear();
    }
    Ok(())
}

#[test]
fn tail_calls_through_a_table_take_stack_only_where_they_change_engines() -> Outcome {
    for (first, second) in [(0, 0), (1, 1), (0, 1)] {
        let table = Table::<i64, i64>::new(2)?;
        for (index, engine) in [first, second].into_iter().enumerate() {
            let (module, other) = (Module::new(), 1 - index);
            let next = module.import_table("table", &table);
            let count = define!(module, {
                fn count(n: i64) -> i64 {
                    if n == 0 { 7 } else { become next(other, n - 1) }
                }
            })?;
            table.set(index, &ENGINES[engine](&module)?.get(count)?)?;
        }
        let count = table.get(0).unwrap();
        let thread = std::thread::Builder::new().stack_size(256 << 10);
        let outcomes =
            thread.spawn(move || [4, 20_000].map(|n| count.call(n).map_err(|it| it.kind())));
        let long = if first == second { Ok(7) } else { Err(TrapKind::StackOverflow) };
        assert_eq!(outcomes?.join().unwrap(), [Ok(7), long]);
        table.clear();
    }
    Ok(())
}

#[test]
fn a_table_takes_only_safe_functions_of_its_signature() -> Outcome {
    let (module, table) = (Module::new(), Table::<i64, i64>::new(1)?);
    let trusting = module.import_unsafe("trusting", |x: i64| x);
    // SAFETY: it takes any argument.
    let vouched = unsafe { idom::compile(&module)?.get_unchecked(trusting)? };
    let other = jit!(|x: f64| -> f64 { x })?.into_dyn();
    let refusals = [
        table.set(0, &vouched),
        table.set(1, &adding(1, idom::compile)?),
        table.clone().into_dyn().set(0, &other),
        module.bind_table(module.declare::<i64, i64>("no_index").into_dyn(), &table),
        Module::new().bind_table(trusting.into_dyn(), &table),
        Table::<(), ()>::new((1 << 27) + 1).map(drop),
        Table::new_dyn(1, Signature::new(&[Ty::Never], &[])).map(drop),
    ];
    use ErrorKind::*;
    let kinds =
        [NeedsUnsafe, OutOfRange, TypeMismatch, TypeMismatch, ForeignHandle, Limit, BadSignature];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), kinds);

    for engine in ENGINES {
        let vouched = vouched.clone();
        let lazy = Table::with_fallback(1, move |_, _| Ok(vouched.clone()))?;
        let trap = through(&lazy, engine)?.call(0, 0).unwrap_err();
        let cause = std::error::Error::source(&trap).and_then(|it| it.downcast_ref::<Error>());
        assert_eq!((cause.map(Error::kind), lazy.get(0).is_none()), (Some(NeedsUnsafe), true));
    }
    Ok(())
}

#[test]
fn the_largest_table_works_at_its_last_entry_and_the_smallest_at_none() -> Outcome {
    let (large, empty) = (Table::new(1 << 27)?, Table::new(0)?);
    large.set(large.len() - 1, &adding(1, idom::compile)?)?;
    assert_eq!(through(&large, idom::compile)?.call((1 << 27) - 1, 1)?, 2);
    assert_eq!(
        through(&empty, idom::compile)?.call(0, 1).unwrap_err().kind(),
        TrapKind::OutOfBounds
    );
    Ok(())
}

#[test]
fn a_constant_index_is_checked_too() -> Outcome {
    let table =
        Table::<i64, i64>::with_fallback(2, |_, at| Ok(adding(at as i64, idom::compile).unwrap()))?;
    for index in [0, 1, 2, 1 << 28, 1 << 61, usize::MAX] {
        let module = Module::new();
        let table = module.import_table("table", &table);
        let twice = define!(module, {
            fn twice(x: i64) -> i64 {
                table(index, table(index, x))
            }
        })?;
        let code = Compiler::new().check_allocation(true).compile(&module)?;
        let expected = if index < 2 { Ok(2 * index as i64) } else { Err(TrapKind::OutOfBounds) };
        assert_eq!(code.get(twice)?.call(0).map_err(|trap| trap.kind()), expected);
    }
    Ok(())
}

#[cfg(feature = "object")]
#[test]
fn an_object_file_cannot_call_through_a_table() -> Outcome {
    let module = parse("import @t(i64)\nexport @e(i64) = @t");
    module.bind_table(module.find("t").unwrap(), &Table::<(), ()>::new(1)?)?;
    assert_eq!(Compiler::new().object(&module).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}
