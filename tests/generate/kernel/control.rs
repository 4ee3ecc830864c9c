//! Branches, exits and checks inside a loop.

use super::super::operations::INTS;
use super::body::{Body, Target, Value};
use idom::{Op, TrapKind, Ty};
use std::mem;

impl<'f> Body<'f, '_, '_> {
    pub fn when(&mut self, test: Value<'f>, then: impl FnOnce(&mut Self)) {
        let (join, after) = self.block();
        self.jump_if(test, false, join);
        self.nested(then);
        self.jump(join, after);
    }

    /// Goes to `otherwise` unless a test holds, or a chain of them with `&&` and `||`.
    fn require(&mut self, otherwise: Target<'f>) {
        let (holds, then) = self.block();
        self.nested(|body| {
            for later in (0..=body.dice.count(0, 3)).rev() {
                let test = body.cheap_test();
                let is_enough = later > 0 && body.dice.one_in(3);
                body.jump_if(test, is_enough, if is_enough { holds } else { otherwise });
            }
        });
        self.jump(holds, then);
    }

    fn cheap_test(&mut self) -> Value<'f> {
        if self.dice.one_in(2) {
            return self.comparison(1);
        }
        let known = self.dice.pick(&self.scope.values);
        self.compare(known, |body| body.constant(known.ty()))
    }

    /// Statements, or one so small that it is worth running in every trip.
    fn arm(&mut self) {
        self.nested(|body| match body.dice.below(4) {
            0 | 1 => body.statements(1),
            2 => body.statements(2),
            _ => {
                let value = body.dice.pick(&body.scope.values);
                body.gather(value);
            }
        });
    }

    pub fn diamond(&mut self) {
        let [(no, otherwise), (join, after)] = [(); 2].map(|()| self.block());
        self.require(no);
        if self.dice.one_in(16) {
            self.b.mark_cold();
        }
        self.arm();
        self.jump(join, otherwise);
        if self.dice.one_in(2) {
            self.arm();
        }
        self.jump(join, after);
    }

    pub fn switch(&mut self) {
        let (arms, (join, after)) = (self.dice.range(1..=3), self.block());
        self.cases(arms, join, Self::arm);
        self.b = after;
    }

    /// Ends the open block with a switch. Each arm goes on to `join`, and so do some keys at once.
    pub fn cases(&mut self, count: usize, join: Target<'f>, mut fill: impl FnMut(&mut Self)) {
        let (ty, first) = (self.dice.pick(&INTS), self.dice.pick(&[0, 0, 1, -2]));
        let any = self.expression(ty, 0);
        let key = self.with(
            Op::Add,
            self.with(Op::And, any, 2 * count.next_power_of_two() as i64 - 1),
            first,
        );
        let arms: Vec<_> = (0..count).map(|_| self.block()).collect();
        let default = if self.dice.one_in(2) { join } else { arms[0].0 };
        let mut cases = self.b.take().switch_to(key, default, []);
        for (index, &(label, _)) in arms.iter().enumerate() {
            let keys = [index, index + count].map(|key| key as i128 + i128::from(first));
            cases.case_dyn(keys[..self.dice.range(1..=2)].iter().copied(), label, []);
        }
        for (_, arm) in arms {
            self.b = arm;
            self.nested(&mut fill);
            self.b.take().jump(join, []);
        }
    }

    /// `break`, `continue` or `return`, perhaps after a last statement.
    pub fn exit(&mut self) {
        let target = match self.scope.loops[..] {
            [_, ..] if !self.dice.one_in(4) => {
                let targets = self.dice.pick(&self.scope.loops);
                self.dice.pick(&targets)
            }
            _ => self.end,
        };
        let (test, (stay, rest)) = (self.rarely(), self.block());
        self.jump_if(test, false, stay);
        if let Some(counter) = self.scope.counters.last().filter(|_| self.dice.one_in(2)) {
            self.gather(counter.value);
        }
        self.jump(target, rest);
    }

    pub fn check(&mut self) {
        let (test, code) = (self.rarely(), self.dice.below(4) as u16);
        self.b.trap_if(test.typed::<bool>().unwrap(), TrapKind::User(code));
    }

    pub fn charge(&mut self) {
        let amount = match self.dice.below(8) {
            _ if self.takes_risk() => self.constant(Ty::I64),
            7 => self.offsets[0],
            amount => self.int(Ty::I64, amount as i64 + 1),
        };
        self.b.charge(amount.typed().unwrap());
    }

    /// Arms that pass a flag, which is often a constant, to a block that branches on it.
    pub fn branch_on_flag(&mut self) {
        let ty = self.dice.pick(&[Ty::Bool, Ty::I32, Ty::I8]);
        let (join, joined, params) = self.graph.block(&[ty, Ty::I32]);
        for later in (0..self.dice.range(2..=4)).rev() {
            let (no, otherwise) = self.block();
            let args = self.nested(|body| {
                if later > 0 {
                    body.require(no);
                    body.arm();
                }
                let flag = if body.dice.one_in(4) {
                    body.expression(ty, 0)
                } else {
                    body.int(ty, later as i64)
                };
                [flag, body.expression(Ty::I32, 0)]
            });
            mem::replace(&mut self.b, otherwise).jump(join, args);
        }
        self.b.take().trap(TrapKind::Unreachable);
        self.b = joined;
        let more = self.with(Op::Mul, params[1], 3);
        self.scope.values.push(more);
        let test = if ty == Ty::Bool { params[0] } else { self.with(Op::Eq, params[0], 1) };
        self.when(test, |body| body.statements(1));
        self.gather(more);
    }
}
