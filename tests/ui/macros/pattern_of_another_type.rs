fn main() {
    let _ = idom::jit!(|x: i32| match x {
        b'a' => 1,
        _ => 2,
    });
}
