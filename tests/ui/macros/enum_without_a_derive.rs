enum Sign {
    Plus,
    Minus,
}

fn main() {
    let _ = idom::jit!(|x: i32| {
        let sign = if x < 0 { Sign::Minus } else { Sign::Plus };
        matches!(sign, Sign::Plus)
    });
}
