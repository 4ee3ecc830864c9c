fn main() {
    let _ = idom::jit!(|x: i32| -> i32 { become x + 1 });
    let _ = idom::jit!(|x: i32| -> i32 { become x.abs() });
    let _ = idom::jit!(|x: i32| -> i32 { become i32::abs(x) });
}
