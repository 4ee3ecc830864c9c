fn main() {
    let _ = idom::jit!(|xs: &mut [i32]| xs.sort_by(|a, b| b.cmp(a)));
}
