fn main() {
    let _ = idom::jit!(|from: i32, xs: &[u8]| for _ in from..xs.len() {});
}
