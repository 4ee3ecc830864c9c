fn main() {
    let _ = idom::jit!(|n: usize| for _ in n {});
}
