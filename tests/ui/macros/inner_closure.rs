fn main() {
    let _ = idom::jit!(|x: i32| {
        let double = |y: i32| y * 2;
        double(x)
    });
}
