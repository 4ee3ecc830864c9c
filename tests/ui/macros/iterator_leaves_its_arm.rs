fn main() {
    let _ = idom::jit!(|xs: &[i32], flag: bool| {
        let items = if flag { xs.iter() } else { xs[1..].iter() };
        items.count()
    });
}
