//! Patterns that take a value apart, and the switch that a run of variants or constants becomes.
//!
//! rustc types each level of a pattern by a closure that matches the user's own tokens. So a pattern
//! that meets a reference gives references, as in Rust.

use super::Ops;
use super::aggregates::{Members, field_of, variant_of};
use super::closures::Listed;
use super::compare::Elements;
use super::pick::{Pick, Second, Third};
use super::values::{Any, Emitter, Retype, Target};
use crate::flow::Cases;
use crate::types::Type;
use crate::{Block, Dyn, Label, Row, Ty, Value};
use idom_builder::engine::{Flat, Repr, duplicate, go_on, relabel};
use std::collections::HashSet;

/// Nothing, typed so that rustc can check that a `match` on `value` covers every case.
pub fn witness<T>(_: Value<'_, '_, T>) -> Option<T> {
    None
}

/// What a pattern takes apart: a value, or a place whose parts are borrowed.
#[derive(Clone, Copy)]
enum Matched<'f> {
    Value(Any<'f>),
    Place(Any<'f>),
}

impl<'f> Matched<'f> {
    fn new(e: &mut Emitter<'_, 'f>, value: Any<'f>) -> Self {
        if e.is_place(value) { Matched::Place(e.innermost(value)) } else { Matched::Value(value) }
    }

    fn member(self, e: &mut Emitter<'_, 'f>, index: usize) -> Self {
        match self {
            Matched::Value(value) => Matched::Value(e.member(value, index)),
            Matched::Place(place) => Matched::Place(e.member_place(place, index)),
        }
    }

    fn tag(self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        match self {
            Matched::Value(value) => e.member(value, 0),
            Matched::Place(_) => {
                let place = self.member(e, 0).part(e);
                e.view(place)
            }
        }
    }

    /// What a name would be bound to.
    fn part(self, e: &Emitter<'_, 'f>) -> Any<'f> {
        let (Matched::Value(part) | Matched::Place(part)) = self;
        e.settled(part)
    }
}

/// Where a pattern goes if it does not match. It has none where it is known to.
type Otherwise<'f, 'l> = Option<Label<'f, 'l>>;

fn require<'f>(e: &mut Emitter<'_, 'f>, condition: Value<'f, 'f, bool>, or: Label<'f, '_>) {
    e.leave_unless(condition, relabel(or));
}

fn has_tag<'f>(e: &Emitter<'_, 'f>, tag: Any<'f>, wanted: i128) -> Value<'f, 'f, bool> {
    match (tag.ty(), wanted) {
        (Ty::Bool, 0) => e.not(tag).to(),
        (Ty::Bool, _) => tag.to(),
        (ty, _) => e.eq(tag, e.integer(ty, wanted)),
    }
}

/// A slice pattern: how many parts it has before and after any `..`.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The parts before.
    pub before: usize,
    /// Those after, if it has a `..`.
    pub after: Option<usize>,
    /// Whether the `..` has a name.
    pub binds_rest: bool,
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The fields of a struct or a variant that `names` lists. `name` and `is_it` say which variant.
    #[track_caller]
    pub fn fields<S: Members, L>(
        self,
        value: Value<'f, '_, S>,
        _types: impl FnOnce(S) -> L,
        names: &[&str],
        otherwise: Otherwise<'f, '_>,
        name: &str,
        is_it: impl Fn(&S::Target) -> bool,
    ) -> Listed<'f, L> {
        let e = &mut Emitter::new(self.0);
        let (mut matched, variant) = (Matched::new(e, value.to()), variant_of::<S>(e, name, is_it));
        if let Some(wanted) = S::tag(variant) {
            if let Some(otherwise) = otherwise {
                let tag = matched.tag(e);
                require(e, has_tag(e, tag, wanted), otherwise);
            }
            matched = matched.member(e, variant + 1);
        }
        let field = |name: &&str| matched.member(e, field_of::<S>(e, variant, name)).part(e);
        let parts = names.iter().map(field).collect();
        Listed::new(e, parts)
    }

    /// The parts of a tuple or of a slice pattern.
    #[track_caller]
    pub fn elements<S, L>(
        self,
        value: Value<'f, '_, S>,
        _types: impl FnOnce(S) -> L,
        split: Split,
        otherwise: Otherwise<'f, '_>,
    ) -> Listed<'f, L> {
        let e = &mut Emitter::new(self.0);
        let parts = match Matched::new(e, value.to()) {
            Matched::Place(slice) if slice.ty().is_slice() => {
                slice_parts(e, slice, split, otherwise)
            }
            matched => member_parts(e, matched, split, otherwise),
        };
        Listed::new(e, parts)
    }

    /// Starts a switch on `value`, whose default goes on in the open block.
    #[track_caller]
    pub fn switch<T>(self, value: Value<'f, '_, T>) -> Switch<'f, T> {
        let e = &mut Emitter::new(self.0);
        let value = e.dereferenced(value.to());
        Switch { value: value.to(), key: None, open: None, keys: HashSet::new() }
    }
}

fn slice_parts<'f>(
    e: &mut Emitter<'_, 'f>,
    slice: Any<'f>,
    split: Split,
    otherwise: Otherwise<'f, '_>,
) -> Vec<Any<'f>> {
    let (len, after) = (e.length(slice), split.after.unwrap_or(0));
    if let Some(otherwise) = otherwise {
        let least = split.before + after;
        require(
            e,
            if split.after.is_some() { e.ge(len, least) } else { e.eq(len, least) },
            otherwise,
        );
    }
    let mut parts = Vec::from_iter((0..split.before).map(|index| e.item(slice, e.value(index))));
    if split.binds_rest {
        parts.push(e.subslice(slice, split.before, e.sub(len, after)));
    }
    parts.extend((1..=after).rev().map(|back| e.item(slice, e.sub(len, back))));
    parts
}

fn member_parts<'f>(
    e: &mut Emitter<'_, 'f>,
    matched: Matched<'f>,
    split: Split,
    otherwise: Otherwise<'f, '_>,
) -> Vec<Any<'f>> {
    let after = split.after.unwrap_or(0);
    let len = match matched {
        Matched::Value(value) => e.member_count(value),
        Matched::Place(place) => e.target_member_count(place),
    };
    // An array of references is not in memory, even where it stands for a slice.
    let least = split.before + after;
    if let Some(otherwise) =
        otherwise.filter(|_| len < least || split.after.is_none() && len > least)
    {
        e.take().jump(otherwise, ());
    }
    let end = len.max(least) - after;
    let mut parts = Vec::from_iter((0..split.before).map(|index| matched.member(e, index).part(e)));
    if split.binds_rest {
        parts.push(match matched {
            Matched::Value(array) => e.subarray(array, split.before..end),
            Matched::Place(place) => {
                let rest = e.part(place, e.value(split.before), e.value(end));
                e.array_place(rest, end - split.before)
            }
        });
    }
    parts.extend((end..end + after).map(|index| matched.member(e, index).part(e)));
    parts
}

methods! {
    fn is_constant[T: Flat](e, value: T; constant: &T) -> bool {
        let constant = e.copy_of(constant);
        e.equals_constant(value.to(), constant, &T::flat_repr()).unwrap_or(e.value(true))
    }

    fn is_bytes[S: Elements<Item = u8>](e, value: S; bytes: &[u8]) -> bool {
        let constant = e.listed(Repr::Leaf(Ty::I8), &Vec::from_iter(bytes.iter().map(|&byte| e.value(byte).to())));
        e.sequences_equal(value.to(), constant, &|e, first, second| e.eq(first, second))
    }
}

// The pattern `None`, which may also be the user's own. That of an `Option` needs nothing of its payload.
impl<T> Pick<Option<T>, ()> {
    /// Whether `value` is.
    #[track_caller]
    pub fn is_none<'f, 's>(
        &self,
        b: &mut Block<'f, 's>,
        value: Value<'f, '_, Option<T>>,
        _: &Option<T>,
    ) -> Value<'f, 's, bool> {
        let e = Emitter::new(b);
        e.not(e.holds(value.to())).into_scope()
    }
}

impl<T: Flat> Second<T, ()> {
    /// Whether `value` is that constant.
    #[track_caller]
    pub fn is_none<'f, 's>(
        &self,
        b: &mut Block<'f, 's>,
        value: Value<'f, '_, T>,
        constant: &T,
    ) -> Value<'f, 's, bool> {
        Ops::<false>(b).is_constant(value, constant)
    }
}

// `let [a, b] = f(x)`, where the signature of `f` is known only while generating.
impl<T: Type> Pick<Value<'_, '_, T>, ()> {
    /// It is an array or a reference.
    pub fn row<const N: usize, V>(&self, _: &mut Block<'_, '_>, value: V) -> V {
        value
    }
}

impl Second<Value<'_, '_, Row>, ()> {
    /// The `N` results. If the call has another number, they are stand-ins, whose use the seal refuses.
    #[track_caller]
    pub fn row<'f, 's, const N: usize, V: Retype<'f>>(
        &self,
        b: &mut Block<'f, 's>,
        row: V,
    ) -> Value<'f, 's, [Dyn; N]> {
        let e = Emitter::new(b);
        if e.member_count(row.to()) == N { row.into_scope() } else { e.never::<Dyn>().into_scope() }
    }
}

impl<X> Third<X, ()> {
    /// It is something else.
    pub fn row<const N: usize, V>(&self, _: &mut Block<'_, '_>, value: V) -> V {
        value
    }
}

/// What one alternative of an arm asks of the value.
#[derive(Debug)]
pub enum Case<'f> {
    /// Its tag, or itself, is in this range.
    Keys(i128, i128),
    /// It equals a constant that no key decides.
    Equal(Any<'f>, Repr),
}

/// A switch on a `T`, to which arms are added in order.
#[derive(Debug)]
pub struct Switch<'f, T> {
    value: Value<'f, 'f, T>,
    /// The tag, or the value itself.
    key: Option<Any<'f>>,
    /// The instruction that takes further keys.
    open: Option<Cases<'f, 'f, Dyn>>,
    /// In a `match` the first arm wins, but a switch takes no key twice.
    keys: HashSet<i128>,
}

impl<'f, T> Switch<'f, T> {
    /// The case of a variant whose fields are not tested.
    #[track_caller]
    pub fn variant(
        &self,
        b: &mut Block<'f, '_>,
        name: &str,
        is_it: impl Fn(&T::Target) -> bool,
    ) -> Case<'f>
    where
        T: Members,
    {
        let e = &Emitter::new(b);
        match T::tag(variant_of::<T>(e, name, is_it)) {
            Some(tag) => Case::Keys(tag, tag),
            None => Case::Equal(e.unit(), Repr::of([])),
        }
    }

    /// The case of a constant, or of the range from it to `last`.
    #[track_caller]
    pub fn constant<C: Flat>(
        &self,
        b: &mut Block<'f, '_>,
        _: Value<'f, '_, C>,
        first: &C,
        last: Option<&C>,
    ) -> Case<'f> {
        let e = &mut Emitter::new(b);
        let [first, last] = [first, last.unwrap_or(first)].map(|constant| e.copy_of(constant));
        let key =
            |constant| e.known(if e.is_leaf(constant) { constant } else { e.only_tag(constant)? });
        match (key(first), key(last)) {
            (Some(first), Some(last)) => Case::Keys(first as i128, last as i128),
            _ => Case::Equal(first, C::flat_repr()),
        }
    }

    /// Opens the arm for these cases.
    #[track_caller]
    pub fn arm<'a>(
        &'a mut self,
        b: &mut Block<'f, '_>,
        cases: impl IntoIterator<Item = Case<'f>>,
    ) -> Block<'f, 'a> {
        let e = &mut Emitter::new(b);
        let arm = e.target("case");
        for case in cases {
            match case {
                Case::Keys(first, last) => self.add_keys(e, first, last, arm),
                Case::Equal(constant, repr) => {
                    self.open = None;
                    let is_it = e.equals_constant(self.value.to(), constant, &repr);
                    e.leave_if(is_it.unwrap_or(e.value(true)), arm);
                }
            }
        }
        let mut block = duplicate(e);
        go_on(&mut block, arm);
        block
    }

    fn add_keys(&mut self, e: &mut Emitter<'_, 'f>, first: i128, last: i128, arm: Target<'f>) {
        let value = self.value.to();
        let key = *self.key.get_or_insert_with(|| {
            let key = if e.is_leaf(value) { value } else { e.member(value, 0) };
            if key.ty() == Ty::Bool { e.cast_dyn(key, Ty::I8) } else { key }
        });
        let cases = self.open.get_or_insert_with(|| {
            let default = e.target("default");
            let cases = duplicate(e).switch_to(key, default, Vec::new());
            go_on(e, default);
            cases
        });
        // A tag may be negative, and a constant has come as its bits.
        let bits =
            |tag: i128| tag & (u128::MAX >> (128 - 8 * key.ty().size().unwrap_or(16))) as i128;
        let fresh = (first..=last).map(bits).filter(|&key| self.keys.insert(key));
        cases.case_dyn(fresh, arm, Vec::new());
    }
}
