fn main() {
    let _ = idom::jit!(|x: i64| {
        #[host]
        let mut squares = Vec::new();
        match x {
            0 => 0,
            1 => {
                let square = x * x;
                host!(squares.push(square));
                square
            }
            _ => host!(squares[0]),
        }
    });
}
