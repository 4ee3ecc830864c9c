//! The routines that an object file has in place of our run-time library, and of the C functions
//! whose names it exports.

use super::{Assembler, Frame};
use crate::pipeline::emit::Label;
use crate::repr::*;
use crate::target::aarch64::registers::{CALLEE, SP, SPARE, ZERO, x};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Cond, Short};

const WRITE: u64 = 64;
const GETTID: u64 = 178;
const TKILL: u64 = 130;
const STANDARD_ERROR: u64 = 2;
const SIGABRT: u64 = 6;

pub(crate) fn enter_from_c(asm: &mut Assembler) {
    let frame = Frame::new(RegSet::EMPTY, [0, ContextField::OBJECT_BYTES, 0, 0, 0]);
    let start = frame.area(Area::Words).1 + i64::from(ContextField::BYTES_BELOW);
    frame.open(asm);
    asm.constant(SPARE, u64::MAX);
    for (field, value) in [
        (ContextField::Interrupted, ZERO),
        (ContextField::StackLimit, ZERO),
        (ContextField::Fuel, SPARE),
    ] {
        asm.store((SP, start + field as i64), value);
    }
    asm.copy(CALLEE, x(0));
    asm.offset_by(x(0), SP, start);
    asm.word(BLR.n(CALLEE));
    frame.close(asm, 0);
    asm.word(RET);
}

fn system_call(asm: &mut Assembler, number: u64) {
    asm.constant(x(8), number);
    asm.word(SVC);
}

pub(crate) fn load_message(asm: &mut Assembler, text: Label, len: usize) {
    asm.jump(Some(Short::Address(x(1))), text);
    asm.constant(x(2), len as u64);
}

pub(crate) fn print_and_abort(asm: &mut Assembler) {
    asm.constant(x(0), STANDARD_ERROR);
    system_call(asm, WRITE);
    Frame::new(RegSet::EMPTY, [0; 5]).open(asm);
    asm.call(Symbol::Abort);
}

/// Stores a byte at each index of `x0` below `x2`. The index is in `x3`, and moves by `x4`.
fn each_byte(asm: &mut Assembler, byte: Reg, fetch: impl FnOnce(&mut Assembler, Word)) {
    let (again, done) = (asm.label(), asm.label());
    let at_index = |kind| {
        Access::int(kind, Size::B8).indexed(Sign::Unsigned, Size::B64, false).d(byte).m(x(3))
    };
    asm.bind(again);
    asm.word(SUBS.wide().d(ZERO).n(x(3)).m(x(2)));
    asm.jump_if(Cond::HS, done);
    fetch(asm, at_index(AccessKind::Load));
    asm.word(at_index(AccessKind::Store).n(x(0)));
    asm.word(ADD.wide().d(x(3)).n(x(3)).m(x(4)));
    asm.jump(None, again);
    asm.bind(done);
    asm.word(RET);
}

fn forwards(asm: &mut Assembler) {
    asm.constant(x(3), 0);
    asm.constant(x(4), 1);
}

/// It copies backwards if the destination starts inside the source.
pub(crate) fn memmove(asm: &mut Assembler) {
    let copy = asm.label();
    forwards(asm);
    asm.word(SUB.wide().d(x(5)).n(x(0)).m(x(1)));
    asm.word(SUBS.wide().d(ZERO).n(x(5)).m(x(2)));
    asm.jump_if(Cond::HS, copy);
    asm.offset_by(x(3), x(2), -1);
    asm.constant(x(4), u64::MAX);
    asm.bind(copy);
    each_byte(asm, x(5), |asm, load| asm.word(load.n(x(1))));
}

pub(crate) fn memset(asm: &mut Assembler) {
    forwards(asm);
    each_byte(asm, x(1), |_, _| {});
}

/// If the process survives the signal, an invalid instruction ends it.
pub(crate) fn abort(asm: &mut Assembler) {
    system_call(asm, GETTID);
    asm.constant(x(1), SIGABRT);
    system_call(asm, TKILL);
    asm.word(UDF);
}
