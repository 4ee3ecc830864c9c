fn main() {
    let _ = idom::jit!(|x: i32| -> i64 {
        fn half(x: i32) -> i32 {
            x / 2
        }
        become half(x)
    });
}
