fn main() {
    let table = vec![1, 2, 3];
    let _ = idom::jit!(|i: usize| table[i]);
}
