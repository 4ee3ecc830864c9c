//! The macros take ordinary Rust: options, structs, enums, closures and iterators.

#[macro_use]
#[path = "../language/agree.rs"]
mod agree;

mod aggregates;
mod captures;
mod forty;
mod iterators;
mod methods;
mod options;
mod order;
mod strings;

type Outcome = Result<(), Box<dyn std::error::Error>>;
