//! The routines through which Rust enters generated code, and through which a trap leaves it.
//!
//! An entry saves every register that its caller relies on, and the stack pointer. A trap first lets
//! Rust walk the stack. It then goes to the handler that Rust found, or else puts that stack pointer
//! back and returns from the entry.

use super::Assembler;
use super::frame::{Frame, check_stack, descend};
use super::memory::context;
use crate::repr::*;
use crate::target::aarch64::Short;
use crate::target::aarch64::registers::{
    CALLEE, CONTEXT, FP, SP, SPARE, VECTOR_SCRATCH, is_float, x,
};
use crate::target::aarch64::word::*;
use idom_builder::Signature;

const WORDS: Reg = x(19);

fn entry_frame(conventions: &Conventions) -> Frame {
    Frame::new(conventions.runtime.callee_saved, [0; 5])
}

/// A register in which a word of `width` can go from memory to memory.
fn through(width: Width) -> Reg {
    if width.is_vector() { VECTOR_SCRATCH[0] } else { SPARE }
}

pub(crate) fn entry(asm: &mut Assembler, signature: &Signature, conventions: &Conventions) {
    let mut args = Carriers::for_args(conventions.own);
    let room = i64::from(args.stack_for(signature).next_multiple_of(16));
    let (frame, overflow) = (entry_frame(conventions), asm.label());

    frame.open(asm);
    for (to, &from) in
        [CONTEXT, WORDS, CALLEE].into_iter().zip(conventions.runtime.args[Class::Int])
    {
        asm.copy(to, from);
    }
    asm.store(context(ContextField::SavedStack), FP);
    let overflows = check_stack(asm, room);
    asm.jump(Some(overflows), overflow);
    descend(asm, room, frame.size + room);

    for (width, carrier, word) in args.words(signature.params()) {
        let reg = if let Carrier::Reg(reg) = carrier { reg } else { through(width) };
        asm.load_whole(width, reg, (WORDS, word.into()));
        if let Carrier::Stack(offset) = carrier {
            asm.store_whole(width, (SP, offset.into()), reg);
        }
    }
    asm.word(BLR.n(CALLEE));
    frame.deeper(room).after_call(asm, args.popped());
    // Each scalar fills its word, extended with zeros.
    for (width, carrier, word) in args.for_results().words(signature.results()) {
        let mut result = through(width);
        match carrier {
            Carrier::Reg(reg) if is_float(reg) && width == Width::F32 => {
                asm.word(FMOV_TO_INT.d(result).n(reg));
            }
            Carrier::Reg(reg) => result = reg,
            Carrier::Stack(offset) if width.is_vector() => {
                asm.load_whole(width, result, (SP, offset.into()))
            }
            Carrier::Stack(offset) => {
                asm.access(
                    Access::int(AccessKind::Load, width.size()),
                    result,
                    (SP, offset.into()),
                );
            }
        }
        asm.store_whole(width, (WORDS, word.into()), result);
    }
    asm.move_stack(room);
    asm.note(Note::Depth(frame.size as i32));
    leave(asm, frame, false);

    frame.note_open(asm);
    asm.bind(overflow);
    asm.call(Symbol::TrapExit);
}

fn leave(asm: &mut Assembler, frame: Frame, has_trapped: bool) {
    asm.constant(x(0), has_trapped.into());
    frame.close(asm, 0);
    asm.word(RET);
}

/// Its record puts the stub's return address just below the stack pointer of the stub.
pub(crate) fn trap_exit(asm: &mut Assembler, conventions: &Conventions) {
    let (args, uncaught) = (conventions.runtime.args[Class::Int], asm.label());
    let resume_at = |asm: &mut Assembler, field| {
        asm.load(SPARE, context(field));
        asm.offset_by(SP, SPARE, 0);
    };
    Frame::new(RegSet::EMPTY, [0; 5]).open(asm);
    asm.copy(args[0], CONTEXT);
    asm.offset_by(args[1], SP, 8);
    asm.call(Symbol::Raise);
    asm.jump(Some(Short::Test(CBZ.wide().d(x(0)))), uncaught);
    resume_at(asm, ContextField::Entry);
    asm.word(BR.n(x(0)));

    asm.bind(uncaught);
    resume_at(asm, ContextField::SavedStack);
    entry_frame(conventions).note_open(asm);
    leave(asm, entry_frame(conventions), true);
}
