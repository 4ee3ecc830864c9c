//! No sequence of builder or editor calls panics.

#![no_main]

#[path = "../../generate/mod.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = generate::misuse::builder_never_panics(bytes));
