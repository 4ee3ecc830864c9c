//! Facts about a sealed function that it does not store: users, predecessors, the dominator tree,
//! frontiers and loops. All are found together, in near-linear time and without recursion.

use crate::graphs::{Adjacency, Dominators, Frontiers, Loop, Loops};
use crate::ir::{BlockId, Function, InstId};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

/// The users, predecessors, dominator tree, dominance frontiers and loops of a [`Function`].
///
/// As the function's own methods do, these panic when given an index that is out of range.
#[derive(Debug)]
pub struct Analysis<'a> {
    function: &'a Function,
    users: Adjacency,
    /// The edges into each block, by their number in `successors`; and the source of each edge.
    incoming: Adjacency,
    sources: Vec<u32>,
    successors: Adjacency,
    tree: Dominators,
    preorder: Vec<u32>,
    children: Adjacency,
    /// A question marks the edges that it has found.
    frontiers: Mutex<Frontiers>,
    loops: Loops,
}

fn blocks(
    nodes: &[u32],
) -> impl Iterator<Item = BlockId> + DoubleEndedIterator + ExactSizeIterator + Clone {
    nodes.iter().map(|&node| BlockId(node))
}

fn users_in(function: &Function) -> Adjacency {
    let mut last_user = vec![u32::MAX; function.inst_count()];
    let mut pairs = Vec::new();
    for user in (0..function.inst_count()).map(InstId::new) {
        let args = function.body.edges(user).iter().flat_map(|&edge| function.args(edge));
        for value in function.operands(user).iter().chain(args) {
            if std::mem::replace(&mut last_user[value.index()], user.0) != user.0 {
                pairs.push((value.0, user.0));
            }
        }
    }
    let mut users = Adjacency::default();
    users.group(function.inst_count(), pairs.iter().copied());
    users
}

impl<'a> Analysis<'a> {
    /// Analyses `function`.
    pub fn new(function: &'a Function) -> Analysis<'a> {
        let count = function.blocks().len();
        let (mut successors, mut sources) = (Adjacency::default(), Vec::new());
        for block in function.blocks() {
            successors.push(function.edges(block).iter().map(|edge| edge.target.0));
            sources.extend(function.edges(block).iter().map(|_| block.0));
        }
        let (mut incoming, mut children) = (Adjacency::default(), Adjacency::default());
        let targets = function.blocks().flat_map(|block| successors.of(block.0).iter().copied());
        incoming.group(count, targets.zip(0..));
        let parents =
            function.blocks().filter_map(|block| Some((function.idom(block)?.0, block.0)));
        children.group(count, parents);
        let mut tree = Dominators::default();
        tree.compute(&successors);
        let mut preorder = Vec::new();
        tree.preorder(&mut preorder);
        let mut frontiers = Frontiers::default();
        frontiers.prepare(&successors, &tree);
        let mut loops = Loops::default();
        tree.find_loops(&mut loops);
        Analysis {
            function,
            users: users_in(function),
            incoming,
            sources,
            successors,
            loops,
            tree,
            preorder,
            children,
            frontiers: Mutex::new(frontiers),
        }
    }

    /// The instructions that have `value` as an operand or pass it along an edge, each once and in
    /// order. A call's users are its results.
    pub fn users(
        &self,
        value: InstId,
    ) -> impl Iterator<Item = InstId> + DoubleEndedIterator + ExactSizeIterator + Clone {
        self.users.of(value.0).iter().map(|&user| InstId(user))
    }

    /// The edges that lead to a block: the source of each, and its index in that block's
    /// [`edges`](Function::edges).
    pub fn predecessors(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = (BlockId, usize)> + DoubleEndedIterator + ExactSizeIterator + Clone
    {
        self.incoming.of(block.0).iter().map(|&edge| {
            let source = self.sources[edge as usize];
            (BlockId(source), edge as usize - self.successors.start(source))
        })
    }

    /// The blocks in reverse postorder: in a graph without cycles, each after its predecessors.
    pub fn reverse_postorder(
        &self,
    ) -> impl Iterator<Item = BlockId> + DoubleEndedIterator + ExactSizeIterator + Clone {
        blocks(self.tree.order())
    }

    /// The blocks in a preorder of the dominator tree: each is followed by all that it dominates.
    pub fn dominator_order(
        &self,
    ) -> impl Iterator<Item = BlockId> + DoubleEndedIterator + ExactSizeIterator + Clone {
        blocks(&self.preorder)
    }

    /// The blocks whose [`idom`](Function::idom) is `block`.
    pub fn children(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = BlockId> + DoubleEndedIterator + ExactSizeIterator + Clone {
        blocks(self.children.of(block.0))
    }

    /// Whether every path from the entry to `below` passes `above`. A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.tree.dominates(above.0, below.0)
    }

    /// Whether every path to `user` computes `value` first, so that it could be an operand there.
    pub fn is_available(&self, value: InstId, user: InstId) -> bool {
        value < user && self.dominates(self.function.block_of(value), self.function.block_of(user))
    }

    /// Where the dominance of `block` ends: the blocks that have a predecessor which it dominates,
    /// and which it does not strictly dominate. They are in order, and each costs logarithmic time.
    pub fn frontier(&self, block: BlockId) -> Vec<BlockId> {
        let mut frontiers = self.frontiers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut found = Vec::new();
        let _ = frontiers.visit(&self.tree, block.0, &mut |member| {
            found.push(BlockId(member));
            ControlFlow::Continue(())
        });
        frontiers.rewind();
        found.sort_unstable();
        found
    }

    /// The header of the innermost loop that holds `block`. A header is in its own loop.
    ///
    /// A header is a block that dominates one of its predecessors. Its loop is every block that
    /// reaches such a predecessor without passing it. A cycle with several entries has no header,
    /// and is no loop: see [`is_reducible`](Self::is_reducible).
    pub fn loop_of(&self, block: BlockId) -> Option<BlockId> {
        self.innermost_loop(block).map(|inner| BlockId(inner.header))
    }

    /// The header of the loop around the innermost one that holds `block`.
    pub fn outer_loop(&self, block: BlockId) -> Option<BlockId> {
        Some(BlockId(self.loops.all()[self.innermost_loop(block)?.parent? as usize].header))
    }

    /// How many loops hold `block`.
    pub fn loop_depth(&self, block: BlockId) -> usize {
        self.innermost_loop(block).map_or(0, |inner| inner.depth as usize + 1)
    }

    /// Whether every cycle passes the header of a loop that holds it.
    pub fn is_reducible(&self) -> bool {
        !self.loops.is_irreducible()
    }

    fn innermost_loop(&self, block: BlockId) -> Option<Loop> {
        Some(self.loops.all()[self.loops.innermost(block.0)? as usize])
    }
}
