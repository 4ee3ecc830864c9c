//! WASI's calls on descriptors and paths, one at a time. Links, inodes, flags and named pipes are
//! tested only on Unix.

#![cfg_attr(windows, allow(dead_code))]

use crate::idom_wasm;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Seek;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

const BADF: u64 = 8;
const EXIST: u64 = 20;
const FAULT: u64 = 21;
const INVAL: u64 = 28;
const ISDIR: u64 = 31;
const LOOP: u64 = 32;
const NOENT: u64 = 44;
const NOTDIR: u64 = 54;
const PERM: u64 = 63;
const ROFS: u64 = 69;
const SPIPE: u64 = 70;

const READ: u64 = 1 << 1;
const SEEK: u64 = 1 << 2;
const WRITE: u64 = 1 << 6;

/// Opens `digits` as descriptor 4.
const OPEN_DIGITS: &str = "path_open 3 1 'digits 0 2L 0L 0 OUT";

/// Each call has this much memory: its error number, and then what it may write.
const AREA: usize = 512;
const OUT: usize = 8;
const LIST: usize = 112;
const BUFFER: usize = 128;

/// The memory of one call, after it.
struct Reply(Vec<u8>);

impl Reply {
    fn word(&self, at: usize) -> u64 {
        u64::from_le_bytes(*self.0[at..].first_chunk().unwrap())
    }

    fn errno(&self) -> u64 {
        self.word(0)
    }

    #[track_caller]
    fn out<const N: usize>(&self) -> [u64; N] {
        assert_eq!(self.errno(), 0);
        std::array::from_fn(|index| self.word(OUT + 8 * index))
    }

    #[track_caller]
    fn bytes(&self) -> &[u8] {
        &self.0[BUFFER..][..self.out::<1>()[0] as usize]
    }

    /// The name and inode of each directory entry.
    fn entries(&self) -> Vec<(&str, u64)> {
        let (mut at, mut entries) = (0, Vec::new());
        while at < self.bytes().len() {
            let len = self.word(BUFFER + at + 16) as u32 as usize;
            let name = str::from_utf8(&self.bytes()[at + 24..][..len]).unwrap();
            entries.push((name, self.word(BUFFER + at + 8)));
            at += 24 + len;
        }
        entries
    }
}

/// A program that makes `calls`, and writes their memory to standard error.
///
/// A call is its name and its arguments. `7L` has 64 bits, `'name` is a path and its length, `OUT`
/// and `BUFFER` are addresses, and `LIST` is that of two buffers of two bytes at `BUFFER`.
fn program(calls: &[&str]) -> String {
    let (mut imports, mut body) = (BTreeMap::from([("fd_write", "i32 ".repeat(4))]), String::new());
    let mut data = String::new();
    for (call, area) in calls.iter().zip((AREA..).step_by(AREA)) {
        let (name, words) = call.split_once(' ').unwrap();
        let mut args = Vec::new();
        for word in words.split(' ') {
            let number = |number: usize| ("i32", number.to_string());
            match word {
                "OUT" => args.push(number(area + OUT)),
                "LIST" => args.push(number(area + LIST)),
                "BUFFER" => args.push(number(area + BUFFER)),
                _ if let Some(path) = word.strip_prefix('\'') => {
                    data += &format!("(data (i32.const {}) {path:?})", area + BUFFER);
                    args.extend([number(area + BUFFER), number(path.len())]);
                }
                _ if let Some(long) = word.strip_suffix('L') => args.push(("i64", long.into())),
                _ => args.push(("i32", word.into())),
            }
        }
        imports.insert(name, args.iter().map(|(ty, _)| format!("{ty} ")).collect());
        for index in 0..2 {
            let (at, buffer) = (area + LIST + 8 * index, (area + BUFFER + 2 * index) | 2 << 32);
            body += &format!("(i64.store (i32.const {at}) (i64.const {buffer}))");
        }
        let args: String = args.iter().map(|(ty, value)| format!("({ty}.const {value})")).collect();
        body += &format!("(i32.store (i32.const {area}) (call ${name} {args}))");
    }
    let imports: String =
        imports.iter().map(|(name, params)| crate::wasi::import(name, params)).collect();
    let all = AREA | (AREA * calls.len()) << 32;
    format!(
        r#"{imports} (memory 1) {data} (func (export "_start") {body}
        (i64.store (i32.const 0) (i64.const {all}))
        (drop (call $fd_write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 8))))"#
    )
}

/// A directory `root` with a file that has two names, a directory, and on Unix three symbolic links.
/// Windows lets only some users make those.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        fs::create_dir_all(sandbox.at("sub")).unwrap();
        fs::write(sandbox.at("digits"), "0123456789").unwrap();
        fs::hard_link(sandbox.at("digits"), sandbox.at("sub/same")).unwrap();
        #[cfg(unix)]
        for (name, target) in [("link", "digits"), ("loop", "loop"), ("dangling", "absent")] {
            symlink(target, sandbox.at(name)).unwrap();
        }
        sandbox
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join("root").join(name)
    }

    /// Makes `calls`, with pipes for standard input and output.
    fn run<const N: usize>(&self, calls: [&str; N]) -> [Reply; N] {
        self.run_in(idom_wasm().stdin(Stdio::piped()), calls)
    }

    fn run_in<const N: usize>(&self, command: &mut Command, calls: [&str; N]) -> [Reply; N] {
        fs::write(self.at("../p"), program(&calls)).unwrap();
        let output =
            command.current_dir(&self.0).args(["run", "--dir", "root", "p"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::array::from_fn(|index| Reply(output.stderr[index * AREA..][..AREA].to_vec()))
    }

    #[track_caller]
    fn assert_errnos<const N: usize>(&self, cases: [(&str, u64); N]) {
        let replies = self.run(cases.map(|case| case.0));
        let found = cases.iter().zip(replies).map(|(case, reply)| (case, reply.errno()));
        assert_eq!(Vec::from_iter(found.filter(|(case, errno)| case.1 != *errno)), []);
    }
}

#[test]
fn a_descriptor_is_checked_even_if_there_is_nothing_to_transfer() {
    Sandbox::new().assert_errnos([
        ("fd_read 99 LIST 0 OUT", BADF),
        ("fd_read 1 LIST 0 OUT", BADF),
        ("fd_read 3 LIST 0 OUT", ISDIR),
        ("fd_read 0 LIST 0 OUT", 0),
        ("fd_pread 99 LIST 0 0L OUT", BADF),
        ("fd_pread 3 LIST 0 0L OUT", ISDIR),
        ("fd_pread 0 LIST 0 0L OUT", SPIPE),
        ("fd_write 99 LIST 0 OUT", BADF),
        ("fd_write 0 LIST 0 OUT", BADF),
        ("fd_write 3 LIST 0 OUT", BADF),
        ("fd_seek 99 0L 7 OUT", BADF),
        ("fd_seek 3 0L 0 OUT", BADF),
        ("fd_seek 0 0L 0 OUT", SPIPE),
        ("fd_tell 1 OUT", SPIPE),
        ("path_open 99 1 'digits 1 2L 0L 0 OUT", BADF),
    ]);
}

#[test]
fn a_call_with_a_wild_address_leaves_the_file_where_it_was() {
    let [_, read, seek, tell] = Sandbox::new().run([
        OPEN_DIGITS,
        "fd_read 4 LIST 2 65535",
        "fd_seek 4 3L 0 65535",
        "fd_tell 4 OUT",
    ]);
    assert_eq!((read.errno(), seek.errno(), tell.out()), (FAULT, FAULT, [0]));
}

#[test]
#[cfg(unix)]
fn a_link_that_cannot_or_may_not_be_followed_is_a_loop() {
    Sandbox::new().assert_errnos([
        ("path_open 3 1 'loop 0 2L 0L 0 OUT", LOOP),
        ("path_open 3 0 'link 0 2L 0L 0 OUT", LOOP),
        ("path_open 3 1 'link 0 2L 0L 0 OUT", 0),
        ("path_filestat_get 3 1 'loop OUT", LOOP),
        ("path_filestat_get 3 0 'loop/below OUT", LOOP),
        ("path_filestat_get 3 0 'loop OUT", 0),
    ]);
}

#[test]
fn only_an_open_that_would_change_something_finds_the_directory_read_only() {
    // The open flags are 1 to create, 2 for a directory, 4 for a new file only, and 8 to truncate.
    let sandbox = Sandbox::new();
    sandbox.assert_errnos([
        ("path_open 3 1 'digits 5 64L 0L 0 OUT", EXIST),
        ("path_open 3 1 'sub 5 2L 0L 0 OUT", EXIST),
        #[cfg(unix)]
        ("path_open 3 1 'dangling 5 64L 0L 0 OUT", EXIST),
        ("path_open 3 1 'digits 1 2L 0L 0 OUT", 0),
        ("path_open 3 1 'digits 1 64L 0L 0 OUT", ROFS),
        ("path_open 3 1 'digits 8 2L 0L 0 OUT", ROFS),
        ("path_open 3 1 'absent 5 64L 0L 0 OUT", ROFS),
        ("path_open 3 1 'sub/absent 1 2L 0L 0 OUT", ROFS),
        ("path_open 3 1 'absent 0 64L 0L 0 OUT", NOENT),
        ("path_open 3 1 'absent/below 1 64L 0L 0 OUT", NOENT),
        ("path_open 3 1 ' 1 64L 0L 0 OUT", NOENT),
        ("path_open 3 1 'digits/below 1 64L 0L 0 OUT", NOTDIR),
        ("path_open 3 1 'digits 2 64L 0L 0 OUT", NOTDIR),
        ("path_open 3 1 'sub 0 64L 0L 0 OUT", ISDIR),
        ("path_open 3 1 'sub 1 2L 0L 0 OUT", ISDIR),
        ("path_open 3 1 '../p 5 64L 0L 0 OUT", PERM),
        ("path_open 3 1 '../absent 5 64L 0L 0 OUT", PERM),
        ("path_open 3 1 'absent 3 2L 0L 0 OUT", INVAL),
        ("path_open 3 1 'digits 16 2L 0L 0 OUT", INVAL),
        ("path_open 3 1 'digits 0 2L 0L 32 OUT", INVAL),
    ]);
    assert_eq!(fs::read(sandbox.at("digits")).unwrap(), b"0123456789");
    assert!(!sandbox.at("absent").exists());
}

#[test]
#[cfg(unix)]
fn a_listing_can_start_at_any_cookie_and_has_true_inodes() {
    let sandbox = Sandbox::new();
    let [rest, all, past] = sandbox.run([
        "fd_readdir 3 BUFFER 300 2L OUT",
        "fd_readdir 3 BUFFER 300 0L OUT",
        "fd_readdir 3 BUFFER 300 -1L OUT",
    ]);
    assert_eq!((rest.entries().len(), past.entries().len()), (5, 0));
    assert_eq!(rest.entries(), all.entries()[2..]);
    for (name, inode) in all.entries().into_iter().filter(|entry| entry.0 != "..") {
        assert_eq!(inode, sandbox.at(name).symlink_metadata().unwrap().ino(), "{name}");
    }
}

#[test]
#[cfg(unix)]
fn the_status_of_a_file_is_the_hosts() {
    let sandbox = Sandbox::new();
    let file = File::open(sandbox.at("digits")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_nanos(7)).unwrap();
    let host = file.metadata().unwrap();
    let [_, by_descriptor, by_path, input, root] = sandbox.run_in(
        idom_wasm().stdin(file),
        [
            OPEN_DIGITS,
            "fd_filestat_get 4 OUT",
            "path_filestat_get 3 0 'sub/same OUT",
            "fd_filestat_get 0 OUT",
            "fd_filestat_get 3 OUT",
        ],
    );
    let accessed = (host.atime() * 1_000_000_000 + host.atime_nsec()) as u64;
    let changed = (host.ctime() * 1_000_000_000 + host.ctime_nsec()) as u64;
    for reply in [by_descriptor, by_path, input] {
        assert_eq!(reply.out(), [host.dev(), host.ino(), 4, 2, 10, accessed, 7, changed]);
    }
    assert_eq!(root.out(), [host.dev(), sandbox.at("").metadata().unwrap().ino(), 3]);
}

#[test]
fn a_standard_input_that_is_a_file_can_seek_and_is_not_read_ahead() {
    let sandbox = Sandbox::new();
    let mut file = File::open(sandbox.at("digits")).unwrap();
    let [first, tell, seek, far, negative, second] = sandbox.run_in(
        idom_wasm().stdin(file.try_clone().unwrap()),
        [
            "fd_read 0 LIST 2 OUT",
            "fd_tell 0 OUT",
            "fd_seek 0 -3L 2 OUT",
            "fd_pread 0 LIST 2 1L OUT",
            "fd_seek 0 -1L 0 OUT",
            "fd_read 0 LIST 1 OUT",
        ],
    );
    assert_eq!([first.bytes(), far.bytes(), second.bytes()], [&b"0123"[..], b"1234", b"78"]);
    assert_eq!((tell.out(), seek.out(), negative.errno()), ([4], [7], INVAL));
    assert_eq!(file.stream_position().unwrap(), 9);
}

#[test]
#[cfg(unix)]
fn a_descriptor_reports_its_kind_its_flags_and_what_it_can_do() {
    let describe = |reply: &Reply| {
        let [first, rights] = reply.out();
        (first as u8, first >> 16, rights & (READ | SEEK | WRITE))
    };
    let (sandbox, (append, non_blocking)) = (Sandbox::new(), (1, 4));
    let log = File::options().append(true).create(true).open(sandbox.at("../log")).unwrap();
    let [_, file, null, log, pipe, root] = sandbox.run_in(
        idom_wasm().stdin(Stdio::null()).stdout(log),
        [
            "path_open 3 1 'digits 0 38L 0L 4 OUT",
            "fd_fdstat_get 4 OUT",
            "fd_fdstat_get 0 OUT",
            "fd_fdstat_get 1 OUT",
            "fd_fdstat_get 2 OUT",
            "fd_fdstat_get 3 OUT",
        ],
    );
    assert_eq!(describe(&file), (4, non_blocking, READ | SEEK));
    assert_eq!(describe(&null), (2, 0, READ | SEEK));
    assert_eq!(describe(&log), (4, append, SEEK | WRITE));
    assert_eq!(describe(&pipe), (0, 0, WRITE));
    assert_eq!(describe(&root), (3, 0, 0));
}

#[test]
#[cfg(unix)]
fn an_empty_named_pipe_that_is_not_to_block_says_so() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.at("pipe")).status().unwrap().success());
    // With a writer and no data, a read that may block would never end.
    let _writer = File::options().read(true).write(true).open(sandbox.at("pipe")).unwrap();
    let again = 6;
    sandbox
        .assert_errnos([("path_open 3 1 'pipe 0 2L 0L 4 OUT", 0), ("fd_read 4 LIST 2 OUT", again)]);
}
