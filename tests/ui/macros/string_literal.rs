fn main() {
    let _ = idom::jit!(|| "text".len());
}
