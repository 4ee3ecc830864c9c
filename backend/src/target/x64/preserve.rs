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

macro_rules! keeping {
    ($name:ident, $move:literal, $register:literal, $before_call:literal) => {
        // SAFETY: it puts back each register that System V lets `run` destroy, and the stack pointer.
        // Only generated code calls it, which has the context in `r15`.
        #[unsafe(naked)]
        unsafe extern "sysv64" fn $name<R: ColdRoutine>() {
            naked_asm!(
                ".cfi_startproc",
                "push rbp",
                ".cfi_def_cfa_offset 16",
                ".cfi_offset rbp, -16",
                "mov rbp, rsp",
                ".cfi_def_cfa_register rbp",
                ".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                "push \\name",
                ".endr",
                "sub rsp, 32 * 16",
                "and rsp, -32",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                concat!($move, " [rsp + 32 * \\n], ", $register, "\\n"),
                ".endr",
                $before_call,
                "mov rdi, r15",
                "call {run}",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                concat!($move, " ", $register, "\\n, [rsp + 32 * \\n]"),
                ".endr",
                "lea rsp, [rbp - 8 * 9]",
                ".irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
                "pop \\name",
                ".endr",
                "pop rbp",
                ".cfi_def_cfa rsp, 8",
                "ret",
                ".cfi_endproc",
                run = sym R::run,
            )
        }
    };
}

keeping!(keeping_xmm, "movaps", "xmm", "");
keeping!(keeping_ymm, "vmovaps", "ymm", "vzeroupper");
