//! Opens paths as a file system that is mounted read-only does.
//!
//! Every path is resolved by `cap-std`, which refuses those that lead out of the directory.

use super::abi::{Errno, Result};
use super::descriptor::{Descriptor, Direction, Directory, Flags, RIGHT_TO_WRITE, Target};
use super::host;
use super::status::Kind;
use cap_std::fs::{Dir, Metadata};
use std::path::Path;

const LOOKUP_FOLLOWS_LINKS: u32 = 1;

const CREATE: u32 = 1;
const DIRECTORY: u32 = 2;
const EXCLUSIVE: u32 = 4;
const TRUNCATE: u32 = 8;

/// The arguments of `path_open` that say how to open.
pub(super) struct Request {
    pub lookup: u32,
    pub open_flags: u32,
    pub rights: u64,
    pub flags: Flags,
}

impl Request {
    pub fn open(self, dir: &Dir, path: &str) -> Result<Descriptor> {
        let has = |flags| self.open_flags & flags == flags;
        if self.open_flags & !(CREATE | DIRECTORY | EXCLUSIVE | TRUNCATE) != 0
            || has(CREATE | DIRECTORY)
        {
            return Err(Errno::Invalid);
        }
        // A name that a link has is taken, wherever the link leads.
        let lookup = if has(CREATE | EXCLUSIVE) { 0 } else { self.lookup };
        let kind = match metadata(dir, path, lookup) {
            Err(Errno::NoEntry) if has(CREATE) && has_parent(dir, path) => Err(Errno::ReadOnly),
            found => found.map(|found| Kind::from(found.file_type())),
        }?;
        let writes = has(TRUNCATE) || self.rights & RIGHT_TO_WRITE != 0;
        let target = match kind {
            _ if has(CREATE | EXCLUSIVE) => return Err(Errno::Exists),
            Kind::Directory if writes || has(CREATE) => return Err(Errno::IsDirectory),
            Kind::Directory => Target::Directory(Directory {
                dir: dir.open_dir(path)?,
                is_root: false,
                listing: None,
            }),
            _ if has(DIRECTORY) => return Err(Errno::NotDirectory),
            Kind::Link => return Err(Errno::Loop),
            _ if writes => return Err(Errno::ReadOnly),
            _ => Target::File(host::open(dir, path, self.flags)?, Direction::Read),
        };
        Ok(Descriptor { target, flags: self.flags })
    }
}

pub(super) fn metadata(dir: &Dir, path: &str, lookup: u32) -> Result<Metadata> {
    let follows = lookup & LOOKUP_FOLLOWS_LINKS != 0;
    Ok(if follows { dir.metadata(path) } else { dir.symlink_metadata(path) }?)
}

/// Whether there is a directory in which `path` could be made.
fn has_parent(dir: &Dir, path: &str) -> bool {
    Path::new(path).parent().is_some_and(|parent| dir.is_dir(Path::new(".").join(parent)))
}
