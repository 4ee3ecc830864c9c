fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        return x;
        #[block]
        'lost: {
            return 0;
        }
    });
}
