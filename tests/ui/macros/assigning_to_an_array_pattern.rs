fn main() {
    let _ = idom::jit!(|mut a: i32, mut b: i32| [a, b] = [b, a]);
}
