fn main() {
    let _ = idom::jit!(|f: fn(i32) -> i32| f(1));
}
