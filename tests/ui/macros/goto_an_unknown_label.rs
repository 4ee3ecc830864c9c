fn main() {
    let _ = idom::jit!(|| -> i32 {
        goto!('dnoe);
        #[block]
        'done: {
            return 1;
        }
    });
}
