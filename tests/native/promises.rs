//! What a load or store promises holds for one run of its own function, however that is inlined.

use crate::generate::engines::Engine;
use crate::harness::{PageEnd, handles};
use idom::{Module, TrapKind};

/// Checks what `@main(cell, n)` gives when the cell starts at 1. It runs on every engine, and then
/// again after the inlining pass, which pastes each callee.
#[track_caller]
fn assert_main_gives(items: &str, n: i64, expected: Result<i64, TrapKind>) {
    let module = Module::parse(&format!("idom 1\n{items}"), "test.idom").unwrap();
    let main = module.typed::<(*mut i64, i64), i64>(module.find("main").unwrap()).unwrap();
    let check = || {
        for (handle, engine) in handles(&Engine::ALL, &module, main).iter().zip(Engine::ALL) {
            let found = handle.call(&mut 1, n).map_err(|trap| trap.kind());
            assert_eq!(found, expected, "{engine:?}\n{module}");
        }
    };
    check();
    assert_ne!(idom::passes::inline(&module, main, |_, _, _| true).unwrap(), 0);
    check();
}

/// A `@main` that runs `guarded` on trips `5..n` of a loop, and sums the values of its `%x`.
fn from_the_fifth_trip(guarded: &str) -> String {
    format!(
        "fn @main(%cell: ptr, %n: i64) -> i64 {{
            %zero: i64 = const 0
            %one: i64 = const 1
            %five: i64 = const 5
            jump head(%zero, %zero)
        head(%i: i64, %sum: i64):
            %next: i64 = add %i, %one
            %more: bool = slt %i, %n
            branch %more, test, done
        test:
            %early: bool = slt %i, %five
            branch %early, head(%next, %sum), guarded
        guarded:
            {guarded}
            %total: i64 = add %sum, %x
            jump head(%next, %total)
        done:
            return %sum
        }}"
    )
}

#[test]
fn memory_that_is_read_only_in_a_callee_may_change_between_calls() {
    let items = "fn @peek(%p: ptr) -> i64 {
            %x: i64 = load %p, read_only
            return %x
        }
        fn @main(%cell: ptr, %n: i64) -> i64 {
            %before: i64 = call @peek(%cell)
            store %cell, %n
            %after: i64 = call @peek(%cell)
            %sum: i64 = add %before, %after
            return %sum
        }";
    assert_main_gives(items, 9, Ok(10));
}

#[test]
fn the_class_of_a_callees_store_says_nothing_about_the_callers_loads() {
    let items = "fn @poke(%p: ptr, %x: i64) {
            store %p, %x, class(2)
            return
        }
        fn @main(%cell: ptr, %n: i64) -> i64 {
            %before: i64 = load %cell, class(1)
            call @poke(%cell, %n)
            %after: i64 = load %cell, class(1)
            %sum: i64 = add %before, %after
            return %sum
        }";
    assert_main_gives(items, 9, Ok(10));
}

#[test]
fn the_class_of_a_callees_load_says_nothing_about_other_stores() {
    for store in ["store %cell, %n, class(2)", "call @poke(%cell, %n)"] {
        let items = format!(
            "fn @peek(%p: ptr) -> i64 {{
                %x: i64 = load %p, class(1)
                return %x
            }}
            fn @poke(%p: ptr, %x: i64) {{
                store %p, %x, class(2)
                return
            }}
            fn @main(%cell: ptr, %n: i64) -> i64 {{
                %before: i64 = call @peek(%cell)
                {store}
                %after: i64 = call @peek(%cell)
                %sum: i64 = add %before, %after
                return %sum
            }}"
        );
        assert_main_gives(&items, 9, Ok(10));
    }
}

#[test]
fn a_load_that_is_always_valid_in_a_callee_stays_behind_the_callers_guard() {
    // The promise is true because nothing calls the function.
    let callee = "fn @wild() -> i64 {
            %p: ptr = const 8
            %x: i64 = load %p, always_valid, read_only
            return %x
        }";
    let main = from_the_fifth_trip("%x: i64 = call @wild()");
    assert_main_gives(&format!("{callee}\n{main}"), 5, Ok(0));
}

#[test]
fn an_address_that_a_callee_checks_is_not_read_before_the_check() {
    let callee = "fn @checked(%p: ptr) -> ptr {
            %null: ptr = const 0
            %is_null: bool = eq %p, %null
            trap_if %is_null, assertion
            return %p
        }";
    let main = from_the_fifth_trip(
        "%null: ptr = const 0
        %p: ptr = call @checked(%null)
        %x: i64 = load %p, always_valid, read_only",
    );
    assert_main_gives(&format!("{callee}\n{main}"), 5, Ok(0));
    assert_main_gives(&format!("{callee}\n{main}"), 6, Err(TrapKind::Assertion));
}

#[test]
fn a_callees_volatile_load_happens_even_if_its_value_is_unused() {
    let items = "idom 1
        fn @touch(%p: ptr) {
            %x: i8 = load %p, volatile, class(1)
            return
        }
        fn @main(%p: ptr) {
            call @touch(%p)
            return
        }";
    let module = Module::parse(items, "test.idom").unwrap();
    let main = module.typed::<*mut u8, ()>(module.find("main").unwrap()).unwrap();
    for handle in handles(&Engine::NATIVE, &module, main) {
        let memory = PageEnd::new();
        assert!(!memory.is_touched());
        handle.call(memory.last_byte()).unwrap();
        assert!(memory.is_touched());
    }
}
