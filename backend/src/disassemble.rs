//! An image as assembly, with the IR that each instruction came from beside it.
//!
//! The bytes are decoded afresh, so this shows what would run. Time is linear in the output.

use crate::repr::*;
use idom_builder::TrapKind;
use idom_builder::engine::{FuncKind, Listing, Program, Symbols};
use idom_builder::ir::FuncId;
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::ops::Range;

/// A target's decoder.
pub(crate) trait Printer {
    /// It takes the name of the symbol of each reference, by its offset.
    fn new(names: HashMap<u32, String>) -> Self;

    /// The offsets and the text of each instruction in `bytes`, which lie at `start`.
    fn instructions(&mut self, bytes: &[u8], start: u32) -> Vec<(Range<u32>, String)>;
}

pub(crate) fn symbol_name(program: &Program, symbol: Symbol) -> String {
    match symbol {
        Symbol::Func(func) | Symbol::Export(func) | Symbol::Import(func) | Symbol::Cell(func) => {
            format!("@{}", printable(&program.func(func).name))
        }
        Symbol::Data(data) => format!("@{}", printable(&program.data(data).name)),
        runtime => format!("{runtime:?}"),
    }
}

/// A printer that knows the names of the symbols that `image` refers to.
pub(crate) fn printer<P: Printer>(program: &Program, image: &Image) -> P {
    let names = image.references.iter().map(|to| (to.offset, symbol_name(program, to.symbol)));
    P::new(names.collect())
}

/// What lies at some offset of a routine.
pub(crate) enum Piece {
    Note(Note),
    /// The text of an instruction, and the trap that it raises if it is a stub.
    Inst(String, Option<(TrapKind, Origin)>),
    /// This many bytes of constants and tables.
    Data(u32),
}

/// The notes and the instructions of a routine in order, each with its offset.
pub(crate) fn pieces(
    printer: &mut impl Printer,
    image: &Image,
    noted: &Noted<'_>,
) -> impl Iterator<Item = (u32, Piece)> {
    let (mut start, end) = (noted.code.start, noted.code.end);
    noted.notes.iter().flat_map(move |&(at, note)| {
        let insts = printer.instructions(&image.code[start as usize..at as usize], start);
        start = at;
        let insts = insts.into_iter().map(|(bytes, text)| {
            let trap = site_at(&image.sites, bytes.end).and_then(|site| match site.kind {
                SiteKind::Trap(kind) => Some((kind, site.origin)),
                _ => None,
            });
            (bytes.start, Piece::Inst(text, trap))
        });
        let has_data = note == Note::Data && at < end;
        insts.chain([(at, if has_data { Piece::Data(end - at) } else { Piece::Note(note) })])
    })
}

struct Disassembler<'a> {
    symbols: &'a Symbols<'a>,
    program: &'a Program,
    listings: HashMap<FuncId, Listing<'a>>,
    out: String,
}

/// The text of an image that was made with notes.
pub(crate) fn disassemble<P: Printer>(program: &Program, image: &Image) -> String {
    let (symbols, mut printer) = (&Symbols::new(program), printer::<P>(program, image));
    let (listings, out) = Default::default();
    let mut disassembler = Disassembler { symbols, program, listings, out };
    for noted in notes::routines(image.notes()) {
        let pieces = pieces(&mut printer, image, &noted);
        disassembler.routine(noted.routine, pieces).expect("a string takes any text");
    }
    disassembler.out
}

impl<'a> Disassembler<'a> {
    /// A piece of the text of `func`, if it has a body.
    fn quote(&mut self, func: FuncId, piece: impl Fn(&Listing<'a>) -> String) -> Option<String> {
        let FuncKind::Defined(function) = &self.program.func(func).kind else { return None };
        let listing = || Listing::new(self.symbols, func, function);
        let text = piece(self.listings.entry(func).or_insert_with(listing));
        text.lines().next().map(str::to_owned)
    }

    fn routine(
        &mut self,
        routine: Routine,
        pieces: impl Iterator<Item = (u32, Piece)>,
    ) -> fmt::Result {
        let Routine::Func(own) = routine else { return Ok(()) };
        let name = symbol_name(self.program, Symbol::Func(own));
        let header = self.quote(own, |listing| listing.header().to_string());
        let gap = if self.out.is_empty() { "" } else { "\n" };
        writeln!(self.out, "{gap}{}", header.unwrap_or_else(|| format!("thunk {name} {{")))?;
        // The next instruction takes what is `beside`.
        let (mut beside, mut latest) = (None, None);
        for (at, piece) in pieces {
            match piece {
                Piece::Inst(text, trap) => {
                    match trap.map(|(kind, _)| kind.to_string()).or_else(|| beside.take()) {
                        Some(ir) => writeln!(self.out, "{at:>#8x}  {text:<38} ; {ir}")?,
                        None => writeln!(self.out, "{at:>#8x}  {text}")?,
                    }
                }
                Piece::Data(bytes) => {
                    writeln!(self.out, "{at:>#8x}  ; {bytes} bytes of constants and tables")?;
                }
                Piece::Note(Note::Block(block)) => {
                    let label = self.quote(own, |listing| listing.label(block).to_string());
                    label.map_or(Ok(()), |label| writeln!(self.out, "{label}"))?;
                }
                Piece::Note(Note::Inst(origin @ Origin { func, inst: Some(inst), .. }))
                    if latest.replace(origin) != Some(origin) =>
                {
                    beside = self.quote(func, |listing| listing.inst(inst).to_string());
                    if let Some(text) = beside.as_mut().filter(|_| func != own) {
                        write!(text, "  (in {})", symbol_name(self.program, Symbol::Func(func)))?;
                    }
                }
                Piece::Note(Note::Stubs) => beside = None,
                Piece::Note(_) => {}
            }
        }
        writeln!(self.out, "}}")
    }
}
