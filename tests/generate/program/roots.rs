//! Roots, and calls of the collector that changes them all.

use super::body::Body;
use idom::{Op, Ty};

impl Body<'_, '_, '_> {
    /// Some functions have more roots than the optimiser follows.
    pub fn add_roots(&mut self) {
        if self.style.has_roots && self.dice.one_in(12) {
            let zero = self.int(Ty::I64, 0);
            let many: Vec<_> = (0..66).map(|_| (self.b.root(zero), Ty::I64)).collect();
            self.roots.extend(&many[62..]);
        }
    }

    /// Makes, sets or reads a root. One that is made in a block which has not run is zero.
    pub fn root(&mut self) {
        if self.roots.is_empty() || self.dice.one_in(8) {
            let (ty, first) = (self.dice.pick(&[Ty::I64, Ty::Ptr]), self.exact(Ty::I64));
            let first = if ty == Ty::Ptr { self.b.convert(Op::Bitcast, first, ty) } else { first };
            return self.roots.push((self.b.root(first), ty));
        }
        let (root, ty) = self.dice.pick(&self.roots);
        let cast = |this: &Self, value, to| match ty {
            Ty::Ptr => this.b.convert(Op::Bitcast, value, to),
            _ => value,
        };
        let new = match self.dice.below(8) {
            0 => self.int(Ty::I64, 0),
            1 | 2 => self.exact(Ty::I64),
            3 => self.with(Op::Add, cast(self, self.b.value(root), Ty::I64), 1),
            _ => {
                self.keep(cast(self, self.b.value(root), Ty::I64));
                return self.observe_from(self.scope.values.len() - 1);
            }
        };
        self.b.set(root, cast(self, new, Ty::Ptr));
    }

    /// Often does so on a cold path, as an allocation would.
    pub fn collect(&mut self) {
        let (collect, key) = (self.host.collect, self.exact(Ty::I64));
        if self.style.has_handlers && self.dice.one_in(2) {
            return self.call_with_handler(collect, &[key]);
        } else if self.dice.one_in(2) {
            return self.keep_all(&self.b.call(collect, [key]));
        }
        let has_room = self.test(Op::Eq, self.with(Op::And, key, 1), self.int(Ty::I64, 0));
        self.unless(has_room, |body| {
            body.b.mark_cold();
            body.b.call(collect, [key]);
        });
    }
}
