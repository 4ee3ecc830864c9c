fn main() {
    let _ = idom::jit!(|x: i32| {
        let y;
        loop {
            y = x;
            if y > 0 {
                break;
            }
        }
    });
}
