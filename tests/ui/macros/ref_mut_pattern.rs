fn main() {
    let _ = idom::jit!(|mut x: Option<i32>| {
        if let Some(ref mut n) = x {
            *n += 1;
        }
        x
    });
}
