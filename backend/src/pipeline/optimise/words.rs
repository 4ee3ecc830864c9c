//! Moves the words of arguments and results between values of the IR, registers and the stack.
//!
//! They wait in `Tables::words`. What travels on the stack becomes plain loads and stores, so later
//! stages see only registers.

use super::{Optimiser, Source};
use crate::repr::flow::Span;
use crate::repr::lir::{Area, Node, Op, Pin, Value};
use crate::x64::abi::{Carrier, Carriers};
use crate::x64::{Size, Width};
use idom_builder::Ty;
use idom_builder::ir::InstId;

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

    /// Sends `words` by the next carriers, and gives the pins.
    pub(super) fn deliver(&mut self, carriers: &mut Carriers, area: Area) -> Span {
        let start = self.lir.pins.len();
        for index in 0..self.tables.words.len() {
            let word = self.tables.words[index];
            self.put(carriers.next(self.lir[word].is_float()), area, word);
        }
        Span::new(start, self.lir.pins.len())
    }

    /// Fills `words` with values of `types` from the next carriers, and gives the pins.
    pub(super) fn collect(&mut self, types: &[Ty], mut carriers: Carriers, area: Area) -> Span {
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

    pub(super) fn put(&mut self, carrier: Carrier, area: Area, value: Value) {
        match carrier {
            Carrier::Reg(reg) => self.lir.pins.push(Pin { value, reg }),
            Carrier::Stack(offset) => {
                let width =
                    if self.lir[value].is_float() { self.lir[value].width } else { Width::I64 };
                let base = self.area(area, 0);
                self.append(Node::access(
                    Op::Store(width.size()),
                    width,
                    &[base, value],
                    offset as i32,
                ));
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
                self.append(Node::access(
                    Op::Load(Size::of(ty)),
                    Width::of(ty),
                    &[base],
                    offset as i32,
                ))
            }
        }
    }

    pub(super) fn reserve_outgoing(&mut self, bytes: u32) {
        self.lir.outgoing_bytes = self.lir.outgoing_bytes.max(bytes);
    }
}
