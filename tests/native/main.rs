//! Native code against the interpreter and against known results.

#[path = "../generate/mod.rs"]
mod generate;
#[path = "../system/mod.rs"]
mod system;

#[cfg(all(feature = "disassemble", any(feature = "aarch64", target_arch = "aarch64")))]
mod aarch64;
mod addresses;
mod arithmetic;
mod atomics;
mod bad_input;
mod far;
mod frames;
mod handlers;
mod harness;
mod operations;
mod page_ends;
mod promises;
mod random;
mod registers;
mod root_graphs;
mod roots;
mod running;
mod spoil;
mod sweep;
mod tail_calls;
mod unaligned;
mod vector_calls;
mod vectors;
mod wide_integers;
