fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        let y = x + 1;
        #[block]
        'first: {
            return y;
        }
    });
}
