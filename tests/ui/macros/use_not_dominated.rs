fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        if x > 0 {
            goto!('positive);
        }
        goto!('negative);
        #[block]
        'positive: {
            let doubled = x * 2;
            goto!('join)
        }
        #[block]
        'negative: {
            goto!('join)
        }
        #[block]
        'join: {
            return doubled;
        }
    });
}
