fn main() {
    let _ = idom::jit!(|x| x + 1);
}
