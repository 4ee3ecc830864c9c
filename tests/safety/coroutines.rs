//! Coroutines on stacks of their own, as a library gives them to safe code.

use idom::StackBounds;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::MaybeUninit;

type Body = Box<dyn FnOnce()>;

/// Lies below each stack, and shows if it was overrun.
const MARGIN: usize = 1 << 16;
const UNTOUCHED: u8 = 0xa5;

thread_local! {
    static BODIES: RefCell<VecDeque<Body>> = const { RefCell::new(VecDeque::new()) };
    static READY: RefCell<VecDeque<*mut libc::ucontext_t>> = const { RefCell::new(VecDeque::new()) };
    /// The running coroutine's context, and the scheduler's.
    static RUNNING: Cell<Option<[*mut libc::ucontext_t; 2]>> = const { Cell::new(None) };
}

/// Lets the other coroutines have a turn.
pub fn pause() {
    let [own, scheduler] = RUNNING.get().expect("a coroutine is running");
    READY.with_borrow_mut(|ready| ready.push_back(own));
    // SAFETY: `run` keeps both contexts until every coroutine has ended.
    assert_eq!(unsafe { libc::swapcontext(own, scheduler) }, 0);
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
    extern "C" fn start() {
        BODIES.with_borrow_mut(VecDeque::pop_front).unwrap()();
    }

    BODIES.set(bodies.into_iter().map(|body| Box::new(body) as Body).collect());
    memory.fill(UNTOUCHED);
    let share = memory.len() / BODIES.with_borrow(VecDeque::len);
    let mut stacks: Vec<_> = memory.chunks_exact_mut(share).collect();
    // SAFETY: each is the stack of one coroutine, and outlives these values.
    let declare =
        |stack: &&mut [u8]| unsafe { StackBounds::declare(stack[MARGIN..].as_ptr_range()) };
    let declared = stacks.iter().filter(|_| bounds == Bounds::Declared).map(declare);
    let _declared: Vec<_> = declared.map(Result::unwrap).collect();
    let mut contexts = vec![MaybeUninit::<libc::ucontext_t>::zeroed(); stacks.len() + 1];
    let mut pointers = contexts.iter_mut().map(MaybeUninit::as_mut_ptr);
    let scheduler = pointers.next().unwrap();
    for (stack, context) in stacks.iter_mut().zip(pointers) {
        // SAFETY: the context and its stack outlive the coroutine, which ends in the scheduler.
        unsafe {
            assert_eq!(libc::getcontext(context), 0);
            (*context).uc_stack.ss_sp = stack.as_mut_ptr().cast();
            (*context).uc_stack.ss_size = stack.len();
            (*context).uc_link = scheduler;
            libc::makecontext(context, start, 0);
        }
        READY.with_borrow_mut(|ready| ready.push_back(context));
    }
    while let Some(next) = READY.with_borrow_mut(VecDeque::pop_front) {
        RUNNING.set(Some([next, scheduler]));
        // SAFETY: `next` is new, or was saved by `pause`.
        assert_eq!(unsafe { libc::swapcontext(scheduler, next) }, 0);
    }
    RUNNING.set(None);
    assert!(BODIES.with_borrow(VecDeque::is_empty));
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
