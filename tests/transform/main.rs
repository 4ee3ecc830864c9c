//! The transform stage: loops and control flow keep their meaning, and remarks say what was done.

#[path = "../generate/mod.rs"]
mod generate;

mod random;
mod soak;
