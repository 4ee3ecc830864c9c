//! The guest's memory, which is one slice of bytes.
//!
//! ```text
//! | read-only segments | writable segments | guard | stack | heap |
//! |<---------------------------- loads -------------------------->|
//!                      |<----------------- stores --------------->|
//! ```
//!
//! Loads and stores each have one range of addresses, so a check is one comparison with a constant.

use crate::Result;
use crate::decode::Direction;
use crate::elf::Program;
use memmap2::{MmapMut, MmapOptions};
use std::ops::Range;

pub const PAGE_BYTES: u64 = 4096;
/// From the start of the first segment to the end of the last.
const MAX_PROGRAM_BYTES: u64 = 4 << 30;
const GUARD_BYTES: u64 = 1 << 20;
const STACK_BYTES: u64 = 16 << 20;
const MIN_HEAP_BYTES: u64 = 64 << 20;
pub const MAX_HEAP_BYTES: u64 = 4 << 30;

/// Which addresses the guest may use. Translated code has these as constants.
#[derive(Clone, Copy)]
pub struct AddressSpace {
    start: u64,
    writable_start: u64,
    /// The end of the stack, too.
    pub heap_start: u64,
    pub end: u64,
}

impl AddressSpace {
    pub fn range(&self, direction: Direction) -> Range<u64> {
        match direction {
            Direction::Load => self.start..self.end,
            Direction::Store => self.writable_start..self.end,
        }
    }

    /// Where `address` is in the slice.
    pub fn index(&self, address: u64) -> usize {
        (address - self.start) as usize
    }

    /// Where the `len` bytes at `address` are in the slice, if the guest may use them.
    pub fn indices(&self, direction: Direction, address: u64, len: u64) -> Option<Range<usize>> {
        let (allowed, end) = (self.range(direction), address.checked_add(len)?);
        (allowed.start <= address && end <= allowed.end)
            .then(|| self.index(address)..self.index(end))
    }

    /// The stack pointers that mean an overflow. A guest's own stack may end with its last segment,
    /// so they start a page after that.
    pub fn guard(&self) -> Range<u64> {
        let end = self.heap_start - STACK_BYTES;
        end - GUARD_BYTES + PAGE_BYTES..end
    }

    /// Makes room for a heap that ends at `end`. Since all code is then translated again, it makes
    /// much more.
    pub fn grow(&mut self, end: u64) {
        let bytes = (8 * (end - self.heap_start)).clamp(MIN_HEAP_BYTES, MAX_HEAP_BYTES);
        self.end = self.heap_start + bytes.next_multiple_of(PAGE_BYTES);
    }
}

pub struct Memory {
    pub space: AddressSpace,
    /// It has room for the largest heap. A page takes memory only once it is used.
    pub bytes: MmapMut,
}

impl Memory {
    pub fn load(program: &Program<'_>) -> Result<Memory> {
        let segments = &program.segments;
        let (start, end) =
            (segments[0].addresses.start, segments[segments.len() - 1].addresses.end);
        if end - start > MAX_PROGRAM_BYTES {
            return Err(
                format!("the segments span more than 4 GiB, from {start:#x} to {end:#x}").into()
            );
        }
        let stack_start = end.next_multiple_of(PAGE_BYTES) + GUARD_BYTES;
        let writable = segments.iter().find(|segment| segment.is_writable);
        let page_of = |address| address - address % PAGE_BYTES;
        let space = AddressSpace {
            start: page_of(start),
            writable_start: writable.map_or(stack_start, |it| page_of(it.addresses.start)),
            heap_start: stack_start + STACK_BYTES,
            end: stack_start + STACK_BYTES,
        };
        let len = space.index(space.heap_start + MAX_HEAP_BYTES);
        let mut bytes = (MmapOptions::new().len(len).no_reserve_swap().map_anon())
            .map_err(|error| format!("cannot reserve {len} bytes of address space: {error}"))?;
        for segment in segments {
            let to = &mut bytes[space.index(segment.addresses.start)..][..segment.bytes.len()];
            to.copy_from_slice(segment.bytes);
        }
        Ok(Memory { space, bytes })
    }

    pub fn view(&mut self) -> View<'_> {
        View { space: self.space, bytes: &mut self.bytes }
    }
}

/// How Rust code reaches the memory, whether it owns that or has it from translated code.
pub struct View<'a> {
    pub space: AddressSpace,
    pub bytes: &'a mut [u8],
}

impl View<'_> {
    pub fn readable(&self, address: u64, len: u64) -> Option<&[u8]> {
        Some(&self.bytes[self.space.indices(Direction::Load, address, len)?])
    }

    pub fn writable(&mut self, address: u64, len: u64) -> Option<&mut [u8]> {
        Some(&mut self.bytes[self.space.indices(Direction::Store, address, len)?])
    }

    /// Copies `bytes` to `address`, if the guest may write there.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.writable(address, bytes.len() as u64).map(|to| to.copy_from_slice(bytes))
    }
}
