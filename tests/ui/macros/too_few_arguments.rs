fn add(x: i32, y: i32) -> i32 {
    x + y
}

fn main() {
    let _ = idom::jit!(|x: i32| add(x));
}
