//! Our own versions of the C functions that code calls, for an object that exports their names.
//!
//! A linker would bind our calls to such an export, which may mean anything or be their caller.

use super::assembler::Assembler;
use super::entry::Routines;
use super::format::Rm;
use super::mnemonics::Flags;
use super::standalone::SYSCALL;
use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::machine::Alu;
use crate::repr::notes::Routine;
use crate::x64::{Cond, Reg, Size};

const REP_MOVSB: [u8; 2] = [0xf3, 0xa4];
const REP_STOSB: [u8; 2] = [0xf3, 0xaa];
const STD: u8 = 0xfd;
const CLD: u8 = 0xfc;
const UD2: [u8; 2] = [0x0f, 0x0b];
const GETTID: u64 = 186;
const TKILL: u64 = 200;
const SIGABRT: u64 = 6;

/// A function of the C library that compiled code relies on.
#[derive(Clone, Copy)]
pub(crate) struct LibraryFunction {
    pub symbol: Symbol,
    pub name: &'static str,
    /// It takes the same arguments, and gives no result.
    pub substitute: Routine,
    write: fn(&mut Assembler),
}

pub(crate) const LIBRARY_FUNCTIONS: [LibraryFunction; 3] = [
    LibraryFunction {
        symbol: Symbol::Memmove,
        name: "memmove",
        substitute: Routine::Runtime("idom_memmove"),
        write: memmove,
    },
    LibraryFunction {
        symbol: Symbol::Memset,
        name: "memset",
        substitute: Routine::Runtime("idom_memset"),
        write: memset,
    },
    LibraryFunction {
        symbol: Symbol::Abort,
        name: "abort",
        substitute: Routine::Runtime("idom_abort"),
        write: abort,
    },
];

impl Routines {
    /// Appends the substitute for `function`.
    pub fn substitute(&mut self, function: LibraryFunction, image: &mut Image) {
        self.0.begin(0, function.substitute, image);
        (function.write)(&mut self.0);
        self.0.append_to(image);
    }
}

/// It copies backwards if the destination starts inside the source.
fn memmove(asm: &mut Assembler) {
    let copy = asm.label();
    asm.copy(Reg::RCX, Reg::RDX);
    asm.copy(Reg::RAX, Reg::RDI);
    asm.alu(Alu::Sub, Size::Qword, Reg::RAX, Rm::Reg(Reg::RSI));
    asm.alu(Alu::Cmp, Size::Qword, Reg::RAX, Rm::Reg(Reg::RCX));
    asm.jump(Some(Cond::AboveEq), copy);
    for start in [Reg::RDI, Reg::RSI] {
        let last = Rm::Memory { base: Some(start), index: Some((Reg::RCX, 0)), displacement: -1 };
        asm.lea(Size::Qword, start, last);
    }
    asm.byte(STD);
    asm.bind(copy);
    asm.raw(&REP_MOVSB);
    asm.byte(CLD);
    asm.ret();
}

fn memset(asm: &mut Assembler) {
    asm.copy(Reg::RAX, Reg::RSI);
    asm.copy(Reg::RCX, Reg::RDX);
    asm.raw(&REP_STOSB);
    asm.ret();
}

/// If the process survives the signal, an invalid instruction ends it.
fn abort(asm: &mut Assembler) {
    asm.constant(Reg::RAX, GETTID, Flags::Free);
    asm.raw(&SYSCALL);
    asm.copy(Reg::RDI, Reg::RAX);
    asm.constant(Reg::RSI, SIGABRT, Flags::Free);
    asm.constant(Reg::RAX, TKILL, Flags::Free);
    asm.raw(&SYSCALL);
    asm.raw(&UD2);
}
