fn main() {
    let _ = idom::jit!(|x: i32| {
        if x > 0 {
            let y = x * 2;
        }
        y
    });
}
