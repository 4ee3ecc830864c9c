//! The open block as the expansion's library uses it: with no scopes, and at the user's line.

use super::Any;
use crate::{Block, ErrorKind, Label, Row, TrapKind, Value};
use idom_builder::engine::{Raw, duplicate, go_on, new_label, pin_caller, refuse, unscoped};
use std::ops::{Deref, DerefMut};
use std::panic::Location;

/// A block that the library jumps to.
pub type Target<'f> = Label<'f, 'f, Row>;

/// A handle whose type and scope can be forgotten.
pub trait Retype<'f>: Copy {
    /// The same handle as a `T`. The seal checks its uses.
    fn to<T>(self) -> Value<'f, 'f, T> {
        self.into_scope()
    }

    /// The same in any scope.
    fn into_scope<'s, T>(self) -> Value<'f, 's, T>;
}

impl<'f, U> Retype<'f> for Value<'f, '_, U> {
    fn into_scope<'s, T>(self) -> Value<'f, 's, T> {
        Raw::of(self).value()
    }
}

/// Emits one operation of the source. Each instruction has the location of the call that made this,
/// however deep in the library it comes from.
#[derive(Debug)]
pub struct Emitter<'b, 'f> {
    block: &'b mut Block<'f, 'f>,
    outer: Option<&'static Location<'static>>,
    /// Each `&mut` that had no address, and the memory that stands in for it during a call.
    pub(super) lent: Vec<(Any<'f>, Any<'f>)>,
    /// Whether the closures that it runs stand for copies of themselves, as under `clone`.
    pub(crate) runs_copies: bool,
}

impl<'b, 'f> Emitter<'b, 'f> {
    /// Starts an operation.
    #[track_caller]
    pub fn new(block: &'b mut Block<'f, '_>) -> Self {
        let outer = pin_caller(block, Some(Location::caller()));
        if outer.is_some() {
            pin_caller(block, outer);
        }
        Emitter { block: unscoped(block), outer, lent: Vec::new(), runs_copies: false }
    }

    /// Emits the body of one of the user's closures, which has locations of its own.
    pub fn inline<R>(&mut self, body: impl FnOnce(&mut Block<'f, 'f>) -> R) -> R {
        let own = pin_caller(self, None);
        let result = body(self.block);
        pin_caller(self, own);
        result
    }

    /// Records what the language lacks, for the seal to report, and gives a placeholder.
    pub fn refuse(&self, message: impl Into<String>, help: &str) -> Any<'f> {
        if self.is_reachable() {
            refuse(self, ErrorKind::TypeMismatch, message.into(), help);
        }
        self.never()
    }

    /// Traps where Rust would panic with `message`.
    pub fn panic_if(&self, condition: Value<'f, 'f, bool>, message: &str) {
        self.trap_if_with_message(condition, TrapKind::Assertion, message);
    }

    /// A new block, whose parameters are what the first jump to it passes.
    pub fn target(&self, name: &'static str) -> Target<'f> {
        new_label(self, name)
    }

    /// Ends the open block with a jump to `to`, and goes on at `next`, whose parameters it gives.
    pub fn go(&mut self, to: Target<'f>, args: &[Any<'f>], next: Target<'f>) -> Vec<Any<'f>> {
        duplicate(self).jump(to, args);
        go_on(self.block, next)
    }

    /// Goes on at `next`, which the open block leads to.
    pub fn fall_into(&mut self, next: Target<'f>) {
        self.go(next, &[], next);
    }

    /// Jumps to `to` if `condition` holds.
    pub fn leave_if(&mut self, condition: Value<'f, 'f, bool>, to: Target<'f>) {
        self.block.jump_if(condition, to, &[] as &[Any<'f>]);
    }

    /// Jumps to `to` unless `condition` holds.
    pub fn leave_unless(&mut self, condition: Value<'f, 'f, bool>, to: Target<'f>) {
        self.block.jump_unless(condition, to, &[] as &[Any<'f>]);
    }

    /// What an `Option` or a `Result` holds. If it holds nothing, this jumps to `to`.
    pub fn unwrap_or_leave(&mut self, value: Any<'f>, to: Target<'f>) -> Any<'f> {
        self.leave_unless(self.holds(value), to);
        self.settled(self.payload(value))
    }

    /// `if condition { then }`.
    pub fn when(&mut self, condition: Value<'f, 'f, bool>, then: impl FnOnce(&mut Self)) {
        let join = self.target("join");
        self.leave_unless(condition, join);
        then(self);
        self.fall_into(join);
    }

    /// `if condition { yes } else { no }`.
    pub fn either(
        &mut self,
        condition: Value<'f, 'f, bool>,
        yes: impl FnOnce(&mut Self) -> Any<'f>,
        no: impl FnOnce(&mut Self) -> Any<'f>,
    ) -> Any<'f> {
        let arm = |e: &mut Self, other| {
            e.leave_unless(condition, other);
            yes(e)
        };
        self.attempt(arm, no)
    }

    /// What `first` gives, unless that jumps to the target that it is handed, which leads to `second`.
    pub fn attempt(
        &mut self,
        first: impl FnOnce(&mut Self, Target<'f>) -> Any<'f>,
        second: impl FnOnce(&mut Self) -> Any<'f>,
    ) -> Any<'f> {
        let (other, join) = (self.target("else"), self.target("join"));
        let value = first(self, other);
        let repr = self.is_reachable().then(|| self.repr(value).alone());
        let leaves = repr.as_ref().map(|repr| self.leaves(value, repr)).unwrap_or_default();
        self.go(join, &leaves, other);

        let value = second(self);
        let repr = repr.unwrap_or_else(|| self.repr(value).alone());
        let leaves = self.leaves(value, &repr);
        let params = self.go(join, &leaves, join);
        self.gathered(&repr, &params)
    }

    /// `for index in 0..count { body }`. The body is also given the loop's exit.
    pub fn count_to(
        &mut self,
        count: Value<'f, 'f, usize>,
        body: impl FnOnce(&mut Self, Value<'f, 'f, usize>, Target<'f>),
    ) {
        let (head, exit) = (self.target("loop"), self.target("exit"));
        let first = self.value(0usize).to();
        let params = self.go(head, &[first], head);
        let index = params.first().map_or(self.never(), |index| index.to::<usize>());
        let goes_on = self.lt(index, count);
        self.leave_unless(goes_on, exit);
        body(self, index, exit);
        let next = self.add(index, 1).to();
        self.go(head, &[next], exit);
    }
}

impl Drop for Emitter<'_, '_> {
    fn drop(&mut self) {
        if !self.lent.is_empty() {
            let message = "this `&mut` has no address, so it cannot be kept or chosen at run time";
            self.refuse(message, "use it at once, or pass it to a call");
        }
        pin_caller(self, self.outer);
    }
}

impl<'f> Deref for Emitter<'_, 'f> {
    type Target = Block<'f, 'f>;

    fn deref(&self) -> &Block<'f, 'f> {
        self.block
    }
}

impl DerefMut for Emitter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.block
    }
}
