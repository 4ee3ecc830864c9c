fn main() {
    let _ = idom::jit!(|n: i64| {
        #[host]
        let mut squares = Vec::new();
        for i in 0..n {
            let square = i * i;
            host!(squares.push(square));
        }
        host!(squares[0])
    });
}
