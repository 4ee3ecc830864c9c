//! The routines through which Rust enters generated code, and through which a trap leaves it.
//!
//! An entry is `extern "sysv64" fn(context, words, function) -> bool`, and gives whether the call
//! trapped. It saves every register that its caller relies on, and the stack pointer. A trap puts
//! that stack pointer back and returns from the entry, so it skips only generated frames.

use super::assembler::Assembler;
use super::format::{Opcode, Rm};
use super::frame::{Frame, context};
use super::mnemonics::Flags;
use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::notes::Routine;
use crate::x64::abi::{self, Carrier, Carriers, ContextField};
use crate::x64::{Reg, RegSet, Size};
use idom_builder::Signature;

const WORDS: Reg = Reg::RBX;

fn entry_frame(bytes: u32) -> Frame {
    Frame::new(abi::CALLEE_SAVED | RegSet::of(&[abi::CONTEXT]), bytes, true)
}

/// Writes the routines. It can be reused.
#[derive(Debug, Default)]
pub(crate) struct Routines(pub(super) Assembler);

impl Routines {
    /// Appends the entry for functions of `signature`, and gives its offset.
    pub fn entry(&mut self, signature: &Signature, image: &mut Image) -> u32 {
        let (asm, (arg_bytes, result_bytes)) = (&mut self.0, abi::stack_bytes(signature));
        let frame = entry_frame(arg_bytes + result_bytes);
        asm.begin(0, Routine::Runtime("idom_entry"), image);
        let overflow = asm.label();
        frame.save(asm);
        asm.copy(abi::CONTEXT, Reg::RDI);
        asm.copy(WORDS, Reg::RSI);
        asm.copy(abi::CALLEE, Reg::RDX);
        asm.store(context(ContextField::SavedStack), Reg::RSP);
        frame.check(asm, overflow);
        frame.open(asm);

        load_arguments(asm, signature);
        asm.call_at(Rm::Reg(abi::CALLEE));
        store_results(asm, signature, arg_bytes);
        asm.constant(Reg::RAX, 0, Flags::Free);
        frame.close(asm);
        frame.restore_and_return(asm);
        asm.bind(overflow);
        asm.call(Symbol::TrapExit);
        asm.append_to(image)
    }

    /// Appends the routine that trap stubs call, and gives its offset. It reports `image_address`.
    pub fn trap_exit(&mut self, image_address: u64, image: &mut Image) -> u32 {
        let asm = &mut self.0;
        asm.begin(0, Routine::Runtime("idom_trap"), image);
        asm.op(Opcode::plain(0x8f), 0, context(ContextField::TrapAddress));
        asm.constant(Reg::RAX, image_address, Flags::Free);
        asm.store(context(ContextField::TrapImage), Reg::RAX);
        asm.load(Reg::RSP, context(ContextField::SavedStack));
        asm.constant(Reg::RAX, 1, Flags::Free);
        entry_frame(0).restore_and_return(asm);
        asm.append_to(image)
    }
}

fn load_arguments(asm: &mut Assembler, signature: &Signature) {
    for ((_, carrier), word) in Carriers::for_args().assign(signature.params()).zip(words()) {
        match carrier {
            Carrier::Reg(reg) => asm.load(reg, word),
            Carrier::Stack(offset) => {
                asm.load(Reg::RAX, word);
                asm.store(Rm::at(Reg::RSP, offset as i32), Reg::RAX);
            }
        }
    }
}

/// Each result fills its word, extended with zeros.
fn store_results(asm: &mut Assembler, signature: &Signature, arg_bytes: u32) {
    let mut carriers = Carriers::for_results(arg_bytes);
    for ((ty, carrier), word) in carriers.assign(signature.results()).zip(words()) {
        let mut result = Reg::R10;
        match carrier {
            Carrier::Reg(reg) if reg.is_float() => asm.float_to_bits(Size::of(ty), result, reg),
            Carrier::Reg(reg) => result = reg,
            Carrier::Stack(offset) => {
                asm.zero_extend(Size::of(ty), result, Rm::at(Reg::RSP, offset as i32))
            }
        }
        asm.store(word, result);
    }
}

fn words() -> impl Iterator<Item = Rm> {
    (0..).step_by(8).map(|offset| Rm::at(WORDS, offset))
}
