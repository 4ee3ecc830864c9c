fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        x + 1;
    });
}
