//! Generators of random inputs, and what must hold for each input.
//!
//! The tests and the fuzz targets both include this folder by `#[path]`. Every generator takes
//! plain bytes, which a test makes from a seed.

#![allow(dead_code, reason = "each test binary and fuzz target uses its own part")]

pub mod dice;
pub mod edits;
pub mod engines;
pub mod kernel;
pub mod misuse;
pub mod operations;
pub mod program;
pub mod sealed;
pub mod seeds;
pub mod shuffles;
pub mod text;
