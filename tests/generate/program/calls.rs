//! Calls and tail calls of earlier functions and of imports, direct and indirect.

use super::super::operations::is_plain;
use super::body::{Body, Value};
use idom::Ty;

/// Calls and loops are left out where one call of the function would run more statements than this.
pub const MAX_COST: usize = 3000;

impl<'f> Body<'f, '_, '_> {
    pub fn call(&mut self) {
        let affordable =
            self.callees.iter().filter(|it| self.cost + it.cost * self.trips < MAX_COST);
        let affordable: Vec<_> = affordable.collect();
        let (func, args) = if affordable.is_empty() || self.dice.one_in(3) {
            let import = self.dice.pick(&self.host.imports);
            (import, self.exact_list(self.b.module().signature(import).unwrap().params()))
        } else {
            let callee = self.dice.pick(&affordable);
            self.cost += callee.cost * self.trips;
            let args = self.exact_list(&callee.signature.params()[1..]);
            (callee.func, [vec![self.arena], args].concat())
        };
        if self.style.has_handlers && !self.dice.one_in(6) {
            return self.call_with_handler(func, &args);
        }
        let results = if self.dice.one_in(4) {
            let signature = self.b.module().signature(func).unwrap();
            self.b.call_indirect_dyn(&signature, self.b.func_address(func).into_dyn(), args)
        } else {
            self.b.call(func, args)
        };
        self.keep_all(&results);
    }

    /// Mostly ends the block with a tail call, if some function fits. Gives whether it did.
    pub fn tail_call(&mut self) -> bool {
        let earlier = self.callees.iter().filter(|it| self.cost + it.cost < MAX_COST);
        let imports = self.host.imports.iter().map(|&import| (import, None));
        let all = earlier.map(|it| (it.func, Some(it.cost))).chain(imports);
        let all = all.map(|(func, cost)| (func, cost, self.b.module().signature(func).unwrap()));
        let is_at_hand = |&ty: &Ty| is_plain(ty) || !self.params_of(ty).is_empty();
        let fitting: Vec<_> = all
            .filter(|it| it.2.results() == self.results && it.2.params().iter().all(is_at_hand))
            .collect();
        if fitting.is_empty() || self.dice.one_in(4) {
            return false;
        }
        let (func, cost, signature) = self.dice.pick(&fitting);
        let mut args = Vec::from_iter(cost.map(|_| self.arena));
        self.cost += cost.unwrap_or(0);
        for &ty in &signature.params()[args.len()..] {
            // Only a parameter is sure not to point into the frame.
            let given = self.params_of(ty);
            args.push(match ty {
                _ if !is_plain(ty) || !given.is_empty() && self.dice.one_in(3) => {
                    self.dice.pick(&given)
                }
                Ty::I64 if !self.dice.one_in(3) => self.b.value(self.checksum),
                _ => self.exact(ty),
            });
        }
        if self.dice.one_in(4) {
            let address = self.b.func_address(func).into_dyn();
            self.b.take().tail_call_indirect_dyn(&signature, address, args);
        } else {
            self.b.take().tail_call(func, args);
        }
        true
    }

    /// The function's own parameters of type `ty`, but for the arena.
    fn params_of(&self, ty: Ty) -> Vec<Value<'f>> {
        self.params[1..].iter().copied().filter(|param| param.ty() == ty).collect()
    }
}
