//! Calls of earlier functions and of imports, direct and indirect.

use super::body::Body;

/// Calls and loops are left out where one call of the function would run more statements than this.
pub const MAX_COST: usize = 3000;

impl Body<'_, '_, '_> {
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
        let results = if self.dice.one_in(4) {
            let signature = self.b.module().signature(func).unwrap();
            self.b.call_indirect_dyn(&signature, self.b.func_address(func).into_dyn(), args)
        } else {
            self.b.call(func, args)
        };
        self.keep_all(&results);
    }
}
