fn main() {
    let _ = idom::jit!(|x: i32| if x > 0 {
        x
    } else {
        x + 1;
    });
}
