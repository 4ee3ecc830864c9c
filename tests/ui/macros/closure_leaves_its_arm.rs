fn main() {
    let _ = idom::jit!(|x: i32| {
        let step = if x > 0 { |n: i32| n + x } else { |n: i32| n - x };
        step(1)
    });
}
