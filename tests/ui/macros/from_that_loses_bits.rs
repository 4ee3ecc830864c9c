fn main() {
    let _ = idom::jit!(|x: i64| i32::from(x));
}
