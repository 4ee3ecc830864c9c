//! Machine code as text. The bytes are decoded afresh, by yaxpeax-arm.

use std::collections::HashMap;
use std::ops::Range;
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

/// It holds the names of the symbols that instructions refer to, by the offset of each reference.
pub(crate) struct Decoder(HashMap<u32, String>);

impl Decoder {
    fn text(&self, bytes: &[u8], at: u32) -> String {
        let Ok(inst) = InstDecoder::default().decode(&mut U8Reader::new(bytes)) else {
            return "(bad)".to_owned();
        };
        let text = inst.to_string();
        let distance = inst.operands.iter().find_map(|operand| match operand {
            Operand::PCOffset(distance) => Some(*distance as i32),
            _ => None,
        });
        // A distance is the last operand, and starts with a `$`.
        let Some(((start, _), distance)) = text.split_once('$').zip(distance) else { return text };
        match self.0.get(&at) {
            Some(name) => format!("{start}{name}"),
            None => format!("{start}{:#x}", at.wrapping_add_signed(distance)),
        }
    }
}

impl crate::disassemble::Printer for Decoder {
    fn new(names: HashMap<u32, String>) -> Decoder {
        Decoder(names)
    }

    fn instructions(&mut self, bytes: &[u8], start: u32) -> Vec<(Range<u32>, String)> {
        let words = bytes.chunks(4).zip((start..).step_by(4));
        words.map(|(word, at)| (at..at + 4, self.text(word, at))).collect()
    }
}
