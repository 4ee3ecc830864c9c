fn show(x: i32) -> String {
    x.to_string()
}

fn main() {
    let _ = idom::jit!(|x: i32| {
        show(x);
    });
}
