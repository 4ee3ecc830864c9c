fn main() {
    let _ = idom::jit!(|mut x: i32| {
        let r = &mut x;
        *r = 1;
    });
}
