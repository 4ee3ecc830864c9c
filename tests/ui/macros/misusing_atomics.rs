use std::sync::atomic::{AtomicU32, Ordering, fence};

fn main() {
    let _ = idom::jit!(|cell: &AtomicU32| cell.load(Ordering::Release));
    let _ = idom::jit!(|cell: &AtomicU32| cell.store(1, Ordering::Acquire));
    let _ = idom::jit!(|| fence(Ordering::Relaxed));
    let _ = idom::jit!(|cell: &AtomicU32| *cell);
    let _ = idom::jit!(|plain: &u32| plain.fetch_add(1, Ordering::Relaxed));
    let _ = idom::jit!(|at: *mut u32| AtomicU32::from_ptr(at).load(Ordering::Relaxed));
}
