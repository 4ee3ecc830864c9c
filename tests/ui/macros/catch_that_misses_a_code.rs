fn main() {
    let _ = idom::jit!(|x: i64| {
        fn f(x: i64) -> i64 {
            1 / x
        }
        match catch!(f(x)) {
            Ok(y) => y,
            Err((0, _)) => 0,
        }
    });
}
