//! Mappings for code, and the file through which code is written. None is ever both writable and
//! executable.
//!
//! The kernel replaces a mapping in one step, so other threads can run its code meanwhile.

use super::instructions::synchronise;
use super::page_size;
use crate::os::Placement;
use crate::os::unix::{CODE, DATA, Pages};
use libc::{MAP_FIXED, MAP_POPULATE, PROT_READ, c_int, c_void};
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicUsize, Ordering};

impl Placement {
    /// The kernel picks other addresses if something is in the way.
    fn hint(self, len: usize) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let Placement::NeverUsed = self else { return 0 };
        // The kernel maps near the stack, so the addresses half way to it are free, and as random.
        let first = ((&raw const len).addr() / 2).next_multiple_of(page_size());
        _ = NEXT.compare_exchange(0, first, Ordering::Relaxed, Ordering::Relaxed);
        NEXT.fetch_add(len.next_multiple_of(page_size()), Ordering::Relaxed)
    }
}

impl Pages {
    fn anonymous(len: usize, access: c_int, flags: c_int, place: Placement) -> io::Result<Pages> {
        Pages::map(place.hint(len), len, access, flags)
    }

    /// Zeros, to be replaced with code.
    pub fn reserve(len: usize, placement: Placement) -> io::Result<Pages> {
        // `perf` hears of memory that is mapped executable, and not of what is moved there later.
        let access = if matches!(placement, Placement::NeverUsed) { CODE } else { PROT_READ };
        Pages::anonymous(len, access, 0, placement)
    }

    /// Zeros that can be written, and take no memory until they are.
    pub fn writable(len: usize) -> io::Result<Pages> {
        Pages::anonymous(len, DATA, libc::MAP_NORESERVE, Placement::Anywhere)
    }

    /// Lets `fill` write all of a new mapping, and only then makes it executable.
    pub fn executable(
        len: usize,
        placement: Placement,
        fill: impl FnOnce(&mut [u8]),
    ) -> io::Result<Pages> {
        let pages = Pages::filled(len, MAP_POPULATE, placement, fill)?;
        synchronise(pages.bytes()).map(|()| pages)
    }

    /// The same, without synchronising the instruction caches.
    fn filled(
        len: usize,
        flags: c_int,
        placement: Placement,
        fill: impl FnOnce(&mut [u8]),
    ) -> io::Result<Pages> {
        let pages = Pages::anonymous(len, DATA, flags, placement)?;
        // SAFETY: the mapping is writable, and nothing else knows its address.
        fill(unsafe { std::slice::from_raw_parts_mut(pages.pointer().cast(), len) });
        // SAFETY: the mapping is ours, and no longer borrowed.
        checked(unsafe { libc::mprotect(pages.pointer(), len, CODE) })?;
        Ok(pages)
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: every mapping can be read, and this process changes none while it is borrowed. In a
        // forked child the parent may still fill the holes of a chunk, but their bytes are only copied.
        unsafe { std::slice::from_raw_parts(self.pointer().cast(), self.len) }
    }

    /// Replaces the memory with a copy of its first `used` bytes, which has `code` at `offset`.
    pub fn replace_with_copy(&self, used: usize, offset: usize, code: &[u8]) -> io::Result<()> {
        let copy = Pages::filled(self.len, 0, Placement::Anywhere, |copy| {
            copy[..used].copy_from_slice(&self.bytes()[..used]);
            copy[offset..][..code.len()].copy_from_slice(code);
        })?;
        let (len, flags) = (self.len, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: both mappings are ours, and the code that may be running is the same in both.
        mapped(unsafe { libc::mremap(copy.pointer(), len, len, flags, self.pointer()) })?;
        std::mem::forget(copy);
        synchronise(&self.bytes()[offset..][..code.len()])
    }

    /// Replaces the memory with a new file that has a copy of its first `used` bytes.
    pub fn replace_with_file(&self, used: usize) -> io::Result<CodeFile> {
        within_file_size_limit(self.len)?;
        let (mut file, owner) = (memory_file()?, ThisProcess::new()?);
        file.set_len(self.len as u64)?;
        file.write_all_at(&self.bytes()[..used], 0)?;
        let mark = file.seek(SeekFrom::Start(1 << 62 | self.start as u64))?;
        // A debugger can put a breakpoint only in a private mapping.
        let flags = libc::MAP_PRIVATE | MAP_FIXED;
        // SAFETY: the mapping is ours, and the code that may be running is the same in the file.
        mapped(unsafe { libc::mmap(self.pointer(), self.len, CODE, flags, file.as_raw_fd(), 0) })?;
        Ok(CodeFile { file: ManuallyDrop::new(file), mark, owner })
    }
}

/// The file that some [`Pages`] map.
#[derive(Debug)]
pub(crate) struct CodeFile {
    /// The program may close every descriptor, and then open another file under this number.
    file: ManuallyDrop<File>,
    /// The file's position, which our writes do not move and no other file has.
    mark: u64,
    /// A child that is made without `fork`'s handlers still has the descriptor.
    owner: ThisProcess,
}

impl CodeFile {
    fn is_ours(&self) -> bool {
        (&*self.file).stream_position().is_ok_and(|position| position == self.mark)
    }

    /// Makes `code` appear at `offset` of `pages`. After an error the file is of no more use.
    pub fn write(&self, pages: &Pages, offset: usize, code: &[u8]) -> io::Result<()> {
        if self.owner.is_another() || !self.is_ours() {
            return Err(io::ErrorKind::NotFound.into());
        }
        within_file_size_limit(offset + code.len())?;
        self.file.write_all_at(code, offset as u64)?;
        // A page that has had a breakpoint is a copy, and no longer follows the file.
        let written = &pages.bytes()[offset..][..code.len()];
        if written == code { synchronise(written) } else { Err(io::ErrorKind::InvalidData.into()) }
    }
}

impl Drop for CodeFile {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}

/// Knows whether it has been inherited, with no system call: the kernel gives a child zeros for it.
#[derive(Debug)]
struct ThisProcess(Pages);

impl ThisProcess {
    fn new() -> io::Result<ThisProcess> {
        let page = Pages::writable(1)?;
        // SAFETY: the page is ours, and can be written.
        unsafe {
            // Linux before 4.14 refuses, and then only the handlers of `fork` protect the file.
            libc::madvise(page.pointer(), page.len, libc::MADV_WIPEONFORK);
            page.pointer().cast::<u8>().write(1);
        }
        Ok(ThisProcess(page))
    }

    fn is_another(&self) -> bool {
        self.0.bytes() == [0]
    }
}

fn memory_file() -> io::Result<File> {
    let create = |flags: libc::c_uint| {
        // SAFETY: the name ends in a zero.
        checked(unsafe { libc::syscall(libc::SYS_memfd_create, c"idom".as_ptr(), flags) } as c_int)
    };
    // The seal forbids only `execve`. New kernels may insist on it, and old ones do not know it.
    let number = create(libc::MFD_CLOEXEC | libc::MFD_NOEXEC_SEAL);
    let number = number.or_else(|_| create(libc::MFD_CLOEXEC))?;
    // SAFETY: the descriptor is new.
    let file = unsafe { File::from_raw_fd(number) };
    // A program that has closed a standard stream expects its number to be free. A clone avoids it.
    if number <= libc::STDERR_FILENO { file.try_clone() } else { Ok(file) }
}

/// A write past the limit would raise `SIGXFSZ`, and the limit can be lowered at any time.
fn within_file_size_limit(size: usize) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live local.
    checked(unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) })?;
    if size as u64 <= limit.rlim_cur { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

fn checked(status: c_int) -> io::Result<c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

fn mapped(start: *mut c_void) -> io::Result<usize> {
    let failed = start == libc::MAP_FAILED;
    if failed { Err(io::Error::last_os_error()) } else { Ok(start.expose_provenance()) }
}
