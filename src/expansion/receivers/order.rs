//! A receiver that the arguments of its method may change, as in `x.plus(x.take())`.
//!
//! Rust reads a `self` before the arguments. The expansion calls `save` before them and `rewind` after them, and
//! `restore` after the method. Only a place needs any of that, since any other receiver is a value already.

use super::{Of, Receiver};
use crate::__private::pick::{Pick, Second};
use crate::__private::rust_methods::{ByReference, ByValue, import_and_call};
use crate::__private::values::{Any, Emitter, Retype, Rewound, Saved};
use crate::{Block, Value};
use idom_builder::engine::Owned;

/// The place of a receiver of the language's own method, with the value that it had before the arguments.
#[derive(Debug)]
pub struct Earlier<'f>(Any<'f>);

/// The same for a method that Rust runs.
#[derive(Debug)]
pub struct ForRust<'f>(Option<Saved<'f>>);

/// A receiver that needs nothing.
#[derive(Debug)]
pub struct Unsaved;

/// What is left to do after the method.
#[derive(Debug)]
pub struct Afterwards<'f>(Option<Rewound<'f>>);

// Rust can take `self` out of a place that it is lent only if that is `Copy`.
impl<'f, T: Copy, A> Pick<(ByReference<T, A>, Value<'f, '_>), ()> {
    /// Reads it.
    #[track_caller]
    pub fn save(&self, b: &mut Block<'f, '_>, place: &Value<'f, '_>, _: bool) -> ForRust<'f> {
        ForRust(Emitter::new(b).save(place.to()))
    }
}

impl<'f, T: Copy + Owned, A> Pick<(ByValue<T, A>, Value<'f, '_>), ()> {
    /// Reads it.
    #[track_caller]
    pub fn save(&self, b: &mut Block<'f, '_>, place: &Value<'f, '_>, _: bool) -> ForRust<'f> {
        let (e, place) = (&mut Emitter::new(b), place.to());
        // A `None` may keep a stale payload, which Rust clears. That must not count as a change later.
        if e.may_have_stale_payload(place) {
            let args = [e.get(place), e.unit()];
            let same = |both: (T, ())| both;
            let both = import_and_call::<((T, ()),), _>(e, "copy", same, &[e.tuple(&args)]);
            e.put(place, e.member(both, 0));
        }
        ForRust(e.save(place))
    }
}

impl<'f, T, A> Pick<(Of<T>, Receiver<'f, T, A>), ()> {
    /// Reads it, unless the method `mutates` it.
    #[track_caller]
    pub fn save(
        &self,
        b: &mut Block<'f, '_>,
        receiver: &Receiver<'f, T, A>,
        mutates: bool,
    ) -> Earlier<'f> {
        let e = &mut Emitter::new(b);
        let value = (!mutates).then(|| e.get(receiver.0));
        Earlier(value.map_or(receiver.0, |value| e.borrow(value)))
    }
}

impl<X> Second<X, ()> {
    /// Does nothing.
    pub fn save<R>(&self, _: &mut Block<'_, '_>, _: &R, _: bool) -> Unsaved {
        Unsaved
    }
}

impl<'f> Earlier<'f> {
    /// The receiver that the method is given.
    pub fn rewind<T, A>(
        self,
        _: &mut Block<'f, '_>,
        mut receiver: Receiver<'f, T, A>,
    ) -> (Receiver<'f, T, A>, Afterwards<'f>) {
        receiver.0 = self.0;
        (receiver, Afterwards(None))
    }
}

impl<'f> ForRust<'f> {
    /// The same.
    #[track_caller]
    pub fn rewind<'s>(
        self,
        b: &mut Block<'f, '_>,
        place: Value<'f, 's>,
    ) -> (Value<'f, 's>, Afterwards<'f>) {
        let Some(saved) = self.0 else { return (place, Afterwards(None)) };
        let (place, rewound) = Emitter::new(b).rewind(saved);
        (place.into_scope(), Afterwards(rewound))
    }
}

impl Unsaved {
    /// The same.
    pub fn rewind<'f, R>(self, _: &mut Block<'f, '_>, receiver: R) -> (R, Afterwards<'f>) {
        (receiver, Afterwards(None))
    }
}

impl<'f> Afterwards<'f> {
    /// Gives the place what the arguments left there.
    #[track_caller]
    pub fn restore(self, b: &mut Block<'f, '_>) {
        if let Some(rewound) = self.0 {
            Emitter::new(b).restore(rewound);
        }
    }
}
