//! Coroutines on stacks from the heap, as a library gives them to safe code.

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
    extern "C" fn start() {
        BODIES.with_borrow_mut(VecDeque::pop_front).unwrap()();
    }

    BODIES.set(bodies.into_iter().map(|body| Box::new(body) as Body).collect());
    let mut stacks = vec![vec![UNTOUCHED; MARGIN + bytes]; BODIES.with_borrow(VecDeque::len)];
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
