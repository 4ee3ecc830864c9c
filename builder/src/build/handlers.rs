//! Calls with a handler, and the traps that carry a value to one.

use super::calls::push;
use super::{Args, Block, Operand};
use crate::ir::{BlockId, Inst, Op, Signature, TrapKind, Ty};
use crate::module::{Func, signature_of};
use crate::types::private::{Builtin, TOKEN};
use crate::types::{Address, Dyn, FnPtr, Label, Params, Results, Row, Shape, Value};

/// The parameters of a label that can be a handler: a trap's code and its payload.
#[diagnostic::on_unimplemented(
    message = "a handler takes `(u32, i64)`, not `{Self}`",
    note = "those are the code of the trap's kind, and its payload"
)]
pub trait HandlerParams: Builtin {}

impl Builtin for (u32, i64) {}
impl Builtin for Row {}

impl HandlerParams for (u32, i64) {}
/// The seal checks its types.
impl HandlerParams for Row {}

impl<'f, 's> Block<'f, 's> {
    /// As [`call`](Self::call), but if the callee or anything that it calls traps, this jumps to
    /// `handler` with the [`code`](TrapKind::code) of the trap's kind and its
    /// [`payload`](crate::Trap::payload). Variables there are as they were at the call.
    ///
    /// A handler takes neither a panic nor a trap that is not
    /// [catchable](TrapKind::is_catchable). If an import calls generated code, a trap there goes
    /// to the import.
    ///
    /// ```
    /// # use idom_builder::Module;
    /// # let module = Module::new();
    /// # let parse = module.declare::<i64, i64>("parse");
    /// module.define(module.declare::<i64, i64>("parse_or_payload"), |mut b, x, ret| {
    ///     let (mut attempt, handler) = b.region::<(u32, i64)>();
    ///     let mut body = attempt.body();
    ///     let parsed = body.try_call(parse, x, handler);
    ///     body.jump(ret, parsed);
    ///     let (_code, payload) = attempt.end();
    ///     b.jump(ret, payload)
    /// })?;
    /// # Ok::<(), idom_builder::Error>(())
    /// ```
    #[track_caller]
    pub fn try_call<P, R: Shape>(
        &mut self,
        func: Func<P, R>,
        args: impl Args<'f, P>,
        handler: Label<'f, '_, impl HandlerParams>,
    ) -> R::Values<'f, 's> {
        if !self.owns_func(func) {
            return R::wrap(TOKEN, self, std::iter::empty());
        }
        self.stage(args);
        let program = self.module().read();
        self.finish_try_call(Op::TryCall, func.id.0, &program.func(func.id).signature, handler.0);
        self.params_of::<R>(self.id)
    }

    /// As [`try_call`](Self::try_call), for the function at an address from
    /// [`func_address`](Self::func_address). This is a raw operation.
    #[track_caller]
    pub fn try_call_indirect<P: Params + 'static, R: Results + 'static>(
        &mut self,
        callee: impl Operand<'f, FnPtr<P, R>>,
        args: impl Args<'f, P>,
        handler: Label<'f, '_, impl HandlerParams>,
    ) -> R::Values<'f, 's> {
        self.stage::<FnPtr<P, R>>(callee);
        self.stage(args);
        self.finish_try_indirect(&signature_of::<P, R>(), handler.0);
        self.params_of::<R>(self.id)
    }

    /// As [`try_call_indirect`](Self::try_call_indirect), with a signature that is chosen at run
    /// time.
    #[track_caller]
    pub fn try_call_indirect_dyn<A: Address>(
        &mut self,
        signature: &Signature,
        callee: impl Operand<'f, A>,
        args: impl Args<'f, Row>,
        handler: Label<'f, '_, impl HandlerParams>,
    ) -> Vec<Value<'f, 's, Dyn>> {
        self.stage::<A>(callee);
        self.stage(args);
        self.finish_try_indirect(signature, handler.0);
        self.params_of::<Row>(self.id)
    }

    /// Ends the block with a trap that has a [`payload`](crate::Trap::payload).
    #[track_caller]
    pub fn trap_with(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        kind: TrapKind,
        payload: impl Operand<'f, i64>,
    ) {
        let trap = Inst::new(Op::TrapWith, Ty::Never, &[self.operand(payload).id]);
        self.state().terminate(self.id, trap.with_immediate(kind.code()));
    }

    /// Ends the block by raising again what a handler was given.
    ///
    /// If the trap that was caught last has this `code` and `payload`, it goes on with its frames,
    /// its message and its source. Otherwise a new trap starts here. A `code` that no kind has
    /// gives [`TrapKind::Unreachable`].
    #[track_caller]
    pub fn rethrow(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        code: impl Operand<'f, u32>,
        payload: impl Operand<'f, i64>,
    ) {
        let operands = [self.operand(code).id, self.operand(payload).id];
        self.state().terminate(self.id, Inst::new(Op::Rethrow, Ty::Never, &operands));
    }

    #[track_caller]
    fn finish_try_indirect(&mut self, signature: &Signature, handler: BlockId) {
        let index = push(&mut self.state().draft.body.signatures, signature);
        self.finish_try_call(Op::TryCallIndirect, index, signature, handler);
    }

    /// Ends the block with a call of the staged operands, and goes on in the block of its results.
    #[track_caller]
    fn finish_try_call(&mut self, op: Op, immediate: u32, signature: &Signature, handler: BlockId) {
        let call = self.staged_call(op, immediate, signature);
        let (returned, caught) = (self.arm(self.id, "").target, self.arm(self.id, "caught").target);
        let call = self.state().draft.body.with_targets(call, [returned, caught]);
        let mut state = self.state();
        state.terminate(self.id, call);
        state.draft.set_params(returned, signature.results().iter().copied());
        state.draft.set_params(caught, [Ty::I32, Ty::I64]);
        state.draft.blocks[caught.index()].cold = true;
        for index in 0..2 {
            let param = state.raw(state.draft.params(caught)[index]);
            state.staged.push(param);
        }
        state.jump(caught, handler);
        state.info[returned.index()].chain = state.info[self.id.index()].chain;
        self.id = returned;
    }
}
