#[derive(idom::Element)]
#[repr(C)]
enum Colour {
    Red,
}

#[derive(idom::Element)]
#[repr(u8)]
enum Hidden {
    Name(#[idom(opaque)] String),
}

#[derive(idom::Element)]
#[repr(u8)]
enum Owning {
    Name(String),
}

#[derive(idom::Element)]
#[rewrite::replace(Last Last, Added)]
#[repr(u8)]
enum Extended {
    Last,
}

#[derive(idom::Element)]
#[repr(isize)]
enum Wide {
    Only,
}

fn main() {}
