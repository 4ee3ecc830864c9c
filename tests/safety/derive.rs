//! The derived layout is that of the struct which rustc builds, whatever tokens the derive saw.
//!
//! `tests/ui/macros/derive_*` has the cases that rustc refuses.

use idom::Element;

#[test]
fn a_later_attribute_that_changes_a_field_changes_the_layout() {
    #[derive(Element)]
    #[rewrite::replace(u64 u8)]
    #[repr(C)]
    struct Pair {
        tag: u8,
        value: u64,
    }
    assert_eq!(Pair::layout().unwrap().to_string(), "{i8, i8}");
}

#[test]
fn a_later_attribute_that_lets_rustc_move_the_fields_is_an_error() {
    #[derive(Element)]
    #[rewrite::replace(C Rust)]
    #[repr(C)]
    struct Loose {
        first: u8,
        value: u64,
        last: u8,
    }
    assert!(size_of::<Loose>() < 24);
    assert!(Loose::layout().unwrap_err().to_string().contains("not laid out"));
}

#[test]
fn a_field_may_have_any_type_name_and_may_mention_self() {
    #[derive(Element)]
    #[repr(C)]
    struct NodeFields {
        weight: u32,
    }
    #[derive(Element)]
    #[repr(C)]
    struct Node {
        fields: NodeFields,
        next: *const Self,
    }
    let next = idom::jit!(|node: &Node| -> *const Node { node.next }).unwrap();
    let last = Node { fields: NodeFields { weight: 1 }, next: std::ptr::null() };
    let first = Node { fields: NodeFields { weight: 2 }, next: &last };
    assert_eq!(next.call(&first).unwrap(), &raw const last);
}
