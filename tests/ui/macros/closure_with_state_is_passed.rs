fn main() {
    let _ = idom::jit!(|xs: &[i32]| {
        let mut count = 0;
        let number = move |x: &i32| {
            count += 1;
            x * count
        };
        xs.iter().map(number).sum::<i32>() + xs.iter().rev().map(number).sum::<i32>()
    });
    let _ = idom::jit!(|xs: &[i32]| {
        let mut count = 0;
        let number = move |x: &i32| {
            count += 1;
            x * count
        };
        for pair in xs.chunks(2) {
            pair.iter().map(number).sum::<i32>();
        }
    });
    let _ = idom::jit!(|xs: &[i32], a: i32, b: i32| {
        let mut count = 0;
        let number = move |x: &i32| {
            count += 1;
            x * count
        };
        matches!((a, b), (k, _) | (_, k) if xs.iter().map(number).sum::<i32>() == k)
    });
}
