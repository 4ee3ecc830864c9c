fn add(x: i32, y: i32) -> i32 {
    x + y
}

fn main() {
    let _ = idom::jit!(|x: i64| add(1, x));
}
