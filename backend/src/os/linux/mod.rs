//! Linux.
//!
//! The main thread's stack grows on demand, and growth fails if the process's limits forbid it at
//! that moment. So that stack is grown once, as far as calls may go. This takes address space but
//! no memory, and no later change of a limit takes it back.

#[cfg(native)]
mod chunks;
#[cfg(native)]
mod instructions;
#[cfg(native)]
mod memory;
#[cfg(all(native, feature = "debug-info"))]
mod unwind;

#[cfg(native)]
pub(crate) use chunks::{Backing, Chunk, ChunkWriter};
#[cfg(all(native, feature = "debug-info"))]
pub(crate) use unwind::Unwinding;

use super::Extent;
use std::io::{self, BufRead};

/// What a call may use of a stack whose end is unknown, such as a coroutine's.
pub(crate) const UNKNOWN_STACK_DEPTH: usize = 64 << 10;
/// What a call may use of a stack that has no limit, or a huge one.
const MAX_DEPTH: usize = 2 << 30;
/// A limited address space is this many times what the main thread's stack may take of it.
const ADDRESS_SPACE_SHARES: usize = 8;

/// On AArch64 that is 4, 16 or 64 KiB.
fn page_size() -> usize {
    // SAFETY: the call takes no pointer, and cannot fail for this name.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The thread's stack, or an empty extent if the system does not say.
pub(crate) fn thread_stack() -> Extent {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut low, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: `attributes` is read only after the call that fills it has succeeded, and is then
    // destroyed once. The other pointers are to live locals.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut low, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    let high = low.addr() + size;
    let allowed = Extent { low: high - size.min(MAX_DEPTH), high };
    match growing_stack() {
        Some(mapped) if mapped.contains(high.wrapping_sub(1)) => grow(mapped, allowed),
        _ => allowed,
    }
}

/// What is mapped so far of the stack that the kernel grows, if this is the main thread. A tool
/// such as Valgrind runs the main thread on another stack, which it manages itself.
fn growing_stack() -> Option<Extent> {
    // SAFETY: the call takes no arguments and changes nothing.
    if unsafe { libc::syscall(libc::SYS_gettid) } as u32 != std::process::id() {
        return None;
    }
    let maps = io::BufReader::new(std::fs::File::open("/proc/self/maps").ok()?);
    let line = maps.split(b'\n').map_while(Result::ok).find(|line| line.ends_with(b" [stack]"))?;
    let mut bounds = str::from_utf8(&line).ok()?.split(['-', ' ']);
    let mut next = || usize::from_str_radix(bounds.next()?, 16).ok();
    Some(Extent { low: next()?, high: next()? })
}

/// Grows the stack from `mapped` to as much of `allowed` as it can have, and gives that.
fn grow(mapped: Extent, allowed: Extent) -> Extent {
    let page = page_size();
    let share = address_space() / ADDRESS_SPACE_SHARES / page * page;
    let mut low = allowed.low.max(allowed.high.saturating_sub(share));
    while low < mapped.low && !grows_to(low) {
        low += (mapped.low - low).div_ceil(8).next_multiple_of(page);
    }
    Extent { low: low.min(mapped.low).max(allowed.low), ..allowed }
}

/// The most address space that the process may have.
fn address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live local.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

/// Has the kernel read `address`, which grows the stack or gives an error. Our own read would give
/// a signal instead. The new page holds zeros, so the call finds an empty path and does nothing.
fn grows_to(address: usize) -> bool {
    // SAFETY: the kernel checks the address, and only reads from it.
    let status = unsafe { libc::syscall(libc::SYS_faccessat, libc::AT_FDCWD, address, libc::F_OK) };
    status == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
}
