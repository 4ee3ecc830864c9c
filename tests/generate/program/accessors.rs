//! Callees that are short enough to inline, with promises that are true only while they run.
//!
//! Their callers break those promises: they write what a callee calls read-only, number the alias
//! classes differently, and skip a call whose address is not valid.

use super::body::{Body, Value};
use super::raw::Region;
use idom::{AliasClass, Func, MemFlags, Op, Signature, Ty};

/// An accessor reaches this many bytes, which every region has.
const WINDOW: usize = 8;

/// One load or store of an accessor.
struct Access {
    offset: i32,
    writes: bool,
    flags: MemFlags,
}

impl<'f> Body<'f, '_, '_> {
    /// Reads and writes the same few bytes in turn, through accessors and directly.
    pub fn accessor_calls(&mut self) {
        let (ty, writable) = (self.style.word_ty(self.dice), !self.dice.one_in(4));
        let region = self.region(writable);
        let region = Region { len: ty.size().unwrap() as usize, ..self.part_of(region, WINDOW) };
        let accessors = [false, writable].map(|writes| self.accessor(ty, writes));
        let start = self.scope.values.len();
        for step in 0..self.dice.range(3..=5) {
            if self.dice.one_in(3) {
                self.access(region, ty, step % 2 == 1);
            } else {
                let value = self.exact(ty);
                self.keep_all(&self.b.call(accessors[step % 2], [region.start, value]));
            }
        }
        self.observe_from(start);
    }

    /// A call that never runs, of a function that promises that a wild address can be read.
    pub fn skipped_call(&mut self) {
        let module = self.b.module();
        let wild = module.declare_dyn("wild", Signature::new(&[Ty::I32], &[Ty::I64]));
        let sealed = module.define(wild, |b, _, ret| {
            let address = b.value(std::ptr::null::<u8>()).into_dyn();
            let value = b.load_dyn(Ty::I64, address, 8, MemFlags::new().always_valid().read_only());
            b.jump(ret, [value]);
        });
        sealed.unwrap();
        // No square leaves 2 when it is divided by 4, and the optimiser does not know that.
        let number = self.load_any(Ty::I32);
        let rest = self.with(Op::And, self.b.mul(number, number), 3);
        let always = self.test(Op::Ne, rest, self.int(Ty::I32, 2));
        self.unless(always, |body| body.b.set(body.checksum, body.b.call(wild, [number])[0]));
    }

    /// Defines a function of an address and a value to store, which gives all that it loads.
    fn accessor(&mut self, ty: Ty, may_write: bool) -> Func {
        let accesses = self.plan_accesses(ty, may_write);
        let loads = accesses.iter().filter(|access| !access.writes).count();
        let module = self.b.module();
        let func = module.declare_dyn("accessor", Signature::new(&[Ty::Ptr, ty], &vec![ty; loads]));
        let sealed = module.define(func, |b, params, ret| {
            let mut loaded: Vec<Value<'_>> = Vec::new();
            for &Access { offset, writes, flags } in &accesses {
                if writes {
                    b.store_at(params[0], offset, params[1], flags);
                } else {
                    loaded.push(b.load_dyn(ty, params[0], offset, flags));
                }
            }
            b.jump(ret, loaded);
        });
        sealed.unwrap();
        func
    }

    /// The window is cut into cells of type `ty`. Each has a class, and is read-only unless written.
    fn plan_accesses(&mut self, ty: Ty, may_write: bool) -> Vec<Access> {
        let (size, first_class) = (ty.size().unwrap() as usize, self.dice.below(10));
        let steps: Vec<(usize, bool)> = (0..self.dice.range(1..=3))
            .map(|_| (self.dice.count(0, WINDOW / size - 1), may_write && !self.dice.one_in(3)))
            .collect();
        let plan = |&(cell, writes): &(usize, bool)| {
            let mut flags = MemFlags::new().in_class(AliasClass::new((first_class + cell) as u8));
            if !steps.contains(&(cell, true)) && self.dice.one_in(2) {
                flags = flags.read_only();
            }
            if !writes && self.dice.one_in(2) {
                flags = flags.always_valid();
            }
            Access { offset: (cell * size) as i32, writes, flags }
        };
        steps.iter().map(plan).collect()
    }
}
