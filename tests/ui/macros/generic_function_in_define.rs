fn main() {
    let _ = idom::define!(idom::Module::new(), {
        fn identity<T>(x: T) -> T {
            x
        }
    });
}
