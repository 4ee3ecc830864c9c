//! The map from which `perf` takes the names of generated code.

use crate::repr::{Image, Noted, notes};
use idom_builder::engine::{Program, Report};
use idom_builder::{Error, ErrorKind};
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

/// Adds a line for each routine of `image`, which has notes and lies at `base`.
pub(super) fn append_to_map(program: &Program, image: &Image, base: u64) -> Result<(), Error> {
    let line = |Noted { routine, code, .. }| {
        format!("{:x} {:x} {}\n", base + u64::from(code.start), code.len(), routine.name(program))
    };
    let lines: String = notes::routines(image.notes()).map(line).collect();
    // `perf` fixes the path. Anyone can write to that directory, so a link there is not followed.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file =
        OpenOptions::new().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    // One write keeps the lines of several threads apart.
    file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(|error| {
        Report::new(ErrorKind::System, format!("cannot write {path}: {error}")).into()
    })
}
