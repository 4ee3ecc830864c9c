fn log(_: i32) {}

fn main() {
    let _ = idom::jit!(|x: i32| log(x) + 1);
}
