//! Unsuffixed literals, and the places where Rust suggests a type for one.
//!
//! A suggestion must do nothing where it does not apply, as in a cast to a generic type. So it is a
//! method that exists only for the types that it suits. For any other, rustc follows `Deref` to a
//! method of the same name that takes anything.

use super::Ops;
use super::methods::{FloatBits, Integer};
use crate::Value;
use crate::types::{Int, Literal};
use std::marker::PhantomData;
use std::ops::Deref;

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The integer `value`. The first argument is an unsuffixed zero, which makes `T` an `i32` if
    /// nothing else decides it. In its place, `value` would be cut to 32 bits without a word.
    #[track_caller]
    pub fn integer<T: Int>(self, _: impl Literal<T>, value: i128) -> Value<'f, 's, T> {
        self.0.lit(value)
    }
}

/// A target of `as` that decides the type of an integer literal.
pub trait TypesIntegers {
    /// The literal's type.
    type Literal;
}

impl<T: Integer> TypesIntegers for T {
    type Literal = T;
}

impl TypesIntegers for char {
    type Literal = u8;
}

impl<T> TypesIntegers for *const T {
    type Literal = usize;
}

impl<T> TypesIntegers for *mut T {
    type Literal = usize;
}

/// The `T` of `literal as T`.
#[derive(Debug)]
pub struct Target<T>(pub PhantomData<T>);

impl<T: TypesIntegers> Target<T> {
    /// Gives an integer literal its type.
    pub fn integer<'f, 's>(&self, value: Value<'f, 's, T::Literal>) -> Value<'f, 's, T::Literal> {
        value
    }
}

impl<T: FloatBits> Target<T> {
    /// Gives a float literal its type.
    pub fn float<'f, 's>(&self, value: Value<'f, 's, T>) -> Value<'f, 's, T> {
        value
    }
}

impl<T> Deref for Target<T> {
    type Target = AnyTarget;

    fn deref(&self) -> &AnyTarget {
        &AnyTarget
    }
}

/// A target that leaves a literal as it is.
#[derive(Debug)]
pub struct AnyTarget;

impl AnyTarget {
    /// `value`.
    pub fn integer<V>(&self, value: V) -> V {
        value
    }

    /// `value`.
    pub fn float<V>(&self, value: V) -> V {
        value
    }
}

/// The count of `rotate_left` and its like. It is a `u32`, as in Rust, unless it has a type already.
#[derive(Debug)]
pub struct Count<V>(pub AnyCount<V>);

impl<'f, 's> Count<Value<'f, 's, u32>> {
    /// The count.
    pub fn get(&self) -> Value<'f, 's, u32> {
        self.0.0
    }
}

impl<V> Deref for Count<V> {
    type Target = AnyCount<V>;

    fn deref(&self) -> &AnyCount<V> {
        &self.0
    }
}

/// A count of another type.
#[derive(Debug)]
pub struct AnyCount<V>(pub V);

impl<V: Clone> AnyCount<V> {
    /// The count.
    pub fn get(&self) -> V {
        self.0.clone()
    }
}
