//! `==` and `<` on what is not a number: tuples, `Option`s, slices, and the user's own types.
//!
//! Those of the user's own types are whatever their `PartialEq` and `PartialOrd` do, so Rust runs them.
//! The exception is an enum without fields, whose impls are tried on every pair of variants while
//! generating. If they go by the discriminant, as derived ones do, the tags are compared.

use super::Ops;
use super::aggregates::Derived;
use super::operators::in_rust;
use super::values::{Any, Emitter, Retype};
use crate::types::{Comparable, Lanewise};
use crate::{Block, Value};
use idom_builder::engine::{Flat, Owned};
use std::cmp::{Ordering, Reverse};
use std::mem::ManuallyDrop;
use std::ops::Range;

type Bool<'f> = Value<'f, 'f, bool>;

/// What [`Order::order`] gives for values that have none, such as a NaN.
const UNORDERED: i8 = 2;
/// An enum with more variants than this is compared by Rust.
const MOST_TRIED: usize = 256;

/// A type that has `==`. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot compare values of type `{Self}` with `==`",
    note = "a type of your own needs `PartialEq`, and must borrow nothing"
)]
pub trait Equal<Kind> {
    /// `x == y`.
    fn equal<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f>;

    /// The same for what any references lead to.
    fn equal_targets<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f> {
        Self::equal(e, x, y)
    }
}

/// A type that has `<`. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot order values of type `{Self}`",
    note = "a type of your own needs `PartialOrd`, and must borrow nothing"
)]
pub trait Order<Kind> {
    /// If it is an integer or a reference to one, whether that is signed.
    const INTEGER: Option<bool> = None;

    /// The tag of the `Ordering`, or [`UNORDERED`].
    fn order<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Any<'f>;
}

/// The `Kind` of the impls for numbers.
#[derive(Debug)]
pub enum Number {}
/// That of the user's own types.
#[derive(Debug)]
pub enum Own {}

#[diagnostic::do_not_recommend]
impl<T: Lanewise> Equal<Number> for T {
    fn equal<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f> {
        Ops::<false>(e).eq(x, y)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Comparable> Order<Number> for T {
    const INTEGER: Option<bool> = Some(T::SIGNED);

    fn order<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Any<'f> {
        let (x, y) = (x.to::<T>(), y.to::<T>());
        let order = e.sub(e.cast::<i8, bool>(e.gt(x, y)), e.cast::<i8, bool>(e.lt(x, y)));
        if x.ty().is_float() {
            e.select(e.or(e.ne(x, x), e.ne(y, y)), UNORDERED, order)
        } else {
            order
        }
        .to()
    }
}

/// Whether `T` is an enum without fields, for which `agrees` holds of all pairs and their tags' order.
fn goes_by_tag<T: Derived<Target = T>>(agrees: impl Fn(&T, &T, Ordering) -> bool) -> bool {
    let count = T::VARIANTS.len();
    if count > MOST_TRIED || T::VARIANTS.iter().any(|variant| !variant.fields.is_empty()) {
        return false;
    }
    let variant = |index| Some((ManuallyDrop::new(T::sample(index)?), T::tag(index)?));
    (0..count).map(variant).collect::<Option<Vec<_>>>().is_some_and(|all| {
        all.iter().all(|(x, first)| all.iter().all(|(y, second)| agrees(x, y, first.cmp(second))))
    })
}

#[diagnostic::do_not_recommend]
impl<T: Derived<Target = T> + Owned + PartialEq> Equal<Own> for T {
    fn equal<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f> {
        if goes_by_tag::<T>(|x, y, order| (x == y) == order.is_eq()) {
            return e.eq(e.member(x, 0), e.member(y, 0));
        }
        in_rust(e, "eq", [x, y], |x: T, y: T| *ManuallyDrop::new(x) == *ManuallyDrop::new(y)).to()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Derived<Target = T> + Owned + PartialOrd> Order<Own> for T {
    fn order<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Any<'f> {
        if goes_by_tag::<T>(|x, y, order| x.partial_cmp(y) == Some(order)) {
            let is_signed = (0..T::VARIANTS.len()).any(|index| T::tag(index) < Some(0));
            let order = if is_signed { i64::order } else { u64::order };
            return order(e, e.member(x, 0), e.member(y, 0));
        }
        let order = |x: T, y: T| T::partial_cmp(&ManuallyDrop::new(x), &ManuallyDrop::new(y));
        in_rust(e, "partial_cmp", [x, y], move |x, y| {
            order(x, y).map_or(UNORDERED, |order| order as i8)
        })
    }
}

/// Implements both traits. Each body is given the values, and the types' own functions as `T::equal`.
macro_rules! structural {
    ($([$($t:ident $kind:ident),*; $($more:tt)*] $ty:ty, |$e:ident, $x:ident, $y:ident| $equal:expr, $order:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($t: Equal<$kind>, $kind,)* $($more)*> Equal<($($kind,)*)> for $ty {
            #[allow(unused)]
            fn equal<'f>($e: &mut Emitter<'_, 'f>, $x: Any<'f>, $y: Any<'f>) -> Bool<'f> {
                $equal
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($t: Order<$kind>, $kind,)* $($more)*> Order<($($kind,)*)> for $ty {
            #[allow(unused)]
            fn order<'f>($e: &mut Emitter<'_, 'f>, $x: Any<'f>, $y: Any<'f>) -> Any<'f> {
                $order
            }
        }
    )*};
}

type Equality = for<'f> fn(&mut Emitter<'_, 'f>, Any<'f>, Any<'f>) -> Bool<'f>;
type Comparison<'c, 'f> = &'c dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Any<'f>) -> Any<'f>;
type Ranking = for<'f> fn(&mut Emitter<'_, 'f>, Any<'f>, Any<'f>) -> Any<'f>;

fn members_equal<'f>(
    e: &mut Emitter<'_, 'f>,
    x: Any<'f>,
    y: Any<'f>,
    members: &[Equality],
) -> Bool<'f> {
    let all = |e: &mut Emitter<'_, 'f>, differs| {
        for (index, equal) in members.iter().enumerate() {
            let is_equal = equal(e, e.settled(e.member(x, index)), e.settled(e.member(y, index)));
            e.leave_unless(is_equal, differs);
        }
        e.value(true).to()
    };
    e.attempt(all, |e| e.value(false).to()).to()
}

/// The first order of those that `parts` emit that is not `Equal`.
fn first_difference<'f>(
    e: &mut Emitter<'_, 'f>,
    parts: impl FnOnce(&mut Emitter<'_, 'f>, &dyn Fn(&mut Emitter<'_, 'f>, Any<'f>)),
) -> Any<'f> {
    let (result, decided) = (e.cell(e.value(0i8)), e.target("join"));
    parts(e, &|e, order| {
        e.put(result, order);
        let differs = e.ne(order.to::<i8>(), 0);
        e.leave_if(differs, decided);
    });
    e.fall_into(decided);
    e.view(result)
}

fn members_order<'f>(
    e: &mut Emitter<'_, 'f>,
    x: Any<'f>,
    y: Any<'f>,
    members: &[Ranking],
) -> Any<'f> {
    first_difference(e, |e, decide| {
        for (index, order) in members.iter().enumerate() {
            let order = order(e, e.settled(e.member(x, index)), e.settled(e.member(y, index)));
            decide(e, order);
        }
    })
}

fn sequences_order<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>, order: Ranking) -> Any<'f> {
    let [x, y] =
        [x, y].map(|side| e.sequence(if e.is_place(side) { side } else { e.borrow(side) }));
    first_difference(e, |e, decide| {
        e.count_to(e.min(e.length(x), e.length(y)), |e, index, _| {
            let [x, y] = [x, y].map(|side| {
                let element = e.item(side, index);
                e.view(element)
            });
            let order = order(e, x, y);
            decide(e, order);
        });
        let order = usize::order(e, e.length(x).to(), e.length(y).to());
        decide(e, order);
    })
}

/// For two `Option`s or `Result`s: `differs` if their variants do, and otherwise what that variant's
/// function makes of the payloads.
fn by_variant<'f>(
    e: &mut Emitter<'_, 'f>,
    x: Any<'f>,
    y: Any<'f>,
    differs: Any<'f>,
    variants: [Comparison<'_, 'f>; 2],
) -> Any<'f> {
    let held =
        |e: &mut Emitter<'_, 'f>| variants[0](e, e.settled(e.payload(x)), e.settled(e.payload(y)));
    let failed =
        |e: &mut Emitter<'_, 'f>| variants[1](e, e.settled(e.error(x)), e.settled(e.error(y)));
    e.either(e.eq(e.holds(x), e.holds(y)), |e| e.either(e.holds(x), held, failed), |_| differs)
}

structural! {
    [T K;] Option<T>, |e, x, y|
        by_variant(e, x, y, e.value(false).to(), [&|e, x, y| T::equal(e, x, y).to(), &|e, _, _| e.value(true).to()]).to(),
        by_variant(e, x, y, e.select(e.holds(x), 1i8, -1).to(), [&T::order, &|e, _, _| e.value(0i8).to()]);
    [T K, E L;] Result<T, E>, |e, x, y|
        by_variant(e, x, y, e.value(false).to(), [&|e, x, y| T::equal(e, x, y).to(), &|e, x, y| E::equal(e, x, y).to()]).to(),
        by_variant(e, x, y, e.select(e.holds(x), -1i8, 1).to(), [&T::order, &E::order]);
    [T K; const N: usize] [T; N], |e, x, y| e.sequences_equal(x, y, &T::equal), sequences_order(e, x, y, T::order);
    [T K;] &[T], |e, x, y| e.sequences_equal(x, y, &T::equal), sequences_order(e, x, y, T::order);
    [T K;] &mut [T], |e, x, y| e.sequences_equal(x, y, &T::equal), sequences_order(e, x, y, T::order);
    [;] &str, |e, x, y| e.sequences_equal(x, y, &u8::equal), sequences_order(e, x, y, u8::order);
    [;] Ordering, |e, x, y| e.eq(e.member(x, 0), e.member(y, 0)), i8::order(e, e.member(x, 0), e.member(y, 0));
    [T K;] Reverse<T>, |e, x, y| members_equal(e, x, y, &[T::equal]), members_order(e, y, x, &[T::order]);
    [T K;] Range<T>, |e, x, y| members_equal(e, x, y, &[T::equal, T::equal]), members_order(e, x, y, &[T::order, T::order]);
}

macro_rules! tuple {
    ($($t:ident $kind:ident $v:ident),*) => {
        structural!([$($t $kind),*;] ($($t,)*), |e, x, y| members_equal(e, x, y, &[$($t::equal),*]), members_order(e, x, y, &[$($t::order),*]););
    };
}

tuple!();
for_each_tuple!(tuple);

macro_rules! references {
    ($($reference:ty: $integer:expr),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Equal<Kind>, Kind> Equal<[Kind; 1]> for $reference {
            fn equal<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f> {
                let (x, y) = (e.view(x), e.view(y));
                T::equal(e, x, y)
            }

            fn equal_targets<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Bool<'f> {
                T::equal_targets(e, x, y)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Order<Kind>, Kind> Order<[Kind; 1]> for $reference {
            const INTEGER: Option<bool> = $integer;

            fn order<'f>(e: &mut Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Any<'f> {
                let (x, y) = (e.view(x), e.view(y));
                T::order(e, x, y)
            }
        }
    )*};
}

// A `&mut` must keep its address, so it is not taken for its integer.
references!(&T: T::INTEGER, &mut T: None);

/// A slice, an array or a reference to one, or a `&str`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a slice or an array")]
pub trait Elements {
    /// The type of an element.
    type Item;
}

macro_rules! elements {
    ($([$($generics:tt)*] $sequence:ty => $item:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Elements for $sequence {
            type Item = $item;
        }
    )*};
}

elements! {
    [T] &[T] => T;
    [T] &mut [T] => T;
    [T, const N: usize] [T; N] => T;
    [T, const N: usize] &[T; N] => T;
    [T, const N: usize] &mut [T; N] => T;
    [] &str => u8;
}

/// The comparisons of two values of one type.
#[derive(Debug)]
pub struct Comparing<'b, 'f, 's>(pub(super) &'b mut Block<'f, 's>);

/// Those of two sequences.
#[derive(Debug)]
pub struct Elementwise<'b, 'f, 's>(pub(super) &'b mut Block<'f, 's>);

macro_rules! comparisons {
    ($ops:ident [$($generics:tt)*] ($x:ty, $y:ty), |$e:ident, $first:ident, $second:ident| $equal:expr, $order:expr) => {
        comparisons!(@each $ops [$($generics)*] ($x, $y), |$e, $first, $second|
            eq Equal $equal, |result| result;
            ne Equal $equal, |result| $e.not(result);
            lt Order $order, |result| $e.eq(result.to::<i8>(), -1);
            le Order $order, |result| $e.le(result.to::<i8>(), 0);
            gt Order $order, |result| $e.eq(result.to::<i8>(), 1);
            ge Order $order, |result| $e.le(result.to::<u8>(), 1);
        );
    };
    (@each $ops:ident $generics:tt $types:tt, |$e:ident, $first:ident, $second:ident| $($name:ident $family:ident $compare:expr, |$result:ident| $then:expr;)*) => {$(
        comparisons!(@one $ops $generics $types $e $first $second $name $family $compare, $result $then);
    )*};
    (@one $ops:ident [$($generics:tt)*] ($x:ty, $y:ty) $e:ident $first:ident $second:ident $name:ident $family:ident $compare:expr, $result:ident $then:expr) => {
        methods! { [] $ops<'_, 'f, 's>:
            fn $name[T: $family<Kind>, Kind, $($generics)*]($e, $first: $x, $second: $y) -> bool {
                let ($first, $second) = ($first.to(), $second.to());
                let $result = $compare;
                $then
            }
        }
    };
}

comparisons!(Comparing [] (T, T), |e, x, y| T::equal(e, x, y), T::order(e, x, y));
comparisons!(Elementwise [X: Elements<Item = T>, Y: Elements<Item = T>] (X, Y), |e, x, y|
    e.sequences_equal(x, y, &T::equal), sequences_order(e, x, y, T::order));

impl<'f> Emitter<'_, 'f> {
    /// The `Ordering` with this tag.
    pub fn ordering(&self, tag: impl Retype<'f>) -> Any<'f> {
        self.gathered(&Ordering::flat_repr(), &[tag.to()])
    }
}

methods! {
    fn cmp[T: Order<Kind>, Kind](e, x: T, y: T) -> Ordering {
        if x.ty().is_float() {
            e.refuse("floats have no total order for `cmp`", "use `total_cmp` or `partial_cmp`");
        }
        let order = T::order(e, x.to(), y.to());
        e.ordering(order)
    }

    fn partial_cmp[T: Order<Kind>, Kind](e, x: T, y: T) -> Option<Ordering> {
        let order = T::order(e, x.to(), y.to()).to::<i8>();
        e.option(e.ne(order, UNORDERED), e.ordering(order))
    }

    fn reversed[T](e, x: T) -> Reverse<T> { e.tuple(&[x.to()]) }
    fn least[T: Order<Kind> + Ord, Kind](e, x: T, y: T) -> T { extreme::<T, Kind>(e, [x.to(), y.to()], 0) }
    fn greatest[T: Order<Kind> + Ord, Kind](e, x: T, y: T) -> T { extreme::<T, Kind>(e, [x.to(), y.to()], 1) }
}

/// The lesser of two, or with 1 the greater. Of equal ones, that is the first and the second.
pub fn extreme<'f, T: Order<Kind>, Kind>(
    e: &mut Emitter<'_, 'f>,
    pair: [Any<'f>; 2],
    which: usize,
) -> Any<'f> {
    let order = T::order(e, pair[0], pair[1]);
    let chosen = e.choose(e.eq(order.to::<i8>(), 1), pair[1 - which], pair[which]);
    e.settled(chosen)
}
