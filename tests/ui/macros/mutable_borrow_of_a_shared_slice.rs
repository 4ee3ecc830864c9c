fn main() {
    let _ = idom::jit!(|xs: &[i32]| for x in xs.iter_mut() {
        *x = 0;
    });
}
