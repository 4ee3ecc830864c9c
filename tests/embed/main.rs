//! Fitting into real programs: C, long-lived hosts, object files and debuggers.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod addresses;
mod c;
#[cfg(feature = "debug-info")]
mod debugger;
#[cfg(feature = "disassemble")]
mod disassembly;
mod hosts;
#[cfg(feature = "object")]
mod objects;
mod perf;
mod signatures;
mod support;
