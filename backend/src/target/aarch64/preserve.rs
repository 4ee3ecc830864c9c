//! Ways into Rust that do more than a call: one keeps every register, so that generated code can take
//! it on a cold path without paying for a call on the hot one.

use crate::repr::Size;
use crate::target::ColdRoutine;
use std::arch::naked_asm;

/// The address at which to call `$routine`, so that the return address lies just below the caller's
/// stack pointer while it runs. All its arguments must be in registers.
macro_rules! below_return_address {
    ($routine:path) => {{
        // SAFETY: it passes its arguments on and the results back, and restores what it changes.
        #[unsafe(naked)]
        unsafe extern "C" fn with_record() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, #-16]!",
                ".cfi_def_cfa_offset 16",
                ".cfi_offset x29, -16",
                ".cfi_offset x30, -8",
                "mov x29, sp",
                "bl {routine}",
                "ldp x29, x30, [sp], #16",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x29",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                routine = sym $routine,
            )
        }
        with_record as *const ()
    }};
}
pub(crate) use below_return_address;

/// The code that runs `R`, and keeps all of each vector register.
pub(crate) fn preserving<R: ColdRoutine>(_: Size) -> *const () {
    keeping::<R> as _
}

macro_rules! each_register {
    ($access:literal) => {
        concat!(
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n",
            $access,
            " x\\n, [sp, #16 + 8 * \\n]\n",
            $access,
            " q\\n, [sp, #144 + 16 * \\n]\n",
            ".endr\n",
            ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29\n",
            $access,
            " q\\n, [sp, #144 + 16 * \\n]\n",
            ".endr",
        )
    };
}

// SAFETY: it puts back each register that holds a value and that `run` may destroy, and the stack
// pointer. Only generated code calls it, which has the context in `x28`.
#[unsafe(naked)]
unsafe extern "C" fn keeping<R: ColdRoutine>() {
    naked_asm!(
        ".cfi_startproc",
        "sub sp, sp, #624",
        ".cfi_def_cfa_offset 624",
        "stp x29, x30, [sp]",
        ".cfi_offset x29, -624",
        ".cfi_offset x30, -616",
        "mov x29, sp",
        each_register!("str"),
        "mov x0, x28",
        "bl {run}",
        each_register!("ldr"),
        "ldp x29, x30, [sp]",
        "add sp, sp, #624",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        run = sym R::run,
    )
}
