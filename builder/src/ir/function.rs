//! A sealed function.

use super::{
    BlockId, Body, CSignature, Const, Edge, Inst, InstId, Location, Name, Op, Signature, Site,
    Sites, Ty,
};
use crate::draft::Variable;
use crate::graphs::Subtree;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    /// Parameters first, the terminator last.
    pub insts: Range<u32>,
    pub params: u32,
    /// The entry is its own.
    pub idom: BlockId,
    pub subtree: Subtree,
    pub cold: bool,
    pub name: Option<Name>,
    pub site: Site,
}

/// A function that the seal has accepted. It is immutable.
///
/// Every block is reachable and comes after its dominators. Instructions are numbered in block
/// order, so an operand always has a lower index than its user. The methods panic when given an
/// index that is out of range, as one from another function may be.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) signature: Signature,
    pub(crate) body: Body,
    pub(crate) sites: Sites,
    pub(crate) blocks: Vec<BlockData>,
    /// The first instruction that trusts a raw pointer.
    pub(crate) first_raw: Option<InstId>,
    pub(crate) has_arrays: bool,
    pub(crate) roots: Box<[Variable]>,
    /// Every `call`, `tail_call`, `try_call`, `func_address` and `data_address`.
    pub(crate) references: Vec<InstId>,
}

/// Consecutive instructions.
fn run(
    range: Range<u32>,
) -> impl Iterator<Item = InstId> + DoubleEndedIterator + ExactSizeIterator + Clone {
    range.map(InstId)
}

impl Function {
    /// The parameter and result types.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// One more than the highest [`InstId::index`].
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.body.insts.len()
    }

    /// How many roots it has. [`Inst::root`] is below this.
    #[inline]
    pub fn root_count(&self) -> usize {
        self.roots.len()
    }

    /// The blocks in order, the entry first.
    #[inline]
    pub fn blocks(
        &self,
    ) -> impl Iterator<Item = BlockId> + DoubleEndedIterator + ExactSizeIterator + Clone + use<>
    {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// A block's parameters. The entry's are the function's.
    #[inline]
    pub fn params(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = InstId> + DoubleEndedIterator + ExactSizeIterator + Clone + use<>
    {
        let data = &self.blocks[block.index()];
        run(data.insts.start..data.insts.start + data.params)
    }

    /// A block's instructions after its parameters, the terminator last.
    #[inline]
    pub fn insts(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = InstId> + DoubleEndedIterator + ExactSizeIterator + Clone + use<>
    {
        let data = &self.blocks[block.index()];
        run(data.insts.start + data.params..data.insts.end)
    }

    /// The same without the terminator.
    #[inline]
    pub(crate) fn body_of(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = InstId> + ExactSizeIterator + Clone + use<> {
        let data = &self.blocks[block.index()];
        run(data.insts.start + data.params..data.insts.end - 1)
    }

    /// The edge that a `jump`, a `branch` or a `switch` takes if its operand has the bits `key`.
    #[inline]
    pub(crate) fn taken_edge(&self, block: BlockId, key: u128) -> Edge {
        let inst = self.inst(self.terminator(block));
        self.edges(block)[match inst.op {
            Op::Branch => usize::from(key == 0),
            Op::Switch => {
                let cases = &self.body.switches[inst.immediate() as usize].cases;
                cases.binary_search_by_key(&key, |case| case.0).map_or(0, |at| cases[at].1 as usize)
            }
            _ => 0,
        }]
    }

    /// The instruction that ends a block.
    #[inline]
    pub fn terminator(&self, block: BlockId) -> InstId {
        InstId(self.blocks[block.index()].insts.end - 1)
    }

    /// The edges that leave a block, in the order that its terminator's [`Op`] describes.
    #[inline]
    pub fn edges(&self, block: BlockId) -> &[Edge] {
        self.body.edges(self.terminator(block))
    }

    /// The values that an edge passes to its target's parameters. Those of a `try_call` have none,
    /// since the call itself gives the values.
    #[inline]
    pub fn args(&self, edge: Edge) -> &[InstId] {
        &self.body.pool[edge.args.range()]
    }

    /// The cases of the `switch` that ends a block: each key, extended with zeros, in rising
    /// order, and its index in [`edges`](Self::edges). Any other block has none.
    pub fn cases(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = (u128, usize)> + ExactSizeIterator + Clone {
        let inst = self.inst(self.terminator(block));
        let table = (inst.op == Op::Switch).then(|| &self.body.switches[inst.immediate() as usize]);
        let cases = table.map_or(&[][..], |table| &table.cases);
        cases.iter().map(|&(key, edge)| (key, edge as usize))
    }

    /// The closest block that dominates `block`, or `None` for the entry.
    #[inline]
    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        (block != BlockId::ENTRY).then(|| self.blocks[block.index()].idom)
    }

    /// Whether every path from the entry to `below` passes `above`. A block dominates itself.
    #[inline]
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.blocks[above.index()].subtree.holds(self.blocks[below.index()].subtree)
    }

    /// Whether the parameters of `block` are the results or the trap of a `try_call`.
    pub(crate) fn follows_try_call(&self, block: BlockId) -> bool {
        self.idom(block).is_some_and(|above| {
            self.inst(self.terminator(above)).op.is_try_call()
                && self.edges(above).iter().any(|edge| edge.target == block)
        })
    }

    /// Whether the frontend said that the block rarely runs.
    #[inline]
    pub fn is_cold(&self, block: BlockId) -> bool {
        self.blocks[block.index()].cold
    }

    /// The name that the block was given.
    pub fn block_name(&self, block: BlockId) -> Option<&str> {
        self.blocks[block.index()].name.as_deref()
    }

    /// The block that holds an instruction, in logarithmic time.
    pub fn block_of(&self, inst: InstId) -> BlockId {
        BlockId::new(self.blocks.partition_point(|block| block.insts.end <= inst.0))
    }

    /// An instruction's operation, type and immediates.
    #[inline]
    pub fn inst(&self, inst: InstId) -> &Inst {
        &self.body.insts[inst.index()]
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: InstId) -> Ty {
        self.inst(value).ty
    }

    /// An instruction's operands, without the arguments of a terminator's edges.
    #[inline]
    pub fn operands(&self, inst: InstId) -> &[InstId] {
        self.body.operands(inst)
    }

    /// The results of a call. Any other instruction has none: it is its own result.
    #[inline]
    pub fn results(
        &self,
        call: InstId,
    ) -> impl Iterator<Item = InstId> + DoubleEndedIterator + ExactSizeIterator + Clone + use<>
    {
        self.body.results(call)
    }

    /// The value of a `const` that is a scalar. Unlike [`Inst::constant`], it also gives an `i128`.
    #[inline]
    pub fn constant(&self, value: InstId) -> Option<Const> {
        self.body.scalar_constant(self.inst(value))
    }

    /// The lanes of a `const` that is a vector or a mask, in order.
    pub fn constant_lanes(&self, value: InstId) -> Option<Vec<Const>> {
        self.body.constant_lanes(self.inst(value))
    }

    /// The signature of a `call_c`.
    pub fn c_signature(&self, call: InstId) -> Option<&CSignature> {
        let inst = self.inst(call);
        (inst.op == Op::CallC).then(|| &self.body.c_signatures[inst.immediate() as usize])
    }

    /// The name that the value was given.
    pub fn value_name(&self, value: InstId) -> Option<&str> {
        self.name(value).filter(|_| self.inst(value).trap_kind().is_none())
    }

    /// The message of a `trap` or a `trap_if`, if it has one.
    #[inline]
    pub fn trap_message(&self, inst: InstId) -> Option<&str> {
        self.inst(inst).trap_kind().and_then(|_| self.name(inst))
    }

    fn name(&self, value: InstId) -> Option<&str> {
        let at = self.body.names.binary_search_by_key(&value, |entry| entry.0).ok()?;
        Some(&self.body.names[at].1)
    }

    /// Where an instruction came from: the frontend's own position if it gave one, and otherwise
    /// the Rust call that made it.
    #[inline]
    pub fn location(&self, inst: InstId) -> Location {
        self.body.position(self.site(inst))
    }

    #[inline]
    pub(crate) fn site(&self, inst: InstId) -> Site {
        self.sites.of(inst, self.inst(inst).site_place)
    }
}
