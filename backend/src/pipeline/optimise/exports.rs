//! The function by which C calls one of ours.
//!
//! It has no context, so it must not read the register that holds one. It hands its arguments in
//! memory to a routine that makes a context.

use super::Optimiser;
use crate::repr::flow::Span;
use crate::repr::lir::{Area, Exit, Symbol, Value};
use crate::x64::abi::Carriers;
use crate::x64::structs::{Eightbyte, eightbytes, registers_for};
use idom_builder::ir::FuncId;
use idom_builder::{CSignature, CType, Layout, Ty};

/// A parameter as it comes from C.
enum Arrival {
    /// A scalar, or the address of a struct on the stack.
    Word(Value),
    /// A struct in registers.
    Parts(Layout, Vec<(Eightbyte, Value)>),
}

impl Optimiser<'_> {
    /// Makes the whole function by which C calls `target`.
    pub(super) fn enter_from_c(&mut self, signature: &CSignature, target: FuncId) {
        let mut carriers = Carriers::for_args();
        let returned = match signature.result() {
            Some(CType::Struct(layout)) => Some((layout, eightbytes(layout))),
            _ => None,
        };
        let first_pin = self.lir.pins.len();
        let hidden = matches!(returned, Some((_, None)))
            .then(|| self.take(carriers.next_int(), Area::Incoming, Ty::Ptr));
        let arrivals: Vec<_> =
            signature.params().iter().map(|&ty| self.receive_from_c(ty, &mut carriers)).collect();
        self.lir.entry = Span::new(first_pin, self.lir.pins.len());

        let mut words: Vec<_> = arrivals.into_iter().map(|arrival| self.settle(arrival)).collect();
        // Safe code may read its result before it writes it, so that starts zeroed.
        let destination = returned.as_ref().map(|&(layout, _)| match hidden {
            Some(address) => {
                let (zero, bytes) = (self.int(0), self.int(layout.size().into()));
                self.fill_bytes(address, zero, bytes);
                address
            }
            None => self.array(layout, 1)[0],
        });
        words.extend(destination);
        self.tables.words = words;
        let results = signature.operands().results();
        let (entry, code) = (self.symbol(Symbol::Entry(target)), self.symbol(Symbol::Func(target)));
        let words = self.store_words(results);
        self.call_runtime(Symbol::EnterFromC, [entry, words, code]);
        self.load_words(results);

        let values = match (signature.result(), destination, returned) {
            (_, Some(address), Some((_, Some(parts)))) => {
                parts.into_iter().map(|part| self.load_eightbyte(address, part)).collect()
            }
            (Some(ty), None, _) => vec![self.promoted(ty, self.tables.words[0])],
            _ => Vec::from_iter(destination),
        };
        self.return_to_c(&values);
    }

    fn return_to_c(&mut self, values: &[Value]) {
        let (first_pin, mut carriers) = (self.lir.pins.len(), Carriers::for_results(0));
        for &value in values {
            self.put(carriers.next(self.lir[value].is_float()), Area::Incoming, value);
        }
        self.lir.blocks[0].exit = Exit::Return(Span::new(first_pin, self.lir.pins.len()));
    }

    fn receive_from_c(&mut self, ty: CType, carriers: &mut Carriers) -> Arrival {
        let CType::Struct(layout) = ty else {
            let carrier = carriers.next(ty.ty().is_float());
            return Arrival::Word(self.take_from_c(carrier, Area::Incoming, ty.ty()));
        };
        if let Some(parts) = eightbytes(layout)
            && let Some(registers) = registers_for(&parts, carriers)
        {
            let parts = parts.into_iter().zip(registers);
            let parts = parts.map(|(part, at)| (part, self.take(at, Area::Incoming, part.ty())));
            return Arrival::Parts(layout, parts.collect());
        }
        Arrival::Word(self.area(Area::Incoming, carriers.reserve(layout.size(), layout.align())))
    }

    /// The operand that stands for a parameter.
    fn settle(&mut self, arrival: Arrival) -> Value {
        match arrival {
            Arrival::Word(word) => word,
            Arrival::Parts(layout, parts) => {
                let [address, _] = self.array(layout, 1);
                parts
                    .into_iter()
                    .for_each(|(part, word)| self.store_eightbyte(address, part, word));
                address
            }
        }
    }
}
