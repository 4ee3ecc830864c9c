//! Calls and tail calls.

use super::{Args, Block, Operand};
use crate::ir::{CSignature, Inst, InstId, Op, Signature, Ty};
use crate::module::{Func, foreign_handle, signature_of};
use crate::types::private::TOKEN;
use crate::types::{Address, Dyn, FnPtr, Params, Raw, Results, Row, Shape, Value};

impl<'f, 's> Block<'f, 's> {
    /// Calls a function or an import of the module.
    #[track_caller]
    pub fn call<P, R: Shape>(&self, func: Func<P, R>, args: impl Args<'f, P>) -> R::Values<'f, 's> {
        if !self.owns_func(func) {
            return R::wrap(TOKEN, self, std::iter::empty());
        }
        self.stage(args);
        let program = self.module().read();
        R::wrap(
            TOKEN,
            self,
            self.finish_call(Op::Call, func.id.0, &program.func(func.id).signature),
        )
    }

    /// The address of a function or an import, for [`call_indirect`](Self::call_indirect). It is
    /// valid while the module's code lives.
    #[must_use]
    #[track_caller]
    pub fn func_address<P, R>(&self, func: Func<P, R>) -> Value<'f, 's, FnPtr<P, R>> {
        if self.owns_func(func) {
            self.emit_stating(Op::FuncAddress, &[], Ty::Ptr, func.id.0)
        } else {
            Value::new(Raw::PLACEHOLDER)
        }
    }

    /// Calls the function at an address from [`func_address`](Self::func_address). This is a raw
    /// operation: the function that holds it needs
    /// [`Code::get_unchecked`](crate::Code::get_unchecked).
    #[track_caller]
    pub fn call_indirect<P: Params + 'static, R: Results + 'static>(
        &self,
        callee: impl Operand<'f, FnPtr<P, R>>,
        args: impl Args<'f, P>,
    ) -> R::Values<'f, 's> {
        self.stage::<FnPtr<P, R>>(callee);
        self.stage(args);
        R::wrap(TOKEN, self, self.finish_indirect(&signature_of::<P, R>()))
    }

    /// As [`call_indirect`](Self::call_indirect), with a signature that is chosen at run time.
    #[track_caller]
    pub fn call_indirect_dyn<A: Address>(
        &self,
        signature: &Signature,
        callee: impl Operand<'f, A>,
        args: impl Args<'f, Row>,
    ) -> Vec<Value<'f, 's, Dyn>> {
        self.stage::<A>(callee);
        self.stage(args);
        Row::wrap(TOKEN, self, self.finish_indirect(signature))
    }

    /// Calls the C function at an address. This is a raw operation.
    #[track_caller]
    pub fn call_c<A: Address>(
        &self,
        signature: &CSignature,
        callee: impl Operand<'f, A>,
        args: impl Args<'f, Row>,
    ) -> Option<Value<'f, 's, Dyn>> {
        self.stage::<A>(callee);
        self.stage(args);
        let index = push(&mut self.state().draft.body.c_signatures, signature);
        self.finish_call(Op::CallC, index, signature.operands()).next().map(Value::new)
    }

    /// Ends the block by calling `func` in place of this function, whose frame is freed first. So a
    /// chain of tail calls runs in constant stack. A Rust or C import gets an ordinary call.
    ///
    /// The seal checks that `func` has this function's results, that it is not
    /// [replaceable](crate::Module::replaceable), and that no argument may point into an array or a
    /// slot of this function.
    ///
    /// ```
    /// # use idom_builder::Module;
    /// # let module = Module::new();
    /// let sum = module.declare::<(u64, u64), u64>("sum");
    /// module.define(sum, |mut b, (n, total), ret| {
    ///     b.jump_if(b.eq(n, 0), ret, total);
    ///     let args = (b.sub(n, 1), b.add(total, n));
    ///     b.tail_call(sum, args);
    /// })?;
    /// # Ok::<(), idom_builder::Error>(())
    /// ```
    #[track_caller]
    pub fn tail_call<P, R>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        func: Func<P, R>,
        args: impl Args<'f, P>,
    ) {
        if self.owns_func(func) {
            self.stage(args);
            let program = self.module().read();
            self.finish_tail_call(Op::TailCall, func.id.0, &program.func(func.id).signature);
        }
    }

    /// As [`tail_call`](Self::tail_call), for the function at an address from
    /// [`func_address`](Self::func_address). This is a raw operation.
    #[track_caller]
    pub fn tail_call_indirect<P: Params + 'static, R: Results + 'static>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        callee: impl Operand<'f, FnPtr<P, R>>,
        args: impl Args<'f, P>,
    ) {
        self.stage::<FnPtr<P, R>>(callee);
        self.stage(args);
        self.finish_tail_indirect(&signature_of::<P, R>());
    }

    /// As [`tail_call_indirect`](Self::tail_call_indirect), with a signature that is chosen at run
    /// time.
    #[track_caller]
    pub fn tail_call_indirect_dyn<A: Address>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        signature: &Signature,
        callee: impl Operand<'f, A>,
        args: impl Args<'f, Row>,
    ) {
        self.stage::<A>(callee);
        self.stage(args);
        self.finish_tail_indirect(signature);
    }

    #[track_caller]
    pub(super) fn owns_func<P, R>(&self, func: Func<P, R>) -> bool {
        let is_own = func.module == self.module().id;
        if !is_own {
            self.state().record_here("used", foreign_handle("function"));
        }
        is_own
    }

    #[track_caller]
    fn finish_indirect<'a>(&self, signature: &'a Signature) -> impl Iterator<Item = Raw> + use<'a> {
        let index = push(&mut self.state().draft.body.signatures, signature);
        self.finish_call(Op::CallIndirect, index, signature)
    }

    /// Emits a call of the staged operands, and gives its results.
    #[track_caller]
    fn finish_call<'a>(
        &self,
        op: Op,
        immediate: u32,
        signature: &'a Signature,
    ) -> impl Iterator<Item = Raw> + use<'a> {
        let (inst, mut state) = (self.staged_call(op, immediate, signature), self.state());
        let site = state.site();
        let call = state.draft.append_call(self.id, inst, signature.results(), site);
        signature.results().iter().zip(call.0 + 1..).map(|(&ty, id)| Raw { id: InstId(id), ty })
    }

    #[track_caller]
    fn finish_tail_indirect(self, signature: &Signature) {
        let index = push(&mut self.state().draft.body.signatures, signature);
        self.finish_tail_call(Op::TailCallIndirect, index, signature);
    }

    #[track_caller]
    fn finish_tail_call(self, op: Op, immediate: u32, signature: &Signature) {
        let call = self.staged_call(op, immediate, signature);
        self.state().terminate(self.id, call);
    }

    /// Any kind of call of the staged operands, which is in no block yet.
    #[inline]
    #[track_caller]
    pub(super) fn staged_call(&self, op: Op, immediate: u32, signature: &Signature) -> Inst {
        let pointers = usize::from(op.as_plain_call() != Op::Call);
        let operands = self.state().unstage(self.id, |_, index| {
            signature.params().get(index.checked_sub(pointers)?).copied()
        });
        Inst::listing(op, operands).with_immediate(immediate)
    }
}

pub(super) fn push<T: Clone>(table: &mut Vec<T>, entry: &T) -> u32 {
    table.push(entry.clone());
    table.len() as u32 - 1
}
