fn double(x: i32) -> i32 {
    x * 2
}

fn main() {
    let _ = idom::jit!(|x: i32| double(x, x));
}
