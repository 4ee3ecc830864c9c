//! Tells LLVM's libunwind about code, one function at a time.

use crate::os::unix::{ForkSafeMutex, eh_frame};
use std::io;
use std::ops::Range;

/// Keeps `fork` away from the unwinder's own lock.
static LOCK: ForkSafeMutex<()> = ForkSafeMutex::new(());

/// Must be dropped before the code that it describes.
#[derive(Debug)]
pub(crate) struct Unwinding(Vec<u8>);

impl Unwinding {
    /// `table` is the `.eh_frame` of some code, with absolute addresses.
    pub fn new(table: Vec<u8>, _chunk: Option<Range<usize>>) -> io::Result<Unwinding> {
        let (unwinding, _turn) = (Unwinding(table), LOCK.lock());
        // SAFETY: the table is well formed, and stays where it is until `drop` takes it back.
        unwinding.functions().for_each(|entry| unsafe { eh_frame::register(entry) });
        Ok(unwinding)
    }

    /// All entries but the first, which has what they have in common.
    fn functions(&self) -> impl Iterator<Item = *const u8> {
        eh_frame::entries(&self.0).skip(1).map(<[u8]>::as_ptr)
    }
}

impl Drop for Unwinding {
    fn drop(&mut self) {
        let _turn = LOCK.lock();
        // SAFETY: `new` registered each of them.
        self.functions().for_each(|entry| unsafe { eh_frame::withdraw(entry) });
    }
}
