fn main() {
    let _ = idom::jit!(1 + 2);
}
