//! Calls that cross into Rust or C, and the function by which C calls one of ours.
//!
//! What is here holds under every convention: C widens narrow integers, and leaves the bits above
//! them undefined. Rust takes and gives its words in memory.

use super::Optimiser;
use crate::repr::*;
use idom_builder::ir::FuncId;
use idom_builder::{CSignature, CType, TrapKind, Ty};

impl Optimiser<'_> {
    /// Calls one of the routines that generated code relies on. Its result is left in `words`.
    pub(super) fn call_runtime(&mut self, routine: Symbol, args: [Value; 3]) {
        self.tables.words.clear();
        self.tables.words.extend(args);
        self.call(Callee::Named(routine), Protocol::Runtime, &[Ty::I64]);
    }

    /// Calls a Rust import with `words`, and traps if it failed.
    pub(super) fn call_host(&mut self, func: FuncId, results: &[Ty]) {
        let words = self.store_words(results);
        let args = [self.area(Area::Context, 0), self.symbol(Symbol::Import(func)), words];
        self.call_runtime(Symbol::CallHost, args);
        let failed = self.compare_with(Cond::NotEqual, Width::I64, self.tables.words[0], 0);
        self.trap_if(failed, TrapKind::Host);
        self.load_words(results);
    }

    pub(super) fn call_c(&mut self, callee: Callee, signature: &CSignature) {
        for (index, &ty) in signature.params().iter().enumerate() {
            let word = self.tables.words[index];
            let is_extra = signature.fixed_params().is_some_and(|fixed| index >= fixed);
            // After the `...`, every float is a `double`.
            self.tables.words[index] = if is_extra && ty.ty() == Ty::F32 {
                self.full(Op::ResizeFloat, Width::F64, &[word])
            } else {
                self.promoted(ty, word)
            };
        }
        let protocol = Protocol::C(self.lir.c_signatures.push(signature.clone()));
        self.call(callee, protocol, signature.result().map(CType::ty).as_slice());
        // The word that stands for a struct result is no value: nothing may use it.
        self.tables.words.truncate(signature.operands().results().len());
        self.clean_words(signature.operands().results());
    }

    /// Makes the whole function by which C calls `target`. It has no context, so it hands its
    /// arguments to a routine that makes one.
    pub(super) fn enter_from_c(&mut self, signature: &CSignature, target: FuncId) {
        let protocol = Protocol::C(self.lir.c_signatures.push(signature.clone()));
        let (params, results) = (signature.operands().params(), signature.operands().results());
        self.transfer(TransferKind::Entry, protocol, params);
        self.clean_words(params);
        let destination = self.tables.words.last().copied().unwrap_or(Value::NONE);
        let words = self.store_words(results);
        if let Some(CType::Struct(layout)) = signature.result() {
            // Safe code may read its result before it writes it, so that starts zeroed.
            let (zero, bytes) = (self.int(0), self.int(layout.size().into()));
            self.fill_bytes(destination, zero, bytes);
        }
        let (entry, code) = (self.symbol(Symbol::Entry(target)), self.symbol(Symbol::Func(target)));
        self.call_runtime(Symbol::EnterFromC, [entry, words, code]);
        self.load_words(results);
        match signature.result() {
            Some(CType::Struct(_)) => self.tables.words.push(destination),
            Some(ty) => self.tables.words[0] = self.promoted(ty, self.tables.words[0]),
            None => {}
        }
        self.return_words(protocol);
    }

    /// A scalar as C expects it: at least 32 bits wide.
    fn promoted(&mut self, ty: CType, word: Value) -> Value {
        match ty {
            CType::Scalar(ty @ (Ty::I8 | Ty::I16)) => self.signed(ty, word),
            _ => word,
        }
    }

    /// Clears the bits of `words` that are no part of `types`.
    fn clean_words(&mut self, types: &[Ty]) {
        for (index, &ty) in types.iter().enumerate().filter(|(_, ty)| !ty.is_float()) {
            let mask = if ty == Ty::Bool { 1 } else { Size::of(ty).mask() };
            let word = self.with_constant(Op::And, Width::I64, self.tables.words[index], mask);
            self.tables.words[index] = word;
        }
    }

    /// Puts `words` in memory that has room for `results`, and gives its address.
    fn store_words(&mut self, results: &[Ty]) -> Value {
        let (count, base) = (self.tables.words.len(), self.area(Area::Words, 0));
        for index in 0..count {
            let mut word = self.tables.words[index];
            if self.lir[word].class() == Class::Float {
                word = self.full(Op::FloatToBits, self.lir[word].width, &[word]);
            }
            let offset = 8 * index as i32;
            self.append(Node::access(Op::Store(Size::B64), Width::I64, [base, word], offset));
        }
        self.lir.areas.words = self.lir.areas.words.max(8 * count.max(results.len()) as u32);
        base
    }

    /// Fills `words` with the results that a call left where `store_words` put its arguments.
    fn load_words(&mut self, results: &[Ty]) {
        self.tables.words.clear();
        for (&ty, offset) in results.iter().zip((0..).step_by(8)) {
            let (load, base) = (Op::Load(Size::of(ty)), self.area(Area::Words, 0));
            let result = self.append(Node::access(load, Width::of(ty), [base], offset));
            self.tables.words.push(result);
        }
    }
}
