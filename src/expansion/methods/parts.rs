//! The methods of slices and arrays that cut them into parts, or iterate over them.

use super::characters::WHITESPACE;
use super::slices::{Shared, SharedPlace, Slices};
use crate::__private::closures::{Body1, Body2};
use crate::__private::iterators::{Cursor, End, Indexed, Iter, Source, elements};
use crate::__private::places::{AsArray, Sequence, SequenceMut};
use crate::__private::values::{Any, Emitter, Index, Retype};
use crate::Value;
use std::rc::Rc;

/// Says whether a part ends at this index.
type IsBoundary<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, Index<'f>) -> Value<'f, 'f, bool> + 'c>;

impl<'f> Emitter<'_, 'f> {
    /// `place.split_at(middle)`.
    pub fn halves(&mut self, place: Any<'f>, middle: Index<'f>) -> Any<'f> {
        let halves =
            [self.part(place, self.value(0), middle), self.part(place, middle, self.length(place))];
        self.tuple(&halves)
    }

    /// `Some` of what `make` gives for the `count` elements at one end, and for the rest.
    fn split_off(
        &mut self,
        slice: Any<'f>,
        count: usize,
        from: End,
        make: impl FnOnce(&mut Self, Any<'f>, Any<'f>) -> Any<'f>,
    ) -> Any<'f> {
        let len = self.length(slice);
        self.some_if(self.ge(len, count), |e| {
            let middle = if from == End::Front { e.value(count) } else { e.sub(len, count) };
            let (before, after) = (e.part(slice, e.value(0), middle), e.part(slice, middle, len));
            if from == End::Front { make(e, before, after) } else { make(e, after, before) }
        })
    }

    fn split_one(&mut self, slice: Any<'f>, from: End) -> Any<'f> {
        self.split_off(slice, 1, from, |e, own, rest| {
            let element = e.item(own, e.value(0));
            e.tuple(&[element, rest])
        })
    }

    /// The first index from `start` at which `is_it` holds, or else `end`.
    fn scan_to(
        &mut self,
        start: Index<'f>,
        end: Index<'f>,
        is_it: &IsBoundary<'f, '_>,
    ) -> Index<'f> {
        let (index, head, exit) = (self.var(start), self.target("loop"), self.target("exit"));
        self.fall_into(head);
        let is_inside = self.lt(index, end);
        self.leave_unless(is_inside, exit);
        let is_it = is_it(self, self.value(index));
        self.leave_if(is_it, exit);
        self.set(index, self.add(index, 1));
        self.go(head, &[], exit);
        self.value(index)
    }

    /// `bytes` without the ASCII whitespace at one end.
    pub fn trimmed(&mut self, bytes: Any<'f>, from: End) -> Any<'f> {
        let (zero, len) = (self.value(0), self.length(bytes));
        let is_other: IsBoundary<'f, 'f> = Rc::new(move |e, count| {
            let index = if from == End::Front { count } else { e.sub(e.sub(len, 1), count) };
            e.not(e.is_among(e.index(bytes, index), WHITESPACE))
        });
        let count = self.scan_to(zero, len, &is_other);
        if from == End::Front {
            self.part(bytes, count, len)
        } else {
            self.part(bytes, zero, self.sub(len, count))
        }
    }
}

/// The parts between the elements that `is_separator` finds. The last of `limit` parts is all the rest.
pub fn separated<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    slice: Any<'f>,
    limit: Option<Index<'f>>,
    is_separator: impl Fn(&mut Emitter<'_, 'f>, Any<'f>) -> Value<'f, 'f, bool> + 'c,
) -> Source<'f, 'c> {
    let (len, start, left) =
        (e.length(slice), e.cell(e.value(0usize)), limit.map(|limit| e.cell(limit)));
    let is_boundary: IsBoundary<'f, 'c> = Rc::new(move |e, index| {
        let element = e.item(slice, index);
        is_separator(e, element)
    });
    Source::forwards(move |e, exits| {
        let first = e.count_in(start);
        let is_past = e.gt(first, len);
        e.leave_if(is_past, exits.done);
        let from = left.map_or(first, |left| {
            let count = e.count_in(left);
            let is_spent = e.eq(count, 0);
            e.leave_if(is_spent, exits.done);
            e.put(left, e.sub(count, 1).to());
            e.select(e.eq(count, 1), len, first)
        });
        let end = e.scan_to(from, len, &is_boundary);
        e.put(start, e.add(end, 1).to());
        e.part(slice, first, end)
    })
}

/// Parts that follow each other. `end` is given where one starts, and says where it ends.
fn runs<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    slice: Any<'f>,
    end: impl Fn(&mut Emitter<'_, 'f>, Index<'f>, Index<'f>) -> Index<'f> + 'c,
) -> Source<'f, 'c> {
    let (len, start) = (e.length(slice), e.cell(e.value(0usize)));
    Source::forwards(move |e, exits| {
        let first = e.count_in(start);
        let has_more = e.lt(first, len);
        e.leave_unless(has_more, exits.done);
        let end = end(e, first, len);
        e.put(start, end.to());
        e.part(slice, first, end)
    })
}

fn check_size<'f>(e: &Emitter<'_, 'f>, size: Index<'f>) {
    if e.known(size).is_none_or(|size| size == 0) {
        e.panic_if(e.eq(size, 0), "a chunk or a window cannot be empty");
    }
}

fn exact_chunks<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    slice: Any<'f>,
    size: Index<'f>,
) -> Source<'f, 'c> {
    check_size(e, size);
    let len = e.length(slice);
    let count = e.div(len, size);
    let chunk = move |e: &mut Emitter<'_, 'f>, index| {
        let start = e.mul(index, size);
        e.part(slice, start, e.add(start, size))
    };
    let cursor = Indexed::new(count, chunk).into_cursor(e);
    Source::Cursor(Cursor {
        rest: Some(Rc::new(move |e, _, _| e.part(slice, e.mul(count, size), len))),
        ..cursor
    })
}

fn chunks<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    slice: Any<'f>,
    size: Index<'f>,
    from: End,
) -> Source<'f, 'c> {
    check_size(e, size);
    let len = e.length(slice);
    let count = e.add(e.div(len, size), e.cast::<usize, bool>(e.ne(e.rem(len, size), 0)));
    let chunk = move |e: &mut Emitter<'_, 'f>, index| {
        let near = e.mul(index, size);
        let far = e.add(near, e.min(size, e.sub(len, near)));
        if from == End::Front {
            e.part(slice, near, far)
        } else {
            e.part(slice, e.sub(len, far), e.sub(len, near))
        }
    };
    Indexed::new(count, chunk).into_source(e)
}

/// Defines methods that give an iterator. The body is given the slice, from the `Emitter`'s method that is named.
macro_rules! iterators {
    ($(fn $name:ident[$family:ident]($e:ident, $slice:ident = $how:ident $(, $arg:ident: $ty:ty)*) -> $item:ty $body:block)*) => {
        impl<'f> Slices<'_, 'f, '_> {$(
            #[doc = concat!("Rust's `", stringify!($name), "`.")]
            #[track_caller]
            pub fn $name<'c, S: $family + 'c>(self, $slice: Value<'f, '_, S> $(, $arg: $ty)*) -> Iter<'f, 'c, $item>
            where
                'f: 'c,
            {
                let $e = &mut Emitter::new(self.0);
                let $slice = $e.$how($slice.to::<crate::Dyn>());
                Iter::new($body)
            }
        )*}
    };
}

iterators! {
    fn iter[Sequence](e, slice = readable) -> SharedPlace<S> { elements(e, slice) }
    fn iter_mut[SequenceMut](e, slice = sequence) -> S::PlaceMut { elements(e, slice) }
    fn chunks[Sequence](e, slice = readable, size: Value<'f, '_, usize>) -> Shared<S> { chunks(e, slice, size.to(), End::Front) }
    fn rchunks[Sequence](e, slice = readable, size: Value<'f, '_, usize>) -> Shared<S> { chunks(e, slice, size.to(), End::Back) }
    fn chunks_mut[SequenceMut](e, slice = sequence, size: Value<'f, '_, usize>) -> S::SliceMut { chunks(e, slice, size.to(), End::Front) }
    fn chunks_exact[Sequence](e, slice = readable, size: Value<'f, '_, usize>) -> Shared<S> { exact_chunks(e, slice, size.to()) }
    fn chunks_exact_mut[SequenceMut](e, slice = sequence, size: Value<'f, '_, usize>) -> S::SliceMut { exact_chunks(e, slice, size.to()) }

    fn windows[Sequence](e, slice = readable, size: Value<'f, '_, usize>) -> Shared<S> {
        let size = size.to::<usize>();
        check_size(e, size);
        let count = e.saturating_sub(e.length(slice), e.sub(size, 1));
        Indexed::new(count, move |e, start| e.part(slice, start, e.add(start, size))).into_source(e)
    }

    fn split[Sequence](e, slice = readable, is_separator: impl Body1<'f, SharedPlace<S>, bool> + 'c) -> Shared<S> {
        separated(e, slice, None, move |e, element| e.invoke(&is_separator, &[element]).to())
    }

    fn splitn[Sequence](e, slice = readable, limit: Value<'f, '_, usize>, is_separator: impl Body1<'f, SharedPlace<S>, bool> + 'c) -> Shared<S> {
        separated(e, slice, Some(limit.to()), move |e, element| e.invoke(&is_separator, &[element]).to())
    }

    fn split_inclusive[Sequence](e, slice = readable, is_last: impl Body1<'f, SharedPlace<S>, bool> + 'c) -> Shared<S> {
        let is_last: IsBoundary<'f, 'c> = Rc::new(move |e, index| {
            let element = e.item(slice, index);
            e.invoke(&is_last, &[element]).to()
        });
        runs(e, slice, move |e, first, len| {
            let last = e.scan_to(first, len, &is_last);
            e.min(e.add(last, 1), len)
        })
    }

    fn chunk_by[Sequence](e, slice = readable, belong: impl Body2<'f, SharedPlace<S>, SharedPlace<S>, bool> + 'c) -> Shared<S> {
        let is_boundary: IsBoundary<'f, 'c> = Rc::new(move |e, index| {
            let pair = [e.item(slice, e.sub(index, 1)), e.item(slice, index)];
            let belong = e.invoke(&belong, &pair).to::<bool>();
            e.not(belong)
        });
        runs(e, slice, move |e, first, len| e.scan_to(e.add(first, 1), len, &is_boundary))
    }
}

/// A reference to an array of `N` of the elements of `S`.
type Chunk<S, const N: usize> = <S as AsArray<N>>::Array;

/// Defines each method twice: for any slice with shared parts, and under its second name with mutable ones.
macro_rules! parts {
    ($(fn $name:ident $name_mut:ident $([$n:ident])? ($e:ident, $slice:ident $(, $arg:ident: $ty:ty)*) -> $result:ty $body:block)*) => {$(
        parts!(@one $name Sequence Shared readable $([$n])? ($e, $slice $(, $arg: $ty)*) -> $result $body);
        parts!(@one $name_mut SequenceMut Slice sequence $([$n])? ($e, $slice $(, $arg: $ty)*) -> $result $body);
    )*};
    (@one $name:ident $family:ident $part:ident $how:ident $([$n:ident])? ($e:ident, $slice:ident $(, $arg:ident: $ty:ty)*) -> $result:ty $body:block) => {
        methods! { [] Slices<'_, 'f, 's>:
            fn $name[$(const $n: usize,)? S: $family<$part = P>, P: Sequence $(+ AsArray<$n>)?]($e, $slice: S $(, $arg: $ty)*) -> $result {
                let $slice = $e.$how($slice.to::<crate::Dyn>());
                $body
            }
        }
    };
}

parts! {
    fn split_at split_at_mut(e, slice, middle: usize) -> (P, P) { e.halves(slice, middle) }
    fn split_first split_first_mut(e, slice) -> Option<(P::Place, P)> { e.split_one(slice, End::Front) }
    fn split_last split_last_mut(e, slice) -> Option<(P::Place, P)> { e.split_one(slice, End::Back) }

    fn split_at_checked split_at_mut_checked(e, slice, middle: usize) -> Option<(P, P)> {
        e.some_if(e.le(middle, e.length(slice)), |e| e.halves(slice, middle))
    }

    fn first_chunk first_chunk_mut[N](e, slice) -> Option<Chunk<P, N>> {
        e.split_off(slice, N, End::Front, |e, own, _| e.array_place(own, N))
    }

    fn last_chunk last_chunk_mut[N](e, slice) -> Option<Chunk<P, N>> {
        e.split_off(slice, N, End::Back, |e, own, _| e.array_place(own, N))
    }

    fn split_first_chunk split_first_chunk_mut[N](e, slice) -> Option<(Chunk<P, N>, P)> {
        e.split_off(slice, N, End::Front, |e, own, rest| {
            let chunk = e.array_place(own, N);
            e.tuple(&[chunk, rest])
        })
    }

    fn split_last_chunk split_last_chunk_mut[N](e, slice) -> Option<(P, Chunk<P, N>)> {
        e.split_off(slice, N, End::Back, |e, own, rest| {
            let chunk = e.array_place(own, N);
            e.tuple(&[rest, chunk])
        })
    }

    fn as_chunks as_chunks_mut[N](e, slice) -> (<P as AsArray<N>>::Chunks, P) {
        let (chunks, len) = (e.as_chunks_dyn(slice, N), e.length(slice));
        let rest = e.part(slice, e.mul(e.len(chunks), N), len);
        e.tuple(&[chunks, rest])
    }
}

methods! { [] Slices<'_, 'f, 's>:
    fn as_flattened['a, S: Sequence<Item = [T; N]>, T: 'a, const N: usize](e, slice: S) -> &'a [T] {
        let slice = e.readable(slice);
        e.as_flattened(slice)
    }

    fn as_flattened_mut['a, S: SequenceMut<Item = [T; N]>, T: 'a, const N: usize](e, slice: S) -> &'a mut [T] {
        let slice = e.slice_of(slice.to());
        e.as_flattened(slice)
    }

    fn trim_ascii_start[S: Sequence<Item = u8>](e, bytes: S) -> Shared<S> {
        let bytes = e.readable(bytes);
        e.trimmed(bytes, End::Front)
    }

    fn trim_ascii_end[S: Sequence<Item = u8>](e, bytes: S) -> Shared<S> {
        let bytes = e.readable(bytes);
        e.trimmed(bytes, End::Back)
    }

    fn trim_ascii[S: Sequence<Item = u8>](e, bytes: S) -> Shared<S> {
        let bytes = e.readable(bytes);
        [End::Front, End::Back].into_iter().fold(bytes, |bytes, from| e.trimmed(bytes, from))
    }
}
