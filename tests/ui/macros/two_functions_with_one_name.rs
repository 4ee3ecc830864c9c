fn main() {
    let _ = idom::define!(idom::Module::new(), {
        fn f() {}
        fn f() {}
    });
}
