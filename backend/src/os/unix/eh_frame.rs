//! The unwinder's interface to the contents of an `.eh_frame` section.

unsafe extern "C" {
    /// libgcc takes a whole table, and LLVM's libunwind takes the entry of one function.
    #[link_name = "__register_frame"]
    pub(crate) fn register(start: *const u8);
    #[link_name = "__deregister_frame"]
    pub(crate) fn withdraw(start: *const u8);
}

/// The entries of a table. Each starts with its length, and a zero ends them.
pub(crate) fn entries(mut table: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let len = u32::from_le_bytes(*table.first_chunk()?) as usize;
        table.split_off(..4 + len).filter(|_| len > 0)
    })
}
