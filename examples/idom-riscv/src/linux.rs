//! The system calls. A guest has the three standard streams, a heap and the time, and no files.

use crate::memory::{MAX_HEAP_BYTES, View};
use crate::stop::Stop;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Instant, UNIX_EPOCH};

const CLOSE: u64 = 57;
const LSEEK: u64 = 62;
const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
const CLOCK_GETTIME: u64 = 113;
const KILL: u64 = 129;
const GETTIMEOFDAY: u64 = 169;
const GETPID: u64 = 172;
const BRK: u64 = 214;
const RISCV_FLUSH_ICACHE: u64 = 259;

const CLOCK_REALTIME: u64 = 0;
const SIGPIPE: u8 = 13;

/// Linux's numbers, which are not those of every host.
#[derive(Clone, Copy)]
enum Errno {
    NotPermitted = 1,
    Interrupted = 4,
    Io = 5,
    BadFile = 9,
    Again = 11,
    Fault = 14,
    IsDirectory = 21,
    Invalid = 22,
    NoSpace = 28,
    NotSeekable = 29,
    BrokenPipe = 32,
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            ErrorKind::Interrupted => Errno::Interrupted,
            ErrorKind::WouldBlock => Errno::Again,
            ErrorKind::IsADirectory => Errno::IsDirectory,
            ErrorKind::StorageFull => Errno::NoSpace,
            ErrorKind::BrokenPipe => Errno::BrokenPipe,
            _ => Errno::Io,
        }
    }
}

/// The end of the heap, as `brk` last set it.
pub struct Break(pub AtomicU64);

/// Runs the `ecall` at `pc`, and gives the new value of `a0`.
pub fn system_call(
    memory: &mut View<'_>,
    heap_end: &Break,
    pc: u64,
    [number, a0, a1, a2]: [u64; 4],
) -> Result<u64, Stop> {
    let (file, pid) = (a0 as u32, || u64::from(std::process::id()));
    // A shell reports the same status for a process that a signal has killed.
    let killed_by = |signal: u8| Err(Stop::Exit(128 + signal));
    let result = match number {
        EXIT | EXIT_GROUP => return Err(Stop::Exit(a0 as u8)),
        READ => read(memory, file, a1, a2),
        WRITE => match write(memory, file, a1, a2) {
            Err(Errno::BrokenPipe) => return killed_by(SIGPIPE),
            result => result,
        },
        CLOSE | LSEEK if file > 2 => Err(Errno::BadFile),
        CLOSE => Ok(0),
        LSEEK => Err(Errno::NotSeekable),
        BRK => match heap_end.set(memory, a0) {
            end if end > memory.space.end => return Err(Stop::Grow { pc, end }),
            end => Ok(end),
        },
        RISCV_FLUSH_ICACHE => return Err(Stop::Refetch { pc, a0: 0 }),
        CLOCK_GETTIME => time(memory, a0, a1, 1),
        GETTIMEOFDAY if a0 == 0 => Ok(0),
        GETTIMEOFDAY => time(memory, CLOCK_REALTIME, a0, 1000),
        GETPID => Ok(pid()),
        KILL if a0 != pid() => Err(Errno::NotPermitted),
        KILL => match a1 {
            0 => Ok(0),
            1..=64 => return killed_by(a1 as u8),
            _ => Err(Errno::Invalid),
        },
        _ => return Err(Stop::fault(pc, format!("unknown system call {number}"))),
    };
    Ok(result.unwrap_or_else(|errno| (errno as u64).wrapping_neg()))
}

/// A copy of one of the three standard streams, which has no buffer.
fn stream(number: u32) -> Result<&'static File, Errno> {
    #[cfg(unix)]
    use std::os::fd::AsFd as Stream;
    #[cfg(windows)]
    use std::os::windows::io::AsHandle as Stream;
    fn copy(stream: impl Stream) -> Option<File> {
        let borrowed = cfg_select! { unix => stream.as_fd(), windows => stream.as_handle() };
        borrowed.try_clone_to_owned().ok().map(File::from)
    }
    static STREAMS: LazyLock<[Option<File>; 3]> =
        LazyLock::new(|| [copy(io::stdin()), copy(io::stdout()), copy(io::stderr())]);
    STREAMS[number as usize].as_ref().ok_or(Errno::BadFile)
}

fn read(memory: &mut View<'_>, file: u32, address: u64, len: u64) -> Result<u64, Errno> {
    let count = match (file, memory.writable(address, len)) {
        (1.., _) => return Err(Errno::BadFile),
        _ if len == 0 => 0,
        (0, bytes) => stream(0)?.read(bytes.ok_or(Errno::Fault)?)?,
    };
    Ok(count as u64)
}

fn write(memory: &View<'_>, file: u32, address: u64, len: u64) -> Result<u64, Errno> {
    let bytes = memory.readable(address, len).ok_or(Errno::Fault);
    let count = match file {
        1 | 2 if len == 0 => 0,
        1 | 2 => stream(file)?.write(bytes?)?,
        _ => return Err(Errno::BadFile),
    };
    Ok(count as u64)
}

impl Break {
    /// Gives the end of the heap, which has not moved if `wanted` is out of range.
    fn set(&self, memory: &mut View<'_>, wanted: u64) -> u64 {
        let start = memory.space.heap_start;
        if !(start..=start + MAX_HEAP_BYTES).contains(&wanted) {
            return self.0.load(Relaxed);
        }
        // What is given up must be zero when the heap next grows.
        let len = self.0.swap(wanted, Relaxed).saturating_sub(wanted);
        memory.writable(wanted, len).unwrap_or_default().fill(0);
        wanted
    }
}

/// Writes seconds, and their fraction in units of `unit` nanoseconds. Every clock but the real one
/// starts when the guest first reads it.
fn time(memory: &mut View<'_>, clock: u64, address: u64, unit: u32) -> Result<u64, Errno> {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let time = match clock {
        CLOCK_REALTIME => UNIX_EPOCH.elapsed().unwrap_or_default(),
        _ => START.elapsed(),
    };
    let words = [time.as_secs(), (time.subsec_nanos() / unit).into()].map(u64::to_le_bytes);
    memory.write(address, words.as_flattened()).map(|()| 0).ok_or(Errno::Fault)
}
