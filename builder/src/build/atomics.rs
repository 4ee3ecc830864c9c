//! Atomic operations and fences. An ordering that Rust would refuse is a seal error.

use super::{Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{Inst, InstId, Layout, MemFlags, Op, Ty, atomic_behind};
use crate::types::{Address, AtomicRef, Bits, Comparable, Dyn, Element, Int, Raw, Type, Value};
use std::sync::atomic::Ordering;

macro_rules! updates {
    ($($name:ident: $family:ident = $signed:ident $unsigned:ident, $doc:literal;)*) => {$(
        #[doc = concat!($doc, ", and gives the old value.")]
        #[track_caller]
        pub fn $name<R: AtomicRef<Value: $family>>(
            &self,
            atomic: impl Operand<'f, R>,
            value: impl Operand<'f, R::Value>,
            ordering: Ordering,
        ) -> Value<'f, 's, R::Value> {
            let op = if R::Value::SIGNED { Op::$signed } else { Op::$unsigned };
            self.atomic_rmw(op, atomic, value, ordering)
        }
    )*};
}

impl<'f, 's> Block<'f, 's> {
    /// The value of an atomic.
    #[must_use]
    #[track_caller]
    pub fn atomic_load<R: AtomicRef>(
        &self,
        atomic: impl Operand<'f, R>,
        ordering: Ordering,
    ) -> Value<'f, 's, R::Value> {
        let atomic = self.operand_as(atomic, Ty::Never);
        Value::new(self.emit_atomic(Op::AtomicLoad, &[atomic], ordering, Ordering::Relaxed))
    }

    /// Sets an atomic.
    #[track_caller]
    pub fn atomic_store<R: AtomicRef>(
        &self,
        atomic: impl Operand<'f, R>,
        value: impl Operand<'f, R::Value>,
        ordering: Ordering,
    ) {
        let atomic = self.operand_as(atomic, Ty::Never);
        let operands = [atomic, self.operand_as(value, held_by(atomic))];
        self.emit_atomic(Op::AtomicStore, &operands, ordering, Ordering::Relaxed);
    }

    updates! {
        atomic_swap: Comparable = AtomicSwap AtomicSwap, "Sets an atomic";
        fetch_add: Int = FetchAdd FetchAdd, "Adds to an atomic, wrapping";
        fetch_sub: Int = FetchSub FetchSub, "Subtracts from an atomic, wrapping";
        fetch_and: Bits = FetchAnd FetchAnd, "Sets an atomic to `old & value`";
        fetch_nand: Bits = FetchNand FetchNand, "Sets an atomic to `!(old & value)`";
        fetch_or: Bits = FetchOr FetchOr, "Sets an atomic to `old | value`";
        fetch_xor: Bits = FetchXor FetchXor, "Sets an atomic to `old ^ value`";
        fetch_min: Int = FetchSMin FetchUMin, "Lowers an atomic to at most `value`";
        fetch_max: Int = FetchSMax FetchUMax, "Raises an atomic to at least `value`";
    }

    /// Emits the read-modify-write operation `op`, and gives the old value. Use it to choose the
    /// operation, or its sign, while generating. `op` must be [`Op::AtomicSwap`] or one of the `Fetch`
    /// operations, such as [`Op::FetchAdd`]. Any other is a seal error.
    #[track_caller]
    pub fn atomic_rmw<R: AtomicRef>(
        &self,
        op: Op,
        atomic: impl Operand<'f, R>,
        value: impl Operand<'f, R::Value>,
        ordering: Ordering,
    ) -> Value<'f, 's, R::Value> {
        if !(op.is_atomic() && op.gives_value() && op.arity() == Some(2)) {
            let help = "it takes `atomic_swap` and each `fetch_` operation, such as `fetch_add`";
            let message = format!("`atomic_rmw` cannot emit `{op}`");
            self.state().mistake(ErrorKind::TypeMismatch, message, help);
            return self.never();
        }
        let atomic = self.operand_as(atomic, Ty::Never);
        let operands = [atomic, self.operand_as(value, held_by(atomic))];
        Value::new(self.emit_atomic(op, &operands, ordering, Ordering::Relaxed))
    }

    /// Sets an atomic to `new` if it holds `current`, and gives the old value. That equals
    /// `current` exactly if it was set.
    #[track_caller]
    pub fn compare_exchange<R: AtomicRef>(
        &self,
        atomic: impl Operand<'f, R>,
        current: impl Operand<'f, R::Value>,
        new: impl Operand<'f, R::Value>,
        success: Ordering,
        failure: Ordering,
    ) -> Value<'f, 's, R::Value> {
        let atomic = self.operand_as(atomic, Ty::Never);
        let ty = held_by(atomic);
        let operands = [atomic, self.operand_as(current, ty), self.operand_as(new, ty)];
        Value::new(self.emit_atomic(Op::CompareExchange, &operands, success, failure))
    }

    /// Orders the accesses around it, as [`std::sync::atomic::fence`] does.
    #[track_caller]
    pub fn fence(&self, ordering: Ordering) {
        self.emit_atomic(Op::Fence, &[], ordering, Ordering::Relaxed);
    }

    /// `A::from_ptr(pointer)`. This is a raw operation, and the pointer must be aligned.
    #[must_use]
    #[track_caller]
    pub fn as_atomic<A: Element>(
        &self,
        pointer: impl Operand<'f, *mut <&'static A as AtomicRef>::Value>,
    ) -> Value<'f, 's, &'static A>
    where
        &'static A: AtomicRef<Value: 'static>,
    {
        match self.layout_of::<A>() {
            Some(atomic) => {
                self.emit_stating(Op::AsAtomic, &[self.operand(pointer)], Ty::Ref(atomic), 0)
            }
            None => self.never(),
        }
    }

    /// As [`as_atomic`](Self::as_atomic), for an atomic that holds a `ty`.
    #[must_use]
    #[track_caller]
    pub fn as_atomic_dyn<P: Address>(
        &self,
        pointer: impl Operand<'f, P>,
        ty: Ty,
    ) -> Value<'f, 's, Dyn> {
        match Layout::atomic(ty) {
            Ok(atomic) => {
                self.emit_stating(Op::AsAtomic, &[self.operand(pointer)], Ty::Ref(atomic), 0)
            }
            Err(rule) => {
                let message = format!("there is no atomic `{ty}`");
                self.state().mistake(ErrorKind::BadLayout, message, &rule.to_string());
                self.never()
            }
        }
    }

    /// The operands are settled. Only a `compare_exchange` has a `failure` other than `Relaxed`.
    #[track_caller]
    fn emit_atomic(&self, op: Op, operands: &[Raw], ordering: Ordering, failure: Ordering) -> Raw {
        let mut state = self.state();
        let Some(flags) = MemFlags::ordered(ordering, failure) else {
            let message = format!("`{op}` cannot have the failure ordering `{failure:?}`");
            state.mistake(ErrorKind::TypeMismatch, message, "use `Relaxed`, `Acquire` or `SeqCst`");
            return Raw::PLACEHOLDER;
        };
        let ids = [0, 1, 2].map(|at| operands.get(at).map_or(InstId(0), |operand| operand.id));
        let ty = if op.gives_value() { held_by(operands[0]) } else { Ty::Never };
        state.append(self.id, Inst { flags, ..Inst::new(op, ty, &ids) })
    }
}

fn held_by(atomic: Raw) -> Ty {
    atomic_behind(atomic.ty).unwrap_or(Ty::Never)
}
