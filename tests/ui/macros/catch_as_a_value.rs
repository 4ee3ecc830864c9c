fn main() {
    let _ = idom::jit!(|x: i64| {
        let outcome = catch!(f(x));
    });
}
