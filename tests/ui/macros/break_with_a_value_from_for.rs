fn main() {
    let _ = idom::jit!(|| for i in 0..10 {
        break i;
    });
}
