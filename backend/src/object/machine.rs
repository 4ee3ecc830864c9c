//! What a target says of itself to ELF and DWARF, and the routines that it writes for an object.

use crate::pipeline::emit::{Assembler, Label};
use crate::repr::Reg;
use crate::target::Target;
use gimli::Register;

pub(crate) struct Elf<T: Target> {
    pub architecture: object::Architecture,
    /// The alignment that this many bytes of code need.
    pub text_alignment: fn(usize) -> u64,
    /// Marks a section that need not lie near the code.
    pub large_section: object::elf::SectionFlags,
    /// Those of one reference through the linker's table of addresses.
    pub far_relocations: &'static [Fill],
    pub stack_pointer: Register,
    pub return_address: Register,
    /// The bytes of return address that a call puts on the stack.
    pub pushed_by_call: i32,
    /// DWARF's name for a register that a note can hold.
    pub register: fn(Reg) -> Register,
    /// Writes `fn(entry, words, function)`, which calls `entry` with no limits.
    pub enter_from_c: Write<T>,
    /// Writes what takes the address and the length of a message for `print_and_abort`.
    pub load_message: fn(&mut Assembler<T>, Label, usize),
    pub print_and_abort: Write<T>,
    /// These write our own versions of C functions. They take the same arguments, and give no result.
    pub memmove: Write<T>,
    pub memset: Write<T>,
    pub abort: Write<T>,
}

pub(crate) type Write<T> = fn(&mut Assembler<T>);

/// One relocation of a reference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fill {
    /// From the start of the reference.
    pub offset: u32,
    pub kind: object::elf::RelocationType,
    pub addend: i64,
}
