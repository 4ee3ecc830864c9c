//! The records that describe files: `filestat` and `dirent`.

use super::host::{self, FileTypeExt, MetadataExt};
use cap_std::fs::{Dir, FileType, Metadata};
use std::ffi::OsString;
use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

/// WASI has no kind for a pipe, so that is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unknown = 0,
    BlockDevice = 1,
    CharacterDevice = 2,
    Directory = 3,
    File = 4,
    Socket = 6,
    Link = 7,
}

impl From<FileType> for Kind {
    fn from(ty: FileType) -> Kind {
        match ty {
            _ if ty.is_block_device() => Kind::BlockDevice,
            _ if ty.is_char_device() => Kind::CharacterDevice,
            _ if ty.is_dir() => Kind::Directory,
            _ if ty.is_file() => Kind::File,
            _ if ty.is_socket() => Kind::Socket,
            _ if ty.is_symlink() => Kind::Link,
            _ => Kind::Unknown,
        }
    }
}

/// A time that WASI cannot hold becomes the nearest that it can.
pub(super) fn filestat(file: &Metadata) -> [u64; 8] {
    let time = |time: SystemTime| {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        since.as_nanos().try_into().unwrap_or(u64::MAX)
    };
    let [accessed, modified] =
        [file.accessed(), file.modified()].map(|it| it.map_or(0, |it| time(it.into_std())));
    [
        file.dev(),
        file.ino(),
        Kind::from(file.file_type()) as u64,
        file.nlink(),
        file.len(),
        accessed,
        modified,
        host::changed(file).map_or(modified, time),
    ]
}

/// Each `dirent` holds the cookie of the next, an inode, the name's length, the kind and the name.
/// No path leads above a descriptor, so its `..` is itself, as at the root of a file system.
pub(super) fn dirents(dir: &Dir) -> io::Result<Vec<Vec<u8>>> {
    let own = dir.dir_metadata()?.ino();
    let mut entries = Vec::from([".", ".."].map(|name| (name.into(), own, Kind::Directory)));
    for entry in dir.entries()? {
        let entry = entry?;
        entries.push((entry.file_name(), host::inode(&entry)?, entry.file_type()?.into()));
    }
    let dirent = |(next, (name, inode, kind)): (u64, (OsString, u64, Kind))| {
        let header = [next, inode, name.len() as u64 | (kind as u64) << 32];
        header.iter().flat_map(|word| word.to_le_bytes()).chain(name.into_encoded_bytes()).collect()
    };
    Ok((1..).zip(entries).map(dirent).collect())
}
