//! Programs with no `unsafe` of their own that try to reach undefined behaviour, or to crash.

#![deny(unsafe_code)]

mod aggregates;
mod atomics;
#[allow(unsafe_code, reason = "it switches stacks, as a safe coroutine library does")]
mod coroutines;
mod derive;
mod enums;
mod handlers;
mod handles;
mod interrupts;
mod memory;
mod opaque;
mod overlap;
#[allow(unsafe_code, reason = "it vouches for one call of C")]
mod pure;
mod roots;
mod slices;
mod stack;
mod support;
#[allow(unsafe_code, reason = "it asks the system about the stack")]
#[path = "../system/mod.rs"]
mod system;
mod tail_calls;
#[allow(unsafe_code, reason = "each block is right, and must not vouch for what is outside it")]
#[allow(clippy::undocumented_unsafe_blocks, reason = "each reads a byte that its test passes")]
mod vouching;
