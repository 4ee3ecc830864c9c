//! The layout of the *context*: the memory that one entry from Rust or C shares with the generated
//! code that it runs. A reserved register points at it.

/// The words of the context that generated code uses, by their offset.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ContextField {
    /// It is 0, until another thread sets all its bits. So it lies outside what Rust borrows mutably.
    Interrupted = -8,
    /// No frame may start below this address.
    StackLimit = 0,
    Fuel = 8,
    /// The stack pointer with which a trap that has no handler returns from the entry.
    SavedStack = 24,
    /// Code puts a table here for `Symbol::FillEntry`. When `Symbol::Raise` finds a handler, it puts
    /// here the address of the return address in the handler's frame.
    Table = 32,
    /// Code puts an index here for `Symbol::FillEntry`, which replaces it by the entry's address, or
    /// by 0 if the call must trap. `Symbol::Raise` puts a handler's stack pointer here.
    Entry = 40,
    /// The payload of a `trap_with` or a `rethrow`. `Symbol::Raise` clears it.
    Payload = 48,
    /// The code of the kind of a `rethrow`, plus 1. `Symbol::Raise` clears it too.
    Rethrown = 56,
}

#[cfg(feature = "object")]
impl ContextField {
    /// How many bytes of the context lie below the address in its register.
    pub const BYTES_BELOW: i32 = -(ContextField::Interrupted as i32);
    /// The size of the context of an object file, whose code has no `rethrow`.
    pub const OBJECT_BYTES: u32 = ContextField::BYTES_BELOW as u32 + ContextField::Rethrown as u32;
}
