//! Iterators. One exists only while generating, and what uses it emits a loop.

mod adapters;
mod consumers;
mod short_paths;
mod source;

pub use source::{Cursor, Effect, End, Exits, Indexed, Source};

use super::Ops;
use super::closures::{Body0, Body1, Scoped};
use super::pick::{Pick, Second, Third};
use super::places::Sequence;
use super::receivers::{Methods, Reach, Receiver};
use super::values::{Any, Emitter, Retype};
use crate::types::{Int, Lanewise};
use crate::{Block, Label, Value};
use idom_builder::engine::relabel;
use source::{Counter, counting_from};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::rc::Rc;

/// An iterator over values of type `T`, whose closures borrow for `'c`. A clone shares its state.
pub struct Iter<'f, 'c, T> {
    source: Source<'f, 'c>,
    /// Whether the source has a name for it, and so can see how far it has come.
    is_named: bool,
    item: PhantomData<fn() -> T>,
}

impl<'f, 'c, T> Iter<'f, 'c, T> {
    pub(super) fn new(source: Source<'f, 'c>) -> Self {
        Iter { source, is_named: false, item: PhantomData }
    }

    pub(super) fn named(self) -> Self {
        Iter { is_named: true, ..self }
    }

    /// `&mut self`.
    pub(super) fn lent(self) -> Self {
        Iter::new(Source::Lent(Rc::new(self.source)))
    }
}

impl<T> Clone for Iter<'_, '_, T> {
    fn clone(&self) -> Self {
        Iter { source: self.source.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Iter<'_, '_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").finish_non_exhaustive()
    }
}

impl<T> Scoped<'_> for Iter<'_, '_, T> {
    type Here = Self;

    fn here(self) -> Self {
        self
    }
}

/// The methods of iterators.
#[derive(Debug)]
pub struct Iterators<'b, 'f, 's>(pub(super) &'b mut Block<'f, 's>);

/// What a `for` can run over.
#[diagnostic::on_unimplemented(
    message = "generated code cannot iterate over `{Self}`",
    label = "not a range, a slice, an array, an `Option` or an iterator over those",
    note = "to count, write a range, as in `0..n`; `#[host] for` takes any Rust iterator"
)]
pub trait IntoIter<'f: 'c, 'c>: Sized {
    /// The type of an item.
    type Item;

    /// The iterator.
    fn iterate(self, e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, Self::Item>;

    /// The iterator, for a method that takes `&mut self`.
    fn lend(self, e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, Self::Item> {
        self.iterate(e)
    }
}

#[diagnostic::do_not_recommend]
impl<'f: 'c, 'c, 'own: 'c, T> IntoIter<'f, 'c> for Iter<'f, 'own, T> {
    type Item = T;

    fn iterate(self, _: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, T> {
        self
    }

    fn lend(self, _: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, T> {
        if self.is_named { self.lent() } else { self }
    }
}

macro_rules! iterables {
    ($([$($generics:tt)*] $iterable:ty => $item:ty, |$value:ident, $e:ident| $source:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f: 'c, 'c, $($generics)*> IntoIter<'f, 'c> for Value<'f, '_, $iterable> {
            type Item = $item;

            fn iterate(self, $e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, $item> {
                let $value: Any<'f> = self.to();
                Iter::new($source)
            }
        }
    )*};
}

iterables! {
    [S: Sequence] S => S::Place, |slice, e| elements(e, slice);
    [T, const N: usize] [T; N] => T, |array, e| {
        let place = e.borrow(array);
        elements(e, place).copied()
    };
    [T] Option<T> => T, |option, e| Indexed::new(e.cast(e.holds(option)), move |e, _| e.settled(e.payload(option))).into_source(e);
    ['a, T] &'a Option<T> => &'a T, |place, e| payloads(e, place);
    ['a, T] &'a mut Option<T> => &'a mut T, |place, e| payloads(e, place);
    [T: Int] Range<T> => T, |range, e| Source::Counter(counter::<T>(e.cell(range), false));
    [T: Int] RangeInclusive<T> => T, |range, e| {
        let counter = Source::Counter(counter::<T>(e.cell(range), true));
        counter.indexed(e).map_or(counter, |items| items.into_source(e))
    };
    [T: Int] RangeFrom<T> => T, |range, e| counting_from(e.member(range, 0), e.value(usize::MAX)).into_source(e);
}

/// The reference to what the `Option` in `place` holds, if it does.
fn payloads<'f: 'c, 'c>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Source<'f, 'c> {
    let option = e.view(place);
    Indexed::new(e.cast(e.holds(option)), move |e, _| e.payload_place(place, true)).into_source(e)
}

fn counter<T: Int>(place: Any<'_>, is_inclusive: bool) -> Counter<'_> {
    Counter { place, is_signed: T::SIGNED, is_inclusive }
}

/// The references to the elements of a slice or an array.
pub fn elements<'f: 'c, 'c>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Source<'f, 'c> {
    let slice = e.sequence(place);
    let cursor = Indexed::new(e.length(slice), move |e, index| e.item(slice, index)).into_cursor(e);
    Source::Cursor(Cursor {
        rest: Some(Rc::new(move |e, front, back| e.part(slice, front, back))),
        ..cursor
    })
}

// A range in a variable is its own iterator.
macro_rules! ranges {
    ($($range:ident $($is_inclusive:literal)?),*) => {$(
        impl<'f: 'c, 'c, T: Int, A> IntoIter<'f, 'c> for Receiver<'f, $range<T>, A> {
            type Item = T;

            fn iterate(self, e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, T> {
                if self.1 == Reach::Borrowed && e.is_writable(self.0) {
                    return self.lend(e);
                }
                e.get(self.0).to::<$range<T>>().iterate(e)
            }

            fn lend(self, e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, T> {
                if !e.is_writable(self.0) {
                    return self.iterate(e);
                }
                Iter::new(ranges!(@own self.0 $(, $is_inclusive)?)).lent()
            }
        }

        iterables!([T: Int] &mut $range<T> => T, |place, _e| Source::Lent(Rc::new(ranges!(@own place $(, $is_inclusive)?))););
    )*};
    (@own $place:expr, $is_inclusive:literal) => {
        Source::Counter(counter::<T>($place, $is_inclusive))
    };
    (@own $place:expr) => {
        Source::Steps(Rc::new(move |e, _, _| {
            let place = e.member_place($place, 0);
            let start = e.view(place);
            e.put(place, e.add(start, e.integer(start.ty(), 1)));
            start
        }))
    };
}

ranges!(Range false, RangeInclusive true, RangeFrom);

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// Rust's `into_iter`.
    #[track_caller]
    pub fn into_iter<'c, I: IntoIter<'f, 'c>>(self, iterable: I) -> Iter<'f, 'c, I::Item> {
        iterable.iterate(&mut Emitter::new(self.0))
    }

    /// Opens the body of a `for`, which leaves to `done`. Gives the item, and the label of `continue`.
    #[track_caller]
    pub fn begin<T>(
        self,
        items: &Iter<'f, '_, T>,
        done: Label<'f, '_>,
    ) -> (Value<'f, 's, T>, Label<'f, 's>) {
        let e = &mut Emitter::new(self.0);
        let (item, again) = items.source.begin(e, relabel(done));
        e.name_block("body");
        (item.into_scope(), relabel(again))
    }

    /// `iter::once(item)`.
    #[track_caller]
    pub fn once<T>(self, item: Value<'f, '_, T>) -> Iter<'f, 'f, T> {
        let count = self.0.value(1usize);
        self.repeat_n(item, count)
    }

    /// `iter::repeat(item)`.
    #[track_caller]
    pub fn repeat_forever<T>(self, item: Value<'f, '_, T>) -> Iter<'f, 'f, T> {
        let count = self.0.value(usize::MAX);
        self.repeat_n(item, count)
    }

    /// `iter::repeat_n(item, count)`.
    #[track_caller]
    pub fn repeat_n<T>(
        self,
        item: Value<'f, '_, T>,
        count: Value<'f, '_, usize>,
    ) -> Iter<'f, 'f, T> {
        let item = item.to();
        Iter::new(Indexed::new(count.to(), move |_, _| item).into_source(&mut Emitter::new(self.0)))
    }

    /// `iter::zip(first, second)`.
    #[track_caller]
    pub fn zip<'c, I: IntoIter<'f, 'c>, J: IntoIter<'f, 'c>>(
        self,
        first: I,
        second: J,
    ) -> Iter<'f, 'c, (I::Item, J::Item)> {
        Iterators(self.0).zip(first, second)
    }

    /// `iter::from_fn(next)`.
    pub fn from_fn<'c, T>(self, next: impl Body0<'f, Option<T>> + 'c) -> Iter<'f, 'c, T>
    where
        'f: 'c,
    {
        Iter::new(Source::forwards(move |e, exits| {
            let next = e.invoke(&next, &[]);
            e.unwrap_or_leave(next, exits.done)
        }))
    }

    /// `iter::successors(first, successor)`.
    #[track_caller]
    pub fn successors<'a, 'c, T: 'a>(
        self,
        first: Value<'f, '_, Option<T>>,
        successor: impl Body1<'f, &'a T, Option<T>> + 'c,
    ) -> Iter<'f, 'c, T>
    where
        'f: 'c,
    {
        let state = Emitter::new(self.0).cell(first);
        Iter::new(Source::forwards(move |e, exits| {
            let current = e.get(state);
            let item = e.unwrap_or_leave(current, exits.done);
            let next = e.invoke(&successor, &[e.borrow(item)]);
            e.put(state, next);
            item
        }))
    }
}

impl<'f: 'c, 'c> Source<'f, 'c> {
    /// An iterator that has only a front.
    pub fn forwards(step: impl Fn(&mut Emitter<'_, 'f>, Exits<'f>) -> Any<'f> + 'c) -> Self {
        Source::Steps(Rc::new(move |e, from, exits| match from {
            End::Front => step(e, exits),
            End::Back => e.no_back(),
        }))
    }

    /// What its references lead to.
    pub fn copied(self) -> Self {
        self.stage(Effect::Copies, |e, item, _| e.get(item))
    }
}

impl<'f, T> Methods<'_, 'f, '_, Option<T>> {
    /// Rust's `iter`.
    #[track_caller]
    pub fn iter<'a, A>(self, option: Receiver<'f, Option<T>, A>) -> Iter<'f, 'f, &'a T> {
        let e = &mut Emitter::new(self.0);
        let place = e.shared(option.0);
        Iter::new(payloads(e, place))
    }
}

// The numbers that `sum` and `product` take, of which an iterator may give references.
impl<T: Lanewise> Pick<Iter<'_, '_, T>, ()> {
    /// It gives them.
    pub fn numbers<I>(&self, items: I) -> I {
        items
    }
}

impl<'a, T> Second<Iter<'_, '_, &'a T>, ()> {
    /// It gives references.
    pub fn numbers<'f: 'c, 'c>(&self, items: Iter<'f, 'c, &'a T>) -> Iter<'f, 'c, T> {
        Iter::new(items.source.copied())
    }
}

impl<X> Third<X, ()> {
    /// It gives something else, for the error to name.
    pub fn numbers(&self, items: X) -> X {
        items
    }
}
