fn main() {
    let _ = idom::define!(idom::Module::new(), {
        fn norm(&self) -> i32 {
            1
        }
    });
}
