#[derive(idom::Element)]
#[rewrite::replace(usize Box<u8>)]
#[repr(C)]
struct Retyped {
    item: usize,
}

#[derive(idom::Element)]
#[rewrite::replace(u8 u8, hidden: bool)]
#[repr(C)]
struct Extended {
    wide: u64,
    narrow: u8,
}

#[derive(idom::Element)]
#[rewrite::replace(C C, packed)]
#[repr(C)]
struct Squeezed {
    narrow: u8,
    wide: u64,
}

#[derive(idom::Element)]
#[repr(C, r#packed)]
struct Raw {
    narrow: u8,
    wide: u64,
}

fn main() {}
