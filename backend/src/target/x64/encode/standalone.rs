//! The routines that an object file has in place of our run-time library.

use super::format::Rm;
use super::{Assembler, Flags, Frame};
use crate::repr::*;
use crate::target::x64::Alu;
use crate::target::x64::conventions::SYSTEM_V;
use crate::target::x64::registers::{RAX, RBP, RDI, RDX, RSI, RSP};
use std::collections::HashMap;

pub(crate) const ENTER_FROM_C: Routine = Routine::Runtime("idom_enter_from_c");

pub(super) const SYSCALL: [u8; 2] = [0x0f, 0x05];
/// Where the context starts in the frame that holds it.
const CONTEXT_START: i32 = -(ContextField::Interrupted as i32);
const WRITE: u64 = 1;
const STANDARD_ERROR: u64 = 2;

impl Assembler {
    /// Appends `fn(entry, words, function)`, which calls `entry` with no limits.
    pub fn enter_from_c(&mut self, image: &mut Image) {
        let asm = self;
        let size = CONTEXT_START + ContextField::Payload as i32 + 8;
        let frame = Frame::new(RegSet::EMPTY, &SYSTEM_V, size as u32, true);
        let field = |field: ContextField| Rm::at(RSP, CONTEXT_START + field as i32);
        asm.begin(0, ENTER_FROM_C, image);
        frame.open(asm);
        asm.store_immediate(Size::B64, field(ContextField::StackLimit), 0);
        asm.store_immediate(Size::B64, field(ContextField::Fuel), -1);
        asm.store_immediate(Size::B64, field(ContextField::Interrupted), 0);
        asm.copy(RAX, RDI);
        asm.lea(Size::B64, RDI, Rm::at(RSP, CONTEXT_START));
        asm.call_at(Rm::Reg(RAX));
        frame.leave(asm);
        asm.append_to(image);
    }

    /// Appends a routine that prints one of `messages` and aborts. Gives its offset for each.
    pub fn aborts(&mut self, messages: &[String], image: &mut Image) -> Vec<u32> {
        let asm = self;
        asm.begin(0, Routine::TRAP, image);
        let (print, mut texts, mut ways_in) = (asm.label(), Vec::new(), HashMap::new());
        for message in messages {
            ways_in.entry(message).or_insert_with(|| {
                let (way_in, text) = (asm.mark(), asm.label());
                asm.lea(Size::B64, RSI, Rm::Label(text));
                asm.constant(RDX, message.len() as u64, Flags::Free);
                asm.jump(None, print);
                texts.push((text, message));
                way_in
            });
        }
        asm.bind(print);
        asm.constant(RDI, STANDARD_ERROR, Flags::Free);
        asm.constant(RAX, WRITE, Flags::Free);
        asm.raw(&SYSCALL);
        // A function that calls nothing leaves the stack unaligned.
        Frame::new(RegSet::of(&[RBP]), &SYSTEM_V, 0, false).save(asm);
        asm.copy(RBP, RSP);
        asm.note(Note::DepthFrom(RBP));
        asm.alu_immediate(Alu::And, Size::B64, Rm::Reg(RSP), -16);
        asm.call(Symbol::Abort);
        for (text, message) in texts {
            asm.bind(text);
            asm.raw(message.as_bytes());
        }
        let start = asm.append_to(image);
        messages.iter().map(|message| start + asm.offset(ways_in[message])).collect()
    }
}
