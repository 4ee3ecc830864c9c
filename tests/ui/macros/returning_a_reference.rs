fn main() {
    let _ = idom::jit!(|xs: &[i32]| -> &i32 { &xs[0] });
}
