//! Position-independent code that is not linked yet.

use super::notes::Note;
use super::{FrameMark, Origin, Size};
use idom_builder::TrapKind;
use idom_builder::engine::{FuncDecl, Item, Program};
use idom_builder::ir::{DataId, FuncId};
use std::num::NonZeroU32;
use std::ops::Range;

/// Something whose address is known only when the module is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    /// A function's code, under our own convention. An import has a wrapper for this. An export's
    /// is under C's convention.
    Func(FuncId),
    /// An export's address as C sees it. A linker may make that a stub in another file.
    Export(FuncId),
    /// The routine that calls a function of this one's signature from outside.
    Entry(FuncId),
    /// Where traps go, and the routine in Rust that this calls.
    TrapExit,
    Raise,
    /// The routine that a handler calls first. It gives the trap's code and its payload.
    Land,
    /// What an import stands for: a C function, earlier code, the addresses in a table, or the
    /// argument that `CallHost` needs.
    Import(FuncId),
    Data(DataId),
    /// The routine that runs a Rust import.
    CallHost,
    /// The same for one that may visit the roots. It also takes the stack pointer.
    CallHostWithRoots,
    /// The routine that gives a call from C its context.
    EnterFromC,
    /// The word that holds the address of what a replaceable function runs now.
    Cell(FuncId),
    /// The routines that count a call of a replacement, before it and after it.
    Acquire,
    Release,
    /// The routine that fills an entry of a table. It keeps every register, and this much of a vector.
    FillEntry(Size),
    Memmove,
    Memset,
    /// Divides two unsigned 128-bit integers.
    Divide,
    /// These two stand in for a fused multiply-add.
    MulAdd32,
    MulAdd64,
    #[cfg(feature = "object")]
    Abort,
}

impl Symbol {
    /// Whether it is in the module's own code. The rest may be anywhere, and are reached through a
    /// table of addresses.
    pub fn is_near(self) -> bool {
        matches!(self, Symbol::Func(_) | Symbol::Entry(_) | Symbol::TrapExit)
    }
}

/// A place in the code that must lead to a near symbol, or to a word that holds the address of any
/// other. The target knows how to fill it in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub offset: u32,
    pub symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SiteKind {
    Call,
    /// A stub, which raises a trap by calling the trap exit.
    Trap(TrapKind),
    /// The call that the site before this one was inlined at. Both have the same offset.
    Inlined,
}

/// A frame while it makes a call. A callee pops its arguments, and a tail call may change their
/// number, so the one fixed point is where the stack pointer is when the callee has returned.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FrameShape {
    /// The bytes from that point down to the frame's own stack pointer.
    pub popped: u32,
    /// The bytes from that point up to the frame's return address.
    pub return_address: u32,
    /// The bytes from that point up to the same point of its caller.
    pub caller: u32,
    /// Their offset is from the frame's own stack pointer.
    pub roots: RootSlots,
}

/// The words of a frame that hold its roots. It has none if no root is ever stored.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RootSlots {
    pub offset: u32,
    pub count: u32,
}

/// A place where the code calls out, known by the offset that the call returns to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub return_offset: u32,
    pub kind: SiteKind,
    pub origin: Origin,
    pub frame: FrameShape,
    /// The offset of the handler that takes a trap here or in the callee.
    pub handler: Option<NonZeroU32>,
}

/// The first of `sites`, which are in order, that returns to `offset`.
#[cfg(any(test, feature = "disassemble"))]
pub(crate) fn site_at(sites: &[Site], offset: u32) -> Option<Site> {
    let first = sites.get(sites.partition_point(|site| site.return_offset < offset));
    first.copied().filter(|site| site.return_offset == offset)
}

/// One function's share of each table of an image.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub func: FuncId,
    pub code: Range<usize>,
    pub references: Range<usize>,
    pub sites: Range<usize>,
    pub frames: Range<usize>,
}

/// The tables are in the order of the code.
#[derive(Debug, Default)]
pub(crate) struct Image {
    pub code: Vec<u8>,
    pub references: Vec<Reference>,
    /// Whether any of those is to the trap exit, and whether any is to an entry.
    pub can_trap: bool,
    pub names_entries: bool,
    pub sites: Vec<Site>,
    pub frames: Vec<(u32, FrameMark)>,
    pub funcs: Vec<Extent>,
    /// `None` unless they are wanted. `copy` does not carry them.
    pub notes: Option<Vec<(u32, Note)>>,
}

impl Image {
    /// The most bytes of code, so that every distance in an image fits 32 bits.
    pub const MAX_CODE: usize = 1 << 30;
    /// Functions, innermost loops and constants start at a multiple of this.
    pub const ALIGNMENT: usize = 16;

    pub fn clear(&mut self) {
        self.code.clear();
        self.references.clear();
        (self.can_trap, self.names_entries) = (false, false);
        self.sites.clear();
        self.frames.clear();
        self.funcs.clear();
        self.notes = None;
    }

    /// Adds a reference after those so far.
    pub fn refer(&mut self, offset: u32, symbol: Symbol) {
        self.can_trap |= matches!(symbol, Symbol::TrapExit);
        self.names_entries |= matches!(symbol, Symbol::Entry(_));
        self.references.push(Reference { offset, symbol });
    }

    #[allow(dead_code, reason = "on some systems only features read them")]
    pub fn notes(&self) -> &[(u32, Note)] {
        self.notes.as_deref().unwrap_or_default()
    }

    /// The `wanted` functions whose own code something refers to: this image, data, or a function
    /// that stands in front of them. Each comes once, in order.
    pub fn addressed(&self, program: &Program, wanted: impl Fn(&FuncDecl) -> bool) -> Vec<FuncId> {
        let in_code = self.references.iter().filter_map(|reference| match reference.symbol {
            Symbol::Func(func) => Some(func),
            _ => None,
        });
        let in_data = program.addresses().filter_map(|(.., item)| match item {
            Item::Func(func) => Some(func),
            Item::Data(_) => None,
        });
        let targets = program.funcs().filter_map(|(_, decl)| decl.kind.target());
        let all = in_code.chain(in_data).chain(targets);
        let mut funcs: Vec<_> = all.filter(|&func| wanted(program.func(func))).collect();
        funcs.sort_unstable();
        funcs.dedup();
        funcs
    }

    /// Pads the code with `filler` to where a function may start, and gives that offset.
    pub fn align(&mut self, filler: u8) -> u32 {
        self.code.resize(self.code.len().next_multiple_of(Image::ALIGNMENT), filler);
        self.code.len() as u32
    }

    /// Adds the function that `write` appends.
    pub fn add(&mut self, func: FuncId, filler: u8, write: impl FnOnce(&mut Image)) {
        let (code, references, sites) =
            (self.align(filler) as usize, self.references.len(), self.sites.len());
        let frames = self.frames.len();
        write(self);
        self.funcs.push(Extent {
            func,
            code: code..self.code.len(),
            references: references..self.references.len(),
            sites: sites..self.sites.len(),
            frames: frames..self.frames.len(),
        });
    }

    /// Adds a function of another image.
    pub fn copy(&mut self, from: &Image, extent: Extent, filler: u8) {
        self.add(extent.func, filler, |image| {
            let start = image.code.len() as u32;
            let moved = |offset: u32| offset - extent.code.start as u32 + start;
            for &Reference { offset, symbol } in &from.references[extent.references] {
                image.refer(moved(offset), symbol);
            }
            for &site in &from.sites[extent.sites] {
                let handler = site.handler.and_then(|offset| NonZeroU32::new(moved(offset.get())));
                image.sites.push(Site {
                    return_offset: moved(site.return_offset),
                    handler,
                    ..site
                });
            }
            let frames = from.frames[extent.frames].iter();
            image.frames.extend(frames.map(|&(offset, mark)| (moved(offset), mark)));
            image.code.extend_from_slice(&from.code[extent.code]);
        });
    }
}

#[cfg(test)]
mod tests;
