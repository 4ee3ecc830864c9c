//! Atomic operations and fences, on one thread. Raw ones share their bytes with plain accesses.

use super::super::operations::{ATOMICS, ORDERINGS, updates_of};
use super::body::{Body, Value};
use super::host::{WRITABLE_ZONES, ZONE};
use idom::{Layout, Ty};
use std::sync::atomic::Ordering::*;

impl<'f> Body<'f, '_, '_> {
    pub fn atomic(&mut self) {
        let ty = self.dice.pick(&ATOMICS);
        match self.dice.below(6) {
            0 => self.b.fence(self.dice.pick(&[SeqCst, Acquire, Release, AcqRel])),
            // Not every byte of the arena is a `bool`.
            1..4 if ty != Ty::Bool => {
                let offset =
                    self.dice.below(16 / ty.size().unwrap() as usize) * ty.size().unwrap() as usize;
                let address =
                    self.b.byte_offset(self.arena, self.dice.below(WRITABLE_ZONES) * ZONE + offset);
                let atomic = self.b.as_atomic_dyn(address, ty);
                self.keep(atomic);
                self.atomic_access(atomic, ty);
            }
            _ => {
                let borrow = self.dice.pick(&[Ty::Ref, Ty::Slice, Ty::RefMut]);
                let borrow = self.exact(borrow(Layout::atomic(ty).unwrap()));
                self.keep(borrow);
                self.access_through(borrow);
            }
        }
    }

    /// A few operations on the atomic `ty` behind `atomic`.
    pub fn atomic_access(&mut self, atomic: Value<'f>, ty: Ty) {
        for _ in 0..self.dice.range(1..=3) {
            let (operand, ordering) = (self.exact(ty), self.dice.pick(&ORDERINGS));
            let of_load = self.dice.pick(&[SeqCst, Relaxed, Acquire]);
            let old = match self.dice.below(6) {
                0 => self.b.atomic_load(atomic, of_load),
                1 => {
                    self.b.atomic_store(
                        atomic,
                        operand,
                        self.dice.pick(&[SeqCst, Relaxed, Release]),
                    );
                    continue;
                }
                2 => {
                    let current = match self.dice.one_in(2) {
                        true => self.b.atomic_load(atomic, Relaxed),
                        false => self.exact(ty),
                    };
                    self.b.compare_exchange(atomic, current, operand, ordering, of_load)
                }
                _ => self.b.atomic_rmw(self.dice.pick(updates_of(ty)), atomic, operand, ordering),
            };
            self.keep(old);
        }
    }
}
