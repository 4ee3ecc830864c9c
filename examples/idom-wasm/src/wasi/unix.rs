//! What the calls on files need from Linux or macOS.

use super::abi::Errno;
use super::descriptor::Flags;
use super::status::Kind;
use cap_std::fs::{Dir, DirEntry, File, FileExt, Metadata, OpenOptions, OpenOptionsExt};
use rustix::fs::{DirEntryExt, OFlags};
use rustix::io::Errno as Host;
use std::io::{self, IsTerminal, Seek, SeekFrom};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(super) use cap_std::fs::{FileTypeExt, MetadataExt};
pub(super) use std::os::fd::AsFd as Stream;

/// The host's flag for each of WASI's, from the lowest. The fourth is `O_RSYNC`, which is `O_SYNC` on
/// Linux and which macOS lacks.
const FLAGS: [OFlags; Flags::COUNT] =
    [OFlags::APPEND, OFlags::DSYNC, OFlags::NONBLOCK, OFlags::SYNC, OFlags::SYNC];

pub(super) fn errno(error: &io::Error) -> Option<Errno> {
    Some(match Host::from_io_error(error)? {
        Host::ACCESS => Errno::Access,
        Host::AGAIN => Errno::Again,
        Host::BADF => Errno::BadFile,
        Host::CONNRESET => Errno::ConnectionReset,
        Host::DQUOT => Errno::Quota,
        Host::FBIG => Errno::FileTooLarge,
        Host::INTR => Errno::Interrupted,
        Host::INVAL => Errno::Invalid,
        Host::ISDIR => Errno::IsDirectory,
        Host::LOOP => Errno::Loop,
        Host::MFILE => Errno::TooManyDescriptors,
        Host::NAMETOOLONG => Errno::NameTooLong,
        Host::NFILE => Errno::TooManyFiles,
        Host::NOENT => Errno::NoEntry,
        Host::NOMEM => Errno::NoMemory,
        Host::NOSPC => Errno::NoSpace,
        Host::NOTDIR => Errno::NotDirectory,
        Host::NXIO => Errno::NoDevice,
        Host::OVERFLOW => Errno::Overflow,
        Host::PERM => Errno::NotPermitted,
        Host::PIPE => Errno::BrokenPipe,
        Host::SPIPE => Errno::NotSeekable,
        _ => Errno::Io,
    })
}

pub(super) fn copy_stream(stream: impl Stream) -> io::Result<(File, Flags)> {
    let file = File::from(stream.as_fd().try_clone_to_owned()?);
    let host = rustix::fs::fcntl_getfl(&file)?;
    let bits = (0..).zip(FLAGS).map(|(bit, flag)| u32::from(host.contains(flag)) << bit);
    Ok((file, Flags(bits.sum())))
}

/// Opens a file for reading.
pub(super) fn open(dir: &Dir, path: &str, flags: Flags) -> io::Result<File> {
    let chosen = (0..).zip(FLAGS).filter(|(bit, _)| flags.0 >> bit & 1 == 1);
    let flags: OFlags = chosen.map(|pair| pair.1).collect();
    dir.open_with(path, OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()))
}

pub(super) fn is_terminal(file: &File) -> bool {
    file.as_fd().is_terminal()
}

pub(super) fn kind_of(file: &File) -> io::Result<Kind> {
    Ok(file.metadata()?.file_type().into())
}

pub(super) fn seek(mut file: &File, to: SeekFrom) -> io::Result<u64> {
    file.seek(to)
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub(super) fn inode(entry: &DirEntry) -> io::Result<u64> {
    Ok(entry.ino())
}

/// When the file's status last changed.
pub(super) fn changed(file: &Metadata) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32))
}
