//! The aggregates of Rust's own that generated code can hold, and `char`.

use super::derive::placed;
use super::flat::{Flat, NotResult, Owned, Repr, Sink, Words, skip};
use super::private::{Builtin, Casts};
use super::{Comparable, Element, Int, Static, Type};
use crate::aggregate_type;
use crate::ir::{Layout, Ty};
use std::array::{self, TryFromSliceError};
use std::char::{CharTryFromError, ParseCharError, TryFromCharError};
use std::cmp::{Ordering, Reverse};
use std::convert::Infallible;
use std::mem::offset_of;
use std::num::{NonZeroU8, ParseFloatError, ParseIntError, TryFromIntError};
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeInclusive};
use std::rc::Rc;
use std::str::ParseBoolError;
use std::time::Duration;

/// The words that a call from Rust sets aside for an aggregate, before it turns to the heap.
pub type AggregateWords = [u64; 8];

/// Implements the traits of aggregates. `Owned` is left out where there is no `take`.
macro_rules! aggregates {
    ($([$($t:ident),*; $($more:tt)*] $aggregate:ty {
        words: $words:expr, repr: $repr:expr, $(layout: $layout:expr,)? sample: $sample:expr,
        put($value:pat, $sink:pat) $put:block
        $(take($next:pat) $take:block)?
    })*) => {$(
        // SAFETY: `put` hands over the members that `repr` and `words` list, in their order.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($t: Flat,)* $($more)*> Flat for $aggregate {
            type WordBuffer = AggregateWords;
            const FLAT_WORDS: usize = $words;
            const IS_AGGREGATE: bool = true;

            fn flat_repr() -> Repr {
                $repr
            }

            $(fn flat_layout() -> Option<Layout> {
                $layout
            })?

            #[inline]
            fn flat_put($value: &Self, $sink: &mut impl Sink) $put

            fn flat_sample() -> Option<Self> {
                $sample
            }
        }

        aggregates!(@owned [$($t: Owned,)* $($more)*] $aggregate $(, $next, $take)?);
    )*};
    (@owned $generics:tt $aggregate:ty) => {};
    (@owned [$($generics:tt)*] $aggregate:ty, $next:pat, $take:block) => {
        // SAFETY: its members borrow nothing, and `take` takes each once.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Owned for $aggregate {
            #[inline]
            fn flat_take($next: &mut impl FnMut() -> u64) -> Option<Self> $take
        }
    };
}

/// Implements `Type`, `Static` and `NotResult` for the aggregates before the `;`. The items after
/// it are passed through.
macro_rules! types {
    ($([$($t:ident),*; $($more:tt)*] $aggregate:ty),*; $($rest:tt)*) => {
        $(
            aggregate_type!([$($t,)* $($more)*] $aggregate where [$($t: Flat),*] [$($t: Owned),*]);
            impl<$($t: Owned,)* $($more)*> NotResult for $aggregate {}
        )*
        $($rest)*
    };
}

fn enumeration<const N: usize>(tag: Ty, variants: [Option<Repr>; N]) -> Repr {
    Repr::of([Repr::Leaf(tag)].into_iter().chain(variants.map(Repr::of)))
}

/// The field of a variant, if the enum holds that.
#[inline]
fn put_field<T: Flat>(field: Option<&T>, sink: &mut impl Sink) {
    match field {
        Some(field) => T::flat_put(field, sink),
        None => sink.absent::<T>(),
    }
}

/// The field of a variant if it `is_held`, or else `Some(None)`.
#[inline]
fn take_field<T: Owned>(is_held: bool, next: &mut impl FnMut() -> u64) -> Option<Option<T>> {
    if is_held {
        return T::flat_take(next).map(Some);
    }
    skip::<T>(next);
    Some(None)
}

fn array_of<T, const N: usize>(mut element: impl FnMut() -> Option<T>) -> Option<[T; N]> {
    let elements: [Option<T>; N] = array::from_fn(|_| element());
    let is_whole = elements.iter().all(Option::is_some);
    is_whole.then(|| elements.map(|element| element.expect("each is there")))
}

aggregates! {
    [T;] Option<T> {
        words: 1 + T::FLAT_WORDS,
        repr: enumeration(Ty::Bool, [None, Some(T::flat_repr())]),
        sample: Some(None),
        put(option, sink) {
            sink.plain(option.is_some());
            put_field(option.as_ref(), sink);
        }
        take(next) { take_field(bool::flat_take(next)?, next) }
    }

    [T, E;] Result<T, E> {
        words: 1 + T::FLAT_WORDS + E::FLAT_WORDS,
        // As in an `Option`, the tag is true for the variant that `?` goes on with.
        repr: enumeration(Ty::Bool, [Some(E::flat_repr()), Some(T::flat_repr())]),
        sample: T::flat_sample().map(Ok).or_else(|| E::flat_sample().map(Err)),
        put(result, sink) {
            sink.plain(result.is_ok());
            put_field(result.as_ref().err(), sink);
            put_field(result.as_ref().ok(), sink);
        }
        take(next) {
            let is_ok = bool::flat_take(next)?;
            let error = take_field(!is_ok, next)?;
            take_field(is_ok, next)?.map(Ok).or(error.map(Err))
        }
    }

    [T; const N: usize] [T; N] {
        words: T::FLAT_WORDS.saturating_mul(N),
        repr: Repr::Array(Rc::new(T::flat_repr()), N),
        layout: Layout::array(T::flat_layout()?, N.try_into().ok()?).ok(),
        sample: array_of(T::flat_sample),
        put(elements, sink) { elements.iter().for_each(|element| T::flat_put(element, sink)) }
        take(next) { array_of(|| T::flat_take(next)) }
    }

    [;] Ordering {
        words: 1,
        repr: enumeration(Ty::I8, [None, None, None]),
        sample: Some(Ordering::Equal),
        put(ordering, sink) { sink.plain(*ordering as i8) }
        take(next) { i8::flat_take(next).filter(|tag| (-1..=1).contains(tag)).map(|tag| tag.cmp(&0)) }
    }

    [T;] Range<T> {
        words: 2 * T::FLAT_WORDS,
        repr: <(T, T)>::members(None),
        sample: Some(T::flat_sample()?..T::flat_sample()?),
        put(range, sink) { [&range.start, &range.end].into_iter().for_each(|end| T::flat_put(end, sink)) }
        take(next) { Some(T::flat_take(next)?..T::flat_take(next)?) }
    }

    [T;] Reverse<T> {
        words: T::FLAT_WORDS,
        repr: Repr::of([T::flat_repr()]),
        sample: T::flat_sample().map(Reverse),
        put(reversed, sink) { T::flat_put(&reversed.0, sink) }
        take(next) { T::flat_take(next).map(Reverse) }
    }

    [T;] RangeFrom<T> {
        words: T::FLAT_WORDS,
        repr: Repr::of([T::flat_repr()]),
        sample: Some(T::flat_sample()?..),
        put(range, sink) { T::flat_put(&range.start, sink) }
        take(next) { Some(T::flat_take(next)?..) }
    }

    [;] Duration {
        words: 2,
        repr: <(u64, u32)>::members(None),
        sample: Some(Duration::ZERO),
        put(duration, sink) { Flat::flat_put(&(duration.as_secs(), duration.subsec_nanos()), sink) }
        take(next) {
            let (seconds, nanoseconds) = Owned::flat_take(next)?;
            (nanoseconds < 1_000_000_000).then(|| Duration::new(seconds, nanoseconds))
        }
    }

    [T;] RangeInclusive<T> {
        words: 2 * T::FLAT_WORDS + 1,
        // The `bool` says whether the range is exhausted. Rust has no constructor that sets it, so
        // this type cannot be passed back to Rust.
        repr: <(T, T, bool)>::members(None),
        sample: Some(T::flat_sample()?..=T::flat_sample()?),
        put(range, sink) {
            [range.start(), range.end()].into_iter().for_each(|end| T::flat_put(end, sink));
            sink.plain(matches!(range.end_bound(), Bound::Excluded(_)));
        }
    }
}

types! {
    [T;] Option<T>, [T; const N: usize] [T; N], [;] Ordering, [T;] Range<T>, [T;] RangeFrom<T>,
    [T;] Reverse<T>, [;] Duration;

    aggregate_type!([T, E] Result<T, E> where [T: Flat, E: Flat] [T: Owned, E: Owned]);

    #[diagnostic::do_not_recommend]
    impl<T: Flat> Type for RangeInclusive<T> {
        fn known_ty() -> Option<Ty> {
            None
        }
    }
}

/// The errors of Rust's conversions, which say nothing more than that one failed.
macro_rules! errors {
    ($($error:ty = $make:expr;)*) => {$(
        aggregates!([;] $error { words: 0, repr: Repr::of([]), sample: $make, put(_, _) {} take(_) { $make } });
        types!([;] $error;);
    )*};
}

errors! {
    Infallible = None;
    TryFromIntError = u8::try_from(u16::MAX).err();
    TryFromSliceError = <[u8; 1]>::try_from(&[][..]).err();
    CharTryFromError = char::try_from(u32::MAX).err();
    TryFromCharError = u8::try_from(char::MAX).err();
    ParseBoolError = "".parse::<bool>().err();
}

/// The errors of `parse` that come in several kinds. Each is the index of a text that causes its kind.
macro_rules! parse_errors {
    ($($error:ty = [$($text:literal: $parsed:ty),*];)*) => {$(
        const _: () = {
            fn kinds() -> impl Iterator<Item = $error> {
                [$($text.parse::<$parsed>().err()),*].into_iter().flatten()
            }

            aggregates!([;] $error {
                words: 1,
                repr: <(u8,)>::members(None),
                sample: kinds().next(),
                put(error, sink) { sink.plain(kinds().take_while(|kind| kind != error).count() as u8) }
                take(next) { kinds().nth(u8::flat_take(next)?.into()) }
            });
        };
        types!([;] $error;);
    )*};
}

parse_errors! {
    ParseIntError = ["": u8, "x": u8, "256": u8, "-129": i8, "0": NonZeroU8];
    ParseFloatError = ["": f32, "x": f32];
    ParseCharError = ["": char, "xx": char];
}

/// A tuple, which is a list of parameters or results where it stands alone.
pub trait Tuple: Flat {
    /// Its [`Repr`], with this layout.
    fn members(layout: Option<Layout>) -> Repr;
}

macro_rules! tuple {
    ($($t:ident $index:tt),*) => {
        #[allow(unused, clippy::unused_unit)]
        const _: () = {
            aggregates!([$($t),*;] ($($t,)*) {
                words: 0 $(+ $t::FLAT_WORDS)*,
                repr: Self::members(Self::flat_layout()),
                layout: placed::<Self>(&[$((offset_of!(Self, $index), $t::flat_layout()?)),*]).ok(),
                sample: Some(($($t::flat_sample()?,)*)),
                put(tuple, sink) { $($t::flat_put(&tuple.$index, sink);)* }
                take(next) { Some(($($t::flat_take(next)?,)*)) }
            });
        };

        impl<$($t: Owned),*> NotResult for ($($t,)*) {}

        impl<$($t: Flat),*> Tuple for ($($t,)*) {
            fn members(layout: Option<Layout>) -> Repr {
                Repr::Members([$($t::flat_repr()),*].into(), layout)
            }
        }
    };
    ($($t:ident $index:tt),*; $next:ident $next_index:tt, $($rest:tt)*) => {
        tuple!($($t $index),*);
        tuple!($($t $index,)* $next $next_index; $($rest)*);
    };
    ($($t:ident $index:tt),*;) => {
        tuple!($($t $index),*);
    };
}

tuple!(; A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11,);

// SAFETY: it is one `i32`.
unsafe impl Flat for char {
    type WordBuffer = u64;

    fn flat_repr() -> Repr {
        Repr::Char
    }

    fn flat_ty() -> Ty {
        Ty::I32
    }

    fn flat_layout() -> Option<Layout> {
        <char as Element>::layout().ok()
    }

    #[inline]
    fn flat_put(value: &char, sink: &mut impl Sink) {
        sink.plain(u32::from(*value));
    }

    fn flat_sample() -> Option<char> {
        Some('\0')
    }
}

// SAFETY: it borrows nothing.
unsafe impl Owned for char {
    #[inline]
    fn flat_take(next: &mut impl FnMut() -> u64) -> Option<char> {
        char::from_u32(u32::flat_take(next)?)
    }
}

impl Type for char {
    fn known_ty() -> Option<Ty> {
        Some(Ty::I32)
    }
}

impl Static for char {
    type Host<'a> = char;

    #[inline]
    fn to_words(value: char, put: &mut impl FnMut(u64)) {
        char::flat_put(&value, &mut Words(put));
    }

    #[inline]
    unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
        char::flat_take(next)
    }
}

impl NotResult for char {}
impl Builtin for char {}
impl Comparable for char {}
impl<U: Int + Static> Casts<U> for char {}
