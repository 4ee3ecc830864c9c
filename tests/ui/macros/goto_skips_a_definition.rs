fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        if x > 0 {
            goto!('done);
        }
        let doubled = x * 2;
        goto!('done);
        #[block]
        'done: {
            return doubled;
        }
    });
}
