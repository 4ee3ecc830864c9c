//! The open end of a block, and what it offers besides instructions.

use super::state::{Context, State};
use crate::ir::{BlockId, Location, Ty, name_of};
use crate::module::Module;
use crate::types::private::TOKEN;
use crate::types::{Marker, Raw, Shape, Type, Value};
use std::cell::RefMut;
use std::fmt;
use std::marker::PhantomData;

/// The end of an open block of function `'f`, in scope `'s`: the only thing that makes instructions.
///
/// A terminator takes it by value, so nothing can follow one:
///
/// ```compile_fail,E0382
/// # use idom_builder::Module;
/// # let module = Module::new();
/// module.define(module.declare::<i64, i64>("f"), |b, x, ret| {
///     b.jump(ret, x);
///     b.add(x, 1);
/// });
/// ```
///
/// A value keeps the arm that made it borrowed. So if rustc refuses to move or borrow a block or a
/// guard, and its "borrow later used here" marks a value, that value's definition does not dominate
/// that use. `idom::manual::errors` gives the fix for each of rustc's error codes.
#[must_use = "a block must end in a terminator"]
pub struct Block<'f, 's> {
    pub(crate) context: &'f Context<'f>,
    pub(crate) id: BlockId,
    scope: Marker<'f, 's, ()>,
}

impl<'f, 's> Block<'f, 's> {
    /// The module that the function belongs to.
    pub fn module(&self) -> &'f Module {
        self.context.module
    }

    /// Whether this block may run. It is `false` only where the block is certain to be unreachable:
    /// after [`take`](Self::take), or after a construct whose exit nothing jumps to.
    #[must_use]
    pub fn is_reachable(&self) -> bool {
        self.state().is_reachable(self.id)
    }

    /// Lets a macro accept both a `Block` and a `&mut Block`.
    #[doc(hidden)]
    pub fn by_ref(&mut self) -> &mut Self {
        self
    }

    /// Fills the block in a closure. A value that escapes the closure gets one clear error.
    pub fn with<R>(self, fill: impl for<'c> FnOnce(Block<'f, 'c>) -> R) -> R {
        fill(self)
    }

    /// Takes the open block out of `self`, so that a terminator can consume it. Whatever is then
    /// emitted through `self` is unreachable. Use it to end a block that you have only by `&mut`.
    ///
    /// The result borrows `self`, so nothing from the unreachable code can flow back into it.
    #[track_caller]
    pub fn take(&mut self) -> Block<'f, '_> {
        let dead = self.state().block("", false);
        let open = std::mem::replace(&mut self.id, dead);
        self.open(open)
    }

    /// A stand-in for a value in unreachable code. Using it anywhere else is a seal error.
    #[must_use]
    pub fn never<T: Type>(&self) -> Value<'f, 's, T> {
        Value::new(Raw::PLACEHOLDER)
    }

    /// Names a value in IR text and in errors, and gives it back.
    pub fn name_value<'v, T>(
        &self,
        value: Value<'f, 'v, T>,
        name: impl AsRef<str>,
    ) -> Value<'f, 'v, T> {
        let name = name_of(name);
        if value.ty() != Ty::Never {
            self.state().draft.body.names.push((value.0.id, name));
        }
        value
    }

    /// Names this block in IR text and in errors.
    pub fn name_block(&self, name: impl AsRef<str>) {
        let name = name_of(name);
        self.state().draft.blocks[self.id.index()].name = Some(name);
    }

    /// Says that this block rarely runs. It, and the blocks that only it leads to, are laid out
    /// last and do not compete for registers.
    pub fn mark_cold(&self) {
        self.state().draft.blocks[self.id.index()].cold = true;
    }

    /// Sets the location, in your frontend's own input, of the instructions that are emitted from
    /// now on in any block of this function. A `Trap` then reports that location instead of your
    /// Rust line. A seal error shows both. Pass `None` to stop.
    pub fn set_location(&self, location: impl Into<Option<Location>>) {
        let (location, mut state) = (location.into(), self.state());
        let Some(location) = location else { return state.position = 0 };
        state.draft.body.positions.push(location);
        state.position = state.draft.body.positions.len() as u32;
    }

    #[inline]
    pub(crate) fn new(context: &'f Context<'f>, id: BlockId) -> Self {
        Block { context, id, scope: PhantomData }
    }

    /// Callers tie `'c` to a fresh mutable borrow, so that two usable blocks never share a scope.
    #[inline]
    pub(crate) fn open<'c>(&self, id: BlockId) -> Block<'f, 'c> {
        Block::new(self.context, id)
    }

    /// The user's code must not run while this is held.
    #[inline]
    pub(crate) fn state(&self) -> RefMut<'f, State> {
        self.context.state.borrow_mut()
    }

    /// Makes a block whose parameters have the shape `S`.
    #[inline]
    #[track_caller]
    pub(crate) fn target<S: Shape>(&self, name: &'static str) -> BlockId {
        let types = S::types();
        self.state().target(name, types.as_ref(), S::IS_ROW)
    }

    #[inline]
    pub(crate) fn params_of<'c, S: Shape>(&self, block: BlockId) -> S::Values<'f, 'c> {
        if S::HAS_AGGREGATES {
            let params = Vec::from_iter(self.state().params(block));
            return S::wrap(TOKEN, self, params.into_iter());
        }
        S::wrap(TOKEN, self, self.state().params(block))
    }
}

impl fmt::Debug for Block<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Block").field(&self.id.index()).finish()
    }
}
