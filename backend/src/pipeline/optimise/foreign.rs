//! Calls that cross into Rust or C, and the function by which C calls one of ours.
//!
//! What is here holds under every convention: C widens narrow integers, and leaves the bits above
//! them undefined. Rust takes and gives its words in memory.

use super::Optimiser;
use crate::repr::*;
use idom_builder::engine::{FuncKind, words_of};
use idom_builder::ir::FuncId;
use idom_builder::{CSignature, CType, TrapKind, Ty};

/// Each of `types`, after the index of its first word.
fn word_indices(types: &[Ty]) -> impl Iterator<Item = (usize, Ty)> {
    types
        .iter()
        .scan(0, |next, &ty| Some((std::mem::replace(next, *next + Width::words(ty).1), ty)))
}

impl Optimiser<'_> {
    /// Calls one of the routines that generated code relies on. Its result is left in `words`.
    pub(super) fn call_runtime(&mut self, routine: Symbol, args: [Value; 3]) {
        self.call_routine(routine, &args, Ty::I64);
    }

    /// The same with any arguments, and a result of any type.
    pub(super) fn call_routine(&mut self, routine: Symbol, args: &[Value], result: Ty) {
        self.tables.words.clear();
        self.tables.words.extend(args);
        self.call(Callee::Named(routine), Protocol::Runtime, &[result]);
    }

    /// Calls a Rust import with `words`, and traps if it failed.
    pub(super) fn call_host(&mut self, func: FuncId, results: &[Ty]) {
        let words = self.store_words(results);
        let args = [self.area(Area::Context, 0), self.symbol(Symbol::Import(func)), words];
        match &self.program.func(func).kind {
            FuncKind::Rust { callable: Some(import), .. } if import.visits_roots() => {
                let ([context, import, words], stack) = (args, self.area(Area::Outgoing, 0));
                self.call_routine(
                    Symbol::CallHostWithRoots,
                    &[context, import, words, stack],
                    Ty::I64,
                );
            }
            _ => self.call_runtime(Symbol::CallHost, args),
        }
        let failed = self.compare_with(Cond::NotEqual, Width::I64, self.tables.words[0], 0);
        self.trap_if(failed, TrapKind::Host);
        self.load_words(results);
    }

    pub(super) fn call_c(&mut self, callee: Callee, signature: &CSignature) {
        let places = word_indices(signature.operands().params());
        for ((index, _), (number, &ty)) in places.zip(signature.params().iter().enumerate()) {
            let word = self.tables.words[index];
            let is_extra = signature.fixed_params().is_some_and(|fixed| number >= fixed);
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
        if signature.operands().results().is_empty() {
            self.tables.words.clear();
        }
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
        for (index, ty) in word_indices(types).filter(|(_, ty)| !ty.is_float()) {
            let mask = if ty == Ty::Bool { 1 } else { Size::of(ty).mask() };
            let word = self.with_constant(Op::And, Width::I64, self.tables.words[index], mask);
            self.tables.words[index] = word;
        }
    }

    /// Puts `words` in memory that has room for `results`, and gives its address.
    fn store_words(&mut self, results: &[Ty]) -> Value {
        let (base, mut offset) = (self.area(Area::Words, 0), 0);
        for index in 0..self.tables.words.len() {
            let mut word = self.tables.words[index];
            let node = self.lir[word];
            if node.class() == Class::Float && !node.width.is_vector() {
                word = self.full(Op::FloatToBits, node.width, &[word]);
            }
            let width = if node.width.is_vector() { node.width } else { Width::I64 };
            self.append(Node::access(Op::Store(width.size()), width, [base, word], offset));
            offset += width.bytes() as i32;
        }
        let room = results.iter().map(|&ty| 8 * words_of(ty) as u32).sum();
        self.lir.areas.words = self.lir.areas.words.max(offset as u32).max(room);
        base
    }

    /// Fills `words` with the results that a call left where `store_words` put its arguments.
    fn load_words(&mut self, results: &[Ty]) {
        self.tables.words.clear();
        let mut offset = 0;
        for &ty in results {
            let ((width, count), base) = (Width::words(ty), self.area(Area::Words, 0));
            let size = if width.is_vector() { width.size() } else { Size::of(ty) };
            for _ in 0..count {
                let result = self.append(Node::access(Op::Load(size), width, [base], offset));
                self.tables.words.push(result);
                offset += width.bytes().max(8) as i32;
            }
        }
    }
}
