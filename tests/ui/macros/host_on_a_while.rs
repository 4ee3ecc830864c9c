fn main() {
    let _ = idom::jit!(|| {
        #[host]
        while false {}
    });
}
