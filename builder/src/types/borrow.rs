//! The memory that an argument borrows, so that an import can refuse overlapping references.

use super::Element;

/// What one reference or slice covers.
#[derive(Clone, Copy, Debug)]
pub struct Borrow {
    start: u64,
    len: u64,
    size: u64,
    is_mutable: bool,
    has_opaque: fn() -> bool,
}

impl Borrow {
    /// `len` values of type `T`, from the address `start`.
    #[inline]
    pub(super) fn of<T: Element>(start: u64, len: u64, is_mutable: bool) -> Borrow {
        let has_opaque = || T::layout().is_ok_and(|layout| layout.has_opaque());
        Borrow { start, len, size: size_of::<T>() as u64, is_mutable, has_opaque }
    }

    /// Whether Rust's aliasing rules forbid the two borrows to exist together. A zero-sized opaque
    /// value has no bytes to compare, so it is assumed to overlap any other borrow of an opaque
    /// value.
    #[inline]
    fn conflicts_with(&self, other: &Borrow) -> bool {
        let end = |it: &Borrow| it.start + it.len * it.size;
        if !(self.is_mutable || other.is_mutable) {
            false
        } else if self.size == 0 || other.size == 0 {
            [self, other].iter().all(|it| it.len > 0 && (it.has_opaque)())
        } else {
            self.start.max(other.start) < end(self).min(end(other))
        }
    }

    /// Whether any two of `borrows` conflict. Most of this is decided by their types, at compile time.
    #[inline]
    pub(crate) fn any_conflict<const N: usize>(borrows: [Option<Borrow>; N]) -> bool {
        let conflict = |a: usize, b: usize| match (&borrows[a], &borrows[b]) {
            (Some(a), Some(b)) => a.conflicts_with(b),
            _ => false,
        };
        (0..N).any(|later| (0..later).any(|earlier| conflict(earlier, later)))
    }
}
