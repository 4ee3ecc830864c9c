fn main() {
    let _ = idom::jit!(|x: i32| {
        let y;
        if x > 0 {
            y = 1;
        }
        y
    });
}
