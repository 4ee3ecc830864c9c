fn main() {
    let _ = idom::jit!(|x: i32| -> Option<i32> { Some(x?) });
}
