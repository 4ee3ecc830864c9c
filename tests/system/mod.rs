//! What the suites need from the operating system, with the same names on each.

#![allow(dead_code, unused_imports, reason = "each suite uses a part")]

pub mod cross;

cfg_select! {
    windows => {
        mod windows;
        pub use windows::*;
    }
    _ => {
        mod unix;
        pub use unix::*;
    }
}

pub const PAGE: usize =
    if cfg!(all(target_os = "macos", target_arch = "aarch64")) { 16 << 10 } else { 4 << 10 };

/// Runs `work` on a new thread that can use about `bytes` of stack.
pub fn on_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    let bytes = bytes + UNUSABLE_STACK;
    let (thread, work) = (std::thread::Builder::new().stack_size(bytes), || leaving(bytes, work));
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}
