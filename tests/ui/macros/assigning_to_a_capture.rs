fn main() {
    let mut count = 0i32;
    let _ = idom::jit!(|x: i32| count += x);
}
