fn main() {
    let _ = idom::jit!(|x: u32| -x);
}
