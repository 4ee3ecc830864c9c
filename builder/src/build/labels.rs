//! Sibling blocks that jump to each other freely: any control flow, in the scoped form.

use super::Block;
use super::guards::{Exit, Once};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Ty};
use crate::types::{Label, Row, Shape};

impl<'f, 's> Block<'f, 's> {
    /// Starts a set of sibling blocks, which may jump to each other in any way. It gives a guard
    /// that makes and opens them, and the label that leaves the set. Each sibling can use the
    /// values of this block, but not those of another sibling.
    #[track_caller]
    pub fn labels<'b, S: Shape>(&'b mut self) -> (Labels<'f, 's, 'b, S>, Label<'f, 'b, S>) {
        let (start, reachable) = (Once::new(self.id), self.is_reachable());
        let (exit, leave) = Exit::new(self, "exit");
        (Labels { exit, start, reachable, own: Vec::new() }, leave)
    }
}

/// The guard of a [`Block::labels`] that gives an `S`.
#[derive(Debug)]
#[must_use = "open the start and each label, and then call `end`"]
pub struct Labels<'f, 's, 'b, S> {
    exit: Exit<'f, 's, 'b, S>,
    start: Once,
    reachable: bool,
    /// In rising order.
    own: Vec<(BlockId, Once)>,
}

impl<'f, 's, 'b, S: Shape> Labels<'f, 's, 'b, S> {
    /// Adds a sibling with parameters `P`. A `Dyn` parameter takes its type from a jump that is
    /// made before the sibling is opened.
    #[must_use]
    #[track_caller]
    pub fn label<P: Shape>(&mut self) -> Label<'f, 'b, P> {
        let block = self.exit.parent.target::<P>("");
        self.own.push((block, Once::new(block)));
        Label::new(block)
    }

    /// Adds a sibling whose parameter types are chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn label_dyn(&mut self, params: &[Ty]) -> Label<'f, 'b, Row> {
        let block = self.exit.parent.state().target("", params, false);
        self.own.push((block, Once::new(block)));
        Label::new(block)
    }

    /// Opens the block that runs first.
    #[track_caller]
    pub fn start(&mut self) -> Block<'f, '_> {
        self.exit.open(&mut self.start, "the start")
    }

    /// Opens a sibling, and gives its parameters.
    ///
    /// `label` must come from this guard. rustc cannot tell it from an outer guard's label, so the
    /// seal reports that mistake.
    #[track_caller]
    pub fn open<P: Shape>(
        &mut self,
        label: Label<'f, '_, P>,
    ) -> (Block<'f, '_>, P::Values<'f, '_>) {
        let parent = &*self.exit.parent;
        let Ok(at) = self.own.binary_search_by_key(&label.0, |own| own.0) else {
            let message = "the label was not made by the `labels` guard that opens it".to_owned();
            parent.state().mistake(
                ErrorKind::ForeignHandle,
                message,
                "open it with the guard that made it",
            );
            let dead = parent.target::<P>("");
            return (parent.open(dead), parent.params_of::<P>(dead));
        };
        // A sibling that is opened later may still jump here.
        parent.state().info[label.0.index()].reachable |= self.reachable;
        (self.exit.open(&mut self.own[at].1, "the label"), parent.params_of::<P>(label.0))
    }

    /// Closes the set, and gives the values that were passed to the label that leaves it. The
    /// parent block continues there.
    #[track_caller]
    pub fn end(self) -> S::Values<'f, 's> {
        self.exit.end(&[])
    }
}
