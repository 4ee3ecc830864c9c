//! ELF files: an object for the linker, and a description of running code for a debugger.

mod dwarf;
mod file;
#[cfg(feature = "debug")]
mod loaded;
mod relocatable;

#[cfg(feature = "debug")]
pub(crate) use loaded::{Loaded, describe_loaded};
pub(crate) use relocatable::object_file;
