//! What memory holds.

use super::derive::placed;
use crate::ir::{Layout, LayoutError};
use std::fmt;
use std::marker::PhantomData;
use std::mem::offset_of;

/// A type that generated code can reach through a slice or a reference: a scalar, a `char`, a
/// vector, an atomic, or an array, a tuple, a `#[repr(C)]` struct or an enum with an integer `repr` of
/// such. Derive it.
///
/// Any safe code can then read and write every field, private ones included, and make a zeroed
/// value. So it is not for a type whose `unsafe` code relies on what its fields hold.
///
/// A field that is marked `#[idom(opaque)]` may have any `'static` type. Generated code can then pass
/// a reference to the struct on to an import, but never read, write, copy or make that field.
///
/// # Safety
/// [`layout`](Element::layout) must give the type's true size, alignment and field offsets, the
/// same each time. Any mix of values for its scalars must be a valid value of the type, and the
/// type must have no interior mutability, except where its layout has an atomic. The bytes of an
/// opaque field are exempt from both, and must be a value of that field's type. Where the layout has a
/// `char` or an enum, only the values that it allows there need be valid, and the type may hold no others.
#[diagnostic::on_unimplemented(
    message = "generated code cannot reach a `{Self}` in memory",
    note = "for a struct of your own, add `#[repr(C)]` and `#[derive(idom::Element)]`",
    note = "a field of any other type can be `#[idom(opaque)]`, and then only imports reach it"
)]
pub unsafe trait Element: Sized + 'static {
    /// How the type lies in memory.
    ///
    /// # Errors
    /// If the type is past a limit of layouts.
    fn layout() -> Result<Layout, LayoutError>;
}

// SAFETY: an array is its elements, one after another.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    fn layout() -> Result<Layout, LayoutError> {
        let len = u32::try_from(N).map_err(|_| LayoutError::TOO_LONG)?;
        Layout::array(T::layout()?, len)?.fitting::<Self>()
    }
}

// SAFETY: a `char` is four bytes that hold a Unicode scalar value.
unsafe impl Element for char {
    fn layout() -> Result<Layout, LayoutError> {
        Ok(Layout::char())
    }
}

macro_rules! tuples {
    ($($t:ident $index:tt)*;) => {};
    ($($t:ident $index:tt)*; $next:ident $next_index:tt $($rest:tt)*) => {
        // SAFETY: a tuple is its members, and rustc says where each lies.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($t: Element,)* $next: Element> Element for ($($t,)* $next) {
            fn layout() -> Result<Layout, LayoutError> {
                placed::<Self>(&[
                    $((offset_of!(Self, $index), $t::layout()?),)*
                    (offset_of!(Self, $next_index), $next::layout()?),
                ])
            }
        }
        tuples!($($t $index)* $next $next_index; $($rest)*);
    };
}

tuples!(A 0; B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// A field of type `F` in the struct `S`.
pub struct Field<S, F>(pub(crate) u32, PhantomData<fn(S) -> F>);

impl<S, F> Field<S, F> {
    /// Field number `index`, counting from 0. The seal checks it against the struct's layout.
    pub const fn new(index: u32) -> Self {
        Field(index, PhantomData)
    }

    /// The field's number, counting from 0.
    pub const fn index(self) -> u32 {
        self.0
    }
}

impl<S, F> Copy for Field<S, F> {}

impl<S, F> Clone for Field<S, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, F> fmt::Debug for Field<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Field").field(&self.0).finish()
    }
}
