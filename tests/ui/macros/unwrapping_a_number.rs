fn main() {
    let _ = idom::jit!(|x: i32| x.wrapping_add(1).unwrap());
}
