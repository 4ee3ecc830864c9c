//! The stack that Linux gives a new process: its arguments, environment and auxiliary vector.

use crate::Result;
use crate::elf::Program;
use crate::memory::{PAGE_BYTES, View};
use std::env;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};

const AT_NULL: u64 = 0;
const AT_PHDR: u64 = 3;
const AT_PHENT: u64 = 4;
const AT_PHNUM: u64 = 5;
const AT_PAGESZ: u64 = 6;
const AT_ENTRY: u64 = 9;
const AT_RANDOM: u64 = 25;

/// Gives the stack pointer.
pub fn fill_stack(memory: View<'_>, program: &Program<'_>, args: &[OsString]) -> Result<u64> {
    let mut stack = Stack { top: memory.space.heap_start, memory };
    let environment: Vec<OsString> =
        env::vars_os().map(|(name, value)| [name, value].join("=".as_ref())).collect();
    let mut words = vec![args.len() as u64];
    for strings in [args, &environment] {
        for string in strings {
            words.push(stack.push(&[string.as_encoded_bytes(), b"\0"].concat())?);
        }
        words.push(0);
    }
    let random = [0, 1].map(|half| RandomState::new().hash_one(half).to_le_bytes());
    let auxiliary = [
        [AT_PHDR, program.headers_address],
        [AT_PHENT, size_of::<object::elf::ProgramHeader64<object::LittleEndian>>() as u64],
        [AT_PHNUM, program.header_count as u64],
        [AT_PAGESZ, PAGE_BYTES],
        [AT_ENTRY, program.entry],
        [AT_RANDOM, stack.push(random.as_flattened())?],
        [AT_NULL, 0],
    ];
    words.extend(auxiliary.as_flattened());
    stack.push(&words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>())
}

struct Stack<'a> {
    memory: View<'a>,
    top: u64,
}

impl Stack<'_> {
    /// Gives the address of the copy, which is aligned as a stack pointer must be.
    fn push(&mut self, bytes: &[u8]) -> Result<u64> {
        self.top = self.top.saturating_sub(bytes.len() as u64) & !15;
        let fits = self.top >= self.memory.space.guard().end;
        let written = self.memory.write(self.top, bytes).filter(|()| fits);
        written.map(|()| self.top).ok_or_else(|| "the arguments do not fit the stack".into())
    }
}
