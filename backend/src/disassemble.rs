//! An image as Intel assembly, with the IR that each instruction came from beside it.
//!
//! The bytes are decoded afresh, so this shows what would run. Time is linear in the output.

use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::notes::{self, Note, Noted, Routine, printable};
use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, SymbolResolver, SymbolResult,
};
use idom_builder::engine::{FuncKind, Listing, Program, Symbols};
use idom_builder::ir::FuncId;
use std::collections::HashMap;
use std::fmt::{self, Write};

/// The names of the symbols that instructions refer to, by the offset of each instruction's end.
struct References(HashMap<u64, String>);

impl SymbolResolver for References {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _: u32,
        _: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        self.0.get(&instruction.next_ip()).map(|name| SymbolResult::with_str(address, name))
    }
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

struct Disassembler<'a> {
    symbols: &'a Symbols<'a>,
    program: &'a Program,
    code: &'a [u8],
    formatter: IntelFormatter,
    listings: HashMap<FuncId, Listing<'a>>,
    out: String,
}

/// The text of an image that was made with notes.
pub(crate) fn disassemble(program: &Program, image: &Image) -> String {
    let references = image.references.iter();
    let names = references.map(|to| (u64::from(to.end()), symbol_name(program, to.symbol)));
    let mut formatter =
        IntelFormatter::with_options(Some(Box::new(References(names.collect()))), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    let mut disassembler = Disassembler {
        symbols: &Symbols::new(program),
        program,
        code: &image.code,
        formatter,
        listings: HashMap::new(),
        out: String::new(),
    };
    for noted in notes::routines(image.notes()) {
        disassembler.routine(&noted).expect("a string takes any text");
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
                Note::Inst(func, inst) if latest.replace(note) != Some(note) => {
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
        let bytes = &self.code[start as usize..end as usize];
        for instruction in Decoder::with_ip(64, bytes, start.into(), DecoderOptions::NONE) {
            let (at, mut text) = (instruction.ip(), String::new());
            self.formatter.format(&instruction, &mut text);
            match beside.take() {
                Some(ir) => writeln!(self.out, "{at:>#8x}  {text:<38} ; {ir}")?,
                None => writeln!(self.out, "{at:>#8x}  {text}")?,
            }
        }
        Ok(())
    }
}
