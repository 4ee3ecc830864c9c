//! The table of layouts, which all the threads of a process share.

use idom::{Layout, LayoutKind, Ty};
use std::thread;

fn record(len: u32) -> Layout {
    let array = Layout::array(Layout::scalar(Ty::I16).unwrap(), len).unwrap();
    Layout::structure(&[array, array]).unwrap()
}

#[test]
fn threads_that_make_the_same_layouts_get_equal_ones() {
    let make = || Vec::from_iter((0..5000).map(record));
    let made =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(make)).map(|t| t.join().unwrap()));
    assert!(made.iter().all(|layouts| *layouts == made[0]));
    for (layout, len) in made[0].iter().zip(0..) {
        let (offset, field) = layout.field(1).unwrap();
        assert_eq!((offset, layout.size()), (2 * len, 4 * len));
        assert_eq!(field.kind(), LayoutKind::Array(Layout::scalar(Ty::I16).unwrap(), len));
    }
}

/// Whether a forked child can make a layout and parse a function. An alarm ends one that hangs.
#[cfg(unix)]
fn child_succeeds() -> bool {
    let text = "idom 1\nfn @f(%r: ref {i8, [f32; 77]}) {\nreturn\n}";
    // SAFETY: the child allocates, which the C library allows, and ends without unwinding.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(20);
            let works =
                || record(9).size() == 36 && idom::Module::parse(text, "child.idom").is_ok();
            libc::_exit(i32::from(!std::panic::catch_unwind(works).unwrap_or(false)));
        }
        let mut status = 0;
        child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
#[cfg(unix)]
fn a_child_forked_while_another_thread_makes_layouts_makes_its_own() {
    use std::sync::atomic::{AtomicBool, Ordering};
    let is_done = AtomicBool::new(false);
    let fields = [record(1); 200];
    let all_succeed = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                Layout::structure(&fields).unwrap();
            }
        });
        let all_succeed = (0..30).all(|_| child_succeeds());
        is_done.store(true, Ordering::Relaxed);
        all_succeed
    });
    assert!(all_succeed);
}
