fn main() {
    let _ = idom::jit!(|p: *const u8| -> u8 {
        unsafe fn peek(p: *const u8) -> u8 {
            *p
        }
        peek(p)
    });
}
