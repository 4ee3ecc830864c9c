//! Handles to the parts of a function that is being edited, and the places between them.

use crate::ir::{BlockId, InstId};
use crate::types::Marker;
use std::marker::PhantomData;

/// An instruction or a block parameter of the edit `'f`.
///
/// It cannot be used in another edit, not even one of the same function:
///
/// ```compile_fail,E0521
/// # use idom_builder::{Error, Func, Module};
/// # fn misuse(module: &Module, f: Func, g: Func) -> Result<(), Error> {
/// module.edit(f, |outer| {
///     let inst = outer.terminator(outer.entry());
///     module.edit(g, |inner| inner.erase(inst))
/// })
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstRef<'f>(pub(super) InstId, Marker<'f, 'f, ()>);

/// A block that the function had when the edit `'f` began.
///
/// When an insertion splits the block, the handle still means all of it, from its parameters to
/// its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockRef<'f>(pub(super) BlockId, Marker<'f, 'f, ()>);

/// An edge that leaves a block, in the edit `'f`. Two edges between the same blocks are two
/// handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeRef<'f>(pub(super) EdgeId, Marker<'f, 'f, ()>);

/// A terminator, and one of its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct EdgeId {
    pub terminator: InstId,
    pub index: u32,
}

/// A place where code can go. None lies before a block's parameters or after its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum At<'f> {
    /// Directly before an instruction.
    Before(InstRef<'f>),
    /// Directly after an instruction, where its results are available.
    After(InstRef<'f>),
    /// Directly after a block's parameters.
    Start(BlockRef<'f>),
    /// Directly before a block's terminator.
    End(BlockRef<'f>),
    /// On an edge, after whatever is already there. The code runs only if that edge is taken.
    Edge(EdgeRef<'f>),
}

impl InstRef<'_> {
    pub(super) fn new(id: InstId) -> Self {
        InstRef(id, PhantomData)
    }

    /// The dense index, for side tables. An original instruction keeps its [`InstId::index`].
    pub fn index(self) -> usize {
        self.0.index()
    }
}

impl BlockRef<'_> {
    pub(super) fn new(id: BlockId) -> Self {
        BlockRef(id, PhantomData)
    }

    /// The block in the [original](super::Editor::original) function.
    pub fn id(self) -> BlockId {
        self.0
    }
}

impl<'f> EdgeRef<'f> {
    pub(super) fn new(id: EdgeId) -> Self {
        EdgeRef(id, PhantomData)
    }

    /// The instruction that takes this edge.
    pub fn terminator(self) -> InstRef<'f> {
        InstRef::new(self.0.terminator)
    }

    /// Which of its terminator's edges this is, in the order that its [`Op`](crate::Op) describes.
    pub fn index(self) -> usize {
        self.0.index as usize
    }
}
