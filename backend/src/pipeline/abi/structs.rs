//! Decides how a struct is passed by value.

use crate::repr::*;
use idom_builder::{Layout, LayoutKind, Ty};

/// Up to eight bytes of a small struct, which travel as one word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub offset: i32,
    bytes: u32,
    pub width: Width,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Passing {
    Parts([Option<Part>; 2]),
    /// Its bytes lie among the stack arguments.
    Stack,
    /// The address of a copy travels in its place.
    Address,
}

impl Passing {
    /// How a struct travels that would take the next of `carriers`.
    pub fn of(layout: Layout, mut carriers: Carriers) -> Passing {
        let bytes = layout.size();
        match carriers.convention.structs {
            Structs::IntegerOrAddress if matches!(bytes, 1 | 2 | 4 | 8) => {
                Passing::Parts([Some(Part { offset: 0, bytes, width: Width::I64 }), None])
            }
            Structs::IntegerOrAddress => Passing::Address,
            Structs::WordsOrStack if bytes > 16 => Passing::Stack,
            Structs::WordsOrStack => {
                let parts = words(layout);
                let fits = |part: &Part| matches!(carriers.next(part.width), Carrier::Reg(_));
                if parts.iter().flatten().all(fits) {
                    Passing::Parts(parts)
                } else {
                    Passing::Stack
                }
            }
        }
    }
}

/// Notes, for each half of a struct, whether only floats are in it. `layout` lies at `offset`. This
/// recurses no deeper than a layout may nest.
fn classify(layout: Layout, offset: u32, only_floats: &mut [Option<bool>; 2]) {
    match layout.kind() {
        _ if layout.size() == 0 => {}
        LayoutKind::Array(element, len) => {
            (0..len).for_each(|at| classify(element, offset + at * element.size(), only_floats))
        }
        LayoutKind::Struct(fields) => {
            fields.iter().for_each(|&(at, field)| classify(field, offset + at, only_floats))
        }
        kind => {
            let is_float = match kind {
                LayoutKind::Vector(vector) => vector.lane().is_float(),
                _ => layout.as_scalar().is_some_and(Ty::is_float),
            };
            for half in offset / 8..(offset + layout.size()).div_ceil(8) {
                *only_floats[half as usize].get_or_insert(true) &= is_float;
            }
        }
    }
}

/// The two halves of a struct of at most 16 bytes. One that is only padding has no part.
fn words(layout: Layout) -> [Option<Part>; 2] {
    let mut only_floats = [None; 2];
    classify(layout, 0, &mut only_floats);
    [0, 8].map(|offset| {
        let (is_float, bytes) =
            (only_floats[offset as usize / 8]?, (layout.size() - offset).min(8));
        let float = if bytes == 4 { Width::F32 } else { Width::F64 };
        Some(Part {
            offset: offset as i32,
            bytes,
            width: if is_float { float } else { Width::I64 },
        })
    })
}

impl Part {
    /// Accesses that cover exactly its bytes: the size of each, and its offset within the part.
    pub fn pieces(self) -> impl Iterator<Item = (Size, i32)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let size = Size::at_most(Some(self.bytes - done).filter(|&left| left > 0)?);
            done += size.bytes();
            Some((size, (done - size.bytes()) as i32))
        })
    }
}
