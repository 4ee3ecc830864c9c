fn main() {
    let _ = idom::jit!(|xs: &[u8]| xs.iter().sum::<u64>());
}
