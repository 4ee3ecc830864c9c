fn main() {
    let _ = idom::jit!(|x: i32| {
        let is_even = |n: i32| -> bool { n % 2 };
        is_even(x)
    });
}
