//! Position-independent code that is not linked yet.

use super::flow::Span;
use super::lir::{Symbol, TrapSite};
use super::notes::Note;

use idom_builder::ir::FuncId;

/// Four bytes that must hold the distance from their end to a near symbol, or to a word that
/// holds the address of any other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub offset: u32,
    pub symbol: Symbol,
}

impl Reference {
    pub fn end(self) -> u32 {
        self.offset + 4
    }

    /// Makes it refer to the offset `target` of `code`.
    #[inline]
    pub fn resolve(self, target: u32, code: &mut [u8]) {
        let distance = target.wrapping_sub(self.end());
        code[self.offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
    }
}

/// A call to the trap exit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stub {
    pub return_offset: u32,
    pub site: TrapSite,
}

/// One function's share of each table of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub func: FuncId,
    pub code: Span,
    pub references: Span,
    pub stubs: Span,
}

/// The tables are in the order of the code.
#[derive(Debug, Default)]
pub(crate) struct Image {
    pub code: Vec<u8>,
    pub references: Vec<Reference>,
    pub stubs: Vec<Stub>,
    pub funcs: Vec<Extent>,
    /// `None` unless they are wanted. `copy` does not carry them.
    pub notes: Option<Vec<(u32, Note)>>,
}

impl Image {
    /// The most bytes of code, so that every distance in an image fits 32 bits.
    pub const MAX_CODE: usize = 1 << 30;

    pub fn clear(&mut self) {
        self.code.clear();
        self.references.clear();
        self.stubs.clear();
        self.funcs.clear();
        self.notes = None;
    }

    pub fn notes(&self) -> &[(u32, Note)] {
        self.notes.as_deref().unwrap_or_default()
    }

    /// Pads the code to where a function may start, with `int3`, and gives that offset.
    pub fn align(&mut self) -> u32 {
        self.code.resize(self.code.len().next_multiple_of(16), 0xcc);
        self.code.len() as u32
    }

    /// Adds the function that `write` appends.
    pub fn add(&mut self, func: FuncId, write: impl FnOnce(&mut Image)) {
        let (code, references, stubs) =
            (self.align() as usize, self.references.len(), self.stubs.len());
        write(self);
        self.funcs.push(Extent {
            func,
            code: Span::new(code, self.code.len()),
            references: Span::new(references, self.references.len()),
            stubs: Span::new(stubs, self.stubs.len()),
        });
    }

    /// Adds a function of another image.
    pub fn copy(&mut self, from: &Image, extent: Extent) {
        self.add(extent.func, |image| {
            let moved = |offset: u32| offset - extent.code.start + image.code.len() as u32;
            let references = from.references[extent.references.range()].iter();
            image.references.extend(
                references
                    .map(|&reference| Reference { offset: moved(reference.offset), ..reference }),
            );
            let stubs = from.stubs[extent.stubs.range()].iter();
            image.stubs.extend(
                stubs.map(|&stub| Stub { return_offset: moved(stub.return_offset), ..stub }),
            );
            image.code.extend_from_slice(&from.code[extent.code.range()]);
        });
    }
}
