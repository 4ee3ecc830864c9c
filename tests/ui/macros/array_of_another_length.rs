fn main() {
    let _ = idom::jit!(|| {
        let xs: [u8; 4] = [1, 2];
        xs[0]
    });
}
