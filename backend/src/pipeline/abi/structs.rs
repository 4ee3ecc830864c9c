//! Decides how a struct is passed by value.

use crate::repr::*;
use idom_builder::{Layout, LayoutKind, Ty};

/// The most floats of a struct that travel in a register each.
const MAX_FLOATS: usize = 4;

pub(super) type Parts = [Option<Part>; MAX_FLOATS];

/// Up to eight bytes of a small struct, which travel as one word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub offset: i32,
    bytes: u32,
    pub width: Width,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Passing {
    Parts(Parts),
    /// Its bytes lie among the stack arguments, at this offset.
    Stack(u32),
    /// The address of a copy travels in its place.
    Address,
}

impl Passing {
    /// How a struct travels that comes next in `carriers`. It takes any stack that this needs, and
    /// any registers that are skipped.
    pub fn of(layout: Layout, carriers: &mut Carriers) -> Passing {
        let bytes = layout.size();
        let on_stack =
            |carriers: &mut Carriers| Passing::Stack(carriers.reserve(bytes, layout.align()));
        match carriers.convention.structs {
            Structs::IntegerOrAddress if matches!(bytes, 1 | 2 | 4 | 8) => {
                Passing::Parts(evenly(bytes, Width::I64))
            }
            Structs::IntegerOrAddress => Passing::Address,
            Structs::WordsOrStack if bytes > 16 => on_stack(carriers),
            Structs::WordsOrStack => {
                let (parts, mut after) = (words(layout), *carriers);
                let fits = |part: &Part| matches!(after.next(part.width), Carrier::Reg(_));
                if parts.iter().flatten().all(fits) {
                    Passing::Parts(parts)
                } else {
                    on_stack(carriers)
                }
            }
            Structs::FloatsWordsOrAddress { aligns_pairs } => match float_members(layout) {
                None if bytes > 16 => Passing::Address,
                floats => Passing::in_one_class(
                    layout,
                    floats.unwrap_or(Width::I64),
                    aligns_pairs,
                    carriers,
                ),
            },
        }
    }

    fn in_one_class(
        layout: Layout,
        width: Width,
        aligns_pairs: bool,
        carriers: &mut Carriers,
    ) -> Passing {
        let (class, unit) = (width.class(), width.bytes() as u32);
        let count = layout.size().div_ceil(unit);
        // Where pairs are aligned, only the fields count. Elsewhere floats are passed as an array of them.
        let align = match layout.kind() {
            LayoutKind::Struct(fields) if aligns_pairs => {
                fields.iter().map(|field| field.1.align()).max().unwrap_or(1)
            }
            _ if class == Class::Float && carriers.packing == Packing::Tight => unit,
            _ => layout.align(),
        };
        if aligns_pairs && (class, count, align) == (Class::Int, 2, 16) {
            carriers.taken[class] = carriers.taken[class].next_multiple_of(2);
        }
        if count as usize <= carriers.left(class) {
            return Passing::Parts(evenly(layout.size(), width));
        }
        carriers.exhaust(class);
        Passing::Stack(carriers.reserve(count * unit, align.max(unit)))
    }
}

/// Parts of `width` that cover `bytes` bytes.
fn evenly(bytes: u32, width: Width) -> Parts {
    std::array::from_fn(|index| {
        let offset = (index * width.bytes()) as u32;
        let left = bytes.checked_sub(offset).filter(|&left| left > 0)?;
        Some(Part { offset: offset as i32, bytes: left.min(width.bytes() as u32), width })
    })
}

/// The width of the floats of a homogeneous floating-point aggregate. That is a struct which holds a
/// few floats of one type, and nothing else, not even padding.
fn float_members(layout: Layout) -> Option<Width> {
    /// This recurses no deeper than a layout may nest.
    fn bytes_of(float: Ty, layout: Layout) -> u32 {
        match layout.kind() {
            LayoutKind::Array(element, len) => bytes_of(float, element) * len,
            LayoutKind::Struct(fields) => fields.iter().map(|field| bytes_of(float, field.1)).sum(),
            LayoutKind::Scalar(ty) if ty == float => layout.size(),
            LayoutKind::Vector(vector) if vector.lane() == float => layout.size(),
            _ => 0,
        }
    }
    let bytes = layout.size();
    let is_few = |float: Ty| (1..=MAX_FLOATS as u32 * Size::of(float).bytes()).contains(&bytes);
    let mut floats = [Ty::F32, Ty::F64].into_iter();
    floats.find(|&float| is_few(float) && bytes_of(float, layout) == bytes).map(Width::of)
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
fn words(layout: Layout) -> Parts {
    let mut only_floats = [None; 2];
    classify(layout, 0, &mut only_floats);
    [0, 8, 16, 24].map(|offset| {
        let (is_float, bytes) =
            ((*only_floats.get(offset as usize / 8)?)?, (layout.size() - offset).min(8));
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
