//! The methods that make an iterator of another.

use super::source::{Cursor, Effect, End, Indexed, Source};
use super::{IntoIter, Iter, Iterators};
use crate::__private::closures::{Body, Body1, Body2};
use crate::__private::receivers::Reference;
use crate::__private::values::{Any, Emitter, Index, Retype};
use crate::Value;
use idom_builder::engine::Flat;
use std::rc::Rc;

/// Defines methods whose bodies make a [`Source`] of that of their receiver, whose type is `I`.
macro_rules! adapters {
    ($(fn $name:ident $([$($generics:tt)*])? ($e:pat_param, $source:ident $(, $arg:ident: $ty:ty)*) -> $item:ty
        $(where [$($bounds:tt)*])? $body:block)*) => {
        impl<'f> Iterators<'_, 'f, '_> {$(
            #[doc = concat!("Rust's `", stringify!($name), "`.")]
            #[track_caller]
            #[allow(clippy::type_complexity)]
            pub fn $name<'a, 'c, I: IntoIter<'f, 'c, Item: 'a>, $($($generics)*)?>(self, this: I $(, $arg: $ty)*) -> Iter<'f, 'c, $item>
            where
                'f: 'c,
                $($($bounds)*)?
            {
                let emitter = &mut Emitter::new(self.0);
                let ($source, $e) = (this.iterate(emitter).source, emitter);
                Iter::new($body)
            }
        )*}
    };
}

adapters! {
    fn map[T](_, source, change: impl Body1<'f, I::Item, T> + 'c) -> T {
        source.stage(Effect::Maps, move |e, item, _| e.invoke(&change, &[item]))
    }

    fn inspect(_, source, look: impl Body1<'f, &'a I::Item, ()> + 'c) -> I::Item {
        source.stage(Effect::Maps, move |e, item, _| {
            e.invoke(&look, &[e.borrow(item)]);
            item
        })
    }

    fn copied(_, source) -> <I::Item as Reference>::Target where [I::Item: Reference] { source.copied() }

    fn filter(_, source, keeps: impl Body1<'f, &'a I::Item, bool> + 'c) -> I::Item {
        source.stage(Effect::Filters, move |e, item, exits| {
            let is_kept = e.invoke(&keeps, &[e.borrow(item)]).to();
            e.leave_unless(is_kept, exits.skip);
            item
        })
    }

    fn filter_map[T](_, source, change: impl Body1<'f, I::Item, Option<T>> + 'c) -> T {
        source.stage(Effect::Filters, move |e, item, exits| {
            let changed = e.invoke(&change, &[item]);
            e.unwrap_or_leave(changed, exits.skip)
        })
    }

    fn map_while[T](_, source, change: impl Body1<'f, I::Item, Option<T>> + 'c) -> T {
        source.stage(Effect::Remembers, move |e, item, exits| {
            let changed = e.invoke(&change, &[item]);
            e.unwrap_or_leave(changed, exits.done)
        })
    }

    fn scan[S: 'a, T](e, source, first: Value<'f, '_, S>, step: impl Body2<'f, &'a mut S, I::Item, Option<T>> + 'c) -> T {
        let state = e.cell(first);
        source.stage(Effect::Remembers, move |e, item, exits| {
            let next = e.invoke(&step, &[state, item]);
            e.unwrap_or_leave(next, exits.done)
        })
    }

    fn take_while(e, source, holds: impl Body1<'f, &'a I::Item, bool> + 'c) -> I::Item {
        let taken = source.stage(Effect::Remembers, move |e, item, exits| {
            let goes_on = e.invoke(&holds, &[e.borrow(item)]).to();
            e.leave_unless(goes_on, exits.done);
            item
        });
        Source::Fused(Rc::new(taken), e.cell(e.value(false)))
    }

    fn fuse(e, source) -> I::Item { Source::Fused(Rc::new(source), e.cell(e.value(false))) }

    fn skip_while(e, source, holds: impl Body1<'f, &'a I::Item, bool> + 'c) -> I::Item {
        let is_skipping = e.cell(e.value(true));
        source.stage(Effect::Remembers, move |e, item, exits| {
            let was_skipping = e.view(is_skipping).to();
            e.when(was_skipping, |e| {
                let is_skipped = e.invoke(&holds, &[e.borrow(item)]).to();
                e.leave_if(is_skipped, exits.skip);
                e.put(is_skipping, e.value(false).to());
            });
            item
        })
    }

    fn enumerate(e, source) -> (usize, I::Item) { numbered(e, source) }

    fn zip[J: IntoIter<'f, 'c>](e, source, other: J) -> (I::Item, J::Item) {
        let other = other.iterate(e).source;
        match other.purity(e).and_then(|_| source.indexed(e)).and_then(|first| Some((first, other.indexed(e)?))) {
            Some((first, second)) => {
                let len = e.least(first.len, second.len);
                Indexed { len, excess: None, ..pairs(first, second) }.into_source(e)
            }
            None => Source::Zip(Rc::new(source), Rc::new(other)),
        }
    }

    fn chain[J: IntoIter<'f, 'c, Item = I::Item>](e, source, other: J) -> I::Item {
        Source::Chain(Rc::new(source), Rc::new(other.iterate(e).source), e.cell(e.value(false)))
    }

    fn rev(e, source) -> I::Item {
        match source.indexed(e) {
            Some(items) => {
                let last = items.last(e);
                items.reindexed(move |e, index| e.sub(last, index)).into_source(e)
            }
            None => Source::Steps(Rc::new(move |e, from, exits| {
                source.step(e, if from == End::Front { End::Back } else { End::Front }, exits)
            })),
        }
    }

    fn take(e, source, count: Value<'f, '_, usize>) -> I::Item {
        match source.indexed(e) {
            Some(items) => Indexed { len: e.least(items.len, count.to()), excess: None, ..items }.into_source(e),
            None => Source::Take(Rc::new(source), e.cell(count)),
        }
    }

    fn skip(e, source, count: Value<'f, '_, usize>) -> I::Item { skipping(e, source, count.to()) }

    fn step_by(e, source, step: Value<'f, '_, usize>) -> I::Item {
        let step = step.to::<usize>();
        e.panic_if(e.eq(step, 0), "a step cannot be 0");
        match pure(e, &source) {
            Some(items) => {
                let last = e.div(items.last(e), step);
                let len = e.select(e.eq(items.len, 0), 0, e.saturating_add(last, 1));
                let excess = items.excess.map(|excess| e.select(e.eq(step, 1), excess, 0));
                Indexed { len, excess, ..items.reindexed(move |e, index| e.mul(index, step)) }.into_source(e)
            }
            None => counted_out(e.cell(e.value(0usize)), source, e.sub(step, 1)),
        }
    }

    fn flat_map[J: IntoIter<'f, 'c>](_, source, expand: impl Body<'f, (I::Item, ()), J> + 'c) -> J::Item {
        Source::Flat(Rc::new(source), Rc::new(move |e, item, done| e.run(&expand, &[item]).iterate(e).source.begin(e, done)))
    }

    fn flatten(_, source) -> <Value<'f, 'f, I::Item> as IntoIter<'f, 'c>>::Item where [Value<'f, 'f, I::Item>: IntoIter<'f, 'c>] {
        let expand: fn(&mut Emitter<'_, 'f>, Any<'f>) -> Source<'f, 'c> = |e, item| item.to::<I::Item>().iterate(e).source;
        Source::Flat(Rc::new(source), Rc::new(move |e, item, done| expand(e, item).begin(e, done)))
    }

    fn cycle(e, source) -> I::Item {
        match source.indexed(e).map(Indexed::copy) {
            Some(Indexed { len, at, .. }) => {
                let position = e.cell(e.value(0usize));
                Source::forwards(move |e, exits| {
                    let is_empty = e.eq(len, 0);
                    e.leave_if(is_empty, exits.done);
                    let index = e.count_in(position);
                    let next = e.add(index, 1);
                    e.put(position, e.select(e.eq(next, len), 0, next).to());
                    at(e, index)
                })
            }
            None => lacking(e, source, "cycle"),
        }
    }

    fn clone(e, source) -> I::Item {
        match (&source, source.indexed(e)) {
            (Source::Cursor(cursor), _) => {
                let [front, back] = [cursor.front, cursor.back].map(|end| {
                    let position = e.count_in(end);
                    e.cell(position)
                });
                Source::Cursor(Cursor { front, back, items: cursor.items.clone().copy(), ..cursor.clone() })
            }
            (_, Some(items)) => items.copy().into_source(e),
            (_, None) => lacking(e, source, "clone"),
        }
    }

    fn peekable(e, source) -> I::Item where [I::Item: Flat] {
        if source.purity(e) == Some(true) {
            source
        } else {
            Source::Peeking(Rc::new(source), e.cell(e.zero(&Option::<Option<I::Item>>::flat_repr())))
        }
    }
}

impl<'f> Iterators<'_, 'f, '_> {
    /// Rust's `by_ref`.
    #[track_caller]
    pub fn by_ref<'c, I: IntoIter<'f, 'c>>(self, this: I) -> Iter<'f, 'c, I::Item> {
        this.lend(&mut Emitter::new(self.0))
    }
}

impl<'f> Emitter<'_, 'f> {
    /// The lesser, with no instruction if one is the greatest that there is.
    fn least(&self, x: Index<'f>, y: Index<'f>) -> Index<'f> {
        let is_greatest = |count| self.known(count) == Some(u64::MAX.into());
        if is_greatest(x) {
            y
        } else if is_greatest(y) {
            x
        } else {
            self.min(x, y)
        }
    }
}

fn lacking<'f, 'c>(e: &Emitter<'_, 'f>, source: Source<'f, 'c>, name: &str) -> Source<'f, 'c> {
    let message =
        format!("`{name}` needs an iterator whose length is known, such as one over a slice");
    e.refuse(message, &format!("put `{name}` earlier in the chain"));
    source
}

/// The items, if some can be passed over with no effect.
pub fn pure<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, 'c>,
) -> Option<Indexed<'f, 'c>> {
    if source.purity(e)? { source.indexed(e) } else { None }
}

/// The pairs of items at each index, as many as `second` has.
fn pairs<'f: 'c, 'c>(first: Indexed<'f, 'c>, second: Indexed<'f, 'c>) -> Indexed<'f, 'c> {
    let (is_pure, at) = (first.is_pure && second.is_pure, second.at.clone());
    let pair = move |e: &mut Emitter<'_, 'f>, index| {
        let pair = [(first.at)(e, index), at(e, index)];
        e.tuple(&pair)
    };
    Indexed { at: Rc::new(pair), is_pure, ..second }
}

pub fn numbered<'f: 'c, 'c>(e: &mut Emitter<'_, 'f>, source: Source<'f, 'c>) -> Source<'f, 'c> {
    if let Some(items) = source.indexed(e) {
        return pairs(Indexed::new(items.len, |_, index| index.to()), items).into_source(e);
    }
    let count = e.cell(e.value(0usize));
    source.stage(Effect::Remembers, move |e, item, _| {
        let index = e.bump(count);
        e.tuple(&[index.to(), item])
    })
}

pub fn skipping<'f: 'c, 'c>(
    e: &mut Emitter<'_, 'f>,
    source: Source<'f, 'c>,
    count: Index<'f>,
) -> Source<'f, 'c> {
    let Some(items) = pure(e, &source) else {
        return counted_out(e.cell(count), source, e.value(0));
    };
    let (mut len, mut excess) = (e.saturating_sub(items.len, count), items.excess);
    if let Some(extra) = excess {
        let skips_none = e.eq(count, 0);
        (len, excess) =
            (e.add(len, e.select(skips_none, 0, extra)), Some(e.select(skips_none, extra, 0)));
    }
    Indexed { len, excess, ..items.reindexed(move |e, index| e.offset_by(index, count)) }
        .into_source(e)
}

/// Drops as many items as the variable `left` says, and `gap` more after each that it gives.
fn counted_out<'f: 'c, 'c>(
    left: Any<'f>,
    source: Source<'f, 'c>,
    gap: Index<'f>,
) -> Source<'f, 'c> {
    source.stage(Effect::Remembers, move |e, item, exits| {
        let count = e.count_in(left);
        let is_given = e.eq(count, 0);
        e.put(left, e.select(is_given, gap, e.sub(count, 1)).to());
        e.leave_unless(is_given, exits.skip);
        item
    })
}
