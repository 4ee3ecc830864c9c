//! What the calls on files need from Windows. It has none of WASI's flags for a descriptor.

use super::abi::Errno;
use super::descriptor::Flags;
use super::status::Kind;
use cap_fs_ext::DirEntryExt;
use cap_std::fs::{Dir, DirEntry, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom};
use std::os::windows::io::AsRawHandle;
use std::time::SystemTime;
use windows_sys::Win32::Foundation::ERROR_NEGATIVE_SEEK;
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_CHAR, FILE_TYPE_DISK, GetFileType};

pub(super) use cap_fs_ext::{FileTypeExt, MetadataExt};
pub(super) use std::os::windows::io::AsHandle as Stream;

pub(super) fn errno(error: &io::Error) -> Option<Errno> {
    Some(match error.kind() {
        _ if error.raw_os_error() == Some(ERROR_NEGATIVE_SEEK as i32) => Errno::Invalid,
        ErrorKind::PermissionDenied if error.raw_os_error().is_some() => Errno::Access,
        ErrorKind::BrokenPipe => Errno::BrokenPipe,
        ErrorKind::FileTooLarge => Errno::FileTooLarge,
        ErrorKind::InvalidFilename | ErrorKind::NotFound => Errno::NoEntry,
        ErrorKind::NotADirectory => Errno::NotDirectory,
        ErrorKind::NotSeekable => Errno::NotSeekable,
        ErrorKind::OutOfMemory => Errno::NoMemory,
        ErrorKind::QuotaExceeded => Errno::Quota,
        ErrorKind::StorageFull => Errno::NoSpace,
        _ => return None,
    })
}

pub(super) fn copy_stream(stream: impl Stream) -> io::Result<(File, Flags)> {
    Ok((File::from(stream.as_handle().try_clone_to_owned()?), Flags::default()))
}

/// Opens a file for reading.
pub(super) fn open(dir: &Dir, path: &str, _: Flags) -> io::Result<File> {
    dir.open(path)
}

pub(super) fn is_terminal(file: &File) -> bool {
    file.as_handle().is_terminal()
}

/// A console or a pipe has no metadata.
pub(super) fn kind_of(file: &File) -> io::Result<Kind> {
    // SAFETY: the handle is open.
    Ok(match unsafe { GetFileType(file.as_raw_handle()) } {
        FILE_TYPE_DISK => Kind::File,
        FILE_TYPE_CHAR => Kind::CharacterDevice,
        _ => Kind::Unknown,
    })
}

/// Windows itself gives no error for a pipe.
pub(super) fn seek(mut file: &File, to: SeekFrom) -> io::Result<u64> {
    if kind_of(file)? == Kind::File { file.seek(to) } else { Err(ErrorKind::NotSeekable.into()) }
}

/// Every read moves the position, so this puts it back.
pub(super) fn read_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let position = seek(file, SeekFrom::Current(0))?;
    file.seek(SeekFrom::Start(offset))?;
    let count = file.read(buffer);
    file.seek(SeekFrom::Start(position)).and(count)
}

pub(super) fn inode(entry: &DirEntry) -> io::Result<u64> {
    // An entry that cannot be opened is still listed.
    Ok(entry.full_metadata().map_or(0, |metadata| metadata.ino()))
}

/// When the file's status last changed, which its metadata does not say.
pub(super) fn changed(_: &Metadata) -> Option<SystemTime> {
    None
}
