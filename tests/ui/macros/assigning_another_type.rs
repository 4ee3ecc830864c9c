fn main() {
    let _ = idom::jit!(|mut x: i32, y: u8| {
        x = y;
        x
    });
}
