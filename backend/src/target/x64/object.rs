//! What ELF and DWARF call this machine and its registers.

use super::X64;
use super::encode::{standalone, substitutes};
use super::registers::{RAX, RBP, RBX, RDI, RSI, RSP, number};
use crate::object::{Elf, Fill};
use crate::repr::Reg;
use gimli::{Register, X86_64};

pub(super) const ELF: Elf<X64> = Elf {
    architecture: object::Architecture::X86_64,
    text_alignment: |_| 64,
    large_section: object::elf::SectionFlags(0x1000_0000),
    // A reference holds the distance from its end, and a relocation gives that from its start.
    far_relocations: &[Fill { offset: 0, kind: object::elf::R_X86_64_GOTPCREL, addend: -4 }],
    stack_pointer: X86_64::RSP,
    return_address: X86_64::RA,
    pushed_by_call: 8,
    register,
    enter_from_c: standalone::enter_from_c,
    load_message: standalone::load_message,
    print_and_abort: standalone::print_and_abort,
    memmove: substitutes::memmove,
    memset: substitutes::memset,
    abort: substitutes::abort,
};

/// From `r8` on it is the hardware's number.
fn register(reg: Reg) -> Register {
    match reg {
        RAX => X86_64::RAX,
        RSP => X86_64::RSP,
        RBX => X86_64::RBX,
        RBP => X86_64::RBP,
        RSI => X86_64::RSI,
        RDI => X86_64::RDI,
        _ => Register(number(reg).into()),
    }
}
