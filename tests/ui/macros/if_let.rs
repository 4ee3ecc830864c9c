fn main() {
    let _ = idom::jit!(|x: i32| if let 0 = x { 1 } else { 2 });
}
