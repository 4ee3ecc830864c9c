//! Fitting into real programs: C, long-lived hosts, object files and debuggers.

mod addresses;
mod c;
mod data;
#[cfg(feature = "debug-info")]
mod debugger;
#[cfg(feature = "disassemble")]
mod disassembly;
mod frames;
mod heap;
mod hosts;
mod interrupts;
mod linking;
mod main_thread;
mod marks;
#[cfg(feature = "object")]
mod objects;
mod perf;
mod reclaiming;
mod signatures;
mod support;
mod tables;
#[path = "../../backend/tests/win64/mod.rs"]
mod win64;
mod windows;
