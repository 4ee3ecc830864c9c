//! A copy of the guest's executable segments, from which code is translated.
//!
//! Translation happens while generated code has borrowed the guest's memory, so it cannot read that.
//! RISC-V lets a store to code go unseen until the next `fence.i`, which makes a new copy.

use crate::Result;
use crate::decode::{INST_BYTES, Inst, decode};
use crate::memory::Memory;
use std::ops::Range;

/// A table has at most 2^27 entries, and each instruction has one.
const MAX_BYTES: u64 = INST_BYTES << 27;

#[derive(PartialEq, Eq)]
pub struct Text {
    /// The address of the table's first entry.
    pub start: u64,
    /// The number of its entries.
    pub len: usize,
    /// Addresses and bytes, in order.
    segments: Vec<(u64, Vec<u8>)>,
}

impl Text {
    /// `segments` are in order.
    pub fn copy(memory: &Memory, segments: impl Iterator<Item = Range<u64>>) -> Result<Text> {
        let segments: Vec<Range<u64>> = segments.collect();
        let start = segments.first().map_or(0, |first| first.start - first.start % INST_BYTES);
        let end = segments.last().map_or(0, |last| last.end);
        if end - start > MAX_BYTES {
            return Err(
                format!("the code spans more than 512 MiB, from {start:#x} to {end:#x}").into()
            );
        }
        let index = |address| memory.space.index(address);
        let copy =
            |it: Range<u64>| (it.start, memory.bytes[index(it.start)..index(it.end)].to_vec());
        let segments = segments.into_iter().map(copy).collect();
        Ok(Text { start, len: ((end - start) / INST_BYTES) as usize, segments })
    }

    /// The table's entry for the instruction at `pc`, if there is one.
    pub fn entry(&self, pc: u64) -> Option<usize> {
        self.word(pc).map(|_| ((pc - self.start) / INST_BYTES) as usize)
    }

    pub fn address(&self, entry: usize) -> u64 {
        self.start + entry as u64 * INST_BYTES
    }

    pub fn word(&self, pc: u64) -> Option<u32> {
        let index = self.segments.partition_point(|&(start, _)| start <= pc).checked_sub(1)?;
        let (start, bytes) = &self.segments[index];
        let word = bytes.get((pc - start) as usize..)?.first_chunk()?;
        pc.is_multiple_of(INST_BYTES).then(|| u32::from_le_bytes(*word))
    }

    pub fn inst(&self, pc: u64) -> Option<Inst> {
        Some(decode(self.word(pc)?, pc))
    }
}
