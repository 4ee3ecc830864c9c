//! Runs the examples of the README and the manual as doctests.

#[doc = include_str!("../docs/builder.md")]
mod builder {}
#[doc = include_str!("../docs/ir.md")]
mod ir {}

#[doc = include_str!("../docs/editing.md")]
mod editing {}

#[doc = include_str!("../docs/dominance.md")]
mod dominance {}

#[doc = include_str!("../docs/errors.md")]
mod errors {}

#[doc = include_str!("../docs/migrating.md")]
mod migrating {}

#[doc = include_str!("../docs/safety.md")]
mod safety {}

#[doc = include_str!("../docs/methods.md")]
mod methods {}

#[doc = include_str!("../docs/macros.md")]
mod macros {}
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[doc = include_str!("../docs/loops.md")]
mod loops {}

#[doc = include_str!("../docs/vectors.md")]
mod vectors {}

#[doc = include_str!("../docs/embedding.md")]
mod embedding {}

#[doc = include_str!("../docs/hosts.md")]
mod hosts {}

#[doc = include_str!("../docs/emulators.md")]
mod emulators {}

#[doc = include_str!("../docs/runtimes.md")]
mod runtimes {}

#[cfg(all(feature = "debug-info", feature = "disassemble"))]
#[doc = include_str!("../docs/debugging.md")]
mod debugging {}

#[cfg(feature = "object")]
#[doc = include_str!("../docs/objects.md")]
mod objects {}
#[doc = include_str!("../README.md")]
mod readme {}
