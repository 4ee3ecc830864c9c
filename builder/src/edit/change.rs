//! Changing what is there: operands, positions, parameters and edges.
//!
//! Types are checked at once. Dominance is left to the seal, since a change that takes several
//! steps may break it in between.

use super::editor::Editor;
use super::handles::{At, BlockRef, EdgeRef, InstRef};
use super::uses::{Slot, push};
use crate::error::{Error, ErrorKind};
use crate::ir::{BlockId, Edge, Effect, Inst, InstId, Op, Ty};
use crate::types::Value;

impl<'f> Editor<'f> {
    /// Makes `value` operand number `index` of an instruction, counting from 0.
    ///
    /// # Errors
    /// If it has no such operand, or that has another type.
    #[track_caller]
    pub fn replace_operand<T>(
        &mut self,
        inst: InstRef<'f>,
        index: usize,
        value: Value<'f, '_, T>,
    ) -> Result<(), Error> {
        self.live(inst.0)?;
        self.replace(Slot { user: inst.0, edge: None, index }, value)
    }

    /// Makes `value` argument number `index` of an edge, counting from 0.
    ///
    /// # Errors
    /// If it has no such argument, or that has another type.
    #[track_caller]
    pub fn replace_arg<T>(
        &mut self,
        edge: EdgeRef<'f>,
        index: usize,
        value: Value<'f, '_, T>,
    ) -> Result<(), Error> {
        self.replace(Slot::of_edge(self.last_leg(edge.0), index), value)
    }

    /// Makes every use of `old`, on edges too, a use of `new`.
    ///
    /// If `new` is computed from `old`, use [`replace_later_uses`](Self::replace_later_uses).
    ///
    /// # Errors
    /// If their types differ.
    #[track_caller]
    pub fn replace_uses<T, U>(
        &mut self,
        old: Value<'f, '_, T>,
        new: Value<'f, '_, U>,
    ) -> Result<(), Error> {
        let (old, new) = (self.live_value(old)?, self.live_as(new, old.ty())?);
        self.replace_where(old, new, |_, _| true);
        Ok(())
    }

    /// Replaces those uses of `old` where `new` [is available](Self::is_available).
    ///
    /// # Errors
    /// If their types differ.
    #[track_caller]
    pub fn replace_later_uses<T, U>(
        &mut self,
        old: Value<'f, '_, T>,
        new: Value<'f, '_, U>,
    ) -> Result<(), Error> {
        let (old, new) = (self.live_value(old)?, self.live_as(new, old.ty())?);
        self.replace_where(old, new, |e, user| e.reaches(new, e.layout.order.prev(user)));
        Ok(())
    }

    /// Moves an instruction, and a call's results with it. Its operands stay where they are.
    ///
    /// # Errors
    /// If it is a parameter, a call's result or a terminator, or `to` is no place for code.
    #[track_caller]
    pub fn move_to(&mut self, inst: InstRef<'f>, to: At<'f>) -> Result<(), Error> {
        self.check_ordinary(inst.0, "moved")?;
        let place = self.open_place(to)?;
        if place != inst.0 {
            self.layout.erase(inst.0);
            self.layout.insert(&self.state().draft, place, inst.0, self.layout.region(place));
        }
        Ok(())
    }

    /// Gives a block one more parameter, its last. `arg` is asked what each incoming edge passes
    /// to it, and gets the new parameter too, since a loop's next value may depend on it. It may
    /// insert code, at [`At::Edge`] for example.
    ///
    /// # Errors
    /// If the block is the entry or a target of a `try_call`, or `arg` fails or gives another type. The parameter is then
    /// erased again. If what `arg` has inserted uses it, the whole edit fails.
    #[track_caller]
    pub fn add_param(
        &mut self,
        block: BlockRef<'f>,
        ty: Ty,
        mut arg: impl FnMut(&mut Self, EdgeRef<'f>, Value<'f, 'f>) -> Result<Value<'f, 'f>, Error>,
    ) -> Result<Value<'f, 'f>, Error> {
        self.check_own_params(block.0)?;
        if ty == Ty::Never {
            let message = "a block parameter needs a type that has values";
            return Err(self.refusal(ErrorKind::TypeMismatch, message).into());
        }
        // Until `arg` has answered, each edge passes the parameter itself. So counts always agree.
        let edges = self.predecessors(block);
        let param = self.push_param(block.0, ty, &edges);
        for edge in edges {
            let passed = arg(self, edge, param).and_then(|value| {
                let index = self.inst(InstRef::new(param.0.id))?.immediate();
                self.replace_arg(edge, index as usize, value)
            });
            if let Err(error) = passed {
                if self.erase(InstRef::new(param.0.id)).is_err() {
                    self.state().draft.record(error.clone().into_report());
                }
                return Err(error);
            }
        }
        Ok(param)
    }

    /// Makes an edge lead to `target`, with new arguments. Code on the edge stays on it. Blocks
    /// that nothing leads to any more are dropped when the edit ends.
    ///
    /// # Errors
    /// If `target` is the entry, or `args` do not fit its parameters. Also if the edge is one of a
    /// `try_call`, or `target` is the end of one.
    #[track_caller]
    pub fn redirect(
        &mut self,
        edge: EdgeRef<'f>,
        target: BlockRef<'f>,
        args: &[Value<'f, '_>],
    ) -> Result<(), Error> {
        self.check_not_entry(target.0, "no edge may lead to it")?;
        if self.is_of_try_call(edge.0) {
            let help = "insert a jump at the start of its target";
            let complaint = "has edges that cannot be redirected";
            return Err(self.refuse_inst(ErrorKind::BadEdit, edge.0.terminator, complaint, help));
        }
        self.check_no_try_call(target.0, "no other edge may lead to it")?;
        let types: Vec<_> = self.params(target).iter().map(|param| param.ty()).collect();
        let args = self.live_args("the block", args, &types)?;
        let (leg, mut state) = (self.last_leg(edge.0), self.state());
        let body = &mut state.draft.body;
        let args = body.list_of(args);
        *leg.get_mut(body) = Edge { target: target.0, args };
        self.uses.note_edge(body, leg);
        self.dominance.note_edge(&self.layout, &state.draft, leg);
        Ok(())
    }

    /// `args`, if they fit a `receiver` that takes `types`.
    #[track_caller]
    pub(super) fn live_args(
        &self,
        receiver: &str,
        args: &[Value<'f, '_>],
        types: &[Ty],
    ) -> Result<Vec<InstId>, Error> {
        if args.len() != types.len() {
            let message = format!("{receiver} takes {} values, not {}", types.len(), args.len());
            return Err(self.refusal(ErrorKind::ArgumentCount, message).into());
        }
        let mut ids = Vec::with_capacity(args.len());
        for (&arg, &ty) in args.iter().zip(types) {
            ids.push(self.live_as(arg, ty)?);
        }
        Ok(ids)
    }

    /// Refuses a parameter, a call's result or a terminator. `fate` completes the message's "cannot
    /// be".
    #[track_caller]
    pub(super) fn check_ordinary(&self, inst: InstId, fate: &str) -> Result<(), Error> {
        self.live(inst)?;
        let help = match self.op_of(inst) {
            Op::Param => "use `repair` to have its value elsewhere",
            Op::Result => "name its call, which `definition` gives",
            op if op.effect() == Effect::Terminates => {
                "use `redirect`, or insert code before it that jumps elsewhere"
            }
            _ => return Ok(()),
        };
        Err(self.refuse_inst(ErrorKind::BadEdit, inst, &format!("cannot be {fate}"), help))
    }

    /// Refuses a block whose parameters come from elsewhere than the arguments of edges.
    #[track_caller]
    pub(super) fn check_own_params(&self, block: BlockId) -> Result<(), Error> {
        self.check_not_entry(block, "its parameters are the function's")?;
        self.check_no_try_call(block, "its parameters are what the call gives")
    }

    /// A block that was inserted is left to the seal.
    #[track_caller]
    fn check_no_try_call(&self, block: BlockId, reason: &str) -> Result<(), Error> {
        if block.index() >= self.original.blocks().len() || !self.original.follows_try_call(block) {
            return Ok(());
        }
        let report =
            self.refusal(ErrorKind::BadEdit, format!("the block follows a `try_call`: {reason}"));
        Err(report.help("use a block that it jumps to").into())
    }

    #[track_caller]
    fn check_not_entry(&self, block: BlockId, reason: &str) -> Result<(), Error> {
        if block != BlockId::ENTRY {
            return Ok(());
        }
        let report = self.refusal(ErrorKind::BadEdit, format!("the block is the entry: {reason}"));
        Err(report.help("use another block, or define another function").into())
    }

    #[track_caller]
    fn replace<T>(&mut self, slot: Slot, value: Value<'f, '_, T>) -> Result<(), Error> {
        let (count, old) = {
            let state = self.state();
            let siblings = slot.siblings(&state.draft.body);
            (siblings.len(), siblings.get(slot.index).map(|&old| state.draft.ty(old)))
        };
        let Some(ty) = old else {
            let what = if slot.edge.is_some() { "arguments on that edge" } else { "operands" };
            let complaint = format!("has {count} {what}, so there is no number {}", slot.index);
            let help = "they are counted from 0";
            return Err(self.refuse_inst(ErrorKind::ArgumentCount, slot.user, &complaint, help));
        };
        let value = self.live_as(value, ty)?;
        self.uses.set(&mut self.context.state.borrow_mut().draft.body, slot, value);
        Ok(())
    }

    fn replace_where(
        &mut self,
        old: InstId,
        new: InstId,
        mut is_wanted: impl FnMut(&mut Self, InstId) -> bool,
    ) {
        let state = &self.context.state;
        let slots = self.uses.of(&state.borrow().draft.body, &self.layout, old).to_vec();
        for slot in slots {
            if is_wanted(self, slot.user) {
                self.uses.set(&mut state.borrow_mut().draft.body, slot, new);
            }
        }
    }

    #[track_caller]
    fn push_param(&mut self, block: BlockId, ty: Ty, edges: &[EdgeRef<'f>]) -> Value<'f, 'f> {
        let mut state = self.state();
        state.position = 0;
        let site = state.site();
        let draft = &mut state.draft;
        let param = draft.unlisted(Inst::new(Op::Param, ty, &[]), site);
        let (body, params) = (&mut draft.body, &mut draft.blocks[block.index()].params);
        *params = push(&mut body.pool, *params, param);
        self.layout.attach(param, self.layout.marker(block));
        for edge in edges {
            let leg = self.last_leg(edge.0);
            let args = leg.get(body).args;
            leg.get_mut(body).args = push(&mut body.pool, args, param);
            self.uses.set(body, Slot::of_edge(leg, args.len as usize), param);
        }
        Value::new(state.raw(param))
    }
}
