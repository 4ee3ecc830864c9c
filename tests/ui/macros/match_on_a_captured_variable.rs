fn main() {
    let limit = 3;
    let _ = idom::jit!(|x: i32| match x {
        limit => 1,
        _ => 2,
    });
}
