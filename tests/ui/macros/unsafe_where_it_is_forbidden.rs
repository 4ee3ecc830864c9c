#![forbid(unsafe_code)]

fn main() {
    let _ = idom::jit!(|p: *const i32| unsafe { *p });
}
