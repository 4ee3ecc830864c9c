fn main() {
    let _ = idom::jit!(|| {
        break;
    });
}
