//! Makes code that has been written as data safe to run, on every core.
//!
//! On x86-64 the hardware does that. AArch64 asks for the steps below, in the order of the
//! architecture manual's "Concurrent modification and execution of instructions".

use std::io;

#[cfg(not(target_arch = "aarch64"))]
pub(super) fn synchronise(_: &[u8]) -> io::Result<()> {
    Ok(())
}

/// `code` is where it will run, whatever mapping it was written through.
#[cfg(target_arch = "aarch64")]
pub(super) fn synchronise(code: &[u8]) -> io::Result<()> {
    use std::arch::asm;
    /// These bits say that the data cache needs no cleaning, and the other no invalidation.
    const IDC: usize = 1 << 28;
    const DIC: usize = 1 << 29;

    let caches: usize;
    // SAFETY: Linux lets a program read this register. Where cores differ, it gives what suits all.
    unsafe { asm!("mrs {}, ctr_el0", out(reg) caches, options(nomem, nostack, preserves_flags)) };
    let lines = |field: usize| {
        let (start, bytes) = (code.as_ptr().addr(), 4 << (caches >> field & 15));
        (start / bytes * bytes..start + code.len()).step_by(bytes)
    };
    // SAFETY: each line is mapped, and none of these changes what memory holds.
    unsafe {
        if caches & IDC == 0 {
            lines(16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        }
        asm!("dsb ish", options(nostack));
        if caches & DIC == 0 {
            lines(0).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
            asm!("dsb ish", options(nostack));
        }
        asm!("isb", options(nostack));
    }
    synchronise_other_cores()
}

/// Another core may have fetched the old bytes already, until it runs an `isb` or returns from the
/// kernel. Before Linux 4.16 the only way is to wait until every core has been in the kernel.
#[cfg(target_arch = "aarch64")]
fn synchronise_other_cores() -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    let run =
        |command: libc::c_int| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0;
    let interrupt = || run(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    let is_done = interrupt()
        || (run(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) && interrupt())
        || run(libc::MEMBARRIER_CMD_GLOBAL);
    // This is no refusal of the memory, so it must not have that kind.
    let failure = || io::Error::other(format!("membarrier: {}", io::Error::last_os_error()));
    if is_done { Ok(()) } else { Err(failure()) }
}
