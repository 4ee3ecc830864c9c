fn main() {
    let _ = idom::jit!(|x: u8| match x {
        0 => 1,
        2..=255 => 2,
    });
}
