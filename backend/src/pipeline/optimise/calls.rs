//! Entries, calls, tail calls and returns, as transfers of words. The `abi` stage says where those travel.
//!
//! Each takes what it sends from `Tables::words`, and leaves there what it receives.

use super::inline::is_worth_inlining;
use super::{Optimiser, Source, given};
use crate::repr::*;
use idom_builder::engine::{FuncKind, indirect_signature};
use idom_builder::ir::{FuncId, InstId};
use idom_builder::{MemFlags, Ty};

impl Optimiser<'_> {
    pub(super) fn gather_words(&mut self, source: Source<'_>, values: &[InstId]) {
        self.tables.words.clear();
        for &value in values {
            match self.parts(source, value) {
                [word, Value::NONE] => self.tables.words.push(word),
                [Value::NONE, _] => self.gather_vector(self.typed(source, value).vector()),
                pair => self.tables.words.extend(pair),
            }
        }
    }

    pub(super) fn bind_words(&mut self, source: Source<'_>, values: impl Iterator<Item = InstId>) {
        let mut start = 0;
        for value in values {
            let (ty, words) = (source.function.ty(value), &self.tables.words);
            let (_, count) = Width::words(ty);
            self.has_wide |= ty == Ty::I128;
            self.tables.parts[source.base + value.index()] = if ty.is_vector() {
                let vector = self.bind_vector(ty, start);
                self.parts_of(vector.into())
            } else {
                [words[start], if count == 2 { words[start + 1] } else { Value::NONE }]
            };
            start += count;
        }
    }

    /// Sends `words`, and receives values of `types` in their place.
    pub(super) fn transfer(&mut self, kind: TransferKind, protocol: Protocol, types: &[Ty]) {
        let sent = self.lir.lists.extend(self.tables.words.iter().copied());
        self.tables.words.clear();
        let start = self.lir.nodes.next_id();
        for &ty in types {
            // C may leave any bits above an integer.
            let ((width, count), is_c) = (Width::words(ty), matches!(protocol, Protocol::C(_)));
            let node = match ty {
                Ty::Vector(_) => Node::new(Op::Received, width, []),
                _ => given(Op::Received, if is_c && !ty.is_float() { Ty::I64 } else { ty }),
            };
            for _ in 0..count {
                let word = self.append_to(self.block, node);
                self.tables.words.push(word);
            }
            if width.is_vector() {
                self.lir.vector_bytes = self.lir.vector_bytes.max(BLOCK_BYTES);
            }
        }
        let received = self.lir.nodes.since(start);
        self.lir.transfers.push(Transfer {
            received,
            handler: self.handler,
            ..Transfer::new(kind, protocol, sent)
        });
    }

    /// Ends the block by returning `words`.
    pub(super) fn return_words(&mut self, protocol: Protocol) {
        self.lir.blocks[self.block].exit = Exit::Return(self.lir.transfers.next_id());
        self.transfer(TransferKind::Return(self.block), protocol, &[]);
    }

    pub(super) fn call(&mut self, callee: Callee, protocol: Protocol, results: &[Ty]) {
        let node = self.append(Node::naming(Op::Call, self.lir.transfers.next_id(), []));
        self.transfer(TransferKind::Call(node, callee, self.origin()), protocol, results);
        // A call may write wherever a store without a class may.
        self.tables.memory.store(MemFlags::new(), self.block);
    }

    /// Ends the block by passing `words` to `callee`, which returns in the function's place.
    fn tail_call(&mut self, callee: Callee) {
        self.lir.blocks[self.block].exit = Exit::Return(self.lir.transfers.next_id());
        self.transfer(TransferKind::TailCall(self.block, callee), Protocol::Own, &[]);
    }

    pub(super) fn lower_call(&mut self, source: Source<'_>, id: InstId) {
        self.store_roots_for(source.function.inst(id));
        self.make_call(source, id);
        self.bind_words(source, source.function.results(id));
    }

    /// Leaves the results in `words`.
    pub(super) fn make_call(&mut self, source: Source<'_>, id: InstId) {
        let (function, operands) = (source.function, source.function.operands(id));
        if let Some(func) = function.inst(id).func() {
            self.gather_words(source, operands);
            match self.program.is_pure_call(function.inst(id)) {
                true => self.call_pure(func),
                false => self.call_func(func),
            }
        } else {
            let to = Callee::At(self.parts(source, operands[0])[0]);
            self.gather_words(source, &operands[1..]);
            match function.c_signature(id) {
                Some(signature) => self.call_c(to, signature),
                None => self.call(to, Protocol::Own, indirect_signature(function, id).results()),
            }
        }
    }

    pub(super) fn lower_tail_call(&mut self, source: Source<'_>, id: InstId) {
        let operands = source.function.operands(id);
        if let Some(func) = source.function.inst(id).func() {
            self.end_roots_for(func);
            self.gather_words(source, operands);
            self.tail_call_func(func);
        } else {
            self.gather_words(source, &operands[1..]);
            self.tail_call(Callee::At(self.parts(source, operands[0])[0]));
        }
    }

    pub(super) fn call_func(&mut self, func: FuncId) {
        if let Some(callee) = self.reach(func) {
            self.call(callee, Protocol::Own, self.program.func(func).signature.results());
        }
    }

    pub(super) fn tail_call_func(&mut self, func: FuncId) {
        match self.reach(func) {
            Some(callee) => self.tail_call(callee),
            None => self.return_words(Protocol::Own),
        }
    }

    /// The code that takes `words` for `func` under our own convention. Where there is none, since
    /// `func` is inlined or foreign, this runs it and leaves its results in `words`.
    fn reach(&mut self, func: FuncId) -> Option<Callee> {
        let (decl, import) = (self.program.func(func), Callee::Named(Symbol::Import(func)));
        Some(match &decl.kind {
            FuncKind::Defined(callee) if self.inlines && is_worth_inlining(callee) => {
                self.inline(func, callee);
                return None;
            }
            FuncKind::Rust { callable: Some(code), .. } if code.code_address().is_some() => import,
            FuncKind::Rust { callable: Some(code), .. } if let Some(table) = code.table() => {
                Callee::At(self.table_entry(func, table.len()))
            }
            FuncKind::Rust { .. } => {
                self.call_host(func, decl.signature.results());
                return None;
            }
            FuncKind::C { signature, .. } => {
                self.call_c(import, signature);
                return None;
            }
            FuncKind::Export { target, .. } => return self.reach(*target),
            FuncKind::Replaceable { .. } => {
                let (load, cell) = (Op::VolatileLoad(Size::B64), self.symbol(Symbol::Cell(func)));
                Callee::At(self.append(Node::access(load, Width::I64, [cell], 0)))
            }
            _ => Callee::Named(Symbol::Func(func)),
        })
    }
}
