fn main() {
    let _ = idom::jit!(|x: i32| -> String { x });
}
