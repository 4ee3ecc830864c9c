//! ELF files: an object for the linker, and a description of running code for a debugger.

mod data;
mod dwarf;
mod file;
#[cfg(feature = "debug-info")]
mod loaded;
mod machine;
mod relocatable;
mod standalone;

#[cfg(feature = "debug-info")]
pub(crate) use loaded::{Loaded, describe_at};
pub(crate) use machine::{Elf, Fill};
pub(crate) use relocatable::write;
