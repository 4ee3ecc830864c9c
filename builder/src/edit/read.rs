//! Walking the function, and asking about it as it is now.

use super::editor::Editor;
use super::handles::{At, BlockRef, EdgeId, EdgeRef, InstRef};
use crate::error::{Error, ErrorKind};
use crate::ir::{BlockId, Const, Function, Inst, InstId, Location, Op, Ty};
use crate::module::Module;
use crate::types::Value;
use std::sync::Arc;

impl<'f> Editor<'f> {
    /// The module that the function belongs to.
    pub fn module(&self) -> &'f Module {
        self.context.module
    }

    /// The function as it was when the edit began, for an [`Analysis`](crate::analysis::Analysis).
    pub fn original(&self) -> Arc<Function> {
        self.original.clone()
    }

    /// The handle of an instruction or a parameter of the [original](Self::original) function.
    ///
    /// # Errors
    /// If that has no such instruction.
    #[track_caller]
    pub fn inst_ref(&self, inst: InstId) -> Result<InstRef<'f>, Error> {
        self.check_own("instruction", inst.index() < self.original.inst_count())?;
        Ok(InstRef::new(inst))
    }

    /// The handle of a block of the [original](Self::original) function.
    ///
    /// # Errors
    /// If that has no such block.
    #[track_caller]
    pub fn block_ref(&self, block: BlockId) -> Result<BlockRef<'f>, Error> {
        self.check_own("block", block.index() < self.original.blocks().len())?;
        Ok(BlockRef::new(block))
    }

    /// The block where the function starts.
    pub fn entry(&self) -> BlockRef<'f> {
        BlockRef::new(BlockId::ENTRY)
    }

    /// The original blocks, each after its dominators. The iterator does not borrow the editor, so
    /// you can edit during the loop.
    pub fn blocks(
        &self,
    ) -> impl Iterator<Item = BlockRef<'f>> + DoubleEndedIterator + ExactSizeIterator + use<'f>
    {
        self.original.blocks().map(BlockRef::new)
    }

    /// The original instructions of a block, the terminator last, without parameters and call
    /// results. The iterator does not borrow the editor, and changes do not affect it. It never
    /// gives an inserted instruction, and it still gives those that were moved or erased.
    pub fn insts(
        &self,
        block: BlockRef<'f>,
    ) -> impl Iterator<Item = InstRef<'f>> + DoubleEndedIterator + use<'f> {
        walk(self.original(), block.0)
    }

    /// The [`insts`](Self::insts) of every block in turn.
    pub fn all_insts(&self) -> impl Iterator<Item = InstRef<'f>> + DoubleEndedIterator + use<'f> {
        let function = self.original();
        function.blocks().flat_map(move |block| walk(function.clone(), block))
    }

    /// A block's parameters. The entry's are the function's.
    pub fn params(&self, block: BlockRef<'f>) -> Vec<Value<'f, 'f>> {
        let params = self.state().draft.params(block.0).to_vec();
        self.values_of(params)
    }

    /// The instruction that ends a block.
    pub fn terminator(&self, block: BlockRef<'f>) -> InstRef<'f> {
        InstRef::new(self.original.terminator(block.0))
    }

    /// The edges of a block's terminator.
    pub fn edges(
        &self,
        block: BlockRef<'f>,
    ) -> impl Iterator<Item = EdgeRef<'f>> + ExactSizeIterator + use<'f> {
        EdgeId::all(&self.original.body, self.original.terminator(block.0)).map(EdgeRef::new)
    }

    /// The edges that lead to a block, those from inserted code included.
    pub fn predecessors(&mut self, block: BlockRef<'f>) -> Vec<EdgeRef<'f>> {
        let state = self.state();
        let legs = self.uses.incoming(&state.draft.body, &self.layout, block.0).iter();
        legs.map(|leg| EdgeRef::new(*self.detoured.get(&leg.terminator).unwrap_or(leg))).collect()
    }

    /// The block that an edge leads to, past any code on it.
    pub fn target(&self, edge: EdgeRef<'f>) -> BlockRef<'f> {
        BlockRef::new(self.last_leg(edge.0).get(&self.state().draft.body).target)
    }

    /// The values that an edge passes to its target's parameters.
    pub fn args(&self, edge: EdgeRef<'f>) -> Vec<Value<'f, 'f>> {
        let state = self.state();
        let body = &state.draft.body;
        let args = &body.pool[self.last_leg(edge.0).get(body).args.range()];
        args.iter().map(|&arg| Value::new(state.raw(arg))).collect()
    }

    /// Whether an instruction was erased.
    pub fn is_erased(&self, inst: InstRef<'f>) -> bool {
        self.layout.anchor(inst.0).is_none()
    }

    /// An instruction's operation, type and immediates.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn inst(&self, inst: InstRef<'f>) -> Result<Inst, Error> {
        let anchor = self.live(inst.0)?;
        let draft = &self.state().draft;
        let found = draft.body.insts[inst.index()];
        if found.op != Op::Param {
            return Ok(found);
        }
        // A draft does not number its parameters.
        let params = draft.params(BlockId(draft.body.insts[anchor.index()].immediate()));
        Ok(found.with_immediate(params.partition_point(|&param| param < inst.0) as u32))
    }

    /// The value of a `const` that is a scalar, as [`Function::constant`] gives it.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn constant(&self, inst: InstRef<'f>) -> Result<Option<Const>, Error> {
        let inst = self.inst(inst)?;
        Ok(self.state().draft.body.scalar_constant(&inst))
    }

    /// The lanes of a `const` that is a vector or a mask, in order.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn constant_lanes(&self, inst: InstRef<'f>) -> Result<Option<Vec<Const>>, Error> {
        let inst = self.inst(inst)?;
        Ok(self.state().draft.body.constant_lanes(&inst))
    }

    /// The block that holds an instruction. Code on an edge counts as part of the edge's source.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn block_of(&self, inst: InstRef<'f>) -> Result<BlockRef<'f>, Error> {
        Ok(BlockRef::new(self.layout.region(self.live(inst.0)?).home))
    }

    /// Where an instruction came from, as [`Function::location`] gives it.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn location(&self, inst: InstRef<'f>) -> Result<Location, Error> {
        self.live(inst.0)?;
        let draft = &self.state().draft;
        Ok(draft.body.position(draft.site(inst.0)))
    }

    /// An instruction's operands, without the arguments of a terminator's edges.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn operands(&self, inst: InstRef<'f>) -> Result<Vec<Value<'f, 'f>>, Error> {
        self.live(inst.0)?;
        let operands = self.state().draft.body.operands(inst.0).to_vec();
        Ok(self.values_of(operands))
    }

    /// What an instruction gives: no value, one, or for a call any number.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn results(&self, inst: InstRef<'f>) -> Result<Vec<Value<'f, 'f>>, Error> {
        self.live(inst.0)?;
        let own = Some(inst.0).filter(|&own| self.state().draft.ty(own) != Ty::Never);
        let results = self.state().draft.results(inst.0);
        Ok(self.values_of(own.into_iter().chain(results)))
    }

    /// The one value that an instruction gives.
    ///
    /// # Errors
    /// If it gives none, as a store does, or several, or was erased.
    #[track_caller]
    pub fn result(&self, inst: InstRef<'f>) -> Result<Value<'f, 'f>, Error> {
        let (complaint, help) = match self.results(inst)?[..] {
            [result] => return Ok(result),
            [] => ("gives no value", "take what it works on from `operands`"),
            _ => ("gives several values", "take one of its `results`"),
        };
        Err(self.refuse_inst(ErrorKind::TypeMismatch, inst.0, complaint, help))
    }

    /// The instruction that gives a value: for a call's result the call, and for a block parameter
    /// the parameter itself.
    ///
    /// # Errors
    /// If it was erased, or is a literal that has no type yet.
    #[track_caller]
    pub fn definition<T>(&self, value: Value<'f, '_, T>) -> Result<InstRef<'f>, Error> {
        let id = self.live_value(value)?;
        Ok(InstRef::new(if self.op_of(id) == Op::Result { self.live(id)? } else { id }))
    }

    /// The instructions that have a value as an operand or pass it along an edge, each once.
    ///
    /// # Errors
    /// If it was erased.
    #[track_caller]
    pub fn users<T>(&mut self, value: Value<'f, '_, T>) -> Result<Vec<InstRef<'f>>, Error> {
        let (id, state) = (self.live_value(value)?, self.state());
        let slots = self.uses.of(&state.draft.body, &self.layout, id);
        let mut users: Vec<_> = slots.iter().map(|slot| InstRef::new(slot.user)).collect();
        users.dedup();
        Ok(users)
    }

    /// Whether code at `at` may use `value`: whether every path there computes it first.
    ///
    /// The first question analyses the function. Most others take one step for each insertion that
    /// holds the value or the place, and logarithmic time more once an edge has changed.
    ///
    /// # Errors
    /// If either was erased, or `at` is no place for code.
    #[track_caller]
    pub fn is_available<T>(&mut self, value: Value<'f, '_, T>, at: At<'f>) -> Result<bool, Error> {
        let (value, place) = (self.live_value(value)?, self.place(at)?);
        Ok(self.reaches(value, place))
    }

    fn values_of(&self, values: impl IntoIterator<Item = InstId>) -> Vec<Value<'f, 'f>> {
        values.into_iter().map(|value| self.value_of(value)).collect()
    }

    #[track_caller]
    fn check_own(&self, what: &str, is_own: bool) -> Result<(), Error> {
        if is_own {
            return Ok(());
        }
        let message = format!("the {what} belongs to another function");
        let report = self.refusal(ErrorKind::ForeignHandle, message);
        Err(report.help("take it from `Editor::original`").into())
    }
}

fn walk<'f>(
    function: Arc<Function>,
    block: BlockId,
) -> impl Iterator<Item = InstRef<'f>> + DoubleEndedIterator {
    let insts = function.insts(block);
    insts.filter(move |&inst| function.inst(inst).op != Op::Result).map(InstRef::new)
}
