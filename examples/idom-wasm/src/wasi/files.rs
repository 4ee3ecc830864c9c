//! Descriptors: the standard streams, and files that are read under one directory.
//!
//! Every path is resolved by `cap-std`, which refuses those that lead out of the directory.

use super::abi::{Errno, Guest, Result};
use cap_std::fs::{Dir, File, FileType, Metadata};
use cap_std::time::SystemTime;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};

/// The name under which the program finds its directory.
const ROOT_NAME: &[u8] = b".";

const LOOKUP_FOLLOWS_LINKS: u32 = 1;
const OPEN_DIRECTORY: u32 = 2;
const RIGHT_TO_WRITE: u64 = 1 << 6;
const RIGHTS_TO_SEEK: u64 = 1 << 2 | 1 << 5;
const ALL_RIGHTS: u64 = (1 << 30) - 1;

#[derive(Clone, Copy)]
enum Kind {
    Unknown = 0,
    Terminal = 2,
    Directory = 3,
    File = 4,
    Link = 7,
}

#[derive(Debug)]
enum Descriptor {
    Input,
    Output,
    Errors,
    File(File),
    /// `listing` holds the directory's `dirent`s from when reading it last began.
    Dir {
        dir: Dir,
        is_root: bool,
        listing: Vec<Vec<u8>>,
    },
}

#[derive(Debug)]
pub(super) struct Files(Vec<Option<Descriptor>>);

impl Files {
    pub fn new(root: Option<Dir>) -> Files {
        let root = root.map(|dir| Descriptor::Dir { dir, is_root: true, listing: Vec::new() });
        Files(vec![
            Some(Descriptor::Input),
            Some(Descriptor::Output),
            Some(Descriptor::Errors),
            root,
        ])
    }

    /// Standard input fills only the first buffer, so that it never waits once it has something.
    pub fn fd_read(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        list: u32,
        count: u32,
        out: u32,
    ) -> Result {
        let buffers = guest.buffers(list, count)?;
        let mut total = 0;
        for (at, len) in buffers {
            let buffer = guest.bytes(at, len)?;
            let (read, may_wait) = match self.get(fd)? {
                Descriptor::Input => (io::stdin().read(buffer)?, true),
                Descriptor::File(file) => (file.read(buffer)?, false),
                Descriptor::Dir { .. } => return Err(Errno::IsDirectory),
                _ => return Err(Errno::BadFile),
            };
            total += read;
            if may_wait || read < buffer.len() {
                break;
            }
        }
        guest.write_size(out, total)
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
        let before = self.file(fd)?.stream_position()?;
        self.file(fd)?.seek(SeekFrom::Start(offset))?;
        let outcome = self.fd_read(guest, fd, list, count, out);
        self.file(fd)?.seek(SeekFrom::Start(before))?;
        outcome
    }

    pub fn fd_write(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        list: u32,
        count: u32,
        out: u32,
    ) -> Result {
        let stream: &mut dyn Write = match self.get(fd)? {
            Descriptor::Output => &mut io::stdout().lock(),
            Descriptor::Errors => &mut io::stderr().lock(),
            _ => return Err(Errno::BadFile),
        };
        let mut total = 0;
        for (at, len) in guest.buffers(list, count)? {
            stream.write_all(guest.bytes(at, len)?)?;
            total += len as usize;
        }
        stream.flush()?;
        guest.write_size(out, total)
    }

    pub fn fd_seek(
        &mut self,
        guest: &mut Guest<'_>,
        fd: u32,
        offset: u64,
        whence: u32,
        out: u32,
    ) -> Result {
        let to = match whence {
            0 => SeekFrom::Start(offset),
            1 => SeekFrom::Current(offset.cast_signed()),
            2 => SeekFrom::End(offset.cast_signed()),
            _ => return Err(Errno::Invalid),
        };
        guest.write_words(out, &[self.file(fd)?.seek(to)?])
    }

    pub fn fd_tell(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        guest.write_words(out, &[self.file(fd)?.stream_position()?])
    }

    pub fn fd_close(&mut self, _: &mut Guest<'_>, fd: u32) -> Result {
        self.0.get_mut(fd as usize).and_then(Option::take).map(drop).ok_or(Errno::BadFile)
    }

    pub fn fd_fdstat_get(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        let kind = self.get(fd)?.kind();
        // The C library takes a device that cannot seek for a terminal.
        let rights = match kind {
            Kind::File | Kind::Directory => ALL_RIGHTS,
            _ => ALL_RIGHTS & !RIGHTS_TO_SEEK,
        };
        guest.write_words(out, &[kind as u64, rights, ALL_RIGHTS])
    }

    pub fn fd_filestat_get(&mut self, guest: &mut Guest<'_>, fd: u32, out: u32) -> Result {
        let stat = match self.get(fd)? {
            Descriptor::File(file) => filestat(&file.metadata()?),
            Descriptor::Dir { dir, .. } => filestat(&dir.dir_metadata()?),
            stream => [0, 0, stream.kind() as u64, 1, 0, 0, 0, 0],
        };
        guest.write_words(out, &stat)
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
        let Descriptor::Dir { dir, listing, .. } = self.get(fd)? else {
            return Err(Errno::NotDirectory);
        };
        if cookie == 0 {
            *listing = list(dir)?;
        }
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
        _fd_flags: u32,
        out: u32,
    ) -> Result {
        if open_flags & !OPEN_DIRECTORY != 0 || rights & RIGHT_TO_WRITE != 0 {
            return Err(Errno::ReadOnly);
        }
        let (dir, path) = (self.dir(fd)?, guest.text(path, path_len)?);
        let opened = match kind(metadata(dir, path, lookup)?.file_type()) {
            Kind::Link => return Err(Errno::NotPermitted),
            Kind::Directory => {
                Descriptor::Dir { dir: dir.open_dir(path)?, is_root: false, listing: Vec::new() }
            }
            _ if open_flags == OPEN_DIRECTORY => return Err(Errno::NotDirectory),
            _ => Descriptor::File(dir.open(path)?),
        };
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
        let found = metadata(self.dir(fd)?, guest.text(path, path_len)?, lookup)?;
        guest.write_words(out, &filestat(&found))
    }

    fn get(&mut self, fd: u32) -> Result<&mut Descriptor> {
        self.0.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BadFile)
    }

    fn file(&mut self, fd: u32) -> Result<&mut File> {
        match self.get(fd)? {
            Descriptor::File(file) => Ok(file),
            _ => Err(Errno::NotSeekable),
        }
    }

    fn dir(&mut self, fd: u32) -> Result<&Dir> {
        match self.get(fd)? {
            Descriptor::Dir { dir, .. } => Ok(dir),
            _ => Err(Errno::NotDirectory),
        }
    }

    fn check_root(&mut self, fd: u32) -> Result {
        matches!(self.get(fd)?, Descriptor::Dir { is_root: true, .. })
            .then_some(())
            .ok_or(Errno::BadFile)
    }
}

impl Descriptor {
    fn kind(&self) -> Kind {
        match self {
            Descriptor::Input if io::stdin().is_terminal() => Kind::Terminal,
            Descriptor::Output if io::stdout().is_terminal() => Kind::Terminal,
            Descriptor::Errors if io::stderr().is_terminal() => Kind::Terminal,
            Descriptor::File(_) => Kind::File,
            Descriptor::Dir { .. } => Kind::Directory,
            _ => Kind::Unknown,
        }
    }
}

fn metadata(dir: &Dir, path: &str, lookup: u32) -> io::Result<Metadata> {
    if lookup & LOOKUP_FOLLOWS_LINKS != 0 { dir.metadata(path) } else { dir.symlink_metadata(path) }
}

fn kind(ty: FileType) -> Kind {
    match ty {
        _ if ty.is_dir() => Kind::Directory,
        _ if ty.is_file() => Kind::File,
        _ if ty.is_symlink() => Kind::Link,
        _ => Kind::Unknown,
    }
}

fn filestat(metadata: &Metadata) -> [u64; 8] {
    let nanoseconds = |time: io::Result<SystemTime>| {
        let elapsed =
            time.ok().and_then(|time| time.into_std().duration_since(std::time::UNIX_EPOCH).ok());
        elapsed.unwrap_or_default().as_nanos() as u64
    };
    let (accessed, modified) = (nanoseconds(metadata.accessed()), nanoseconds(metadata.modified()));
    [0, 0, kind(metadata.file_type()) as u64, 1, metadata.len(), accessed, modified, modified]
}

/// Each `dirent` holds the cookie of the next, an inode, the name's length, the kind and the name.
fn list(dir: &Dir) -> io::Result<Vec<Vec<u8>>> {
    let mut entries = vec![(".".into(), Kind::Directory), ("..".into(), Kind::Directory)];
    for entry in dir.entries()? {
        let entry = entry?;
        entries.push((entry.file_name(), kind(entry.file_type()?)));
    }
    let dirent = |(next, (name, kind)): (u64, (std::ffi::OsString, Kind))| {
        let header = [next, next, name.len() as u64 | (kind as u64) << 32];
        header.iter().flat_map(|word| word.to_le_bytes()).chain(name.into_encoded_bytes()).collect()
    };
    Ok((1..).zip(entries).map(dirent).collect())
}
