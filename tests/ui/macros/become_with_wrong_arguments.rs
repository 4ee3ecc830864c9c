fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        fn add(x: i32, y: i32) -> i32 {
            x + y
        }
        become add(x)
    });
}
