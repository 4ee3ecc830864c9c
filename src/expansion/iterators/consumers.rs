//! The methods that take items from an iterator, and so emit its loop.

use super::adapters::{numbered, pure, skipping};
use super::source::{Effect, End, Source, peek};
use super::{IntoIter, Iter, Iterators};
use crate::__private::Ops;
use crate::__private::closures::{Body1, Body2};
use crate::__private::compare::{Equal, Order};
use crate::__private::jumps::Try;
use crate::__private::values::{Any, Emitter, Retype, Target};
use crate::types::{Lanewise, Num};
use crate::{Ty, Value};
use idom_builder::engine::{Flat, Repr};
use std::cell::Cell;
use std::cmp::Ordering;

/// Defines methods whose receiver is an `I`. Its source comes from the method of `IntoIter` that is named.
macro_rules! consumers {
    ($(fn $name:ident $([$($generics:tt)*])? ($e:ident, $source:ident = $how:ident $(, $arg:ident: $ty:ty)*) -> $result:ty
        $(where [$($bounds:tt)*])? $body:block)*) => {
        methods! { [] Iterators<'_, 'f, 's>: $(
            fn $name['a, 'c, I, $($($generics)*)?]($e; this: I $(, $arg: $ty)*) -> $result
            where ['f: 'c, I: IntoIter<'f, 'c, Item: 'a>, $($($bounds)*)?] {
                let $source = &this.$how($e).source;
                $body
            }
        )* }
    };
}

type Visit<'v, 'f> = &'v dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Target<'f>) -> Any<'f>;
type Combine<'v, 'f> = &'v dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Any<'f>) -> Any<'f>;

/// `Some` of what `visit` gives first. It jumps to its target to go on with the next item.
fn search<'f>(e: &mut Emitter<'_, 'f>, source: &Source<'f, '_>, visit: Visit<'_, 'f>) -> Any<'f> {
    let found = |e: &mut Emitter<'_, 'f>, done| {
        let (item, again) = source.begin(e, done);
        let found = visit(e, item, again);
        e.some(found)
    };
    e.attempt(found, |e| e.none())
}

fn find<'f, T>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    is_it: &impl Body1<'f, T, bool>,
) -> Any<'f> {
    search(e, source, &|e, item, again| {
        let is_it = e.invoke(is_it, &[e.borrow(item)]).to();
        e.leave_unless(is_it, again);
        item
    })
}

/// Whether `test` gives `wanted` for some item.
fn exists<'f, T>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    test: &impl Body1<'f, T, bool>,
    wanted: bool,
) -> Value<'f, 'f, bool> {
    let found = search(e, source, &|e, item, again| {
        let outcome = e.invoke(test, &[item]).to();
        if wanted {
            e.leave_unless(outcome, again)
        } else {
            e.leave_if(outcome, again)
        }
        e.unit()
    });
    e.holds(found)
}

fn backwards<'f: 'c, 'c>(source: &Source<'f, 'c>) -> Source<'f, 'c> {
    let source = source.clone();
    Source::forwards(move |e, exits| source.step(e, End::Back, exits))
}

fn fold<'f>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    first: Any<'f>,
    combine: Combine<'_, 'f>,
) -> Any<'f> {
    let total = e.cell(first);
    source.for_each(e, &|e, item, _| {
        let so_far = e.get(total);
        let next = combine(e, so_far, item);
        e.put(total, next);
    });
    e.get(total)
}

/// A fold that starts with the first item, as an `Option`.
fn reduce<'f>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    combine: Combine<'_, 'f>,
) -> Any<'f> {
    if source.can_step() {
        let reduced = |e: &mut Emitter<'_, 'f>, done| {
            let first = source.pull(e, End::Front, done);
            let total = fold(e, source, first, combine);
            e.some(total)
        };
        return e.attempt(reduced, |e| e.none());
    }
    // The leaves of an item are known only once a loop has been emitted, so one is, which runs no trip.
    let (unused, skipped) = (e.target(""), e.target(""));
    let always = e.value(true);
    e.leave_if(always, skipped);
    let (item, _) = source.begin(e, unused);
    let none = e.zero(&e.repr(e.some(item)));
    e.go(unused, &[], unused);
    e.fall_into(skipped);
    fold(e, source, none, &|e, so_far, item| {
        let later = |e: &mut Emitter<'_, 'f>| combine(e, e.settled(e.payload(so_far)), item);
        let next = e.either(e.holds(so_far), later, |_| item);
        e.some(next)
    })
}

/// The item that no later one replaces. `replaces` is given the one so far, and a later one.
fn best<'f>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    replaces: Combine<'_, 'f>,
) -> Any<'f> {
    reduce(e, source, &|e, so_far, item| {
        let is_better = replaces(e, so_far, item).to();
        let chosen = e.choose(is_better, item, so_far);
        e.settled(chosen)
    })
}

/// Whether a later item replaces one that has this order to it. As in Rust, the first least item wins,
/// and the last greatest.
fn gives_way<'f>(e: &Emitter<'_, 'f>, order: Any<'f>, wanted: Ordering) -> Any<'f> {
    let is_greater = e.eq(order.to::<i8>(), 1);
    if wanted == Ordering::Less { is_greater } else { e.not(is_greater) }.to()
}

fn extreme<'f, T: Order<Kind>, Kind>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    wanted: Ordering,
) -> Any<'f> {
    // Equal integers cannot be told apart, so only the value is kept, in a loop that can be vectorised.
    if let Some(is_signed) = T::INTEGER {
        let depth = Cell::new(0);
        let values = source.clone().stage(Effect::Copies, |e, mut item, _| {
            depth.set(0);
            while e.is_place(item) {
                item = e.view(item);
                depth.update(|depth| depth + 1);
            }
            item
        });
        let found = reduce(e, &values, &|e, x, y| match (is_signed, wanted) {
            (_, Ordering::Less) if x.ty() == Ty::Bool => e.and(x, y),
            _ if x.ty() == Ty::Bool => e.or(x, y),
            (true, Ordering::Less) => e.min(x, y),
            (true, _) => e.max(x, y),
            (false, Ordering::Less) => e.min(x.to::<u64>(), y.to::<u64>()).to(),
            (false, _) => e.max(x.to::<u64>(), y.to::<u64>()).to(),
        });
        return e.option(
            e.holds(found),
            (0..depth.get()).fold(e.payload(found), |value, _| e.borrow(value)),
        );
    }
    best(e, source, &|e, so_far, item| {
        let order = T::order(e, so_far, item);
        gives_way(e, order, wanted)
    })
}

fn extreme_by<'f, T>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    compare: &impl Body2<'f, T, T, Ordering>,
    wanted: Ordering,
) -> Any<'f> {
    best(e, source, &|e, so_far, item| {
        let order = e.invoke(compare, &[e.borrow(so_far), e.borrow(item)]);
        gives_way(e, e.member(order, 0), wanted)
    })
}

fn extreme_by_key<'f, T, K: Order<Kind>, Kind>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    key: &impl Body1<'f, T, K>,
    wanted: Ordering,
) -> Any<'f> {
    let keyed = source.clone().stage(Effect::Maps, |e, item, _| {
        let key = e.invoke(key, &[e.borrow(item)]);
        e.tuple(&[key, item])
    });
    let found = best(e, &keyed, &|e, so_far, item| {
        let [first, second] = [so_far, item].map(|pair| e.settled(e.member(pair, 0)));
        let order = K::order(e, first, second);
        gives_way(e, order, wanted)
    });
    e.option(e.holds(found), e.member(e.payload(found), 1))
}

/// The `Option` or the `Result` of a fold whose steps give one, and that stops at the first failure.
fn try_fold<'f>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    first: Any<'f>,
    combine: Combine<'_, 'f>,
) -> Any<'f> {
    let total = e.cell(first);
    let fails = |e: &mut Emitter<'_, 'f>, done| {
        let ((item, again), so_far) = (source.begin(e, done), e.get(total));
        let tried = combine(e, so_far, item);
        e.when(e.holds(tried), |e| {
            e.put(total, e.payload(tried));
            e.take().jump(again, Vec::new());
        });
        tried
    };
    e.attempt(fails, |e| {
        let total = e.get(total);
        e.tuple(&[e.value(true).to(), e.absent(), e.tuple(&[total])])
    })
}

/// The next item, as an `Option`, which stays to be taken.
fn look<'f>(e: &mut Emitter<'_, 'f>, source: &Source<'f, '_>) -> Any<'f> {
    match source {
        Source::Lent(inner) => look(e, inner),
        Source::Peeking(inner, peeked) => peek(e, inner, *peeked),
        _ => match pure(e, source) {
            Some(items) => items.into_source(e).next(e, End::Front),
            None => e.refuse("this iterator cannot look ahead", "end its chain with `peekable()`"),
        },
    }
}

fn next_if<'f>(
    e: &mut Emitter<'_, 'f>,
    source: &Source<'f, '_>,
    is_wanted: impl FnOnce(&mut Emitter<'_, 'f>, Any<'f>) -> Any<'f>,
) -> Any<'f> {
    let taken = |e: &mut Emitter<'_, 'f>, other| {
        let next = look(e, source);
        let item = e.unwrap_or_leave(next, other);
        let is_wanted = is_wanted(e, item).to();
        e.leave_unless(is_wanted, other);
        source.next(e, End::Front)
    };
    e.attempt(taken, |e| e.none())
}

fn rest<'f>(e: &mut Emitter<'_, 'f>, source: &Source<'f, '_>) -> Any<'f> {
    match source {
        Source::Cursor(cursor) if let Some(rest) = &cursor.rest => {
            let (front, back) = (e.count_in(cursor.front), e.count_in(cursor.back));
            rest(e, front, back)
        }
        _ => e.refuse(
            "this iterator has no slice to give",
            "ask the `iter` or the `chunks_exact` itself",
        ),
    }
}

fn length<'f>(e: &mut Emitter<'_, 'f>, source: &Source<'f, '_>) -> Value<'f, 'f, usize> {
    source
        .len(e)
        .unwrap_or_else(|| e.refuse("the length of this iterator is not known", "use `count`").to())
}

fn equal<'f, T: Equal<Kind>, Kind>(
    e: &mut Emitter<'_, 'f>,
    first: &Source<'f, '_>,
    second: &Source<'f, '_>,
) -> Any<'f> {
    let compare = |e: &mut Emitter<'_, 'f>, differs| {
        first.for_each(e, &|e, item, _| {
            let other = second.pull(e, End::Front, differs);
            let is_equal = T::equal(e, item, other);
            e.leave_unless(is_equal, differs);
        });
        let more = second.next(e, End::Front);
        e.not(e.holds(more)).to()
    };
    e.attempt(compare, |e| e.value(false).to())
}

consumers! {
    fn next(e, source = lend) -> Option<I::Item> { source.next(e, End::Front) }
    fn next_back(e, source = lend) -> Option<I::Item> { source.next(e, End::Back) }
    fn len(e, source = iterate) -> usize { length(e, source) }
    fn remainder(e, source = iterate) -> I::Item { rest(e, source) }
    fn as_slice[T: 'a](e, source = iterate) -> &'a [T] where [I: IntoIter<'f, 'c, Item = &'a T>] { rest(e, source) }

    fn nth(e, source = lend, index: Value<'f, '_, usize>) -> Option<I::Item> {
        let own = if let Source::Lent(own) = source { own } else { source };
        match own {
            Source::Cursor(cursor) if cursor.items.is_pure => {
                let (front, back) = (e.count_in(cursor.front), e.count_in(cursor.back));
                e.put(cursor.front, e.min(e.saturating_add(front, index), back).to());
                own.next(e, End::Front)
            }
            _ => skipping(e, source.clone(), index.to()).next(e, End::Front),
        }
    }

    fn nth_back(e, source = lend, index: Value<'f, '_, usize>) -> Option<I::Item> {
        skipping(e, backwards(source), index.to()).next(e, End::Front)
    }

    fn peek(e, source = lend) -> Option<&'a I::Item> {
        let next = look(e, source);
        e.option(e.holds(next), e.borrow(e.payload(next)))
    }

    fn next_if(e, source = lend, is_wanted: impl Body1<'f, &'a I::Item, bool>) -> Option<I::Item> {
        next_if(e, source, |e, item| e.invoke(&is_wanted, &[e.borrow(item)]))
    }

    fn next_if_eq[Kind, T: 'a](e, source = lend, wanted: Value<'f, '_, &'a T>) -> Option<I::Item> where [I::Item: Equal<Kind> + PartialEq<T>] {
        next_if(e, source, |e, item| {
            let (item, wanted) = (e.dereferenced(item), e.dereferenced(wanted.to()));
            <I::Item>::equal_targets(e, item, wanted).to()
        })
    }

    fn count(e, source = iterate) -> usize {
        match pure(e, source) {
            Some(items) => items.len.to(),
            None => fold(e, source, e.value(0usize).to(), &|e, count, _| e.add(count.to::<usize>(), 1).to()),
        }
    }

    fn last(e, source = iterate) -> Option<I::Item> {
        if source.purity(e) == Some(true) { source.next(e, End::Back) } else { reduce(e, source, &|_, _, item| item) }
    }

    fn for_each(e, source = iterate, visit: impl Body1<'f, I::Item, ()>) -> () {
        source.for_each(e, &|e, item, _| _ = e.invoke(&visit, &[item]));
        e.unit()
    }

    fn fold[T](e, source = iterate, first: Value<'f, '_, T>, combine: impl Body2<'f, T, I::Item, T>) -> T {
        fold(e, source, first.to(), &|e, total, item| e.invoke(&combine, &[total, item]))
    }

    fn rfold[T](e, source = iterate, first: Value<'f, '_, T>, combine: impl Body2<'f, T, I::Item, T>) -> T {
        fold(e, &backwards(source), first.to(), &|e, total, item| e.invoke(&combine, &[total, item]))
    }

    fn try_fold[T, R: Try<Output = T>](e, source = lend, first: Value<'f, '_, T>, combine: impl Body2<'f, T, I::Item, R>) -> R {
        try_fold(e, source, first.to(), &|e, total, item| e.invoke(&combine, &[total, item]))
    }

    fn try_rfold[T, R: Try<Output = T>](e, source = lend, first: Value<'f, '_, T>, combine: impl Body2<'f, T, I::Item, R>) -> R {
        try_fold(e, &backwards(source), first.to(), &|e, total, item| e.invoke(&combine, &[total, item]))
    }

    fn try_for_each[R: Try<Output = ()>](e, source = lend, visit: impl Body1<'f, I::Item, R>) -> R {
        try_fold(e, source, e.unit(), &|e, _, item| e.invoke(&visit, &[item]))
    }

    fn reduce(e, source = iterate, combine: impl Body2<'f, I::Item, I::Item, I::Item>) -> Option<I::Item> {
        reduce(e, source, &|e, total, item| e.invoke(&combine, &[total, item]))
    }

    fn any(e, source = lend, test: impl Body1<'f, I::Item, bool>) -> bool { exists(e, source, &test, true) }

    fn all(e, source = lend, test: impl Body1<'f, I::Item, bool>) -> bool {
        let has_exception = exists(e, source, &test, false);
        e.not(has_exception)
    }

    fn find(e, source = lend, is_it: impl Body1<'f, &'a I::Item, bool>) -> Option<I::Item> { find(e, source, &is_it) }
    fn rfind(e, source = lend, is_it: impl Body1<'f, &'a I::Item, bool>) -> Option<I::Item> { find(e, &backwards(source), &is_it) }

    fn find_map[T](e, source = lend, change: impl Body1<'f, I::Item, Option<T>>) -> Option<T> {
        search(e, source, &|e, item, again| {
            let changed = e.invoke(&change, &[item]);
            e.unwrap_or_leave(changed, again)
        })
    }

    fn position(e, source = lend, is_it: impl Body1<'f, I::Item, bool>) -> Option<usize> {
        let numbered = numbered(e, source.clone());
        search(e, &numbered, &|e, pair, again| {
            let is_it = e.invoke(&is_it, &[e.settled(e.member(pair, 1))]).to();
            e.leave_unless(is_it, again);
            e.member(pair, 0)
        })
    }

    fn rposition(e, source = lend, is_it: impl Body1<'f, I::Item, bool>) -> Option<usize> {
        search(e, &backwards(source), &|e, item, again| {
            let is_it = e.invoke(&is_it, &[item]).to();
            e.leave_unless(is_it, again);
            length(e, source).to()
        })
    }

    fn min[Kind](e, source = iterate) -> Option<I::Item> where [I::Item: Order<Kind> + Ord] {
        extreme::<I::Item, Kind>(e, source, Ordering::Less)
    }

    fn max[Kind](e, source = iterate) -> Option<I::Item> where [I::Item: Order<Kind> + Ord] {
        extreme::<I::Item, Kind>(e, source, Ordering::Greater)
    }

    fn min_by(e, source = iterate, compare: impl Body2<'f, &'a I::Item, &'a I::Item, Ordering>) -> Option<I::Item> {
        extreme_by(e, source, &compare, Ordering::Less)
    }

    fn max_by(e, source = iterate, compare: impl Body2<'f, &'a I::Item, &'a I::Item, Ordering>) -> Option<I::Item> {
        extreme_by(e, source, &compare, Ordering::Greater)
    }

    fn min_by_key[K: Order<Kind> + Ord, Kind](e, source = iterate, key: impl Body1<'f, &'a I::Item, K>) -> Option<I::Item> {
        extreme_by_key(e, source, &key, Ordering::Less)
    }

    fn max_by_key[K: Order<Kind> + Ord, Kind](e, source = iterate, key: impl Body1<'f, &'a I::Item, K>) -> Option<I::Item> {
        extreme_by_key(e, source, &key, Ordering::Greater)
    }

    fn eq[J: IntoIter<'f, 'c, Item = I::Item>, Kind](e, source = iterate, other: J) -> bool where [I::Item: Equal<Kind>] {
        let other = other.iterate(e).source;
        equal::<I::Item, Kind>(e, source, &other)
    }

    fn ne[J: IntoIter<'f, 'c, Item = I::Item>, Kind](e, source = iterate, other: J) -> bool where [I::Item: Equal<Kind>] {
        let other = other.iterate(e).source;
        let is_equal = equal::<I::Item, Kind>(e, source, &other);
        e.not(is_equal)
    }
}

/// `value` as a `T`, or in each lane of one.
fn identity<'f, T: Flat>(e: &Emitter<'_, 'f>, value: i8) -> Any<'f> {
    let Repr::Leaf(ty) = T::flat_repr() else { return e.never() };
    let lane = e.integer(ty.lane(), value.into());
    // A float sum starts at -0, so that a sum of -0 alone is -0, as Rust's is.
    let lane =
        if value == 0 && matches!(ty.lane(), Ty::F32 | Ty::F64) { e.neg(lane) } else { lane };
    ty.lanes().map_or(lane, |lanes| e.splat_dyn(lane, lanes))
}

methods! {
    fn sum[T: Lanewise<Lane: Num>](e; items: Iter<'f, '_, T>) -> T {
        fold(e, &items.source, identity::<T>(e, 0), &|e, x, y| e.add(x, y))
    }

    fn product[T: Lanewise<Lane: Num>](e; items: Iter<'f, '_, T>) -> T {
        fold(e, &items.source, identity::<T>(e, 1), &|e, x, y| e.mul(x, y))
    }
}
