fn main() {
    let _ = idom::jit!(|| -> i32 {
        goto!('done);
        #[block]
        'done: {
            return 1;
        }
        #[block]
        'done: {
            return 2;
        }
    });
}
