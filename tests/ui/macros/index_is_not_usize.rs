fn main() {
    let _ = idom::jit!(|xs: &[i32], i: i32| xs[i]);
}
