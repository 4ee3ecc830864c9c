//! Typed indices, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// An index into one kind of table.
pub(crate) trait Id: Copy + Ord {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares types of indices, each with the prefix that it is printed with.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        #[allow(dead_code, reason = "no type of index needs all of these")]
        impl $name {
            pub const FIRST: $name = $name(0);
            /// It is greater than every other, and is in no table.
            pub const NONE: $name = $name(u32::MAX);

            pub fn is_some(self) -> bool {
                self != $name::NONE
            }

            pub fn some(self) -> Option<$name> {
                self.is_some().then_some(self)
            }

            pub fn next(self) -> $name {
                $name(self.0 + 1)
            }

            pub fn previous(self) -> $name {
                $name(self.0 - 1)
            }
        }

        impl $crate::repr::Id for $name {
            fn new(index: usize) -> $name {
                $name(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                if self.is_some() { write!(f, "{}{}", $prefix, self.0) } else { f.write_str("_") }
            }
        }
    )*};
}
pub(crate) use ids;

/// A run of consecutive indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span<I> {
    pub start: I,
    pub end: I,
}

impl<I: Id> Span<I> {
    pub fn new(start: I, len: usize) -> Span<I> {
        Span { start, end: I::new(start.index() + len) }
    }

    pub fn len(self) -> usize {
        self.end.index() - self.start.index()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, id: I) -> bool {
        self.start <= id && id < self.end
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
        (self.start.index()..self.end.index()).map(I::new)
    }
}

/// An array that only an `I` can index. Emptying it keeps its memory.
#[derive(Debug)]
pub(crate) struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Table<I, T> {
    /// The index that the next entry will get.
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    pub fn push(&mut self, entry: T) -> I {
        self.0.push(entry);
        I::new(self.0.len() - 1)
    }

    /// Adds `entries`, and gives their indices.
    pub fn extend(&mut self, entries: impl IntoIterator<Item = T>) -> Span<I> {
        let start = self.next_id();
        self.0.extend(entries);
        self.since(start)
    }

    /// The indices from `start` to the end.
    pub fn since(&self, start: I) -> Span<I> {
        Span { start, end: self.next_id() }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// The entry, or `None` for an index that is `NONE`.
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.0.get_mut(id.index())
    }
}

impl<I: Id, T: Clone> Table<I, T> {
    /// Makes it hold `len` copies of `entry`.
    pub fn reset(&mut self, len: usize, entry: T) {
        idom_builder::graphs::reset(&mut self.0, len, entry);
    }

    /// Adds copies of `entry` until it has at least `len` entries.
    pub fn grow(&mut self, len: usize, entry: T) {
        self.0.resize(len.max(self.0.len()), entry);
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Table<I, T> {
        Table(Vec::new(), PhantomData)
    }
}

impl<I, T> Deref for Table<I, T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<I, T> DerefMut for Table<I, T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

impl<I: Id, T> Index<Span<I>> for Table<I, T> {
    type Output = [T];

    fn index(&self, span: Span<I>) -> &[T] {
        &self.0[span.start.index()..span.end.index()]
    }
}
