//! The single-file examples. Each holds its own test, and they share this binary to save linking.
#![allow(dead_code, reason = "a test does not call `main`, which reads the command line")]

#[path = "../../examples/brainfuck.rs"]
mod brainfuck;
#[path = "../../examples/power.rs"]
mod power;
#[path = "../../examples/query.rs"]
mod query;
#[path = "../../examples/regex.rs"]
mod regex;
#[path = "../../examples/sum_below.rs"]
mod sum_below;
#[path = "../../examples/tiny_language.rs"]
mod tiny_language;
