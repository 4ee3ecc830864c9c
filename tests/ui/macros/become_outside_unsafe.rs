fn main() {
    let _ = idom::jit!(|f: fn(i32) -> i32| -> i32 { become f(1) });
    let _ = idom::jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        become peek(p)
    });
}
