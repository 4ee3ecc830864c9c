fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.iter().map(|x| x + 1));
}
