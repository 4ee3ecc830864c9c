//! Writes ELF files.

use crate::assembler::Code;

pub const TEXT: u64 = 0x1_0000;
pub const DATA: u64 = 0x10_0000;
/// The second half of the data, which starts as zeros.
pub const REPORTS: u64 = 0x18_0000;
pub const DATA_END: u64 = 0x20_0000;

pub const READ_EXECUTE: u32 = 5;
pub const READ_WRITE: u32 = 6;
pub const READ_WRITE_EXECUTE: u32 = 7;

#[derive(Clone)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub address: u64,
    pub size: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Executable {
    pub entry: u64,
    pub segments: Vec<Segment>,
}

impl Executable {
    pub fn new(code: &Code, data: &[u64]) -> Executable {
        let text: Vec<u8> = code.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let data = data.iter().flat_map(|word| word.to_le_bytes()).collect();
        let segment =
            |flags, address, size, bytes| Segment { kind: 1, flags, address, size, bytes };
        let text = segment(READ_EXECUTE, TEXT, text.len() as u64, text);
        Executable {
            entry: TEXT,
            segments: vec![text, segment(READ_WRITE, DATA, DATA_END - DATA, data)],
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let count = self.segments.len() as u64;
        let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
        let mut put = |fields: &[(u64, usize)]| {
            fields.iter().for_each(|&(value, size)| file.extend(&value.to_le_bytes()[..size]));
        };
        put(&[(2, 2), (243, 2), (1, 4), (self.entry, 8), (64, 8), (0, 8), (0, 4)]);
        put(&[(64, 2), (56, 2), (count, 2), (0, 6)]);
        let mut offset = 64 + 56 * count;
        for Segment { kind, flags, address, size, bytes } in &self.segments {
            put(&[((*kind).into(), 4), ((*flags).into(), 4), (offset, 8), (*address, 8)]);
            put(&[(*address, 8), (bytes.len() as u64, 8), (*size, 8), (1, 8)]);
            offset += bytes.len() as u64;
        }
        self.segments.iter().for_each(|segment| file.extend(&segment.bytes));
        file
    }
}
