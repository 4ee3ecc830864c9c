//! Calls to and from C under the System V convention: narrow integers, structs by value, and variadic callees.

use super::Optimiser;
use super::calls::Callee;
use crate::repr::flow::Span;
use crate::repr::lir::{Area, Exit, Op, Pin, Shift, Symbol, Value};
use crate::x64::abi::{Carrier, Carriers};
use crate::x64::{Reg, Size, Width};
use idom_builder::ir::FuncId;
use idom_builder::{CSignature, CType, Layout, LayoutKind, MemFlags, Ty};

/// Up to eight bytes of a small struct, which travel in one register.
#[derive(Clone, Copy, Debug)]
struct Eightbyte {
    offset: i32,
    bytes: u32,
    is_float: bool,
}

/// The parts of a struct that travel in registers, or `None` if it travels in memory.
fn eightbytes(layout: Layout) -> Option<Vec<Eightbyte>> {
    if layout.size() > 16 {
        return None;
    }
    // For each half, whether all that it holds is floats. A half of padding takes no register.
    let mut halves: [Option<bool>; 2] = [None; 2];
    let mut pending = vec![(0, layout)];
    while let Some((offset, layout)) = pending.pop() {
        match layout.kind() {
            _ if layout.size() == 0 => {}
            LayoutKind::Array(element, len) => {
                pending.extend((0..len).map(|at| (offset + at * element.size(), element)))
            }
            LayoutKind::Struct(fields) => {
                pending.extend(fields.iter().map(|&(at, field)| (offset + at, field)))
            }
            _ => {
                *halves[offset as usize / 8].get_or_insert(true) &=
                    layout.as_scalar().is_some_and(Ty::is_float)
            }
        }
    }
    let part = |(half, offset): (Option<bool>, u32)| {
        Some(Eightbyte {
            is_float: half?,
            offset: offset as i32,
            bytes: (layout.size() - offset).min(8),
        })
    };
    Some(halves.into_iter().zip([0, 8]).filter_map(part).collect())
}

impl Eightbyte {
    /// The type of the register's contents.
    fn ty(self) -> Ty {
        match (self.is_float, self.bytes) {
            (true, 4) => Ty::F32,
            (true, _) => Ty::F64,
            (false, _) => Ty::I64,
        }
    }

    /// Accesses that cover exactly its bytes: the type of each, and its offset within it.
    fn pieces(self) -> impl Iterator<Item = (Ty, u32)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let size = Size::at_most(Some(self.bytes - done).filter(|&left| left > 0)?);
            done += size.bytes();
            Some((if self.is_float { self.ty() } else { size.int_type() }, done - size.bytes()))
        })
    }
}

/// The registers for all of `parts`, unless some would not get one.
fn registers_for(parts: &[Eightbyte], carriers: &mut Carriers) -> Option<Vec<Carrier>> {
    let floats = parts.iter().filter(|part| part.is_float).count();
    carriers
        .has_room(parts.len() - floats, floats)
        .then(|| parts.iter().map(|part| carriers.next(part.is_float)).collect())
}

/// A parameter as it comes from C.
enum Arrival {
    /// A scalar, or the address of a struct on the stack.
    Word(Value),
    /// A struct in registers.
    Parts(Layout, Vec<(Eightbyte, Value)>),
}

impl Optimiser<'_> {
    /// Calls a C function with `words`, and leaves its result there.
    pub(super) fn call_c(&mut self, callee: Callee, signature: &CSignature) {
        let words = std::mem::take(&mut self.tables.words);
        let mut carriers = Carriers::for_args();
        // Copying a struct may itself be a call, so nothing is pinned until that is done.
        let mut args: Vec<(Carrier, Value)> = Vec::new();
        let destination = words.last().copied().unwrap_or(Value::NONE);
        let result_parts = match signature.result() {
            Some(CType::Struct(layout)) => eightbytes(layout).unwrap_or_else(|| {
                args.push((carriers.next_int(), destination));
                Vec::new()
            }),
            _ => Vec::new(),
        };
        for (index, (&ty, &word)) in signature.params().iter().zip(&words).enumerate() {
            let CType::Struct(layout) = ty else {
                let is_extra = signature.fixed_params().is_some_and(|fixed| index >= fixed);
                args.push((carriers.next(ty.ty().is_float()), self.promoted(ty, word, is_extra)));
                continue;
            };
            let parts = eightbytes(layout);
            if let Some(registers) =
                parts.as_ref().and_then(|parts| registers_for(parts, &mut carriers))
            {
                for (part, register) in parts.into_iter().flatten().zip(registers) {
                    args.push((register, self.load_eightbyte(word, part)));
                }
            } else {
                let to = self.area(Area::Outgoing, carriers.reserve(layout.size(), layout.align()));
                let bytes = self.int(layout.size().into());
                self.copy(to, word, bytes);
            }
        }
        let first_pin = self.lir.pins.len();
        args.into_iter().for_each(|(carrier, value)| self.put(carrier, Area::Outgoing, value));
        if signature.fixed_params().is_some() {
            let value = self.int(carriers.floats_used.into());
            self.lir.pins.push(Pin { value, reg: Reg::RAX });
        }
        self.emit_call(callee, first_pin, carriers.stack);
        self.tables.words = words;
        self.tables.words.clear();
        self.take_c_result(signature, &result_parts, destination);
    }

    fn take_c_result(&mut self, signature: &CSignature, parts: &[Eightbyte], destination: Value) {
        let (first_pin, mut carriers) = (self.lir.pins.len(), Carriers::for_results(0));
        for &ty in signature.operands().results() {
            let word = self.take_from_c(carriers.next(ty.is_float()), Area::Outgoing, ty);
            self.tables.words.push(word);
        }
        for &part in parts {
            let word = self.take(carriers.next(part.is_float), Area::Outgoing, part.ty());
            self.store_eightbyte(destination, part, word);
        }
        self.finish_call(first_pin);
    }

    /// Makes a whole function: the one by which C calls `target`. It has no context of its own, and
    /// leaves that register alone, so it hands its arguments in memory to a routine that makes one.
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
            (Some(ty), None, _) => vec![self.promoted(ty, self.tables.words[0], false)],
            _ => Vec::from_iter(destination),
        };
        let (first_pin, mut carriers) = (self.lir.pins.len(), Carriers::for_results(0));
        for value in values {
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

    /// C leaves the bits above an integer undefined.
    fn take_from_c(&mut self, carrier: Carrier, area: Area, ty: Ty) -> Value {
        if ty.is_float() {
            return self.take(carrier, area, ty);
        }
        let word = self.take(carrier, area, Ty::I64);
        self.with_constant(
            Op::And,
            Width::I64,
            word,
            if ty == Ty::Bool { 1 } else { Size::of(ty).mask() },
        )
    }

    /// A scalar as C expects it: at least 32 bits wide, and a `double` after the `...`.
    fn promoted(&mut self, ty: CType, word: Value, is_extra: bool) -> Value {
        match ty {
            CType::Scalar(ty @ (Ty::I8 | Ty::I16)) => self.signed(ty, word),
            CType::Scalar(Ty::F32) if is_extra => self.full(Op::ResizeFloat, Width::F64, &[word]),
            _ => word,
        }
    }

    /// Reads no byte beyond the struct.
    fn load_eightbyte(&mut self, address: Value, part: Eightbyte) -> Value {
        let mut word = Value::NONE;
        for (ty, at) in part.pieces() {
            let piece = self.load(ty, address, part.offset + at as i32, MemFlags::new());
            word = if at == 0 {
                piece
            } else {
                let shifted =
                    self.with_constant(Op::Shift(Shift::Left), Width::I64, piece, (8 * at).into());
                self.binary(Op::Or, Width::I64, word, shifted)
            };
        }
        word
    }

    fn store_eightbyte(&mut self, address: Value, part: Eightbyte, word: Value) {
        for (ty, at) in part.pieces() {
            let mut piece = word;
            if !part.is_float {
                piece =
                    self.with_constant(Op::Shift(Shift::Right), Width::I64, word, (8 * at).into());
                piece = self.zero_extend(Size::of(ty), piece);
            }
            self.store(ty, address, part.offset + at as i32, piece, MemFlags::new());
        }
    }
}
