//! The routines that an object file has in place of our run-time library.

use super::entry::Routines;
use super::format::Rm;
use super::frame::Frame;
use super::mnemonics::Flags;
use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::machine::Alu;
use crate::repr::notes::{Note, Routine};
use crate::x64::abi::ContextField;
use crate::x64::{Reg, RegSet, Size};
use std::collections::HashMap;

pub(crate) const ENTER_FROM_C: Routine = Routine::Runtime("idom_enter_from_c");

pub(super) const SYSCALL: [u8; 2] = [0x0f, 0x05];
const WRITE: u64 = 1;
const STANDARD_ERROR: u64 = 2;

impl Routines {
    /// Appends `fn(entry, words, function)`, which calls `entry` with no limit on stack or fuel.
    pub fn enter_from_c(&mut self, image: &mut Image) {
        let asm = &mut self.0;
        let frame = Frame::new(RegSet::EMPTY, ContextField::TrapImage as u32 + 8, true);
        let field = |field: ContextField| Rm::at(Reg::RSP, field as i32);
        asm.begin(0, ENTER_FROM_C, image);
        frame.open(asm);
        asm.store_immediate(Size::Qword, field(ContextField::StackLimit), 0);
        asm.store_immediate(Size::Qword, field(ContextField::Fuel), -1);
        asm.copy(Reg::RAX, Reg::RDI);
        asm.copy(Reg::RDI, Reg::RSP);
        asm.call_at(Rm::Reg(Reg::RAX));
        frame.close(asm);
        frame.restore_and_return(asm);
        asm.append_to(image);
    }

    /// Appends a routine that prints one of `messages` and aborts. Gives its offset for each.
    pub fn aborts(&mut self, messages: &[String], image: &mut Image) -> Vec<u32> {
        let asm = &mut self.0;
        asm.begin(0, Routine::Runtime("idom_trap"), image);
        let (print, mut texts, mut ways_in) = (asm.label(), Vec::new(), HashMap::new());
        for message in messages {
            ways_in.entry(message).or_insert_with(|| {
                let (way_in, text) = (asm.mark(), asm.label());
                asm.lea(Size::Qword, Reg::RSI, Rm::Label(text));
                asm.constant(Reg::RDX, message.len() as u64, Flags::Free);
                asm.jump(None, print);
                texts.push((text, message));
                way_in
            });
        }
        asm.bind(print);
        asm.constant(Reg::RDI, STANDARD_ERROR, Flags::Free);
        asm.constant(Reg::RAX, WRITE, Flags::Free);
        asm.raw(&SYSCALL);
        // A function that calls nothing leaves the stack unaligned.
        Frame::new(RegSet::of(&[Reg::RBP]), 0, false).save(asm);
        asm.copy(Reg::RBP, Reg::RSP);
        asm.note(Note::DepthFrom(Reg::RBP));
        asm.alu_immediate(Alu::And, Size::Qword, Rm::Reg(Reg::RSP), -16);
        asm.call(Symbol::Abort);
        for (text, message) in texts {
            asm.bind(text);
            asm.raw(message.as_bytes());
        }
        let start = asm.append_to(image);
        messages.iter().map(|message| start + asm.offset(ways_in[message])).collect()
    }
}
