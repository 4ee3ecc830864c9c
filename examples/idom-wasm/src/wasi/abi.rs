//! WASI's error numbers, and checked access to the caller's memory.

use crate::runtime::span;
use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug)]
pub(super) enum Errno {
    Again = 6,
    BadFile = 8,
    Fault = 21,
    IllegalSequence = 25,
    Interrupted = 27,
    Invalid = 28,
    Io = 29,
    IsDirectory = 31,
    NameTooLong = 37,
    NoEntry = 44,
    NoSpace = 51,
    NotImplemented = 52,
    NotDirectory = 54,
    NotPermitted = 63,
    BrokenPipe = 64,
    ReadOnly = 69,
    NotSeekable = 70,
}

pub(super) type Result<T = ()> = std::result::Result<T, Errno>;

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            ErrorKind::WouldBlock => Errno::Again,
            ErrorKind::Interrupted => Errno::Interrupted,
            ErrorKind::InvalidInput => Errno::Invalid,
            ErrorKind::IsADirectory => Errno::IsDirectory,
            ErrorKind::InvalidFilename => Errno::NameTooLong,
            ErrorKind::NotFound => Errno::NoEntry,
            ErrorKind::StorageFull => Errno::NoSpace,
            ErrorKind::NotADirectory => Errno::NotDirectory,
            ErrorKind::PermissionDenied => Errno::NotPermitted,
            ErrorKind::BrokenPipe => Errno::BrokenPipe,
            ErrorKind::NotSeekable => Errno::NotSeekable,
            _ => Errno::Io,
        }
    }
}

/// The caller's memory. An address outside it is [`Errno::Fault`].
pub(super) struct Guest<'a>(pub &'a mut [u8]);

impl Guest<'_> {
    pub fn bytes(&mut self, at: u32, len: u32) -> Result<&mut [u8]> {
        self.0.get_mut(span(at, len)).ok_or(Errno::Fault)
    }

    pub fn text(&mut self, at: u32, len: u32) -> Result<&str> {
        str::from_utf8(self.bytes(at, len)?).map_err(|_| Errno::IllegalSequence)
    }

    pub fn write(&mut self, at: u32, bytes: &[u8]) -> Result {
        self.bytes(at, bytes.len() as u32)?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn write_size(&mut self, at: u32, size: usize) -> Result {
        self.write(at, &(size as u32).to_le_bytes())
    }

    /// Writes a record. Every one that is needed has a field, perhaps a padded one, each 8 bytes.
    pub fn write_words(&mut self, at: u32, words: &[u64]) -> Result {
        self.write(at, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    /// The address and length of each buffer in a list of `iovec`s that is not empty. As with
    /// POSIX, a list has at most 1,024.
    pub fn buffers(&mut self, at: u32, count: u32) -> Result<Vec<(u32, u32)>> {
        if count > 1024 {
            return Err(Errno::Invalid);
        }
        let words =
            self.bytes(at, count * 8)?.as_chunks().0.iter().map(|&iovec| u64::from_le_bytes(iovec));
        Ok(words
            .map(|word| (word as u32, (word >> 32) as u32))
            .filter(|buffer| buffer.1 > 0)
            .collect())
    }
}
