fn main() {
    let _ = idom::jit!(|x: i64| matches!(catch!(1 / x), Ok(_)));
}
