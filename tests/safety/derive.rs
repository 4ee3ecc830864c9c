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

#[forbid(missing_debug_implementations, deprecated, nonstandard_style, dead_code)]
#[test]
fn the_derive_adds_nothing_for_a_lint_to_find() {
    trait Marked {}
    #[derive(Debug, Element)]
    #[repr(C)]
    struct Bounded
    where
        Self: Marked,
    {
        value: u8,
    }
    impl Marked for Bounded {}
    assert_eq!(Bounded::layout().unwrap().size(), 1);
}

#[deny(warnings)]
#[test]
fn what_a_struct_allows_is_not_reported_again() {
    #[derive(Element)]
    #[repr(C)]
    #[allow(nonstandard_style)]
    struct c_pair<t> {
        First: t,
        #[deprecated]
        second: t,
    }
    assert_eq!(c_pair::<u16>::layout().unwrap().size(), 4);
}

#[test]
fn a_struct_may_be_a_tuple_a_unit_or_transparent() {
    #[derive(Element)]
    #[repr(C)]
    struct Pair<T>(u8, T)
    where
        T: Copy;
    #[derive(Element)]
    struct Unit;
    #[derive(Element)]
    #[repr(transparent)]
    struct Metres(f32, Unit);
    assert_eq!(Pair::<u32>::layout().unwrap().to_string(), "{i8, i32}");
    assert_eq!((Pair::<u32>::FIELDS.1.index(), Metres::FIELDS.0.index()), (1, 0));
    assert_eq!(Unit::layout().unwrap().to_string(), "{}");
    assert_eq!(Metres::layout().unwrap().field(0), Some((0, f32::layout().unwrap())));
}
