//! What a name of the source holds: a value, a variable or an iterator, and how Rust code sees it.

use super::Ops;
use super::iterators::Iter;
use super::pick::{Pick, Second, Third};
use super::values::{Emitter, Home, Retype, is_leaf};
use crate::types::Type;
use crate::{Block, Dyn, Row, Value, Var};
use idom_builder::engine::{Flat, VarId, retype, var_as_group};

/// What a `let` can bind.
pub trait Bound<'f, 's> {
    /// What a `let mut` makes of it.
    type Variable;
    /// The same in the function's outermost scope.
    type Unscoped;

    /// `let name = self`. `is_place` says whether the name is ever indexed or borrowed.
    #[track_caller]
    fn bind(self, b: &mut Block<'f, 's>, name: &'static str, is_place: bool) -> Self;

    /// `let mut name = self`.
    #[track_caller]
    fn variable(self, b: &mut Block<'f, 's>, name: &'static str, home: Home) -> Self::Variable;

    /// Lets a closure give it.
    fn unscoped(self) -> Self::Unscoped;
}

impl<'f, 's, T> Bound<'f, 's> for Value<'f, '_, T> {
    type Variable = Var<'f, 's, T>;
    type Unscoped = Value<'f, 'f, T>;

    fn bind(self, b: &mut Block<'f, 's>, name: &'static str, is_place: bool) -> Self {
        if is_leaf(b, self) {
            return b.name_value(self, name);
        }
        let e = &mut Emitter::new(b);
        let value = e.owned(self.to());
        if is_place { e.indexable(value) } else { value }.into_scope()
    }

    fn variable(self, b: &mut Block<'f, 's>, name: &'static str, home: Home) -> Var<'f, 's, T> {
        let variable = Emitter::new(b).variable(self.to(), home);
        b.name_var(VarId::of(variable).var(), name)
    }

    fn unscoped(self) -> Value<'f, 'f, T> {
        self.to()
    }
}

impl<'f, 's, T> Bound<'f, 's> for Iter<'f, '_, T> {
    type Variable = Self;
    type Unscoped = Self;

    fn bind(self, _: &mut Block<'f, 's>, _: &'static str, _: bool) -> Self {
        self.named()
    }

    fn variable(self, _: &mut Block<'f, 's>, _: &'static str, _: Home) -> Self {
        self.named()
    }

    fn unscoped(self) -> Self {
        self
    }
}

/// What a `let mut` has made.
pub trait Mutable<'f, 's> {
    /// What it holds.
    type Current;

    /// Reads it.
    #[track_caller]
    fn current(&self, b: &mut Block<'f, 's>) -> Self::Current;
}

impl<'f, 's, T> Mutable<'f, 's> for Var<'f, '_, T> {
    type Current = Value<'f, 's, T>;

    fn current(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, T> {
        if var_as_group(*self).is_none() {
            return b.value(*self);
        }
        let e = &mut Emitter::new(b);
        e.get(e.place_of(*self)).into_scope()
    }
}

impl<'f, 's, T> Mutable<'f, 's> for Iter<'f, '_, T> {
    type Current = Self;

    fn current(&self, _: &mut Block<'f, 's>) -> Self {
        self.clone()
    }
}

fn home(is_addressed: bool) -> Home {
    if is_addressed { Home::Memory } else { Home::Registers }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `let name = value`.
    #[track_caller]
    pub fn bind<H: Bound<'f, 's>>(self, value: H, name: &'static str, is_place: bool) -> H {
        value.bind(self.0, name, is_place)
    }

    /// `let mut name = value`. `is_addressed` says whether a `&mut` to it may be kept.
    #[track_caller]
    pub fn var<H: Bound<'f, 's>>(
        self,
        value: H,
        name: &'static str,
        is_addressed: bool,
    ) -> H::Variable {
        value.variable(self.0, name, home(is_addressed))
    }

    /// `let name: T;`.
    #[track_caller]
    pub fn declare<T: Flat>(self, name: &'static str, is_addressed: bool) -> Var<'f, 's, T> {
        let variable = Emitter::new(self.0).declare(T::flat_repr().alone(), home(is_addressed));
        self.0.name_var(VarId::of(variable).var(), name)
    }

    /// The value of a variable.
    #[track_caller]
    pub fn current<V: Mutable<'f, 's>>(self, variable: &V) -> V::Current {
        variable.current(self.0)
    }

    /// `variable = value`.
    #[track_caller]
    pub fn assign<T>(self, variable: Var<'f, '_, T>, value: Value<'f, '_, T>) {
        if var_as_group(variable).is_none() && is_leaf(self.0, value) {
            return self.0.set(variable.into_dyn(), value.into_dyn());
        }
        let e = &mut Emitter::new(self.0);
        e.put(e.place_of(variable), value.to());
    }

    /// What a closure gives.
    pub fn unscoped<H: Bound<'f, 's>>(self, value: H) -> H::Unscoped {
        value.unscoped()
    }
}

/// A type of which Rust code sees several handles.
pub trait Spread {
    /// Those.
    type Handles<'f, 's>;

    /// Makes them. `never` stands in for any that dead code lacks.
    fn handles<'f, 's>(members: Vec<Value<'f, 's>>, never: Value<'f, 's>) -> Self::Handles<'f, 's>;
}

impl Spread for Row {
    type Handles<'f, 's> = Vec<Value<'f, 's>>;

    fn handles<'f, 's>(members: Vec<Value<'f, 's>>, _: Value<'f, 's>) -> Vec<Value<'f, 's>> {
        members
    }
}

macro_rules! tuple {
    ($($t:ident $u:ident $v:ident),*) => {
        #[allow(unused, clippy::unused_unit)]
        impl<$($t),*> Spread for ($($t,)*) {
            type Handles<'f, 's> = ($(Value<'f, 's, $t>,)*);

            fn handles<'f, 's>(members: Vec<Value<'f, 's>>, never: Value<'f, 's>) -> Self::Handles<'f, 's> {
                let mut members = members.into_iter();
                ($(retype::<$t, _>(members.next().unwrap_or(never)),)*)
            }
        }
    };
}

tuple!();
tuple!(A A2 a);
for_each_tuple!(tuple);

// What `emit!` gives, and what a name is inside `host!`.
impl<T: Type> Pick<Value<'_, '_, T>, ()> {
    /// One value.
    #[track_caller]
    pub fn export<'f, 's>(
        &self,
        b: &mut Block<'f, '_>,
        &value: &Value<'f, 's, T>,
    ) -> Value<'f, 's, T> {
        if is_leaf(b, value) { value } else { Emitter::new(b).exported(value.to()).into_scope() }
    }
}

impl<T: Spread> Second<Value<'_, '_, T>, ()> {
    /// A tuple or a `Vec` of values.
    #[track_caller]
    pub fn export<'f, 's>(
        &self,
        b: &mut Block<'f, '_>,
        value: &Value<'f, 's, T>,
    ) -> T::Handles<'f, 's> {
        let e = &mut Emitter::new(b);
        let members =
            e.members(value.to()).into_iter().map(|member| e.exported(member).into_scope());
        let members = members.collect();
        T::handles(members, e.never::<Dyn>().into_scope())
    }
}

impl<X: Clone> Third<X, ()> {
    /// What only the macros can use.
    pub fn export(&self, _: &mut Block<'_, '_>, handle: &X) -> X {
        handle.clone()
    }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The members of a tuple.
    #[track_caller]
    pub fn spread<T: Spread>(self, tuple: Value<'f, '_, T>) -> T::Handles<'f, 's> {
        let e = Emitter::new(self.0);
        let members =
            e.members(tuple.to()).into_iter().map(|member| e.settled(member).into_scope());
        T::handles(members.collect(), e.never::<Dyn>().into_scope())
    }
}
