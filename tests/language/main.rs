//! The macro language. Most tests hand the same tokens to rustc and to `jit!`, and compare.

#[macro_use]
mod agree;

mod arithmetic;
mod atomics;
mod calls;
mod control;
mod examples;
mod handlers;
mod hygiene;
mod labelled_blocks;
mod literals;
mod memory;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
mod provenance;
mod staging;
mod tail_calls;
mod vectors;
mod wide;

type Outcome = Result<(), Box<dyn std::error::Error>>;
