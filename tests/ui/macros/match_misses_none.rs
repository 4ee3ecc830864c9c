fn main() {
    let _ = idom::jit!(|x: Option<i32>| match x {
        Some(n) => n,
    });
}
