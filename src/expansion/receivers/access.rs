//! What may be done with a place, as types.

/// What may be done with a place.
pub trait Access {
    /// The reference to it, or the raw pointer.
    type Ref<'a, T: ?Sized + 'a>;
    /// What may be done through a `&mut` that lies there.
    type Through: Access;
}

macro_rules! accesses {
    ($($name:ident = $reference:ty, $through:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[derive(Debug)]
        pub enum $name {}

        impl Access for $name {
            type Ref<'a, T: ?Sized + 'a> = $reference;
            type Through = $through;
        }
    )*};
}

accesses! {
    Shared = &'a T, Shared, "It is behind a `&`.";
    Fixed = &'a T, Unique, "It is a temporary, or a name that is not `mut`.";
    Unique = &'a mut T, Unique, "It can be written.";
    RawShared = *const T, RawShared, "It is behind a `*const`.";
    RawUnique = *mut T, RawUnique, "It is behind a `*mut`.";
}

/// The access that `&mut` needs.
#[diagnostic::on_unimplemented(
    message = "cannot borrow this as mutable",
    label = "it is not `mut`, or is behind a `&`",
    note = "declare it with `let mut`, or take a `&mut` to it"
)]
pub trait Writable: Access {}

#[diagnostic::do_not_recommend]
impl Writable for Unique {}

/// A reference to what has a size.
pub trait Reference {
    /// What it leads to.
    type Target;
    /// The access to that, where the reference itself has `A`.
    type Access<A: Access>: Access;
}

impl<T> Reference for &T {
    type Target = T;
    type Access<A: Access> = Shared;
}

impl<T> Reference for &mut T {
    type Target = T;
    type Access<A: Access> = A::Through;
}
