fn main() {
    let _ = idom::jit!(|| {
        let xs = [0; 4];
        xs[0] = 1;
    });
}
