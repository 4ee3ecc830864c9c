fn main() {
    let _ = idom::jit!(|x: i32| if let Some(n) = x { n } else { 0 });
}
