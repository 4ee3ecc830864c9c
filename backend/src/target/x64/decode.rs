//! Machine code as text in Intel's syntax. The bytes are decoded afresh, by iced-x86.

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, SymbolResolver, SymbolResult,
};
use std::collections::HashMap;
use std::ops::Range;

/// The names of the symbols that instructions refer to, by the offset of each reference.
struct Names(HashMap<u32, String>);

impl SymbolResolver for Names {
    fn symbol(
        &mut self,
        inst: &Instruction,
        _: u32,
        _: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let name = self.0.get(&(inst.next_ip32().checked_sub(4)?))?;
        Some(SymbolResult::with_str(address, name))
    }
}

pub(crate) struct Intel(IntelFormatter);

impl crate::disassemble::Printer for Intel {
    fn new(names: HashMap<u32, String>) -> Intel {
        let mut formatter = IntelFormatter::with_options(Some(Box::new(Names(names))), None);
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);
        Intel(formatter)
    }

    fn instructions(&mut self, bytes: &[u8], start: u32) -> Vec<(Range<u32>, String)> {
        let line = |inst: Instruction| {
            let mut text = String::new();
            self.0.format(&inst, &mut text);
            (inst.ip32()..inst.next_ip32(), text)
        };
        Decoder::with_ip(64, bytes, start.into(), DecoderOptions::NONE).iter().map(line).collect()
    }
}
