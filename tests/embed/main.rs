//! Fitting into real programs: C, long-lived hosts, object files and debuggers.

mod addresses;
mod c;
mod data;
#[cfg(feature = "debug-info")]
mod debugger;
#[cfg(feature = "disassemble")]
mod disassembly;
#[cfg(windows)]
mod fibers;
mod frames;
mod heap;
mod hosts;
mod interrupts;
mod linking;
// Only Linux grows a stack on demand, as far as the limits of the process allow.
#[cfg(target_os = "linux")]
mod main_thread;
mod marks;
// Only Linux links and runs ELF, and has `perf`.
#[cfg(all(feature = "object", target_os = "linux"))]
mod objects;
#[cfg(target_os = "linux")]
mod perf;
mod reclaiming;
mod signatures;
mod support;
#[path = "../system/mod.rs"]
mod system;
mod tables;
#[cfg(windows)]
mod unwinding;
#[cfg(target_arch = "x86_64")]
#[path = "../../backend/tests/win64/mod.rs"]
mod win64;
#[cfg(target_arch = "x86_64")]
mod windows;
