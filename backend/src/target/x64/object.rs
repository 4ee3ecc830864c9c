//! What ELF and DWARF call this machine and its registers.

use super::registers::{RAX, RBP, RBX, RDI, RSI, RSP, number};
use crate::repr::Reg;
use gimli::{Register, X86_64};

pub(crate) const ARCHITECTURE: object::Architecture = object::Architecture::X86_64;
/// Marks a section that need not lie within 2 GiB of the code.
pub(crate) const LARGE_SECTION: object::elf::SectionFlags = object::elf::SectionFlags(0x1000_0000);
/// A reference holds the distance from its end, and a relocation gives that from its start.
pub(crate) const REFERENCE_BYTES: u32 = 4;

pub(crate) const STACK_POINTER: Register = X86_64::RSP;
pub(crate) const RETURN_ADDRESS: Register = X86_64::RA;

/// DWARF's name for a register that a note can hold. From `r8` on it is the hardware's number.
pub(crate) fn register(reg: Reg) -> Register {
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
