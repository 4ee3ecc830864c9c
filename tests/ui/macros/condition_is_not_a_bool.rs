fn main() {
    let _ = idom::jit!(|x: i32| if x { 1 } else { 2 });
}
