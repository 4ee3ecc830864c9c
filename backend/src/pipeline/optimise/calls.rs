//! Calls, entries and returns under our own convention, and calls of Rust imports.
//!
//! Each takes its arguments from `Tables::words`, and leaves its results there.

use super::inline::is_worth_inlining;
use super::{Optimiser, Source};
use crate::repr::flow::Span;
use crate::repr::lir::{Area, Call, Exit, Node, Op, Pin, Symbol, Value};
use crate::x64::abi::{self, Carrier, Carriers};
use crate::x64::{Cond, Reg, Size, Width};
use idom_builder::engine::FuncKind;
use idom_builder::ir::{FuncId, InstId};
use idom_builder::{Signature, TrapKind, Ty};

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Named(Symbol),
    At(Value),
}

impl Optimiser<'_> {
    /// Puts the function's parameters in `words`.
    pub(super) fn receive(&mut self, signature: &Signature) {
        self.lir.entry = self.collect(signature.params(), Carriers::for_args(), Area::Incoming);
    }

    /// Ends the block by returning `words`.
    pub(super) fn return_words(&mut self, signature: &Signature) {
        let mut carriers = Carriers::for_results(abi::stack_bytes(signature).0);
        let results = self.deliver(&mut carriers, Area::Incoming);
        self.lir.blocks[self.block as usize].exit = Exit::Return(results);
    }

    pub(super) fn lower_call(&mut self, source: Source<'_>, id: InstId) {
        let (function, operands) = (source.function, source.function.operands(id));
        if let Some(func) = function.inst(id).func() {
            self.gather_words(source, operands);
            self.call_func(func);
        } else {
            let pointer = self.parts(source, operands[0])[0];
            self.gather_words(source, &operands[1..]);
            match function.c_signature(id) {
                Some(signature) => self.call_c(Callee::At(pointer), signature),
                None => {
                    let results: Vec<Ty> =
                        function.results(id).map(|result| function.ty(result)).collect();
                    self.call_own(Callee::At(pointer), &results);
                }
            }
        }
        self.bind_words(source, function.results(id));
    }

    /// Calls `func` with `words`, and leaves its results there.
    pub(super) fn call_func(&mut self, func: FuncId) {
        let decl = self.program.func(func);
        match &decl.kind {
            FuncKind::Defined(callee) if self.inlines && is_worth_inlining(callee) => {
                self.inline(func, callee)
            }
            FuncKind::Rust { callable: Some(callable), .. }
                if callable.code_address().is_some() =>
            {
                self.call_own(Callee::Named(Symbol::Import(func)), decl.signature.results())
            }
            FuncKind::Export { target, .. } => self.call_func(*target),
            FuncKind::Replaceable { .. } => {
                let cell = self.symbol(Symbol::Cell(func));
                let code = self.append(Node::access(
                    Op::VolatileLoad(Size::Qword),
                    Width::I64,
                    &[cell],
                    0,
                ));
                self.call_own(Callee::At(code), decl.signature.results())
            }
            FuncKind::Rust { .. } => self.call_host(func, decl.signature.results()),
            FuncKind::C { signature, .. } => {
                self.call_c(Callee::Named(Symbol::Import(func)), signature)
            }
            _ => self.call_own(Callee::Named(Symbol::Func(func)), decl.signature.results()),
        }
    }

    fn call_own(&mut self, callee: Callee, results: &[Ty]) {
        let mut carriers = Carriers::for_args();
        let first_pin = self.deliver(&mut carriers, Area::Outgoing).start as usize;
        self.emit_call(callee, first_pin, carriers.stack);
        let (first_pin, carriers) = (self.lir.pins.len(), Carriers::for_results(carriers.stack));
        self.collect(results, carriers, Area::Outgoing);
        self.finish_call(first_pin);
    }

    /// A Rust import takes and gives its words in memory, and says whether it failed.
    pub(super) fn call_host(&mut self, func: FuncId, results: &[Ty]) {
        let words = self.store_words(results);
        let args = [self.area(Area::Context, 0), self.symbol(Symbol::Import(func)), words];
        self.call_runtime(Symbol::CallHost, args);
        let start = self.lir.pins.len();
        let status = self.take(Carrier::Reg(Reg::RAX), Area::Outgoing, Ty::I64);
        self.finish_call(start);
        let failed = self.compare_with(Cond::Ne, Width::I64, status, 0);
        self.trap_if(failed, TrapKind::Host);
        self.load_words(results);
    }

    /// Calls a C routine of three integers. It leaves `words` alone.
    pub(super) fn call_runtime(&mut self, routine: Symbol, args: [Value; 3]) {
        let (first_pin, mut carriers) = (self.lir.pins.len(), Carriers::for_args());
        args.into_iter().for_each(|arg| self.put(carriers.next_int(), Area::Outgoing, arg));
        self.emit_call(Callee::Named(routine), first_pin, 0);
    }

    /// Emits a call whose arguments are the pins from `first_pin` on.
    pub(super) fn emit_call(&mut self, callee: Callee, first_pin: usize, stack: u32) {
        let callee = match callee {
            Callee::Named(symbol) => Some(symbol),
            Callee::At(value) => {
                self.lir.pins.push(Pin { value, reg: abi::CALLEE });
                None
            }
        };
        let (index, args) = (self.lir.calls.len(), Span::new(first_pin, self.lir.pins.len()));
        self.lir.calls.push(Call { callee, args, results: Span::default() });
        self.append(Node { imm: index as u64, ..Node::new(Op::Call, Width::I64, &[]) });
        self.reserve_outgoing(stack);
        self.tables.memory.change_all(self.block);
    }

    /// Makes the pins from `first_pin` on the results of the latest call.
    pub(super) fn finish_call(&mut self, first_pin: usize) {
        let results = Span::new(first_pin, self.lir.pins.len());
        if let Some(call) = self.lir.calls.last_mut() {
            call.results = results;
        }
    }
}
