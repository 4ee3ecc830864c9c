fn main() {
    let _ = idom::jit!(|| 'outer: loop {
        break 'inner;
    });
}
