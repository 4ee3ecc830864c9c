//! Random programs do the same interpreted and native.

#![no_main]

#[path = "../../generate/mod.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| generate::program::native_matches_interpreter(bytes));
