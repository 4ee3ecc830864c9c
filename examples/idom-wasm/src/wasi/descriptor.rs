//! What a descriptor stands for, and what it allows.

use super::abi::{Errno, Result};
use super::host;
use super::status::Kind;
use cap_std::fs::{Dir, File, Metadata};
use std::io;

const RIGHT_TO_READ: u64 = 1 << 1;
const RIGHTS_TO_SEEK: u64 = 1 << 2 | 1 << 5;
pub(super) const RIGHT_TO_WRITE: u64 = 1 << 6;
/// To open paths, to list entries, and to get the status of paths.
const RIGHTS_OF_DIRECTORY: u64 = 1 << 13 | 1 << 14 | 1 << 18;
const RIGHT_TO_STATUS: u64 = 1 << 21;
const ALL_RIGHTS: u64 = (1 << 30) - 1;

/// WASI's `fdflags`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flags(pub u32);

impl Flags {
    pub const COUNT: usize = 5;

    pub fn new(bits: u32) -> Result<Flags> {
        if bits >> Flags::COUNT == 0 { Ok(Flags(bits)) } else { Err(Errno::Invalid) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

#[derive(Debug)]
pub(super) struct Directory {
    pub dir: Dir,
    pub is_root: bool,
    /// Its `dirent`s, from when reading it last began.
    pub listing: Option<Vec<Vec<u8>>>,
}

#[derive(Debug)]
pub(super) enum Target {
    File(File, Direction),
    Directory(Directory),
}

#[derive(Debug)]
pub(super) struct Descriptor {
    pub target: Target,
    pub flags: Flags,
}

impl Descriptor {
    /// A copy of a standard stream, which shares its position. It has no buffer.
    pub fn of_stream(stream: impl host::Stream, direction: Direction) -> io::Result<Descriptor> {
        let (file, flags) = host::copy_stream(stream)?;
        Ok(Descriptor { target: Target::File(file, direction), flags })
    }

    pub fn of_root(dir: Dir) -> Descriptor {
        let target = Target::Directory(Directory { dir, is_root: true, listing: None });
        Descriptor { target, flags: Flags::default() }
    }

    /// The file, if data may pass in `direction`.
    pub fn file_to(&self, direction: Direction) -> Result<&File> {
        match &self.target {
            Target::File(file, allowed) if *allowed == direction => Ok(file),
            Target::Directory(_) if direction == Direction::Read => Err(Errno::IsDirectory),
            _ => Err(Errno::BadFile),
        }
    }

    pub fn directory(&mut self) -> Result<&mut Directory> {
        match &mut self.target {
            Target::Directory(directory) => Ok(directory),
            Target::File(..) => Err(Errno::NotDirectory),
        }
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        match &self.target {
            Target::File(file, _) => file.metadata(),
            Target::Directory(directory) => directory.dir.dir_metadata(),
        }
    }

    /// The kind and flags, the descriptor's rights, and those that it lets a new one ask for.
    pub fn fdstat(&self) -> io::Result<[u64; 3]> {
        let (rights, inherited) = match &self.target {
            // The C library drops a right that is not offered, so it would open a file that it
            // means to write for reading, and report no error.
            Target::Directory(_) => (RIGHTS_OF_DIRECTORY, ALL_RIGHTS),
            Target::File(file, direction) => {
                // The C library takes a device that cannot seek for a terminal.
                let seeks =
                    !host::is_terminal(file) && host::seek(file, io::SeekFrom::Current(0)).is_ok();
                let transfer = match direction {
                    Direction::Read => RIGHT_TO_READ,
                    Direction::Write => RIGHT_TO_WRITE,
                };
                (if seeks { transfer | RIGHTS_TO_SEEK } else { transfer }, 0)
            }
        };
        let kind = match &self.target {
            Target::File(file, _) => host::kind_of(file)?,
            Target::Directory(_) => Kind::Directory,
        };
        Ok([kind as u64 | u64::from(self.flags.0) << 16, rights | RIGHT_TO_STATUS, inherited])
    }
}
