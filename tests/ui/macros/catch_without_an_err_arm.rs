fn main() {
    let _ = idom::jit!(|x: i64| match catch!(f(x)) {
        Ok(y) => y,
    });
}
