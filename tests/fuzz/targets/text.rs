//! The parser refuses a text, or gives a module that prints, parses again and compiles.

#![no_main]

#[path = "../../generate/mod.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| generate::text::parser_never_panics(bytes));
