//! Strings. They are interned, so generated code compares them by address.

use super::{Vm, error};
use crate::layout::*;
use crate::syntax::{LiteralId, Program};
use hashbrown::{DefaultHashBuilder, HashTable};
use idom::{Roots, Trap};
use std::hash::BuildHasher;
use std::mem;

/// Every string there is. The set does not keep any alive.
#[derive(Default)]
pub struct Strings {
    /// The address and the hash of each.
    set: HashTable<(usize, u64)>,
    hasher: DefaultHashBuilder,
    /// Where two strings are joined, before it is known whether the result is new.
    scratch: Vec<u8>,
}

pub fn text(memory: &Memory, string: usize) -> &[u8] {
    &bytemuck::cast_slice(&memory[string + 1..])[..Header(memory[string]).payload()]
}

impl Strings {
    pub fn with_literals(program: &Program, area: &StaticArea, memory: &mut Memory) -> Strings {
        let mut strings = Strings::default();
        for (index, text) in program.literals.iter().enumerate() {
            let hash = strings.hasher.hash_one(text);
            strings.insert(memory, area.literal(LiteralId(index)), text, hash);
        }
        strings
    }

    fn insert(&mut self, memory: &mut Memory, string: usize, text: &[u8], hash: u64) {
        memory[string] = Header::new(Kind::String).with_payload(text.len()).0;
        bytemuck::cast_slice_mut(&mut memory[string + 1..])[..text.len()].copy_from_slice(text);
        self.set.insert_unique(hash, (string, hash), |&(_, hash)| hash);
    }

    /// After a collection, follows the strings that were copied and forgets those that were not.
    pub fn sweep(&mut self, memory: &Memory, heap_start: usize) {
        self.set.retain(|(string, _)| {
            let header = Header(memory[*string]);
            if header.kind() == Kind::Moved {
                *string = header.payload();
            }
            header.kind() == Kind::Moved || *string < heap_start
        });
    }
}

/// `left + right`, where they are not both numbers.
pub fn concatenate(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    left: Word,
    right: Word,
) -> Result<Word, Trap> {
    let mut joined = mem::take(&mut vm.strings.scratch);
    joined.clear();
    for operand in [left, right] {
        if Header::of(memory, operand).kind() != Kind::String {
            return Err(error("Operands must be two numbers or two strings."));
        }
        joined.extend_from_slice(text(memory, operand as usize));
    }
    let hash = vm.strings.hasher.hash_one(&joined);
    let is_same = |&(string, other): &_| other == hash && text(memory, string) == joined;
    let string = match vm.strings.set.find(hash, is_same) {
        Some(&(string, _)) => string,
        None => {
            let string = vm.allocate(roots, memory, string_words(joined.len()), &mut [])?;
            vm.strings.insert(memory, string, &joined, hash);
            string
        }
    };
    vm.strings.scratch = joined;
    Ok(string as Word)
}
