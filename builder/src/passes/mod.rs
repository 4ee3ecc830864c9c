//! Ready-made changes to a sealed function.
//!
//! Each is one [`Module::edit`](crate::Module::edit), so it changes all or nothing, and takes time
//! near linear in the function. They are written with the [`Editor`](crate::edit::Editor), as a
//! pass of your own would be.

mod dead_code;
mod inline;
mod interruptible;
mod meter;
mod promote;
mod trace;

pub use dead_code::remove_dead_code;
pub use inline::inline;
pub use interruptible::interruptible;
pub use meter::{meter, meter_with};
pub(crate) use promote::promotable;
pub use promote::promote_slots;
pub use trace::trace;
