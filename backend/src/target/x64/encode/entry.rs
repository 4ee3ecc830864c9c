//! The routines through which Rust enters generated code, and through which a trap leaves it.
//!
//! An entry saves every register that its caller relies on, and the stack pointer. A trap first lets
//! Rust walk the stack. It then goes to the handler that Rust found, or else puts that stack pointer
//! back and returns from the entry. Either way it skips only generated frames.

use super::format::Rm;
use super::frame::{Frame, context};
use super::{Assembler, Flags};
use crate::repr::*;
use crate::target::x64::registers::{CALLEE, CONTEXT, R10, RAX, RBX, RSP, SCRATCH, is_float};
use crate::target::x64::{Alu, Cond};
use idom_builder::Signature;

const WORDS: Reg = RBX;

pub(crate) fn entry(asm: &mut Assembler, signature: &Signature, conventions: &Conventions) {
    let mut args = Carriers::for_args(conventions.own);
    let frame = Frame::new(RegSet::ALL, conventions.runtime, args.stack_for(signature), true);
    let overflow = asm.label();
    frame.mark(asm, FrameState::default());
    frame.save(asm);
    for (to, &from) in
        [CONTEXT, WORDS, CALLEE].into_iter().zip(conventions.runtime.args[Class::Int])
    {
        asm.copy(to, from);
    }
    asm.store(context(ContextField::SavedStack), RSP);
    let overflows = frame.check(asm);
    asm.jump(Some(overflows), overflow);
    frame.open(asm);

    for (width, carrier, offset) in args.words(signature.params()) {
        let word = Rm::at(WORDS, offset);
        match carrier {
            Carrier::Reg(reg) => asm.load_whole(width, reg, word),
            Carrier::Stack(offset) => {
                asm.load_whole(width, SCRATCH, word);
                asm.store_whole(width, Rm::at(RSP, offset as i32), SCRATCH);
            }
        }
    }
    asm.call_at(Rm::Reg(CALLEE));
    frame.after_call(asm, args.popped());
    // Each scalar fills its word, extended with zeros.
    for (width, carrier, word) in args.for_results().words(signature.results()) {
        let mut result = if width.is_vector() { SCRATCH } else { R10 };
        match carrier {
            Carrier::Reg(reg) if is_float(reg) && !width.is_vector() => {
                asm.float_to_bits(width.size(), result, reg)
            }
            Carrier::Reg(reg) => result = reg,
            Carrier::Stack(offset) if width.is_vector() => {
                asm.load_whole(width, result, Rm::at(RSP, offset as i32))
            }
            Carrier::Stack(offset) => {
                asm.zero_extend(width.size(), result, Rm::at(RSP, offset as i32))
            }
        }
        asm.store_whole(width, Rm::at(WORDS, word), result);
    }
    asm.constant(RAX, 0, Flags::Free);
    frame.leave(asm);
    asm.bind(overflow);
    asm.call(Symbol::TrapExit);
    asm.after_last_call();
}

pub(crate) fn trap_exit(asm: &mut Assembler, conventions: &Conventions) {
    let (args, shadow) = (conventions.runtime.args[Class::Int], conventions.runtime.shadow_bytes);
    let frame = Frame::new(RegSet::EMPTY, conventions.runtime, 0, true);
    frame.mark(asm, FrameState::default());
    asm.copy(args[0], CONTEXT);
    asm.copy(args[1], RSP);
    frame.save(asm);
    asm.alu_immediate(Alu::And, Size::B64, Rm::Reg(RSP), -16);
    if shadow > 0 {
        asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), shadow as i32);
    }
    asm.call(Symbol::Raise);
    let uncaught = asm.label();
    asm.compare_with_zero(Size::B64, RAX);
    asm.jump(Some(Cond::Eq), uncaught);
    if let Some(pointer) = conventions.own.frame_pointer {
        let state = Frame::with_handlers(conventions.own).state();
        asm.load(R10, context(ContextField::Table));
        asm.lea(Size::B64, pointer, Rm::at(R10, -8 * state.pushed.len() as i32));
        frame.mark(asm, state);
    }
    asm.load(RSP, context(ContextField::Entry));
    asm.jump_at(Rm::Reg(RAX));
    asm.bind(uncaught);
    frame.mark(asm, frame.state());
    asm.load(RSP, context(ContextField::SavedStack));
    let entry = Frame::new(RegSet::ALL, conventions.runtime, 0, true);
    entry.mark(asm, FrameState { pointer: None, ..entry.state() });
    asm.constant(RAX, 1, Flags::Free);
    entry.restore_and_return(asm);
}

#[cfg(native)]
pub(crate) fn jump_far(asm: &mut Assembler, address: u64) {
    asm.constant(RAX, address, Flags::Free);
    asm.jump_at(Rm::Reg(RAX));
}

#[cfg(all(test, native, target_arch = "x86_64"))]
mod tests;
