fn main() {
    let _ = idom::jit!(|x: i32| {
        let y = 0;
        y = x;
        y
    });
}
