fn main() {
    let _ = idom::jit!(|xs: &[i32]| xs.iter().map(|x| x.checked_neg()).sum::<Option<i32>>());
}
