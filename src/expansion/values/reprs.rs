//! Between the leaves of a type and its layout in memory.

use crate::{Layout, LayoutKind, Ty};
use idom_builder::engine::Repr;
use std::ops::Range;
use std::rc::Rc;

/// The leaves of what has this layout. An atomic and an opaque value have none that can be read.
pub fn repr_of_layout(layout: Layout) -> Repr {
    let fields = |fields: &'static [(u32, Layout)]| fields.iter().map(|it| repr_of_layout(it.1));
    match layout.kind() {
        LayoutKind::Char => Repr::Char,
        LayoutKind::Array(element, len) => {
            Repr::Array(Rc::new(repr_of_layout(element)), len as usize)
        }
        LayoutKind::Struct(all) => Repr::Members(fields(all).collect(), Some(layout)),
        LayoutKind::Enum { tag, variants, .. } => {
            let variants = variants.iter().map(|variant| Repr::of(fields(variant.fields())));
            Repr::Members([Repr::Leaf(tag)].into_iter().chain(variants).collect(), Some(layout))
        }
        _ => Repr::Leaf(layout.as_value().unwrap_or(Ty::Never)),
    }
}

/// A layout that can hold these leaves: Rust's own if there is one, and otherwise a struct of them,
/// which Rust never sees. There is none for a reference, a slice or a mask.
pub fn storage(repr: &Repr) -> Option<Layout> {
    match repr {
        Repr::Leaf(Ty::Vector(vector)) => Layout::vector(*vector).ok(),
        Repr::Leaf(ty) => Layout::scalar(*ty).ok(),
        Repr::Char => <char as crate::Element>::layout().ok(),
        Repr::Reference(_) | Repr::Copied(_) => None,
        Repr::Members(_, Some(layout)) => Some(*layout),
        Repr::Members(members, None) => {
            Layout::structure(&members.iter().map(storage).collect::<Option<Vec<_>>>()?).ok()
        }
        Repr::Array(element, len) => Layout::array(storage(element)?, (*len).try_into().ok()?).ok(),
    }
}

/// The number of members.
pub fn len(repr: &Repr) -> usize {
    match repr {
        Repr::Members(members, _) => members.len(),
        Repr::Array(_, len) => *len,
        _ => 0,
    }
}

/// One member, and which of the leaves are its own.
pub fn member_repr(repr: &Repr, index: usize) -> Option<(Repr, Range<usize>)> {
    let (member, start) = match repr {
        Repr::Members(members, _) => {
            (members.get(index)?, members[..index].iter().map(Repr::count).sum())
        }
        Repr::Array(element, _) => (&**element, index.saturating_mul(element.count())),
        _ => return None,
    };
    Some((member.clone(), start..start.saturating_add(member.count())))
}

/// Whether there is an array in it, which only memory can index at run time.
pub fn has_array(repr: &Repr) -> bool {
    match repr {
        Repr::Members(members, _) => members.iter().any(has_array),
        Repr::Array(..) => true,
        _ => false,
    }
}
