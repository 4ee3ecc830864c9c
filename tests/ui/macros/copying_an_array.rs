fn main() {
    let _ = idom::jit!(|| {
        let xs = [1, 2];
        let ys = xs;
        ys[0]
    });
}
