fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        let y;
        if x > 0 {
            goto!('done);
        }
        y = x;
        goto!('done);
        #[block]
        'done: {
            return y;
        }
    });
}
