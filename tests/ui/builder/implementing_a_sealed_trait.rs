use idom::types::{Address, CastTo, Comparable, ScalarRef, SliceRef};

#[derive(idom::Element)]
#[repr(C)]
struct Mine {
    field: u8,
}

// The orphan rule allows each of these.
impl Comparable for &Mine {}
impl Address for &Mine {}
impl CastTo<Mine> for u8 {}

impl SliceRef for &Mine {
    type Element = u8;
}

impl ScalarRef for &Mine {
    type Scalar = u8;
}

impl idom::types::HandlerParams for Mine {}

impl idom::types::Borrowed for Mine {
    type Shared = u8;
    type Pointer = u8;
}

fn main() {}
