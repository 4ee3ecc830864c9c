//! Calls to C under the System V convention: narrow integers, structs by value and variadic
//! callees.

use super::Optimiser;
use super::calls::Callee;
use crate::repr::lir::{Area, Op, Pin, Shift, Value};
use crate::x64::abi::{Carrier, Carriers};
use crate::x64::structs::{Eightbyte, eightbytes, registers_for};
use crate::x64::{Reg, Size, Width};
use idom_builder::{CSignature, CType, MemFlags, Ty};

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
                // After the `...`, every float is a `double`.
                let word = if is_extra && ty.ty() == Ty::F32 {
                    self.full(Op::ResizeFloat, Width::F64, &[word])
                } else {
                    self.promoted(ty, word)
                };
                args.push((carriers.next(ty.ty().is_float()), word));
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

    /// C leaves the bits above an integer undefined.
    pub(super) fn take_from_c(&mut self, carrier: Carrier, area: Area, ty: Ty) -> Value {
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

    /// A scalar as C expects it: at least 32 bits wide.
    pub(super) fn promoted(&mut self, ty: CType, word: Value) -> Value {
        match ty {
            CType::Scalar(ty @ (Ty::I8 | Ty::I16)) => self.signed(ty, word),
            _ => word,
        }
    }

    /// Reads no byte beyond the struct.
    pub(super) fn load_eightbyte(&mut self, address: Value, part: Eightbyte) -> Value {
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

    pub(super) fn store_eightbyte(&mut self, address: Value, part: Eightbyte, word: Value) {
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
