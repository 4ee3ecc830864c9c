//! `catch!`, `trap_with!` and `rethrow!`.

use super::Ops;
use super::calls::{Arguments, Callee};
use crate::types::Shape;
use crate::{Label, TrapKind, Value};

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `catch!(callee(args))`, whose `Err` arms start at `handler`.
    #[track_caller]
    pub fn try_call<Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>>(
        self,
        callee: &C,
        name: &'static str,
        args: impl Arguments<'f, C::Params, ArgsKind>,
        handler: Label<'f, '_, (u32, i64)>,
    ) -> <C::Results as Shape>::Values<'f, 's> {
        let args = args.pass(self.0);
        callee.try_call(self.0, name, args, handler)
    }

    /// `trap_with!(kind, payload)`. What follows is unreachable.
    #[track_caller]
    pub fn trap_with(self, payload: Value<'f, '_, i64>, kind: TrapKind) {
        self.0.take().trap_with(kind, payload);
    }

    /// `rethrow!(code, payload)`. What follows is unreachable.
    #[track_caller]
    pub fn rethrow(self, code: Value<'f, '_, u32>, payload: Value<'f, '_, i64>) {
        self.0.take().rethrow(code, payload);
    }
}
