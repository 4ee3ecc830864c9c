//! Code that leaves a table is freed, and never while a call may be inside it.
//!
//! A call that can reach any table delays the freeing for all of them. So each test runs in a process
//! of its own.

use crate::linking::{ENGINES, Engine, Unary, after, engine_pairs, holding};
use crate::support::{Outcome, parse, try_in_own_process, vouched};
use crate::tables::{adding, through};
use idom::{Compiled, Error, Func, Module, Table, TrapKind, define};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Weak};

/// Fills entry 0 with a function that empties the table and then gives `100 / x`. The token lives as
/// long as its code, and must outlive its call.
fn fill_with_quitter(table: &Table<i64, i64>, engine: Engine) -> Result<Weak<()>, Error> {
    let (module, token, own) = (Module::new(), Arc::new(()), table.clone());
    let (watch, inner) = (Arc::downgrade(&token), Arc::downgrade(&token));
    module.import("holder", move || Arc::strong_count(&token));
    let quit = module.import("quit", move || {
        let inner = inner.clone();
        own.clear();
        assert_eq!(inner.strong_count(), 1, "the code was freed under its own call");
    });
    let quitter = define!(module, {
        fn quitter(x: i64) -> i64 {
            quit();
            100 / x
        }
    })?;
    table.set(0, &engine(&module)?.get(quitter)?)?;
    Ok(watch)
}

/// Native code that calls `import`.
fn entered(module: &Module, import: Func<(), ()>) -> Result<Compiled<(), ()>, Error> {
    let caller = define!(module, {
        fn caller() {
            import()
        }
    })?;
    idom::compile(module)?.get(caller)
}

/// Entry 0 of `table`, as a function of one argument.
fn first_entry(table: &Table<i64, i64>, engine: Engine) -> Result<Unary, Error> {
    let module = Module::new();
    let table = module.import_table("table", table);
    let first = define!(module, {
        fn first(x: i64) -> i64 {
            table(0, x)
        }
    })?;
    engine(&module)?.get(first)
}

#[test]
fn with_no_call_running_old_code_is_freed_at_once() -> Outcome {
    try_in_own_process(|| {
        for (outer, inner) in engine_pairs() {
            let (table, token) = (Table::new(3)?, Arc::new(()));
            (0..3).try_for_each(|index| table.set(index, &holding(&token, inner)?))?;
            assert_eq!(through(&table, outer)?.call(0, 4)?, 25);
            table.set(0, &adding(1, inner)?)?;
            assert_eq!(Arc::strong_count(&token), 3);
            table.remove(1);
            assert_eq!(Arc::strong_count(&token), 2);
            drop(table);
            assert_eq!(Arc::strong_count(&token), 1);
        }
        Ok(())
    })
}

#[test]
fn code_that_leaves_during_its_own_call_lives_until_that_ends_by_any_route() -> Outcome {
    try_in_own_process(|| {
        for (outer, inner) in engine_pairs() {
            let table = Table::new(1)?;
            let direct = first_entry(&table, outer)?;
            let module = Module::new();
            let hook = module.replaceable("hook", module.import("first", |x: i64| x))?;
            let replaced = outer(&module)?.get(hook)?;
            replaced.code().replace(hook, &direct)?;
            let outer_table = Table::new(1)?;
            outer_table.set(0, &direct)?;
            let imported = after(&after(&direct, outer)?, idom::compile)?;
            let routes = [
                (direct, 25),
                (imported, 27),
                (replaced, 25),
                (first_entry(&outer_table, outer)?, 25),
            ];
            for (route, result) in routes {
                let token = fill_with_quitter(&table, inner)?;
                assert_eq!((route.call(4)?, token.strong_count()), (result, 0));
                let token = fill_with_quitter(&table, inner)?;
                let trap = route.call(0).unwrap_err();
                assert_eq!(
                    (trap.kind(), trap.function()),
                    (TrapKind::DivisionByZero, Some("quitter"))
                );
                assert_eq!(token.strong_count(), 0);
            }
        }
        Ok(())
    })
}

#[test]
fn calls_from_c_and_through_raw_pointers_keep_it_too() -> Outcome {
    try_in_own_process(|| {
        let module = parse(
            "import @table(i64, i64) -> i64
            export @export(i64) -> i64 = @first
            fn @first(%x: i64) -> i64 {
                %index: i64 = const 0
                %y: i64 = call @table(%index, %x)
                return %y
            }
            fn @address() -> ptr {
                %first: ptr = func_address @first
                return %first
            }",
        );
        let [import, export, address] =
            ["table", "export", "address"].map(|name| module.find(name).unwrap());
        let (table, address) = (Table::new(1)?, module.typed::<(), *const u8>(address)?);
        module.bind_table(import, &table)?;
        let code = idom::compile(&module)?;
        // SAFETY: that is the export's signature.
        let from_c: extern "C" fn(i64) -> i64 =
            unsafe { std::mem::transmute(code.export_address(export)?) };
        let token = fill_with_quitter(&table, idom::compile)?;
        assert_eq!((from_c(4), token.strong_count()), (25, 0));

        let raw = parse(
            "fn @f(%to: ptr, %x: i64) -> i64 {\n%y: i64 = call_indirect %to(%x) as (i64) -> i64\nreturn %y\n}",
        );
        let raw = vouched::<(*const u8, i64), i64>(&raw, &idom::compile(&raw)?, "f");
        let token = fill_with_quitter(&table, idom::compile)?;
        assert_eq!((raw.call(code.get(address)?.call()?, 4)?, token.strong_count()), (25, 0));
        Ok(())
    })
}

#[test]
fn only_calls_that_began_earlier_and_reach_a_table_delay_it() -> Outcome {
    try_in_own_process(|| {
        let (table, token, gate) = (Table::new(1)?, Arc::new(()), Arc::new(Barrier::new(2)));
        let waiter = |has_table: bool| {
            let (module, gate) = (Module::new(), gate.clone());
            has_table.then(|| module.import_table("table", &table));
            let wait = module.import("wait", move || (0..2).for_each(|_| _ = gate.wait()));
            entered(&module, wait).unwrap()
        };
        for (has_table, holders) in [(false, 1), (true, 2)] {
            table.set(0, &holding(&token, idom::compile)?)?;
            let wait = waiter(has_table);
            let thread = std::thread::spawn(move || wait.call().unwrap());
            gate.wait();
            table.clear();
            assert_eq!(Arc::strong_count(&token), holders);
            gate.wait();
            thread.join().unwrap();
            assert_eq!(Arc::strong_count(&token), 1);
        }

        let (module, own) = (Module::new(), table.clone());
        table.set(0, &holding(&token, idom::compile)?)?;
        module.import_table("table", &table);
        let (later, started) = (waiter(true), gate.clone());
        let thread = Arc::new(std::sync::Mutex::new(None));
        let handle = thread.clone();
        let earlier = module.import("earlier", move || {
            own.clear();
            let later = later.clone();
            *handle.lock().unwrap() = Some(std::thread::spawn(move || later.call().unwrap()));
            started.wait();
        });
        entered(&module, earlier)?.call()?;
        assert_eq!(Arc::strong_count(&token), 1);
        gate.wait();
        thread.lock().unwrap().take().unwrap().join().unwrap();
        Ok(())
    })
}

#[test]
fn an_answer_of_the_fallback_that_is_not_kept_lives_until_its_call_ends() -> Outcome {
    try_in_own_process(|| {
        for (outer, inner) in engine_pairs() {
            let (sender, tokens) = std::sync::mpsc::channel();
            let table = Table::with_fallback(1, move |table, _| {
                let other = Table::new(1).unwrap();
                sender.send(fill_with_quitter(&other, inner).unwrap()).unwrap();
                table.clear();
                Ok(other.remove(0).unwrap())
            })?;
            assert_eq!((through(&table, outer)?.call(0, 4)?, table.get(0).is_none()), (25, true));
            assert_eq!(tokens.try_recv()?.strong_count(), 0);
        }
        Ok(())
    })
}

#[test]
fn clearing_breaks_a_cycle_and_a_chain_of_tables_is_freed_without_recursion() -> Outcome {
    try_in_own_process(|| {
        for engine in ENGINES {
            let table = Table::new(1)?;
            let token = fill_with_quitter(&table, engine)?;
            table.clear();
            assert_eq!(token.strong_count(), 0);
        }
        let token = Arc::new(());
        let mut latest = holding(&token, idom::compile)?;
        for _ in 0..1000 {
            let table = Table::new(1)?;
            table.set(0, &latest)?;
            latest = first_entry(&table, idom::compile)?;
        }
        assert_eq!(latest.call(4)?, 25);
        std::thread::Builder::new().stack_size(64 << 10).spawn(|| drop(latest))?.join().unwrap();
        assert_eq!(Arc::strong_count(&token), 1);
        Ok(())
    })
}

#[test]
fn four_threads_call_an_entry_while_a_fifth_swaps_it_100_000_times() -> Outcome {
    /// Says when the code that holds it is freed.
    struct Life(Arc<[AtomicBool]>, usize);
    impl Life {
        fn number(&self) -> usize {
            self.1
        }
    }
    impl Drop for Life {
        fn drop(&mut self) {
            assert!(!self.0[self.1].swap(true, SeqCst));
        }
    }
    const FRESH: usize = 2000;
    try_in_own_process(|| {
        let freed: Arc<[AtomicBool]> = (0..FRESH).map(|_| AtomicBool::new(false)).collect();
        let fresh = |number: usize| -> Result<Unary, Error> {
            let (module, life) = (Module::new(), Life(freed.clone(), number));
            module.import("holder", move || life.number());
            let flags = freed.clone();
            let check = module.import("check", move || {
                let flags = flags.clone();
                std::thread::yield_now();
                assert!(!flags[number].load(SeqCst), "freed while a call was inside it");
            });
            let step = 1 + number as i64 % 2;
            let add = define!(module, {
                fn add(x: i64) -> i64 {
                    check();
                    x + step
                }
            })?;
            idom::compile(&module)?.get(add)
        };
        let (table, steady) =
            (Table::new(1)?, [adding(1, idom::compile)?, adding(2, idom::compile)?]);
        table.set(0, &steady[0])?;
        let (caller, calls, done) =
            (through(&table, idom::compile)?, AtomicUsize::new(0), AtomicBool::new(false));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while !done.load(SeqCst) {
                        assert!(matches!(caller.call(0, 10).unwrap(), 11 | 12));
                        calls.fetch_add(1, SeqCst);
                    }
                });
            }
            // Fresh code comes in pairs, so that the first is in the table while the second is compiled.
            let swapped = (0..100_000).try_for_each(|swap| match swap % 100 {
                0 | 1 => table.set(0, &fresh(swap / 50 + swap % 2)?),
                _ => table.set(0, &steady[swap % 2]),
            });
            done.store(true, SeqCst);
            swapped
        })?;
        assert!(calls.load(SeqCst) > 0 && freed.iter().all(|flag| flag.load(SeqCst)));
        Ok(())
    })
}
