fn late(_: i64, _: idom::Roots<'_>) {}

fn main() {
    let _ = idom::jit!(|x: f64| {
        #[root]
        let mut _float = x;
    });
    let _ = idom::jit!(|x: i64| {
        #[root]
        let _fixed = x;
    });
    let _ = idom::jit!(|x: i64| {
        #[root]
        let mut root = x;
        let _borrowed = &mut root;
    });
    idom::Module::new().import("late", late);
}
