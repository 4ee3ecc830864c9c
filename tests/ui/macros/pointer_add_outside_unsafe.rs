fn main() {
    let _ = idom::jit!(|p: *const i32| p.add(1));
}
