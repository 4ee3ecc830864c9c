//! Random loops do the same interpreted, transformed and native.

#![no_main]

#[path = "../../generate/mod.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| generate::kernel::engines_agree(bytes));
