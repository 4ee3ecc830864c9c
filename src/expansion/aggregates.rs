//! Making structs, enums, tuples, arrays and ranges, and reaching their fields.
//!
//! rustc checks each against a closure that has the user's own tokens and is never called. The names in
//! those tokens then say where each field lies.

use super::Ops;
use super::calls::Coerce;
use super::capture::Rust;
use super::closures::Body1;
use super::pick::{Pick, Second};
use super::receivers::{Access, RawShared, RawUnique, Shared, Unique};
use super::values::{Any, Emitter, MOST_UNROLLED, Retype};
use crate::{Block, Element, Value};
use idom_builder::engine::{Flat, Repr};
use std::any::TypeId;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::{ParseFloatError, ParseIntError};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::rc::Rc;
use std::time::Duration;

/// A struct whose fields the builder can name. `#[derive(Element)]` implements it.
pub trait Struct: Element {
    /// A struct with the same field names, each a [`Field`](crate::Field).
    type Fields;
    /// Its only value.
    const FIELDS: Self::Fields;
}

/// A struct, or one variant of an enum.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// The names or the numbers of its fields.
    pub fields: &'static [&'static str],
}

/// A struct, an enum or a tuple, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields or variants that generated code can reach",
    note = "for a struct or an enum of your own, add `#[derive(idom::Aggregate)]`; to reach it through a reference, give it a `repr` and derive `idom::Element` instead"
)]
pub trait Members {
    /// What the references lead to.
    type Target;
    /// A struct has one.
    const VARIANTS: &'static [Variant];

    /// The tag of a variant, or `None` for a struct.
    fn tag(_variant: usize) -> Option<i128> {
        None
    }

    /// Any value of that variant, if one can be made.
    fn sample(_variant: usize) -> Option<Self::Target> {
        None
    }

    /// The variant that the function with this type constructs.
    fn constructed_by(_function: TypeId) -> Option<usize>
    where
        Self: 'static,
    {
        None
    }
}

/// A type of the user's own, whose methods and operators Rust runs.
pub trait Derived: Members {}

macro_rules! members {
    ($([$($generics:tt)*] $ty:ty: $($name:literal [$($field:literal),*]),* $(; $first_tag:literal)?;;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Members for $ty {
            type Target = Self;
            const VARIANTS: &'static [Variant] = &[$(Variant { name: $name, fields: &[$($field),*] }),*];

            $(fn tag(variant: usize) -> Option<i128> {
                Some(variant as i128 + $first_tag)
            })?
        }
    )*};
}

members! {
    [T] Option<T>: "None" [], "Some" ["0"]; 0;;
    [T, E] Result<T, E>: "Err" ["0"], "Ok" ["0"]; 0;;
    [] Ordering: "Less" [], "Equal" [], "Greater" []; -1;;
    [T] Range<T>: "Range" ["start", "end"];;
    [T] RangeFrom<T>: "RangeFrom" ["start"];;
    [] Duration: "Duration" ["secs", "nanos"];;
    [] ParseIntError: "ParseIntError" ["kind"];;
    [] ParseFloatError: "ParseFloatError" ["kind"];;
}

// With these, a pattern such as `Some(n)` on a number is only a mismatch of types.
macro_rules! scalars {
    ($($scalar:ident)*) => { members!($([] $scalar: ;;)*); };
}

scalars!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

// Their fields are private, so Rust runs all their methods.
impl Derived for Duration {}
impl Derived for ParseIntError {}
impl Derived for ParseFloatError {}

macro_rules! tuple {
    ($($t:ident $u:ident $v:ident),*) => {
        members!([$($t),*] ($($t,)*): "" ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];;);

        #[allow(unused_variables)]
        impl<'f, $($t),*> Tuple<'f> for ($(Value<'f, '_, $t>,)*) {
            type Type = ($($t,)*);

            fn members(self) -> Vec<Any<'f>> {
                let ($($v,)*) = self;
                vec![$($v.to()),*]
            }
        }
    };
}

/// A tuple of values.
pub trait Tuple<'f> {
    /// The tuple of their types.
    type Type;

    /// The values.
    fn members(self) -> Vec<Any<'f>>;
}

tuple!();
tuple!(A A2 a);
for_each_tuple!(tuple);

macro_rules! references {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Members> Members for $reference {
            type Target = T::Target;
            const VARIANTS: &'static [Variant] = T::VARIANTS;

            fn tag(variant: usize) -> Option<i128> {
                T::tag(variant)
            }

            fn sample(variant: usize) -> Option<T::Target> {
                T::sample(variant)
            }
        }
    )*};
}

references!(&T, &mut T);

/// The variant that a path names. `is_it` tells it from the others even if `use` has renamed it.
pub fn variant_of<S: Members>(
    e: &Emitter<'_, '_>,
    name: &str,
    is_it: impl Fn(&S::Target) -> bool,
) -> usize {
    let fits = |&index: &usize| match S::sample(index).map(std::mem::ManuallyDrop::new) {
        Some(sample) => is_it(&sample),
        None => S::VARIANTS[index].name == name,
    };
    let found = if S::tag(0).is_none() { Some(0) } else { (0..S::VARIANTS.len()).find(fits) };
    found.unwrap_or_else(|| {
        e.refuse(format!("the enum has no variant `{name}`"), "write the variant's own name");
        0
    })
}

/// The place of a field among those of its variant.
pub fn field_of<S: Members>(e: &Emitter<'_, '_>, variant: usize, name: &str) -> usize {
    let fields = S::VARIANTS.get(variant).map_or(&[][..], |variant| variant.fields);
    fields.iter().position(|&field| field == name).unwrap_or_else(|| {
        e.refuse(
            format!("the struct itself has no field `{name}`"),
            "generated code does not follow `Deref`",
        );
        0
    })
}

fn construct<'f, S: Members + Flat>(
    e: &Emitter<'_, 'f>,
    variant: usize,
    fields: &[Any<'f>],
) -> Any<'f> {
    match S::tag(variant) {
        Some(tag) => e.variant(S::flat_repr(), variant, tag, fields),
        None => e.aggregate(S::flat_repr(), fields),
    }
}

/// What a field can be taken of.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields that generated code can reach",
    label = "not a tuple, or a struct that derives `idom::Aggregate` or `idom::Element`",
    note = "with a raw pointer, write `(*pointer).field` inside `unsafe`"
)]
pub trait Record<'f, 's, 'a, const UNSAFE: bool> {
    /// The struct.
    type Struct: ?Sized;
    /// The place of a field of type `F`.
    type Field<F: 'a>;

    /// `self.name`, which `reach` borrows.
    fn field<F: 'a>(
        self,
        e: &mut Emitter<'_, 'f>,
        name: &str,
        reach: impl FnOnce(&Self::Struct) -> &F,
    ) -> Self::Field<F>;
}

macro_rules! records {
    ($([$($generics:tt)*] $unsafe:tt $place:ty: $access:ident, |$e:ident, $at:ident, $index:ident| $field:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, 's, 'a, $($generics)*> Record<'f, 's, 'a, $unsafe> for Value<'f, '_, $place> {
            type Struct = S;
            type Field<F: 'a> = Value<'f, 's, <$access as Access>::Ref<'a, F>>;

            fn field<F: 'a>(self, $e: &mut Emitter<'_, 'f>, name: &str, _: impl FnOnce(&S) -> &F) -> Self::Field<F> {
                let ($at, $index) = (self.to(), field_of::<S>($e, 0, name));
                $field.into_scope()
            }
        }
    )*};
}

records! {
    [S: Members, const UNSAFE: bool] UNSAFE &S: Shared, |e, place, index| e.member_place(place, index);
    [S: Members, const UNSAFE: bool] UNSAFE &mut S: Unique, |e, place, index| e.member_place(place, index);
    [S: Members + Element] true *const S: RawShared, |e, pointer, index| raw_field::<S>(e, pointer, index);
    [S: Members + Element] true *mut S: RawUnique, |e, pointer, index| raw_field::<S>(e, pointer, index);
}

fn raw_field<'f, S: Element>(e: &Emitter<'_, 'f>, pointer: Any<'f>, index: usize) -> Any<'f> {
    match S::layout().ok().and_then(|layout| layout.field(index as u32)) {
        Some((offset, _)) => e.byte_offset(pointer, offset),
        // A struct with no layout has no slot either, and that records the reason.
        None => e.as_ptr(e.slot::<S>()).to(),
    }
}

#[diagnostic::do_not_recommend]
impl<'f, 'a, S: ?Sized, const UNSAFE: bool> Record<'f, '_, 'a, UNSAFE> for Rust<'a, S> {
    type Struct = S;
    type Field<F: 'a> = Rust<'a, F>;

    fn field<F: 'a>(
        self,
        _: &mut Emitter<'_, 'f>,
        _: &str,
        reach: impl FnOnce(&S) -> &F,
    ) -> Rust<'a, F> {
        Rust(reach(self.0))
    }
}

/// A list of values that fit the list of types `L`.
pub trait Fields<'f, L> {
    /// Converts each, and adds it.
    fn push(self, e: &mut Emitter<'_, 'f>, all: &mut Vec<Any<'f>>);
}

impl<'f> Fields<'f, ()> for () {
    fn push(self, _: &mut Emitter<'_, 'f>, _: &mut Vec<Any<'f>>) {}
}

impl<'f, T, L, V: Coerce<'f, T>, Rest: Fields<'f, L>> Fields<'f, (T, L)> for (V, Rest) {
    fn push(self, e: &mut Emitter<'_, 'f>, all: &mut Vec<Any<'f>>) {
        all.push(self.0.coerce(e));
        self.1.push(e, all);
    }
}

/// A struct literal that rustc has checked, whose fields have the types `L`.
#[derive(Debug)]
pub struct Literal<S, L>(PhantomData<fn(L) -> S>);

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `place.name`, which `reach` borrows.
    #[track_caller]
    pub fn field<'a, P: Record<'f, 's, 'a, UNSAFE>, F: 'a>(
        self,
        place: P,
        name: &str,
        reach: impl FnOnce(&P::Struct) -> &F,
    ) -> P::Field<F> {
        place.field(&mut Emitter::new(self.0), name, reach)
    }

    /// Finds the types of a literal from `make`, which also takes its base.
    pub fn literal<S, L>(self, _make: impl FnOnce(L, S) -> S) -> Literal<S, L> {
        Literal(PhantomData)
    }
}

methods! {
    // Where `S` derives nothing its `Target` is unknown, so no other error follows.
    fn structure[S: Members<Target: Members + Flat>, L](
        e; _literal: Literal<S, L>, values: impl Fields<'f, L>, names: &[&str], base: Option<Value<'f, '_, S>>,
        name: &str, is_it: impl Fn(&S::Target) -> bool
    ) -> S::Target {
        let (variant, mut given) = (variant_of::<S>(e, name, is_it), Vec::new());
        values.push(e, &mut given);
        let field = |(index, own): (usize, &&str)| match names.iter().position(|name| name == own) {
            Some(at) => given[at],
            None => base.map_or(e.never(), |base| e.member(base.to(), index)),
        };
        let own = S::VARIANTS.get(variant).map_or(&[][..], |variant| variant.fields);
        construct::<S::Target>(e, variant, &Vec::from_iter(own.iter().enumerate().map(field)))
    }

    fn tuple[T: Tuple<'f>](e; members: T) -> T::Type { e.tuple(&members.members()) }

    fn array[T: Flat, const N: usize](e; elements: [Value<'f, '_, T>; N]) -> [T; N] {
        e.listed(T::flat_repr(), &elements.map(Retype::to))
    }

    fn repeated[const N: usize, T: Flat](e, element: T) -> [T; N] { e.repeated(T::flat_repr(), element.to(), N) }
    fn some[T](e, payload: T) -> Option<T> { e.some(payload) }
    fn ok[T, E: Flat](e, payload: T) -> Result<T, E> { e.result(e.value(true), payload, e.zero(&E::flat_repr())) }
    fn err[T: Flat, E](e, error: E) -> Result<T, E> { e.result(e.value(false), e.zero(&T::flat_repr()), error.to()) }
    fn range[T](e, start: T, end: T) -> Range<T> { e.tuple(&alike(e, start.to(), end.to())) }
    fn range_from[T](e, start: T) -> RangeFrom<T> { e.tuple(&[start.to()]) }

    fn range_inclusive[T](e, start: T, end: T) -> RangeInclusive<T> {
        let [start, end] = alike(e, start.to(), end.to());
        e.tuple(&[start, end, e.value(false).to()])
    }

    fn array_from_fn[T: Flat, const N: usize](e; element: impl Body1<'f, usize, T>) -> [T; N] {
        e.tabulate(T::flat_repr(), N, &|e, index| e.invoke(&element, &[index.to()]))
    }
}

/// The ends of a range. A `Dyn` literal takes the type of the other end.
pub fn alike<'f>(e: &Emitter<'_, 'f>, start: Any<'f>, end: Any<'f>) -> [Any<'f>; 2] {
    match (start.ty().is_scalar(), end.ty().is_scalar()) {
        (false, true) => [e.select(true, start, end), end],
        (true, false) => [start, e.select(true, end, start)],
        _ => [start, end],
    }
}

impl<'f> Emitter<'_, 'f> {
    /// The array whose elements `element` gives, in order. Each is a `repr`.
    pub fn tabulate(
        &mut self,
        repr: Repr,
        len: usize,
        element: &dyn Fn(&mut Self, Value<'f, 'f, usize>) -> Any<'f>,
    ) -> Any<'f> {
        let slice = if len > MOST_UNROLLED { self.new_array(&repr, len) } else { None };
        let Some(slice) = slice else {
            let elements = Vec::from_iter((0..len).map(|index| element(self, self.value(index))));
            return self.aggregate(Repr::Array(Rc::new(repr), len), &elements);
        };
        self.count_to(self.value(len), |e, index, _| {
            let value = element(e, index);
            e.put(e.element(slice, index), value);
        });
        self.constant_array(slice, len)
    }
}

/// A function that takes the list `L`.
pub trait Takes<L> {
    /// What it returns.
    type Output;
}

/// The call of a tuple struct's or a variant's constructor, which takes `L`.
#[derive(Debug)]
pub struct Constructing<'b, 'f, 's, L>(&'b mut Block<'f, 's>, PhantomData<L>);

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

macro_rules! constructor {
    ($($t:ident $u:ident $v:ident),*) => {
        impl<Function: Fn($($t),*) -> S, S, $($t),*> Takes<($($t,)*)> for Function {
            type Output = S;
        }

        impl<'f, 's, $($t),*> Constructing<'_, 'f, 's, ($($t,)*)> {
            /// `constructor(fields)`.
            #[track_caller]
            pub fn call<Function, S: Derived + Flat + 'static, $($u: Coerce<'f, $t>),*>(
                self,
                _: &Function,
                name: &'static str,
                ($($v,)*): ($($u,)*),
            ) -> Value<'f, 's, S>
            where
                Function: Takes<($($t,)*), Output = S> + 'static,
            {
                let (emitter, mut fields) = (&mut Emitter::new(self.0), Vec::new());
                Fields::<list!($($t)*)>::push(list!($($v)*), emitter, &mut fields);
                constructed::<S>(emitter, TypeId::of::<Function>(), name, &fields).into_scope()
            }
        }
    };
}

constructor!();
constructor!(A A2 a);
for_each_tuple!(constructor);

fn constructed<'f, S: Members + Flat + 'static>(
    e: &Emitter<'_, 'f>,
    function: TypeId,
    name: &str,
    fields: &[Any<'f>],
) -> Any<'f> {
    match S::constructed_by(function) {
        Some(variant) => construct::<S>(e, variant, fields),
        None => {
            let help = "call a Rust function by a name that does not start with a capital";
            e.refuse(format!("`{name}` is not a tuple struct or a variant"), help)
        }
    }
}

impl<F: Takes<L, Output: Derived>, L> Pick<F, L> {
    /// Chooses to make a value of the user's own type.
    pub fn constructor<'b, 'f, 's, const UNSAFE: bool>(
        &self,
        ops: Ops<'b, 'f, 's, UNSAFE>,
    ) -> Constructing<'b, 'f, 's, L> {
        Constructing(ops.0, PhantomData)
    }
}

impl<F> Second<F, ()> {
    /// Chooses an ordinary call.
    pub fn constructor<O>(&self, ops: O) -> O {
        ops
    }
}
