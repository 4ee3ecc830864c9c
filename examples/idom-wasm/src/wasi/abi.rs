//! WASI's error numbers, and checked access to the caller's memory.

use super::host;
use crate::runtime::span;
use std::io::{self, ErrorKind};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, expect(dead_code, reason = "only Unix gives some of these"))]
pub(super) enum Errno {
    Access = 2,
    Again = 6,
    BadFile = 8,
    ConnectionReset = 15,
    Quota = 19,
    Exists = 20,
    Fault = 21,
    FileTooLarge = 22,
    IllegalSequence = 25,
    Interrupted = 27,
    Invalid = 28,
    Io = 29,
    IsDirectory = 31,
    Loop = 32,
    TooManyDescriptors = 33,
    NameTooLong = 37,
    TooManyFiles = 41,
    NoEntry = 44,
    NoMemory = 48,
    NoSpace = 51,
    NotImplemented = 52,
    NotDirectory = 54,
    NoDevice = 60,
    Overflow = 61,
    NotPermitted = 63,
    BrokenPipe = 64,
    ReadOnly = 69,
    NotSeekable = 70,
}

pub(super) type Result<T = ()> = std::result::Result<T, Errno>;

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match (host::errno(&error), error.kind()) {
            (Some(errno), _) => errno,
            // This is how `cap-std` refuses a path that leads out of its directory.
            (None, ErrorKind::PermissionDenied) => Errno::NotPermitted,
            (None, ErrorKind::InvalidInput) => Errno::Invalid,
            (None, _) => Errno::Io,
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

    /// Where each buffer lies in a list of `iovec`s, unless it is empty. As with POSIX, a list has
    /// at most 1,024, and their total length must fit the call's result.
    pub fn buffers(&mut self, at: u32, count: u32) -> Result<Vec<Range<usize>>> {
        if count > 1024 {
            return Err(Errno::Invalid);
        }
        let words =
            self.bytes(at, count * 8)?.as_chunks().0.iter().map(|&iovec| u64::from_le_bytes(iovec));
        let buffers = words.map(|word| span(word as u32, (word >> 32) as u32));
        let buffers: Vec<_> = buffers.filter(|buffer| !buffer.is_empty()).collect();
        if buffers.iter().any(|buffer| buffer.end > self.0.len()) {
            return Err(Errno::Fault);
        }
        let total: usize = buffers.iter().map(Range::len).sum();
        u32::try_from(total).map(|_| buffers).map_err(|_| Errno::Invalid)
    }

    /// Writes at `out` the size that `transfer` gives. If `out` is wild, nothing is transferred.
    pub fn report_size(
        &mut self,
        out: u32,
        transfer: impl FnOnce(&mut [u8]) -> Result<usize>,
    ) -> Result {
        self.bytes(out, 4)?;
        let size = transfer(self.0)?;
        self.write_size(out, size)
    }
}
