//! The methods of Rust's own types, one file for each family.

mod atomics;
mod carries;
mod characters;
mod checked;
pub mod conversions;
mod floats;
mod integers;
mod lanes;
mod needles;
mod options;
mod parts;
pub mod slices;
mod swizzles;
pub mod text;
pub mod vectors;

pub use floats::FloatBits;
pub use integers::Integer;
pub use lanes::Lanes;
pub use swizzles::indices;
