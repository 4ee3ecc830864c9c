fn main() {
    let _ = idom::jit!(|mut x: i32| -> i32 {
        goto!('first);
        #[block]
        'first: {
            x += 1;
        }
        #[block]
        'second: {
            return x;
        }
    });
}
