macro_rules! forever {
    ($body:expr) => {
        idom::jit!(|| 'a: loop {
            $body
        })
    };
}

fn main() {
    let _ = forever!(break 'a);
}
