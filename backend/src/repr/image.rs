//! Position-independent code that is not linked yet.

use super::Size;
use super::notes::Note;
use idom_builder::engine::{FuncDecl, FuncKind, Item, Program, same_location};
use idom_builder::ir::{BlockId, DataId, FuncId, Function, InstId};
use idom_builder::transform::Transformed;
use idom_builder::{Location, TrapKind};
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
    /// Where traps go.
    TrapExit,
    /// What an import stands for: a C function, earlier code, the addresses in a table, or the
    /// argument that `CallHost` needs.
    Import(FuncId),
    Data(DataId),
    /// The routine that runs a Rust import.
    CallHost,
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

/// The instruction of the IR that some code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// It is not the function that holds the code where a callee was inlined.
    pub func: FuncId,
    /// Without one, the function as a whole is meant.
    pub inst: Option<InstId>,
}

impl Origin {
    /// Where the frontend made it.
    pub fn location(self, program: &Program) -> Location {
        let decl = program.func(self.func);
        let FuncKind::Defined(function) = &decl.kind else { return decl.location.clone() };
        // A frontend's user knows the function by its code, not by the call that declared it.
        let inst = self.inst.or_else(|| function.insts(BlockId::ENTRY).next());
        inst.map_or_else(|| decl.location.clone(), |inst| function.location(inst))
    }

    /// Whether both are sure to have the same function and location.
    pub fn reads_as(self, other: Origin, program: &Program) -> bool {
        self.func == other.func
            && match (&program.func(self.func).kind, self.inst.zip(other.inst)) {
                (FuncKind::Defined(function), Some((a, b))) => same_location(function, a, b),
                _ => self.inst == other.inst,
            }
    }
}

/// What is compiled for a function: its own body, if it has one, or what that was transformed into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Body<'a> {
    pub func: FuncId,
    pub function: Option<&'a Function>,
    /// It is empty for the function's own body.
    origins: &'a [(FuncId, InstId)],
}

impl<'a> Body<'a> {
    pub fn of(
        func: FuncId,
        own: Option<&'a Function>,
        changed: Option<&'a Transformed>,
    ) -> Body<'a> {
        let (function, origins) =
            changed.map_or((own, &[][..]), |it| (Some(&it.function), &it.origins));
        Body { func, function, origins }
    }

    pub fn origin(&self, inst: InstId) -> Origin {
        let (func, inst) = self.origins.get(inst.index()).copied().unwrap_or((self.func, inst));
        Origin { func, inst: Some(inst) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SiteKind {
    Call,
    /// A stub, which raises a trap by calling the trap exit.
    Trap(TrapKind),
}

/// A place where the code calls out, known by the offset that the call returns to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub return_offset: u32,
    pub kind: SiteKind,
    pub origin: Origin,
}

/// The one of `sites`, which are in order, that returns to `offset`.
#[cfg(any(test, feature = "disassemble"))]
pub(crate) fn site_at(sites: &[Site], offset: u32) -> Option<Site> {
    sites.binary_search_by_key(&offset, |site| site.return_offset).ok().map(|index| sites[index])
}

/// One function's share of each table of an image.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub func: FuncId,
    pub code: Range<usize>,
    pub references: Range<usize>,
    pub sites: Range<usize>,
}

/// The tables are in the order of the code.
#[derive(Debug, Default)]
pub(crate) struct Image {
    pub code: Vec<u8>,
    pub references: Vec<Reference>,
    pub sites: Vec<Site>,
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
        self.sites.clear();
        self.funcs.clear();
        self.notes = None;
    }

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
        write(self);
        self.funcs.push(Extent {
            func,
            code: code..self.code.len(),
            references: references..self.references.len(),
            sites: sites..self.sites.len(),
        });
    }

    /// Adds a function of another image.
    pub fn copy(&mut self, from: &Image, extent: Extent, filler: u8) {
        self.add(extent.func, filler, |image| {
            let moved = |offset: u32| offset - extent.code.start as u32 + image.code.len() as u32;
            for &Reference { offset, symbol } in &from.references[extent.references] {
                image.references.push(Reference { offset: moved(offset), symbol });
            }
            for &site in &from.sites[extent.sites] {
                image.sites.push(Site { return_offset: moved(site.return_offset), ..site });
            }
            image.code.extend_from_slice(&from.code[extent.code]);
        });
    }
}

#[cfg(test)]
mod tests;
