use idom::types::TableParams;

#[derive(Clone, Copy, idom::Element)]
#[repr(C)]
struct Byte(u8);

#[derive(idom::Aggregate)]
struct Holder<T>(T);

// This type is not `Static`, so no impl of idom's overlaps. With this one, Rust could call an entry
// and pass any integers as the address and the length of its slice.
impl TableParams for Holder<&'static Byte> {
    type Indexed = (usize, usize, usize, usize);
}

fn main() {}
