fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.map(|x| x + 1).sum::<i32>());
}
