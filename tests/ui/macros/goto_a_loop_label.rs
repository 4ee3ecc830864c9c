fn main() {
    let _ = idom::jit!(|| 'again: loop {
        goto!('again)
    });
}
