#[derive(idom::Element)]
#[repr(C)]
struct Generic<T> {
    #[idom(opaque)]
    values: Vec<T>,
}

#[derive(idom::Element)]
#[repr(C)]
struct Misspelt {
    #[idom(hidden)]
    name: String,
}

#[derive(idom::Element)]
#[repr(C)]
struct Named {
    #[idom(opaque)]
    name: String,
}

fn main() {
    let _ = idom::jit!(|named: &Named| {
        let _name = named.name;
    });
}
