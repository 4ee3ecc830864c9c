//! Reading and changing sealed functions. What runs, runs on every engine.

#[path = "../generate/mod.rs"]
mod generate;

mod analysis;
mod changing;
mod cloning;
mod handlers;
mod inserting;
mod passes;
mod random;
mod repair;
mod rerouting;
mod scale;
mod stories;
mod support;
mod tail_calls;
mod transaction;
mod wide;
