fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.iter().filter(|&&x| x % 2).count());
}
