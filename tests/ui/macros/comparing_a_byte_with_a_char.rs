fn main() {
    let _ = idom::jit!(|x: u8| x == 'a');
}
