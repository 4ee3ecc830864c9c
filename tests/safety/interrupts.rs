//! A request writes to the stack of each running call, and never to one that has ended.

use idom::{Interrupt, jit};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Requests `interrupt` while the stack that earlier calls used is full of zeros.
#[inline(never)]
fn leaves_the_stack_alone(interrupt: &Interrupt) -> bool {
    let mut stack = [0_u64; 8192];
    black_box(&mut stack);
    interrupt.request();
    black_box(&stack).iter().all(|&word| word == 0)
}

#[test]
fn a_request_after_a_return_a_trap_or_a_panic_touches_nothing() {
    let fail = |_: u8| -> u8 { std::panic::resume_unwind(Box::new(())) };
    let f = jit!(|x: u8| -> u8 { if x == 2 { fail(x) } else { 1 / x } }).unwrap();
    let interrupt = Interrupt::new();
    let call =
        |x| catch_unwind(AssertUnwindSafe(|| f.call_with_interrupt(&interrupt, x).ok())).ok();
    assert_eq!([1, 0, 2].map(call), [Some(Some(1)), Some(None), None]);
    assert!(leaves_the_stack_alone(&interrupt));
}
