//! `catch!`, `trap_with!` and `rethrow!`.

use super::Ops;
use super::calls::{Arguments, Callee, Destination};
use crate::{Label, Row, TrapKind, Value};
use idom_builder::engine::relabel;

methods! {
    fn try_call[Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>](
        e; callee: &C, name: &'static str, args: impl Arguments<'f, C::Params, ArgsKind>,
        handler: Label<'f, '_, ((u32, i64),)>
    ) -> C::Results {
        let (args, to, handler) = (args.pass(e), callee.destination(e, name), relabel::<Row, _>(handler));
        let loans = e.loans();
        let caught = if loans.is_empty() { handler } else { e.target("caught") };
        let results = match to {
            Destination::Direct(func) => e.try_call(func, args, caught),
            Destination::Indirect(signature, at) => e.try_call_indirect_dyn(&signature, at, args, caught),
        };
        if !loans.is_empty() {
            let returned = e.target("");
            let trap = e.go(returned, &[], caught);
            e.take_back(&loans);
            e.go(handler, &trap, returned);
            e.take_back(&loans);
        }
        e.results::<C::Results>(&results)
    }
}

impl<'f, const UNSAFE: bool> Ops<'_, 'f, '_, UNSAFE> {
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
