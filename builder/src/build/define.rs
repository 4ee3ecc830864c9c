//! Defining a function: opens a draft, lends it to the frontend, and seals it.

use super::spare::spare_state;
use super::state::{Context, RETURN, State};
use super::{Block, Graph};
use crate::error::Error;
use crate::ir::{BlockId, FuncId};
use crate::module::{Func, Module};
use crate::program::FuncKind;
use crate::types::{Label, Shape};
use std::cell::RefCell;

impl Module {
    /// Defines `func` in the scoped form, where rustc proves dominance. `body` gets the entry
    /// block, the parameters, and the label that returns.
    ///
    /// # Errors
    /// If the seal refuses the function, it is defined already, or it belongs to another module.
    #[track_caller]
    pub fn define<P: Shape, R>(
        &self,
        func: Func<P, R>,
        body: impl for<'f> FnOnce(Block<'f, 'f>, P::Values<'f, 'f>, Label<'f, 'f, R>),
    ) -> Result<(), Error> {
        self.define_graph(func, |_, entry, params, ret| body(entry, params, ret))
    }

    /// As [`define`](Self::define), for a body that can fail.
    ///
    /// # Errors
    /// If `body` fails, this gives its error and does not seal the function. It also fails in the
    /// same cases as [`define`](Self::define).
    #[track_caller]
    pub fn try_define<P: Shape, R, E: From<Error>>(
        &self,
        func: Func<P, R>,
        body: impl for<'f> FnOnce(Block<'f, 'f>, P::Values<'f, 'f>, Label<'f, 'f, R>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.try_define_graph(func, |_, entry, params, ret| body(entry, params, ret))
    }

    /// Defines `func` in the graph form, where the seal proves dominance. `body` also gets the
    /// [`Graph`].
    ///
    /// # Errors
    /// It fails in the same cases as [`define`](Self::define).
    #[track_caller]
    pub fn define_graph<P: Shape, R>(
        &self,
        func: Func<P, R>,
        body: impl for<'f> FnOnce(Graph<'f>, Block<'f, 'f>, P::Values<'f, 'f>, Label<'f, 'f, R>),
    ) -> Result<(), Error> {
        self.try_define_graph(func, |graph, entry, params, ret| {
            body(graph, entry, params, ret);
            Ok(())
        })
    }

    /// As [`define_graph`](Self::define_graph), for a body that can fail.
    ///
    /// # Errors
    /// If `body` fails, this gives its error and does not seal the function. It also fails in the
    /// same cases as [`define`](Self::define).
    #[track_caller]
    pub fn try_define_graph<P: Shape, R, E: From<Error>>(
        &self,
        func: Func<P, R>,
        body: impl for<'f> FnOnce(
            Graph<'f>,
            Block<'f, 'f>,
            P::Values<'f, 'f>,
            Label<'f, 'f, R>,
        ) -> Result<(), E>,
    ) -> Result<(), E> {
        let id = self.own(func)?;
        let context = self.open_draft(id);
        let entry = Block::new(&context, BlockId::ENTRY);
        let params = entry.params_of::<P>(BlockId::ENTRY);
        body(Graph::new(&context), entry, params, Label::new(RETURN))?;
        Ok(self.seal_draft(id, context.state)?)
    }

    #[track_caller]
    fn open_draft(&self, func: FuncId) -> Context<'_> {
        let mut cell = spare_state();
        let (state, program) = (cell.get_mut(), self.read());
        let signature = &program.func(func).signature;
        let entry = state.block("entry", true);
        state.draft.set_params(entry, signature.params().iter().copied());
        state.results.extend(signature.results());
        Context { module: self, state: cell }
    }

    #[track_caller]
    fn seal_draft(&self, func: FuncId, state: Box<RefCell<State>>) -> Result<(), Error> {
        self.complete(func, FuncKind::Defined(self.seal(func, state)?))
    }
}
