//! Coroutines on stacks of their own, as a library gives them to safe code.

use corosensei::stack::{STACK_ALIGNMENT, Stack, StackPointer};
use corosensei::{Coroutine, Yielder};
use idom::StackBounds;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;

/// Lies below each stack, and shows if it was overrun.
const MARGIN: usize = 1 << 16;
const UNTOUCHED: u8 = 0xa5;

thread_local!(static RUNNING: Cell<*const Yielder<(), ()>> = const { Cell::new(std::ptr::null()) });

/// Lets the other coroutines have a turn.
pub fn pause() {
    let own = RUNNING.get();
    // SAFETY: each coroutine puts its own yielder there whenever it goes on, and clears it at its end.
    unsafe { own.as_ref() }.expect("a coroutine is running").suspend(());
    RUNNING.set(own);
}

/// The addresses of a stack, which has a margin below it in place of a guard page.
struct Borrowed(Range<usize>);

// SAFETY: `run_in` keeps the memory until the coroutine has ended, and then checks the margin.
unsafe impl Stack for Borrowed {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end / STACK_ALIGNMENT * STACK_ALIGNMENT).unwrap()
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start.next_multiple_of(STACK_ALIGNMENT)).unwrap()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        corosensei::stack::StackTebFields {
            StackBase: self.base().get(),
            StackLimit: self.limit().get(),
            DeallocationStack: self.limit().get(),
            GuaranteedStackBytes: 0,
        }
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, _: usize, _: usize) {}
}

/// Runs `bodies` in turns until all have ended, and checks that each stayed within `bytes` of stack.
pub fn run(bytes: usize, bodies: impl IntoIterator<Item: FnOnce() + 'static>) {
    let bodies: Vec<_> = bodies.into_iter().collect();
    run_in(&mut vec![0; (MARGIN + bytes) * bodies.len()], Bounds::Unknown, bodies);
}

/// Whether `idom` is told where the stacks end.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounds {
    Unknown,
    Declared,
}

/// As [`run`], with an equal share of `memory` for each stack and its margin.
pub fn run_in(
    memory: &mut [u8],
    bounds: Bounds,
    bodies: impl IntoIterator<Item: FnOnce() + 'static>,
) {
    let bodies = Vec::from_iter(bodies);
    memory.fill(UNTOUCHED);
    let share = memory.len() / bodies.len();
    let mut stacks: Vec<_> = memory.chunks_exact_mut(share).collect();
    // SAFETY: each is the stack of one coroutine, and outlives these values.
    let declare =
        |stack: &&mut [u8]| unsafe { StackBounds::declare(stack[MARGIN..].as_ptr_range()) };
    let declared = stacks.iter().filter(|_| bounds == Bounds::Declared).map(declare);
    let _declared: Vec<_> = declared.map(Result::unwrap).collect();
    let mut ready = VecDeque::new();
    for (stack, body) in stacks.iter_mut().zip(bodies) {
        let Range { start, end } = stack[MARGIN..].as_mut_ptr_range();
        let stack = Borrowed(start.expose_provenance()..end.addr());
        ready.push_back(Coroutine::with_stack(stack, move |yielder, ()| {
            RUNNING.set(yielder);
            body();
            RUNNING.set(std::ptr::null());
        }));
    }
    while let Some(mut next) = ready.pop_front() {
        ready.extend(next.resume(()).as_yield().map(|()| next));
    }
    assert!(stacks.iter().all(|stack| stack[..MARGIN].iter().all(|&byte| byte == UNTOUCHED)));
}

#[test]
fn bounds_that_are_empty_or_overlap_are_refused() {
    let memory = [0_u8; 40];
    // SAFETY: nothing runs on this memory.
    let declare = |low, high| unsafe {
        StackBounds::declare(&raw const memory[low]..&raw const memory[high])
            .map_err(|error| error.kind())
    };
    let middle = declare(10, 20).unwrap();
    for (low, high) in [(5, 5), (30, 25), (10, 20), (0, 11), (19, 30), (12, 14), (0, 30)] {
        assert_eq!(declare(low, high).unwrap_err(), idom::ErrorKind::OutOfRange, "{low}..{high}");
    }
    drop([middle, declare(0, 10).unwrap(), declare(20, 30).unwrap()]);
    assert!(declare(0, 30).is_ok());
}
