//! Callees that branch, loop or call themselves, and the calls of them.

use super::body::{Body, Counter, Value};
use super::host::GLOBALS;
use idom::{Func, Op, Pure, Ty};

impl<'f> Body<'f, '_, '_> {
    /// Its first offset is the caller's index, and it counts its calls of itself down to zero.
    pub fn callee(&mut self) {
        let index = self.dice.pick(&[self.offsets[0], self.offsets[0], self.trips]);
        self.scope.counters.push(Counter { value: index, bias: None, least: 0 });
        match self.dice.below(8) {
            0 | 1 => self.diamond(),
            2 => self.small_array(),
            3 => self.counted_loop(),
            4 => {
                self.exit();
                self.statements(1);
            }
            kind => {
                self.jump_if(self.with(Op::Eq, self.trips, 0), true, self.end);
                self.statements(1);
                if self.dice.one_in(3) {
                    let test = self.comparison(0);
                    self.when(test, |body| {
                        body.call_with(body.func, body.with(Op::UShr, body.trips, 2));
                        if body.dice.one_in(2) {
                            let (_, unreachable) = body.block();
                            body.jump(body.end, unreachable);
                        }
                    });
                }
                let fewer = self.with(Op::Sub, self.trips, 1);
                if kind == 7 {
                    return self.tail_call_with(fewer);
                }
                self.call_with(self.func, fewer);
                if kind == 5 {
                    self.reduce();
                }
            }
        }
    }

    pub fn call(&mut self) {
        if self.callees.is_empty() {
            return self.store();
        }
        let most = if self.scope.loops.is_empty() || self.dice.one_in(8) { 150 } else { 3 };
        let callee = self.dice.pick(self.callees);
        self.call_with(callee, self.with(Op::UMin, self.trips, most));
    }

    /// Calls a pure import of a number, or of a number and a global, and mostly uses the result.
    pub fn call_pure(&mut self) {
        let mix = |x: u64| x.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(9);
        // SAFETY: it is given the context, which has this global.
        let read =
            move |at: *const u64, x: u64| mix(x) ^ unsafe { *at.byte_offset(GLOBALS[0] as isize) };
        let (module, varying) = (self.b.module(), self.value(Ty::I64));
        let number = self.dice.pick(&[self.offsets[0], self.offsets[1], varying]);
        let results = match self.dice.one_in(2) {
            true => self.b.call(module.import("mix", Pure(mix)).into_dyn(), vec![number]),
            false => {
                let read = module.import_unsafe("read", Pure(read)).into_dyn();
                self.b.call(read, vec![self.context, number])
            }
        };
        self.scope.values.push(results[0]);
        if !self.dice.one_in(4) {
            let var = self.carried[0].0;
            let old = self.b.value(var);
            let new = self.cast(results[0], old.ty());
            self.b.set(var, new);
        }
    }

    /// Sets the first two variables to the results.
    fn call_with(&mut self, callee: Func, trips: Value<'f>) {
        let args = self.args_with(trips);
        let results = self.b.call(callee, args);
        self.carried.iter().zip(results).for_each(|(it, result)| self.b.set(it.0, result));
    }

    /// Leaves for the function itself or for an earlier callee.
    fn tail_call_with(&mut self, trips: Value<'f>) {
        let callee = self.dice.pick(&[&[self.func], self.callees].concat());
        let args = self.args_with(trips);
        self.b.take().tail_call(callee, args);
    }

    /// The arguments of a callee, which end with the first two variables.
    fn args_with(&mut self, trips: Value<'f>) -> Vec<Value<'f>> {
        let mut args = vec![self.context];
        for column in 0..self.style.columns.len() {
            let views =
                Vec::from_iter(self.scope.views.iter().filter(|view| view.column == column));
            args.push(self.dice.pick(&views).slice);
        }
        args.extend([trips, self.index(Ty::I64), self.offsets[1]]);
        args.extend(self.carried[..2].iter().map(|it| self.b.value(it.0)));
        self.next_line();
        args
    }
}
