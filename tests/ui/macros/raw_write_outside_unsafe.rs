fn main() {
    let _ = idom::jit!(|p: *mut i32| *p += 1);
}
