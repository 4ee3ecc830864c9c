// Included twice, under two meanings of `products!`.
products! {
    fn widened(xs: &[i64], ys: &[i64]) -> i128 {
        let mut sum = 0i128;
        for i in 0..xs.len() {
            sum += xs[i] as i128 * ys[i] as i128;
        }
        sum
    }

    fn wide(xs: &[i128], ys: &[i128]) -> i128 {
        let mut sum = 0i128;
        for i in 0..xs.len() {
            sum += xs[i] * ys[i];
        }
        sum
    }
}
