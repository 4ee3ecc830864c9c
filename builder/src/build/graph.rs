//! The graph form: blocks in any shape, filled in any order.

use super::Block;
use super::state::Context;
use crate::ir::Ty;
use crate::types::{Dyn, Label, Marker, Params, Row, Value, Var};
use std::fmt;
use std::marker::PhantomData;

/// Makes blocks of function `'f` that may jump to each other in any way. With it, the seal checks
/// dominance instead of rustc.
///
/// It comes from [`Module::define_graph`](crate::Module::define_graph), and never from a [`Block`].
#[derive(Clone, Copy)]
pub struct Graph<'f>(&'f Context<'f>, Marker<'f, 'f, ()>);

impl<'f> Graph<'f> {
    pub(crate) fn new(context: &'f Context<'f>) -> Graph<'f> {
        Graph(context, PhantomData)
    }

    /// A new block: its label, its open end and its parameters. Fill it whenever you like. If
    /// nothing leads to it, it need not be filled at all.
    #[track_caller]
    pub fn block(
        self,
        params: &[Ty],
    ) -> (Label<'f, 'f, Row>, Block<'f, 'f>, Vec<Value<'f, 'f, Dyn>>) {
        let mut state = self.0.state.borrow_mut();
        let id = state.block("", true);
        let mut values = Vec::new();
        if !params.is_empty() {
            state.draft.set_params(id, params.iter().copied());
            values = state.params(id).map(Value::new).collect();
        }
        (Label::new(id), Block::new(self.0, id), values)
    }

    /// As [`block`](Self::block), with parameter types that rustc checks. `goto!` can jump to it.
    #[track_caller]
    pub fn typed_block<P: Params>(self) -> (Label<'f, 'f, P>, Block<'f, 'f>, P::Values<'f, 'f>) {
        let (_, block, _) = self.block(P::types().as_ref());
        let values = block.params_of::<P>(block.id);
        (Label::new(block.id), block, values)
    }

    /// A variable with no value yet. It is a seal error if some path reads it before setting it.
    #[must_use]
    #[track_caller]
    pub fn declare_var(self, ty: Ty) -> Var<'f, 'f, Dyn> {
        Var::new(self.0.state.borrow_mut().variable(ty))
    }

    /// Frees a value from its scope, so that it can be kept in a table.
    #[must_use]
    pub fn unscope<T>(self, value: Value<'f, '_, T>) -> Value<'f, 'f, T> {
        Value::new(value.0)
    }

    /// Frees a label from its scope.
    #[must_use]
    pub fn unscope_label<S>(self, label: Label<'f, '_, S>) -> Label<'f, 'f, S> {
        Label::new(label.0)
    }

    /// Frees a variable from its scope.
    #[must_use]
    pub fn unscope_var<T>(self, var: Var<'f, '_, T>) -> Var<'f, 'f, T> {
        Var::new(var.0)
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
