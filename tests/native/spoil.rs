//! C functions that change all of the vector registers that their convention lets them.

use idom::Triple;
use std::arch::naked_asm;
use std::ffi::c_void;

cfg_select! {
    target_arch = "aarch64" => {
        pub const CALLEES: [(Triple, *const c_void); 2] =
            [(Triple::Aarch64Linux, spoil_registers as _), (Triple::Aarch64MacOs, spoil_registers as _)];

        pub fn has_avx() -> bool {
            false
        }

        /// It keeps only the low 8 bytes of `v8` to `v15`.
        #[unsafe(naked)]
        pub extern "C" fn spoil_registers() {
            naked_asm!(
                ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                "movi v\\n\\().16b, #0xff",
                ".endr",
                ".irp n, 8,9,10,11,12,13,14,15",
                "mov v\\n\\().d[1], v0.d[0]",
                ".endr",
                "ret",
            )
        }
    }
    _ => {
        /// Each takes what `has_avx` gives.
        pub const CALLEES: [(Triple, *const c_void); 2] =
            [(Triple::X64Linux, spoil_registers as _), (Triple::X64Windows, spoil_as_windows_may as _)];

        pub fn has_avx() -> bool {
            is_x86_feature_detected!("avx")
        }

        pub extern "sysv64" fn spoil_registers() {
            use std::arch::asm;
            // SAFETY: it changes only registers that a call may change, with instructions that the CPU has.
            unsafe {
                if has_avx() {
                    asm!("vzeroupper", clobber_abi("sysv64"));
                }
                asm!(
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                    "pcmpeqd xmm\\n, xmm\\n",
                    ".endr",
                    clobber_abi("sysv64"),
                );
            }
        }

        /// A Windows function keeps only the low 16 bytes of `xmm6` to `xmm15`.
        #[unsafe(naked)]
        extern "win64" fn spoil_as_windows_may(has_avx: bool) {
            naked_asm!(
                "test cl, cl",
                "jz 2f",
                "vzeroupper",
                "2:",
                ".irp n, 0,1,2,3,4,5",
                "pcmpeqd xmm\\n, xmm\\n",
                ".endr",
                "ret",
            )
        }
    }
}
