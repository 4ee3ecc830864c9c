//! Rust's atomics, as memory that generated code reaches.

use super::private::Builtin;
use super::{Borrowed, Comparable, Dyn, Element, Static};
use crate::ir::{Layout, LayoutError};
use std::sync::atomic;

/// A reference to one of Rust's atomics, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference to an atomic",
    note = "atomic operations take a reference such as `&AtomicU32`"
)]
pub trait AtomicRef: Borrowed + Builtin {
    /// What the atomic holds.
    type Value: Comparable;
}

impl AtomicRef for Dyn {
    type Value = Dyn;
}

/// The layout of the atomic `A`, which holds a `T`, if it has that size on this host.
fn layout<A, T: Static>() -> Result<Layout, LayoutError> {
    // Rust aligns every atomic to its size, as the IR does, so the size is all that can differ.
    const { assert!(align_of::<A>() == size_of::<A>()) };
    Layout::atomic(T::ty())?.fitting::<A>()
}

macro_rules! atomics {
    ($($width:literal: $([$($generics:tt)*] $atomic:ty = $value:ty),*;)*) => {$($(
        // SAFETY: its size and alignment are checked, and it holds any value of that scalar. Its
        // layout says that it is an atomic, so nothing reads or writes it as plain memory.
        #[cfg(target_has_atomic = $width)]
        unsafe impl<$($generics)*> Element for $atomic {
            fn layout() -> Result<Layout, LayoutError> {
                layout::<Self, $value>()
            }
        }

        atomics!(@reference $width [$($generics)*] &$atomic = $value);
        atomics!(@reference $width [$($generics)*] &mut $atomic = $value);
    )*)*};
    (@reference $width:literal [$($generics:tt)*] $reference:ty = $value:ty) => {
        #[cfg(target_has_atomic = $width)]
        impl<$($generics)*> Builtin for $reference {}

        #[cfg(target_has_atomic = $width)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> AtomicRef for $reference {
            type Value = $value;
        }
    };
}

atomics! {
    "8": [] atomic::AtomicBool = bool, [] atomic::AtomicI8 = i8, [] atomic::AtomicU8 = u8;
    "16": [] atomic::AtomicI16 = i16, [] atomic::AtomicU16 = u16;
    "32": [] atomic::AtomicI32 = i32, [] atomic::AtomicU32 = u32;
    "64": [] atomic::AtomicI64 = i64, [] atomic::AtomicU64 = u64;
    "ptr": [] atomic::AtomicIsize = isize, [] atomic::AtomicUsize = usize,
        [T: 'static] atomic::AtomicPtr<T> = *mut T;
}
