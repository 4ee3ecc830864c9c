fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.iter().fold(0, |x| x + 1));
}
