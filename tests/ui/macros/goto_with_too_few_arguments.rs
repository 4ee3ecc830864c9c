fn main() {
    let _ = idom::jit!(|| -> i32 {
        goto!('done, 1);
        #[block(x, y)]
        'done: {
            return x + y;
        }
    });
}
