//! Facts about the target that several stages share.

pub(crate) mod abi;
mod cond;
mod features;
mod reg;
mod size;
pub(crate) mod structs;

pub(crate) use cond::Cond;
pub(crate) use features::Features;
pub(crate) use reg::{Reg, RegSet};
pub(crate) use size::{Size, Width};
