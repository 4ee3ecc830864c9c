fn main() {
    let _ = idom::jit!(|| -> i32 {
        goto!('done);
        #[block]
        'done: {
            return 1;
        }
        2
    });
}
