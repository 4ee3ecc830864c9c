//! An image as assembly, with the IR that each instruction came from beside it.
//!
//! The bytes are decoded afresh, so this shows what would run. Time is linear in the output.

use crate::repr::*;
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

fn symbol_name(program: &Program, symbol: Symbol) -> String {
    match symbol {
        Symbol::Func(func) | Symbol::Export(func) | Symbol::Import(func) | Symbol::Cell(func) => {
            format!("@{}", printable(&program.func(func).name))
        }
        Symbol::Data(data) => format!("@{}", printable(&program.data(data).name)),
        runtime => format!("{runtime:?}"),
    }
}

struct Disassembler<'a, P> {
    symbols: &'a Symbols<'a>,
    program: &'a Program,
    image: &'a Image,
    printer: P,
    listings: HashMap<FuncId, Listing<'a>>,
    out: String,
}

/// The text of an image that was made with notes.
pub(crate) fn disassemble<P: Printer>(program: &Program, image: &Image) -> String {
    let names = image.references.iter().map(|to| (to.offset, symbol_name(program, to.symbol)));
    let (symbols, printer) = (&Symbols::new(program), P::new(names.collect()));
    let (listings, out) = Default::default();
    let mut disassembler = Disassembler { symbols, program, image, printer, listings, out };
    for noted in notes::routines(image.notes()) {
        disassembler.routine(&noted).expect("a string takes any text");
    }
    disassembler.out
}

impl<'a, P: Printer> Disassembler<'a, P> {
    /// A piece of the text of `func`, if it has a body.
    fn quote(&mut self, func: FuncId, piece: impl Fn(&Listing<'a>) -> String) -> Option<String> {
        let FuncKind::Defined(function) = &self.program.func(func).kind else { return None };
        let listing = || Listing::new(self.symbols, func, function);
        let text = piece(self.listings.entry(func).or_insert_with(listing));
        text.lines().next().map(str::to_owned)
    }

    fn routine(&mut self, noted: &Noted<'_>) -> fmt::Result {
        let Routine::Func(own) = noted.routine else { return Ok(()) };
        let name = symbol_name(self.program, Symbol::Func(own));
        let header = self.quote(own, |listing| listing.header().to_string());
        let gap = if self.out.is_empty() { "" } else { "\n" };
        writeln!(self.out, "{gap}{}", header.unwrap_or_else(|| format!("thunk {name} {{")))?;
        let (mut offset, mut beside, mut latest) = (noted.code.start, None, None);
        for &(at, note) in noted.notes {
            self.instructions(offset, at, &mut beside)?;
            offset = at;
            match note {
                Note::Block(block) => {
                    let label = self.quote(own, |listing| listing.label(block).to_string());
                    label.map_or(Ok(()), |label| writeln!(self.out, "{label}"))?;
                }
                Note::Inst(Origin { func, inst: Some(inst), .. })
                    if latest.replace(note) != Some(note) =>
                {
                    beside = self.quote(func, |listing| listing.inst(inst).to_string());
                    if let Some(text) = beside.as_mut().filter(|_| func != own) {
                        write!(text, "  (in {})", symbol_name(self.program, Symbol::Func(func)))?;
                    }
                }
                Note::Stubs => beside = None,
                Note::Data if at < noted.code.end => {
                    let bytes = noted.code.end - at;
                    writeln!(self.out, "{at:>#8x}  ; {bytes} bytes of constants and tables")?;
                }
                _ => {}
            }
        }
        writeln!(self.out, "}}")
    }

    /// Writes the instructions from `start` to `end`. The first takes what is `beside`.
    fn instructions(&mut self, start: u32, end: u32, beside: &mut Option<String>) -> fmt::Result {
        let bytes = &self.image.code[start as usize..end as usize];
        for (Range { start: at, end }, text) in self.printer.instructions(bytes, start) {
            let raised = match site_at(&self.image.sites, end) {
                Some(Site { kind: SiteKind::Trap(kind), .. }) => Some(kind.to_string()),
                _ => None,
            };
            match raised.or_else(|| beside.take()) {
                Some(ir) => writeln!(self.out, "{at:>#8x}  {text:<38} ; {ir}")?,
                None => writeln!(self.out, "{at:>#8x}  {text}")?,
            }
        }
        Ok(())
    }
}
