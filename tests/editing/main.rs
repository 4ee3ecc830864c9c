//! Reading and changing sealed functions. What runs, runs on every engine.

mod analysis;
mod changing;
mod cloning;
mod inserting;
mod passes;
mod repair;
mod scale;
mod stories;
mod support;
mod transaction;
