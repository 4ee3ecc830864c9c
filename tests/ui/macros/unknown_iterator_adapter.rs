fn main() {
    let _ = idom::jit!(|xs: &[i32]| for _ in xs.iter().skip(1) {});
}
