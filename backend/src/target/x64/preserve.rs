//! A way into Rust that keeps every register, so that generated code can take it on a cold path
//! without paying for a call on the hot one.

use crate::repr::Size;
use crate::target::ColdRoutine;
use std::arch::naked_asm;

/// The address at which to call `$routine`, so that the return address lies just below the caller's
/// stack pointer while it runs. Every call puts it there.
macro_rules! below_return_address {
    ($routine:path) => {
        $routine as *const ()
    };
}
pub(crate) use below_return_address;

/// The code that runs `R`, and keeps this much of each vector register. Its caller's stack need not
/// be aligned.
pub(crate) fn preserving<R: ColdRoutine>(vectors: Size) -> *const () {
    if vectors == Size::B256 { keeping_ymm::<R> as _ } else { keeping_xmm::<R> as _ }
}

/// The first lines on Windows, and the second elsewhere.
#[cfg(windows)]
macro_rules! by_system {
    ($windows:literal, $other:literal) => {
        $windows
    };
}
#[cfg(not(windows))]
macro_rules! by_system {
    ($windows:literal, $other:literal) => {
        $other
    };
}

macro_rules! keeping {
    ($name:ident, $move:literal, $register:literal, $before_call:literal) => {
        // SAFETY: it puts back each register that either convention lets `run` destroy, and the stack
        // pointer. Only generated code calls it, which has the context in `r15`.
        #[unsafe(naked)]
        unsafe extern "C" fn $name<R: ColdRoutine>() {
            naked_asm!(
                by_system!(".seh_proc {this}", ".cfi_startproc /* {this} */"),
                "push rbp",
                by_system!(".seh_pushreg rbp", ".cfi_def_cfa_offset 16\n.cfi_offset rbp, -16"),
                "mov rbp, rsp",
                by_system!(".seh_setframe rbp, 0\n.seh_endprologue", ".cfi_def_cfa_register rbp"),
                ".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                "push \\name",
                ".endr",
                // The lowest 32 bytes are Windows' shadow space.
                "sub rsp, 32 * 17",
                "and rsp, -32",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                concat!($move, " [rsp + 32 + 32 * \\n], ", $register, "\\n"),
                ".endr",
                $before_call,
                by_system!("mov rcx, r15", "mov rdi, r15"),
                "call {run}",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                concat!($move, " ", $register, "\\n, [rsp + 32 + 32 * \\n]"),
                ".endr",
                "lea rsp, [rbp - 8 * 9]",
                ".irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
                "pop \\name",
                ".endr",
                "pop rbp",
                by_system!("", ".cfi_def_cfa rsp, 8"),
                "ret",
                by_system!(".seh_endproc", ".cfi_endproc"),
                run = sym R::run,
                this = sym $name::<R>,
            )
        }
    };
}

keeping!(keeping_xmm, "movaps", "xmm", "");
keeping!(keeping_ymm, "vmovaps", "ymm", "vzeroupper");
