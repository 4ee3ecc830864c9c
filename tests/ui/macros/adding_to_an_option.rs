fn main() {
    let _ = idom::jit!(|x: i32| x.checked_add(1) + 1);
}
