//! An `unsafe` block in `jit!` is a promise about what it holds, and about nothing else.

use idom::{Compiled, Error, ErrorKind, jit};

fn is_refused<P, R>(outcome: Result<Compiled<P, R>, Error>) -> bool {
    outcome.is_err_and(|error| error.kind() == ErrorKind::NeedsUnsafe)
}

#[test]
fn what_a_helper_emits_needs_a_block_of_its_own() {
    assert!(is_refused(jit!(|p: *const u8| -> u8 { host!(|b| b.load(p)) + unsafe { *p } })));
    let twice = jit!(|p: *const u8| -> u8 { unsafe { *p + host!(|b| b.load(p)) } });
    assert_eq!(twice.unwrap().call(&4).unwrap(), 8);
}

#[test]
fn an_unsafe_fn_is_vouched_for_by_its_callers() {
    assert!(is_refused(jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            unsafe { *p }
        }
        host!(|b| b.call(peek, p))
    })));
    let peek = jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        fn checked(p: *const u8) -> u8 {
            if p.is_null() { 0 } else { unsafe { peek(p) } }
        }
        checked(p)
    });
    assert_eq!(peek.unwrap().call(&4).unwrap(), 4);
}

#[test]
fn the_promise_does_not_pass_to_code_that_imports_the_result() {
    let peek = jit!(|p: *const u8| -> u8 { unsafe { *p } }).unwrap();
    let module = idom::Module::new();
    let peek = module.import_compiled("peek", &peek);
    assert!(is_refused(idom::compile(&module).unwrap().get(peek)));
}

#[test]
fn the_generator_may_leave_a_block_early() {
    let fill = jit!(|p: *mut u8| {
        #[host]
        for index in 0..3usize {
            unsafe {
                *p.add(index) = 1;
                host!(if index == 1 {
                    continue;
                });
                *p.add(index) = 2;
            }
        }
    });
    let mut bytes = [0; 3];
    fill.unwrap().call(bytes.as_mut_ptr()).unwrap();
    assert_eq!(bytes, [2, 1, 2]);
}

#[test]
fn the_error_points_at_the_call_that_has_no_block() {
    let line = line!();
    let refused = jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        let vouched = unsafe { peek(p) };
        host!(|b| b.call(peek, p)) + vouched
    });
    let error = refused.unwrap_err();
    let call = error.notes().last().unwrap();
    assert_eq!((call.role(), call.location().line()), ("called", line + 6));
}

#[test]
fn a_tail_call_needs_a_block_of_its_own() {
    assert!(is_refused(jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        let _first = unsafe { *p };
        host!(|b| b.take().tail_call(peek, p));
        0
    })));
    let peek = jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        unsafe { become peek(p) }
    });
    assert_eq!(peek.unwrap().call(&4).unwrap(), 4);
}
