fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.iter().is_sorted());
}
