//! Native code against the interpreter and against known results.

#![cfg(all(target_arch = "x86_64", unix))]

#[path = "../generate/mod.rs"]
mod generate;

mod addresses;
mod arithmetic;
mod bad_input;
mod frames;
mod harness;
mod operations;
mod random;
mod registers;
mod running;
