fn main() {
    let _ = idom::jit!(|xs: &[i32], flag: bool| {
        let items = if flag {
            let step = xs[0];
            xs.iter().map(move |x| x + step)
        } else {
            return 0;
        };
        items.sum::<i32>()
    });
}
