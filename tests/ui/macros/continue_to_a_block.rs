fn main() {
    let _ = idom::jit!(|| 'block: {
        continue 'block;
    });
}
