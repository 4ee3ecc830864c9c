fn main() {
    let _ = idom::jit!(|x: i32| -> i32 {
        if x > 0 {
            goto!('left, x);
        }
        goto!('right);
        #[block(n)]
        'left: {
            if n > 5 {
                return n;
            }
            goto!('right)
        }
        #[block]
        'right: {
            goto!('left, n + 1)
        }
    });
}
