fn main() {
    let _ = idom::jit!(|p: bool| {
        #[host]
        if p {
            return 1;
        }
        0
    });
}
