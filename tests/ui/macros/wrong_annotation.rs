fn main() {
    let _ = idom::jit!(|x: i32| {
        let y: u8 = x;
        y
    });
}
