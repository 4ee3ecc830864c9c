fn main() {
    let _ = idom::jit!(|x: Option<i32>| {
        let Some(n) = x;
        n
    });
}
