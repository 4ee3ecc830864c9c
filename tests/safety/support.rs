//! What the tests share.

use idom::types::{Params, Results};
use idom::{Code, Error, Func, Module};
use std::cell::Cell;
use std::mem::MaybeUninit;

pub fn engines(module: &Module) -> [Code; 2] {
    [idom::interpret(module).unwrap(), idom::compile(module).unwrap()]
}

pub fn parse(items: &str) -> Result<Module, Error> {
    Module::parse(&format!("idom 1\n{items}"), "test.idom")
}

pub fn find<P: Params, R: Results>(module: &Module, name: &str) -> Func<P, R> {
    module.typed(module.find(name).unwrap()).unwrap()
}

pub fn on_thread(stack_bytes: usize, body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(stack_bytes).spawn(body).unwrap().join().unwrap();
}

/// Runs `body` on this thread, on a stack from the heap. Checks that it stayed within `bytes`.
pub fn on_coroutine(bytes: usize, body: impl FnOnce() + 'static) {
    const MARGIN: usize = 1 << 16;
    thread_local!(static BODY: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) });
    extern "C" fn start() {
        BODY.take().unwrap()();
    }

    BODY.set(Some(Box::new(body)));
    let mut stack = vec![0xa5u8; MARGIN + bytes];
    let mut contexts = [const { MaybeUninit::<libc::ucontext_t>::zeroed() }; 2];
    let [inner, outer] = contexts.each_mut().map(MaybeUninit::as_mut_ptr);
    // SAFETY: both contexts and the stack outlive the switch, and `start` returns to `outer`.
    unsafe {
        assert_eq!(libc::getcontext(inner), 0);
        (*inner).uc_stack.ss_sp = stack.as_mut_ptr().cast();
        (*inner).uc_stack.ss_size = stack.len();
        (*inner).uc_link = outer;
        libc::makecontext(inner, start, 0);
        assert_eq!(libc::swapcontext(outer, inner), 0);
    }
    assert!(BODY.take().is_none());
    assert!(stack[..MARGIN].iter().all(|&byte| byte == 0xa5));
}
