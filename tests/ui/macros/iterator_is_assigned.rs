fn main() {
    let _ = idom::jit!(|xs: &[i32]| {
        let mut items = xs.iter();
        items = xs[1..].iter();
        items.count()
    });
}
