//! Tells Windows about the frames of some code, for as long as it lives.
//!
//! Exceptions, debuggers and profilers all read these tables, so every module has one. A table never
//! grows. It is of the growable kind because that is withdrawn by a handle, rather than by a search.

use super::api;
use crate::target::x64::unwind::RuntimeFunction;
use std::io;
use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance_mut};

/// Must be dropped before the code that it describes.
#[derive(Debug)]
pub(crate) struct FunctionTable {
    handle: usize,
    _entries: Vec<RuntimeFunction>,
}

impl FunctionTable {
    /// The offsets in `entries` are from the start of `code`, which also holds what they refer to.
    pub fn new(entries: Vec<RuntimeFunction>, code: Range<usize>) -> io::Result<FunctionTable> {
        let (mut handle, first, count) =
            (null_mut(), entries.as_ptr().cast(), entries.len() as u32);
        // SAFETY: the entries are in order, and stay where they are until `drop` takes them back.
        let status = unsafe {
            api::RtlAddGrowableFunctionTable(&mut handle, first, count, count, code.start, code.end)
        };
        if status < 0 {
            return Err(io::Error::from_raw_os_error(api::RtlNtStatusToDosError(status) as i32));
        }
        Ok(FunctionTable { handle: handle.expose_provenance(), _entries: entries })
    }
}

impl Drop for FunctionTable {
    fn drop(&mut self) {
        // SAFETY: `new` registered it.
        unsafe { api::RtlDeleteGrowableFunctionTable(with_exposed_provenance_mut(self.handle)) };
    }
}

/// Windows has no use for DWARF's unwind tables. Only the debugger gets them.
#[cfg(feature = "debug-info")]
#[derive(Debug)]
pub(crate) struct Unwinding;

#[cfg(feature = "debug-info")]
impl Unwinding {
    pub fn new(_table: Vec<u8>, _chunk: Option<Range<usize>>) -> io::Result<Unwinding> {
        Ok(Unwinding)
    }
}
