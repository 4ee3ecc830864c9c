fn main() {
    let _ = idom::jit!(|x: f32| -> i32 {
        goto!('done, x);
        #[block(n: i32)]
        'done: {
            return n;
        }
    });
}
