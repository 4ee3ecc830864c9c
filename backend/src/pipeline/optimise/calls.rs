//! Calls, entries and returns under our own convention, Rust imports, and inlining.
//!
//! What travels on the stack becomes plain loads and stores, so later stages see only registers.
//! Arguments and results pass through `Tables::words`.

use super::memory::access;
use super::{Optimiser, Source};
use crate::repr::flow::Span;
use crate::repr::lir::{Area, Call, Exit, Node, Op, Pin, Symbol, Value};
use crate::x64::abi::{self, Carrier, Carriers};
use crate::x64::{Cond, Reg, Size, Width};
use idom_builder::engine::FuncKind;
use idom_builder::ir::{self, BlockId, FuncId, Function, InstId};
use idom_builder::{Signature, TrapKind, Ty};

/// The most instructions that a callee may have to be inlined: about twice what a call costs.
const MAX_INLINED: usize = 32;

/// Whether `callee` is a short straight line that calls nothing and has no frame.
fn is_worth_inlining(callee: &Function) -> bool {
    let op = |inst| callee.inst(inst).op();
    callee.inst_count() <= MAX_INLINED
        && op(callee.terminator(BlockId::ENTRY)) == ir::Op::Return
        && callee.insts(BlockId::ENTRY).all(|inst| !op(inst).is_call() && op(inst) != ir::Op::Array)
}

impl Optimiser<'_> {
    pub(super) fn gather_words(&mut self, source: Source<'_>, values: &[InstId]) {
        self.tables.words.clear();
        for &value in values {
            let parts = self.parts(source, value);
            self.tables.words.extend(parts.into_iter().filter(|part| part.is_some()));
        }
    }

    pub(super) fn bind_words(&mut self, source: Source<'_>, values: impl Iterator<Item = InstId>) {
        let mut words = self.tables.words.iter().copied();
        for value in values {
            let mut next = || words.next().unwrap_or(Value::NONE);
            let parts =
                [next(), if source.function.ty(value).is_slice() { next() } else { Value::NONE }];
            self.tables.parts[source.base + value.index()] = parts;
        }
    }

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
            FuncKind::Defined(callee) if self.tables.inlines && is_worth_inlining(callee) => {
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
                let code =
                    self.append(access(Op::VolatileLoad(Size::Qword), Width::I64, &[cell], 0));
                self.call_own(Callee::At(code), decl.signature.results())
            }
            FuncKind::Rust { .. } => self.call_host(func, decl.signature.results()),
            FuncKind::C { signature, .. } => {
                self.call_c(Callee::Named(Symbol::Import(func)), signature)
            }
            _ => self.call_own(Callee::Named(Symbol::Func(func)), decl.signature.results()),
        }
    }

    fn inline(&mut self, func: FuncId, function: &Function) {
        let callee = Source { function, base: self.tables.parts.len() };
        self.tables.parts.resize(callee.base + function.inst_count(), [Value::NONE; 2]);
        let origin = std::mem::replace(&mut self.origin, (func, None));
        self.bind_words(callee, function.params(BlockId::ENTRY));
        self.lower_body(callee, BlockId::ENTRY);
        self.gather_words(callee, function.operands(function.terminator(BlockId::ENTRY)));
        self.tables.parts.truncate(callee.base);
        self.origin = origin;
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

    /// Puts `words` in memory that has room for `results`, and gives its address.
    pub(super) fn store_words(&mut self, results: &[Ty]) -> Value {
        let count = self.tables.words.len();
        for index in 0..count {
            let mut word = self.tables.words[index];
            if self.lir[word].is_float() {
                word = self.full(Op::FloatToBits, self.lir[word].width, &[word]);
            }
            self.put(Carrier::Stack(8 * index as u32), Area::Outgoing, word);
        }
        self.reserve_outgoing(8 * count.max(results.len()) as u32);
        self.area(Area::Outgoing, 0)
    }

    /// Fills `words` with the results that a call left where `store_words` put its arguments.
    pub(super) fn load_words(&mut self, results: &[Ty]) {
        self.tables.words.clear();
        for (&ty, offset) in results.iter().zip((0..).step_by(8)) {
            let result = self.take(Carrier::Stack(offset), Area::Outgoing, ty);
            self.tables.words.push(result);
        }
    }

    /// Calls a C routine of three integers. It leaves `words` alone.
    pub(super) fn call_runtime(&mut self, routine: Symbol, args: [Value; 3]) -> Value {
        let (first_pin, mut carriers) = (self.lir.pins.len(), Carriers::for_args());
        args.into_iter().for_each(|arg| self.put(carriers.next_int(), Area::Outgoing, arg));
        self.emit_call(Callee::Named(routine), first_pin, 0);
        Value::NONE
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

    fn reserve_outgoing(&mut self, bytes: u32) {
        self.lir.outgoing_bytes = self.lir.outgoing_bytes.max(bytes);
    }

    /// Sends `words` by the next carriers, and gives the pins.
    fn deliver(&mut self, carriers: &mut Carriers, area: Area) -> Span {
        let start = self.lir.pins.len();
        for index in 0..self.tables.words.len() {
            let word = self.tables.words[index];
            self.put(carriers.next(self.lir[word].is_float()), area, word);
        }
        Span::new(start, self.lir.pins.len())
    }

    /// Fills `words` with values of `types` from the next carriers, and gives the pins.
    fn collect(&mut self, types: &[Ty], mut carriers: Carriers, area: Area) -> Span {
        let start = self.lir.pins.len();
        self.tables.words.clear();
        for (ty, carrier) in carriers.assign(types) {
            let word = self.take(carrier, area, ty);
            self.tables.words.push(word);
        }
        if area == Area::Outgoing {
            self.reserve_outgoing(carriers.stack);
        }
        Span::new(start, self.lir.pins.len())
    }

    pub(super) fn put(&mut self, carrier: Carrier, area: Area, value: Value) {
        match carrier {
            Carrier::Reg(reg) => self.lir.pins.push(Pin { value, reg }),
            Carrier::Stack(offset) => {
                let width =
                    if self.lir[value].is_float() { self.lir[value].width } else { Width::I64 };
                let base = self.area(area, 0);
                self.append(access(Op::Store(width.size()), width, &[base, value], offset as i32));
            }
        }
    }

    pub(super) fn take(&mut self, carrier: Carrier, area: Area, ty: Ty) -> Value {
        match carrier {
            Carrier::Reg(reg) => {
                let value = self.given(ty);
                self.lir.pins.push(Pin { value, reg });
                value
            }
            Carrier::Stack(offset) => {
                let base = self.area(area, 0);
                self.append(access(Op::Load(Size::of(ty)), Width::of(ty), &[base], offset as i32))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Named(Symbol),
    At(Value),
}
