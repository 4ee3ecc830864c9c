fn main() {
    let _ = idom::jit!(|x: i64, y: i32| x + y);
}
