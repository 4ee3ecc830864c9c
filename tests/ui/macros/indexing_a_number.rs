fn main() {
    let _ = idom::jit!(|x: i32| x[0]);
}
