fn main() {
    let _ = idom::jit!(|x: i32| {
        let r = &mut x;
        *r = 1;
        x
    });
}
