//! The main thread's stack grows on demand, so the limits of the process decide where it ends.

use crate::support::{parse, run, vouched};
use idom::TrapKind;
use std::process::Command;

const SCENARIO: &str = "IDOM_TEST_SCENARIO";

/// The harness runs no test on the main thread, so a child runs its scenario before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = run_scenario;

extern "C" fn run_scenario() {
    let Ok(scenario) = std::env::var(SCENARIO) else { return };
    let module = parse(
        "fn @dive(%n: i64) -> i64 {
            %room: slice mut i8 = array 1000
            %one: i64 = const 1
            %is_last: bool = eq %n, %one
            branch %is_last, done, deeper
        deeper:
            %less: i64 = sub %n, %one
            %below: i64 = call @dive(%less)
            %depth: i64 = add %below, %one
            return %depth
        done:
            return %one
        }",
    );
    let dive = vouched::<i64, i64>(&module, &idom::compile(&module).unwrap(), "dive");
    assert_eq!(dive.call(1).unwrap(), 1);
    let mut heap = Vec::with_capacity(10_000);
    match &*scenario {
        "lower the limit" => {
            let limit = libc::rlimit { rlim_cur: 1 << 20, rlim_max: 1 << 20 };
            // SAFETY: the pointer is to a live local.
            assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_STACK, &raw const limit) }, 0);
        }
        "use up the address space" => heap.extend(std::iter::from_fn(|| {
            let mut block = Vec::<u8>::new();
            block.try_reserve_exact(1 << 20).ok().map(|()| block)
        })),
        _ => {}
    }
    let outcomes = [7_000, -1].map(|depth| dive.call(depth).map_err(|trap| trap.kind()));
    drop(heap);
    assert_eq!(outcomes, [Ok(7_000), Err(TrapKind::StackOverflow)]);
    println!("trapped");
    std::process::exit(0);
}

#[track_caller]
fn assert_traps(limits: &str, scenario: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limits} && exec \"$0\" --list")]).env(SCENARIO, scenario);
    assert_eq!(run(shell.arg(std::env::current_exe().unwrap())), "trapped\n");
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "needs a stack that grows, which qemu-user lacks")]
fn recursion_traps_on_an_unlimited_stack_in_a_limited_address_space() {
    assert_traps("ulimit -s unlimited && ulimit -v 1000000", "only recurse");
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "needs a stack that grows, which qemu-user lacks")]
fn recursion_traps_after_the_limit_on_the_stack_is_lowered() {
    assert_traps("ulimit -s 8192", "lower the limit");
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "needs a stack that grows, which qemu-user lacks")]
fn recursion_traps_after_the_heap_has_taken_the_address_space() {
    assert_traps("ulimit -s 8192 && ulimit -v 1000000", "use up the address space");
}
