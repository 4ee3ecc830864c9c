//! Memory for code. No page is ever both writable and executable.
//!
//! A chunk is a section with one lasting view, which can only be read and run. Each module is written
//! through a second view, which cannot be run and is gone before the module is used. So the protection
//! of code never changes, and other threads can run its neighbours meanwhile.

use super::api::{self, non_null};
use crate::os::{Backing, Placement};
use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut, with_exposed_provenance, with_exposed_provenance_mut};

pub(crate) const HAS_CHUNKS: bool = true;

/// The memory of one large module, which is freed when this is dropped.
#[derive(Debug)]
pub(crate) struct Pages(Range<usize>);

impl Pages {
    /// Lets `fill` write all of some new memory, and only then makes it executable.
    pub fn executable(len: usize, _: Placement, fill: impl FnOnce(&mut [u8])) -> io::Result<Pages> {
        let kind = api::MEM_RESERVE | api::MEM_COMMIT;
        // SAFETY: without an address, the call changes no memory that exists.
        let start =
            non_null(unsafe { api::VirtualAlloc(null_mut(), len, kind, api::PAGE_READWRITE) })?;
        let pages = Pages(start.expose_provenance()..start.addr() + len);
        // SAFETY: the memory is writable, and nothing else knows its address.
        fill(unsafe { std::slice::from_raw_parts_mut(start, len) });
        // SAFETY: the memory is ours, and no longer borrowed.
        if unsafe { api::VirtualProtect(start, len, api::PAGE_EXECUTE_READ, &mut 0) } == 0 {
            return Err(io::Error::last_os_error());
        }
        announce_code(start.addr(), len);
        Ok(pages)
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and whoever runs its code keeps it alive.
        unsafe { api::VirtualFree(with_exposed_provenance_mut(self.0.start), 0, api::MEM_RELEASE) };
    }
}

/// Windows asks for this. Where it emulates x86-64, that is how it learns to translate the code again.
fn announce_code(start: usize, len: usize) {
    // SAFETY: the call changes no memory.
    unsafe {
        api::FlushInstructionCache(api::GetCurrentProcess(), with_exposed_provenance(start), len)
    };
}

/// The address of a mapping of all of a section, which ends when this is dropped.
#[derive(Debug)]
struct View(usize);

impl View {
    fn of(section: &OwnedHandle, access: u32) -> io::Result<View> {
        // SAFETY: the handle is open, and the call changes no memory that exists.
        let start = unsafe { api::MapViewOfFile(section.as_raw_handle(), access, 0, 0, 0) };
        Ok(View(non_null(start)?.expose_provenance()))
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the view is ours, and whoever runs its code keeps it alive.
        unsafe { api::UnmapViewOfFile(with_exposed_provenance(self.0)) };
    }
}

#[derive(Debug)]
pub(crate) struct Chunk {
    code: View,
    len: usize,
    section: OwnedHandle,
}

impl Chunk {
    /// Zeros, to be replaced with code.
    pub fn reserve(len: usize, _: Placement) -> io::Result<Chunk> {
        // This only bounds what the views may ask for.
        let (file, most_access) = (api::INVALID_HANDLE_VALUE, api::PAGE_EXECUTE_READWRITE);
        // SAFETY: the section has no name, so it is new, and its handle is ours.
        let section = unsafe {
            let handle = api::CreateFileMappingW(file, null(), most_access, 0, len as u32, null());
            OwnedHandle::from_raw_handle(non_null(handle)?)
        };
        let code = View::of(&section, api::FILE_MAP_READ | api::FILE_MAP_EXECUTE)?;
        Ok(Chunk { code, len, section })
    }

    pub fn range(&self) -> Range<usize> {
        self.code.0..self.code.0 + self.len
    }
}

/// Writes to the open chunk, from when that is opened.
#[derive(Debug)]
pub(crate) struct ChunkWriter;

impl ChunkWriter {
    /// It interrupts the other cores, so that none still has instructions that were in the chunk's holes.
    pub fn new(_: Backing) -> ChunkWriter {
        api::FlushProcessWriteBuffers();
        ChunkWriter
    }

    /// Makes `code` appear at `offset`.
    pub fn write(
        &mut self,
        chunk: &Chunk,
        _used: impl FnOnce() -> usize,
        offset: usize,
        code: &[u8],
    ) -> io::Result<()> {
        assert!(offset + code.len() <= chunk.len);
        let writable = View::of(&chunk.section, api::FILE_MAP_WRITE)?;
        let to = with_exposed_provenance_mut::<u8>(writable.0 + offset);
        // SAFETY: the bytes are in the view, and no module has them.
        unsafe { to.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        drop(writable);
        announce_code(chunk.code.0 + offset, code.len());
        Ok(())
    }
}
