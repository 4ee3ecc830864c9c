//! Calls with a handler, and traps for those to take.

use super::body::{Body, Value};
use super::flow::MAX_DEPTH;
use super::host::CAUGHT;
use idom::{Func, Module, TrapKind, Ty};
use std::mem;

/// Two functions that trap on half of their keys. The first is short enough to be inlined.
pub fn risky_functions(module: &Module) -> [Func; 2] {
    let functions = idom::define!(module, {
        fn short(key: i64, other: i64) -> i64 {
            (other >> 1) / (key & 1)
        }
        fn long(key: i64, other: i64) -> i64 {
            if key & 6 == 2 {
                trap_with!(TrapKind::User(9), other)
            }
            short(key | key >> 1, other) ^ key
        }
    });
    functions.map(|(short, long)| [short.into_dyn(), long.into_dyn()]).unwrap()
}

impl<'f> Body<'f, '_, '_> {
    /// The handler may try once more, give results of its own, or raise the trap again.
    pub fn call_with_handler(&mut self, func: Func, args: &[Value<'f>]) {
        let signature = self.b.module().signature(func).unwrap();
        let retry = self.dice.one_in(3).then(|| {
            let (is_first, (again, attempt, _)) = (self.b.var(true), self.graph.block(&[]));
            mem::replace(&mut self.b, attempt).jump(again, []);
            (is_first, again)
        });
        let (label, handler, caught) = self.graph.block(&[Ty::I32, Ty::I64]);
        let results = if self.dice.one_in(4) {
            let address = self.b.func_address(func).into_dyn();
            self.b.try_call_indirect_dyn(&signature, address, args, label)
        } else {
            self.b.try_call(func, args, label)
        };

        let returned = mem::replace(&mut self.b, handler);
        let substitutes = self.nested(|body| {
            body.keep_all(&caught);
            body.b.call(body.host.imports[0], [body.int(Ty::I64, CAUGHT)]);
            if body.depth <= MAX_DEPTH {
                let most = body.dice.count(2, 6);
                body.statements(most);
            }
            body.exact_list(signature.results())
        });
        if let Some((is_first, again)) = retry {
            let tries_again = self.b.value(is_first);
            self.b.set(is_first, false);
            self.b.jump_if(tries_again, again, []);
        }
        let handler = mem::replace(&mut self.b, returned);
        if self.dice.one_in(if self.is_main { 16 } else { 4 }) {
            handler.rethrow(caught[0].typed::<u32>().unwrap(), caught[1].typed::<i64>().unwrap());
            return self.keep_all(&results);
        }
        let (join, after, joined) = self.graph.block(signature.results());
        handler.jump(join, substitutes);
        mem::replace(&mut self.b, after).jump(join, results);
        self.keep_all(&joined);
    }

    pub fn risky_call(&mut self) {
        let (func, args) = (self.dice.pick(&self.host.risky), self.exact_list(&[Ty::I64; 2]));
        self.call_with_handler(func, &args);
    }

    /// Traps on some runs of a function that may be under a handler.
    pub fn throw(&mut self) {
        if self.is_main && !self.takes_risk() {
            return;
        }
        let (condition, payload) = (self.condition(), self.exact(Ty::I64).typed::<i64>().unwrap());
        if self.dice.one_in(2) {
            return self.b.trap_if(condition, TrapKind::Overflow);
        }
        let (label, block, _) = self.graph.block(&[]);
        self.b.jump_if(condition, label, []);
        block.trap_with(self.dice.pick(&[TrapKind::User(9), TrapKind::Unreachable]), payload);
    }
}
