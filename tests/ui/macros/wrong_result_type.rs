fn main() {
    let _ = idom::jit!(|x: i32| -> i64 { x });
}
