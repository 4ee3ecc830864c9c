fn main() {
    let _ = idom::jit!(|x: i32| {
        let double = |n: i32| n * 2;
        double(x, x)
    });
}
