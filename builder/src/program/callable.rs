//! How an engine calls what is outside its module: a Rust function, other code, or a table.

use crate::run::{Compiled, Entries, Limits, Roots};
use crate::trap::Trap;
use std::fmt;

/// Something that can be called with its arguments in an array of words.
///
/// A scalar of up to 64 bits is one word, extended with zeros. A reference is its address. The
/// other types take several words, as `Ty::words` describes. Results replace the first words.
pub trait Callable: Send + Sync {
    /// Makes the call, and lowers the fuel of `limits` by what it charges. `roots` are those of its generated callers.
    ///
    /// # Safety
    /// `words` must hold valid arguments for the signature that this was made for, and have room
    /// for its results. Each reference must be valid for the call, but they may overlap.
    unsafe fn invoke(
        &self,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap>;

    /// Whether it may visit the roots that it is given. If not, it need be given none.
    fn visits_roots(&self) -> bool {
        true
    }

    /// The function behind it, if that was compiled or prepared for the interpreter earlier.
    fn compiled(&self) -> Option<&Compiled> {
        None
    }

    /// Where its native code starts, if other native code can call that directly.
    fn code_address(&self) -> Option<u64> {
        None
    }

    /// Whether native code that calls it may go on to call through a table, without a new entry.
    fn reaches_tables(&self) -> bool {
        false
    }

    /// The table that it calls through, if it is one. Its first word is then the index.
    fn table(&self) -> Option<&Entries> {
        None
    }
}

impl fmt::Debug for dyn Callable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callable")
    }
}
