//! How the System V convention passes a struct by value.

use super::Size;
use super::abi::{Carrier, Carriers};
use idom_builder::{Layout, LayoutKind, Ty};

/// Up to eight bytes of a small struct, which travel in one register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eightbyte {
    pub offset: i32,
    bytes: u32,
    pub is_float: bool,
}

/// The parts of a struct that travel in registers, or `None` if it travels in memory.
pub(crate) fn eightbytes(layout: Layout) -> Option<Vec<Eightbyte>> {
    if layout.size() > 16 {
        return None;
    }
    // For each half, whether all that it holds is floats. A half of padding takes no register.
    let mut halves: [Option<bool>; 2] = [None; 2];
    let mut pending = vec![(0, layout)];
    while let Some((offset, layout)) = pending.pop() {
        match layout.kind() {
            _ if layout.size() == 0 => {}
            LayoutKind::Array(element, len) => {
                pending.extend((0..len).map(|at| (offset + at * element.size(), element)))
            }
            LayoutKind::Struct(fields) => {
                pending.extend(fields.iter().map(|&(at, field)| (offset + at, field)))
            }
            _ => {
                *halves[offset as usize / 8].get_or_insert(true) &=
                    layout.as_scalar().is_some_and(Ty::is_float)
            }
        }
    }
    let part = |(half, offset): (Option<bool>, u32)| {
        Some(Eightbyte {
            is_float: half?,
            offset: offset as i32,
            bytes: (layout.size() - offset).min(8),
        })
    };
    Some(halves.into_iter().zip([0, 8]).filter_map(part).collect())
}

impl Eightbyte {
    /// The type of the register's contents.
    pub fn ty(self) -> Ty {
        match (self.is_float, self.bytes) {
            (true, 4) => Ty::F32,
            (true, _) => Ty::F64,
            (false, _) => Ty::I64,
        }
    }

    /// Accesses that cover exactly its bytes: the type of each, and its offset within it.
    pub fn pieces(self) -> impl Iterator<Item = (Ty, u32)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let size = Size::at_most(Some(self.bytes - done).filter(|&left| left > 0)?);
            done += size.bytes();
            Some((if self.is_float { self.ty() } else { size.int_type() }, done - size.bytes()))
        })
    }
}

/// The registers for all of `parts`, unless some would not get one.
pub(crate) fn registers_for(parts: &[Eightbyte], carriers: &mut Carriers) -> Option<Vec<Carrier>> {
    let floats = parts.iter().filter(|part| part.is_float).count();
    carriers
        .has_room(parts.len() - floats, floats)
        .then(|| parts.iter().map(|part| carriers.next(part.is_float)).collect())
}
