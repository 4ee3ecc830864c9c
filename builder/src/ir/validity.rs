//! Which bytes are a valid value of a layout, and which value a fresh one has.
//!
//! Every function here recurses only as deep as a layout may nest.

use super::{Layout, LayoutKind, Ty, interner};
use std::ops::RangeInclusive;

/// The Unicode scalar values.
const CHARS: &[RangeInclusive<u128>] = &[0..=0xd7ff, 0xe000..=0x10_ffff];

/// The bits that `write` accepts for a `char` or the tag of an enum, in rising order. Any other
/// layout has `None`.
#[inline]
pub fn valid_ranges(layout: Layout) -> Option<&'static [RangeInclusive<u128>]> {
    match layout {
        _ if layout.as_scalar().is_some() => None,
        _ if layout == Layout::char() => Some(CHARS),
        _ => interner::tags(layout).map(|tags| &tags.runs[..]),
    }
}

/// Whether `bits` pass the test of [`valid_ranges`], if there is one.
#[inline]
pub fn is_valid(layout: Layout, bits: u128) -> bool {
    valid_ranges(layout).is_none_or(|ranges| {
        let next = ranges.get(ranges.partition_point(|range| *range.end() < bits));
        next.is_some_and(|range| range.contains(&bits))
    })
}

/// One step in making zeroed memory valid. Its offsets count from the start of that memory.
#[derive(Clone, Copy, Debug)]
pub enum Initialise {
    /// Stores a tag.
    Tag {
        /// Where it lies.
        offset: u32,
        /// Its type.
        ty: Ty,
        /// Its value.
        bits: u128,
    },
    /// Copies elements that are valid already.
    Copy {
        /// Where the copies go.
        to: u32,
        /// Where the originals are.
        from: u32,
        /// Their size together.
        bytes: u32,
    },
}

/// Calls `step` for what turns zeros into `len` valid elements, from offset `start` on. Each enum
/// becomes its variant with discriminant 0, or else its first. The steps are few, since each copy
/// doubles the elements that are done.
pub fn initialise(element: Layout, len: u32, start: u32, step: &mut impl FnMut(Initialise)) {
    if len == 0 || !element.extent().refuses_zeros {
        return;
    }
    let fields = match element.kind() {
        LayoutKind::Array(inner, len) => {
            initialise(inner, len, start, step);
            &[]
        }
        LayoutKind::Struct(fields) => fields,
        LayoutKind::Enum { tag, variants } => {
            let variant = element.variant_tagged(0).unwrap_or(&variants[0]);
            step(Initialise::Tag { offset: start, ty: tag, bits: variant.bits() });
            variant.fields()
        }
        _ => &[],
    };
    fields.iter().for_each(|&(offset, field)| initialise(field, 1, start + offset, step));
    let (mut done, all) = (element.size(), element.size() * len);
    while done < all {
        let bytes = done.min(all - done);
        step(Initialise::Copy { to: start + done, from: start, bytes });
        done += bytes;
    }
}

/// A `bool`, a `char` or an enum that holds what it may not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Invalid {
    pub offset: usize,
    pub layout: Layout,
    pub bits: u128,
}

/// Follows the value at `base` through the variants that it holds, and gives its first invalid part.
/// `read` gives the bits of the scalar at an offset, and is told whether that is an atomic. It is
/// asked for no padding, and for nothing of another variant.
pub(crate) fn inspect(
    layout: Layout,
    base: usize,
    read: &mut dyn FnMut(usize, Ty, bool) -> u128,
) -> Option<Invalid> {
    let mut first = None;
    layout.for_each_leaf(base, &mut |offset, leaf| {
        let (ty, is_atomic) = match leaf.kind() {
            LayoutKind::Atomic(ty) => (ty, true),
            LayoutKind::Scalar(ty) | LayoutKind::Enum { tag: ty, .. } => (ty, false),
            _ => (Ty::I32, false),
        };
        let bits = read(offset, ty, is_atomic);
        if !is_valid(leaf, bits) || (ty == Ty::Bool && bits > 1) {
            first.get_or_insert(Invalid { offset, layout: leaf, bits });
        }
        for &(within, field) in leaf.variant_tagged(bits).map_or(&[][..], |it| it.fields()) {
            first = first.or(inspect(field, offset + within as usize, read));
        }
    });
    first
}

/// The bits of the `ty` at the start of `bytes`.
pub(crate) fn bits_in(bytes: &[u8], ty: Ty) -> u128 {
    let own = bytes[..ty.size().unwrap_or(0) as usize].iter();
    let push = |bits, &byte| bits << 8 | u128::from(byte);
    if cfg!(target_endian = "little") { own.rfold(0, push) } else { own.fold(0, push) }
}
