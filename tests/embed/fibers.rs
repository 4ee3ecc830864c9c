//! Windows knows where each fiber's stack ends, so generated code does too.

use idom::{Compiled, Module, TrapKind};
use std::ffi::c_void;
use windows_sys::Win32::System::Threading::*;

struct Job<'a> {
    work: &'a mut dyn FnMut(),
    parent: *mut c_void,
}

/// Runs `work` on a new fiber with `bytes` of stack. The thread must be a fiber, `parent`.
fn on_fiber(parent: *mut c_void, bytes: usize, work: &mut dyn FnMut()) {
    unsafe extern "system" fn start(job: *mut c_void) {
        // SAFETY: the job waits in the parent's frame, and this fiber is never resumed.
        unsafe {
            let job = &mut *job.cast::<Job>();
            (job.work)();
            SwitchToFiber(job.parent);
        }
    }
    let mut job = Job { work, parent };
    // SAFETY: the fiber is deleted once it has switched back, with nothing left to drop.
    unsafe {
        let fiber = CreateFiberEx(0, bytes, 0, Some(start), (&raw mut job).cast());
        assert!(!fiber.is_null());
        SwitchToFiber(fiber);
        DeleteFiber(fiber);
    }
}

#[test]
fn each_fiber_can_be_used_to_its_own_end() {
    let module = Module::new();
    let dive = idom::define!(module, {
        fn dive(n: u64) -> u64 {
            let room = [0_u8; 1000];
            if n == 0 { 0 } else { dive(n - 1) + 1 + room[n as usize % 1000] as u64 }
        }
    });
    let dive: Compiled<u64, u64> = idom::compile(&module).unwrap().get(dive.unwrap()).unwrap();
    crate::system::on_stack_of(1 << 20, || {
        // SAFETY: the thread is new.
        let parent = unsafe { ConvertThreadToFiber(std::ptr::null()) };
        // Each stack is likely to take some of the addresses of the one before.
        for mib in [8, 1, 4, 2, 8, 1] {
            let (mut outcomes, depths) = (None, [mib * 800, mib * 1100]);
            let call = |depth| dive.call(depth).map_err(|trap| trap.kind());
            on_fiber(parent, (mib as usize) << 20, &mut || outcomes = Some(depths.map(call)));
            assert_eq!(outcomes, Some([Ok(depths[0]), Err(TrapKind::StackOverflow)]));
        }
        // SAFETY: it was converted above.
        assert_ne!(unsafe { ConvertFiberToThread() }, 0);
    });
}
