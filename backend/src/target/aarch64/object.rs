//! What ELF and DWARF call this machine and its registers.

use super::Aarch64;
use super::encode::{standalone, text_alignment};
use crate::object::{Elf, Fill};
use gimli::{AArch64, Register};
use object::elf::{R_AARCH64_ADR_GOT_PAGE, R_AARCH64_LD64_GOT_LO12_NC, SectionFlags};

pub(super) const ELF: Elf<Aarch64> = Elf {
    architecture: object::Architecture::Aarch64,
    text_alignment,
    // There is no such mark, but a linker puts sections that it does not know after those that it does.
    large_section: SectionFlags(0),
    far_relocations: &[
        Fill { offset: 0, kind: R_AARCH64_ADR_GOT_PAGE, addend: 0 },
        Fill { offset: 4, kind: R_AARCH64_LD64_GOT_LO12_NC, addend: 0 },
    ],
    stack_pointer: AArch64::SP,
    return_address: AArch64::X30,
    pushed_by_call: 0,
    // The vector registers start at 64.
    register: |reg| Register(u16::from(reg.0 / 32 * 64 + reg.0 % 32)),
    enter_from_c: standalone::enter_from_c,
    load_message: standalone::load_message,
    print_and_abort: standalone::print_and_abort,
    memmove: standalone::memmove,
    memset: standalone::memset,
    abort: standalone::abort,
};
