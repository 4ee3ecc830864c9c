#[derive(idom::Aggregate)]
struct Person {
    age: u8,
    name: String,
}

fn main() {}
