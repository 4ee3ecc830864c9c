//! The calls on descriptors: the standard streams, and what is read under one directory.

use super::abi::{Errno, Guest, Result};
use super::descriptor::{Descriptor, Direction, Flags, Target};
use super::host;
use super::open::{Request, metadata};
use super::status::{Kind, dirents, filestat};
use cap_std::fs::Dir;
use std::io::{self, ErrorKind, IoSlice, Read, SeekFrom, Write};
use std::ops::Range;

/// The name under which the program finds its directory.
const ROOT_NAME: &[u8] = b".";

const FROM_START: u32 = 0;
const FROM_CURRENT: u32 = 1;
const FROM_END: u32 = 2;

#[derive(Debug)]
pub(super) struct Files(Vec<Option<Descriptor>>);

impl Files {
    /// A standard stream that cannot be copied starts closed.
    pub fn new(root: Option<Dir>) -> Files {
        Files(vec![
            Descriptor::of_stream(io::stdin(), Direction::Read).ok(),
            Descriptor::of_stream(io::stdout(), Direction::Write).ok(),
            Descriptor::of_stream(io::stderr(), Direction::Write).ok(),
            root.map(Descriptor::of_root),
        ])
    }

    /// Only a regular file fills more than one buffer, so a read never waits once it has something.
    pub fn fd_read(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        list: u32,
        count: u32,
        out: u32,
    ) -> Result {
        let file = self.get(fd)?.file_to(Direction::Read)?;
        let mut buffers = guest.buffers(list, count)?;
        if buffers.len() > 1 && host::kind_of(file)? != Kind::File {
            buffers.truncate(1);
        }
        guest.report_size(out, |memory| fill(memory, buffers, |buffer, _| { file }.read(buffer)))
    }

    pub fn fd_pread(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        list: u32,
        count: u32,
        offset: u64,
        out: u32,
    ) -> Result {
        let file = self.get(fd)?.file_to(Direction::Read)?;
        let mut buffers = guest.buffers(list, count)?;
        if buffers.is_empty() {
            // The host still checks the offset, and that the file can seek.
            buffers.push(0..0);
        }
        let read = |buffer: &mut [u8], done| host::read_at(file, buffer, offset + done as u64);
        guest.report_size(out, |memory| fill(memory, buffers, read))
    }

    pub fn fd_write(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        list: u32,
        count: u32,
        out: u32,
    ) -> Result {
        let file = self.get(fd)?.file_to(Direction::Write)?;
        let buffers = guest.buffers(list, count)?;
        guest.report_size(out, |memory| {
            let slices: Vec<_> = buffers.into_iter().map(|at| IoSlice::new(&memory[at])).collect();
            Ok(uninterrupted(|| { file }.write_vectored(&slices))?)
        })
    }

    pub fn fd_seek(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        offset: u64,
        whence: u32,
        out: u32,
    ) -> Result {
        let Target::File(file, _) = &self.get(fd)?.target else { return Err(Errno::BadFile) };
        let to = match whence {
            FROM_START => SeekFrom::Start(offset),
            FROM_CURRENT => SeekFrom::Current(offset.cast_signed()),
            FROM_END => SeekFrom::End(offset.cast_signed()),
            _ => return Err(Errno::Invalid),
        };
        // A wild address must not move the position.
        guest.bytes(out, 8)?;
        guest.write_words(out, &[host::seek(file, to)?])
    }

    pub fn fd_tell(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        self.fd_seek(guest, fd, 0, FROM_CURRENT, out)
    }

    pub fn fd_close(&mut self, _: &mut Guest<'_>, fd: u32) -> Result {
        self.0.get_mut(fd as usize).and_then(Option::take).map(drop).ok_or(Errno::BadFile)
    }

    pub fn fd_fdstat_get(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        guest.write_words(out, &self.get(fd)?.fdstat()?)
    }

    pub fn fd_filestat_get(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        guest.write_words(out, &filestat(&self.get(fd)?.metadata()?))
    }

    pub fn fd_prestat_get(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        self.check_root(fd)?;
        guest.write_words(out, &[(ROOT_NAME.len() as u64) << 32])
    }

    pub fn fd_prestat_dir_name(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        at: u32,
        len: u32,
    ) -> Result {
        self.check_root(fd)?;
        if (len as usize) < ROOT_NAME.len() {
            Err(Errno::NameTooLong)
        } else {
            guest.write(at, ROOT_NAME)
        }
    }

    pub fn fd_readdir(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        at: u32,
        len: u32,
        cookie: u64,
        out: u32,
    ) -> Result {
        let directory = self.get(fd)?.directory()?;
        let listing = match &mut directory.listing {
            Some(listing) if cookie != 0 => listing,
            stale => stale.insert(dirents(&directory.dir)?),
        };
        let rest = listing.get(cookie as usize..).unwrap_or_default();
        let bytes: Vec<u8> = rest.iter().flatten().copied().take(len as usize).collect();
        guest.write(at, &bytes)?;
        guest.write_size(out, bytes.len())
    }

    #[expect(clippy::too_many_arguments, reason = "WASI's own signature")]
    pub fn path_open(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        lookup: u32,
        path: u32,
        path_len: u32,
        open_flags: u32,
        rights: u64,
        _inherited_rights: u64,
        flags: u32,
        out: u32,
    ) -> Result {
        let dir = &self.get(fd)?.directory()?.dir;
        let request = Request { lookup, open_flags, rights, flags: Flags::new(flags)? };
        let opened = request.open(dir, guest.text(path, path_len)?)?;
        let free = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        guest.write_size(out, free)?;
        self.0.resize_with(self.0.len().max(free + 1), || None);
        self.0[free] = Some(opened);
        Ok(())
    }

    pub fn path_filestat_get(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        lookup: u32,
        path: u32,
        path_len: u32,
        out: u32,
    ) -> Result {
        let found = metadata(&self.get(fd)?.directory()?.dir, guest.text(path, path_len)?, lookup)?;
        guest.write_words(out, &filestat(&found))
    }

    fn get(&mut self, fd: u32) -> Result<&mut Descriptor> {
        self.0.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BadFile)
    }

    fn check_root(&mut self, fd: u32) -> Result {
        let is_root = self.get(fd)?.directory().is_ok_and(|directory| directory.is_root);
        is_root.then_some(()).ok_or(Errno::BadFile)
    }
}

/// Fills `buffers` until a read falls short, and gives the total. `read` is told the total so far.
/// An error after the first bytes is left for the next call to meet.
fn fill(
    memory: &mut [u8],
    buffers: Vec<Range<usize>>,
    read: impl Fn(&mut [u8], usize) -> io::Result<usize>,
) -> Result<usize> {
    let mut total = 0;
    for buffer in buffers {
        match uninterrupted(|| read(&mut memory[buffer.clone()], total)) {
            Ok(len) if len == buffer.len() => total += len,
            Err(error) if total == 0 => return Err(error.into()),
            short => return Ok(total + short.unwrap_or(0)),
        }
    }
    Ok(total)
}

/// Repeats `transfer` for as long as a signal interrupts it.
fn uninterrupted(mut transfer: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match transfer() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
