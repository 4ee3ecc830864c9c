//! What C adds to a transfer: structs by value, 128-bit integers, and variadic callees.

use super::structs::{Parts, Passing};
use super::{Cursor, Lowering};
use crate::repr::*;
use idom_builder::{CSignature, CType, Layout, Ty};

fn returns_wide(signature: &CSignature) -> bool {
    signature.result() == Some(CType::Scalar(Ty::I128))
}

impl Lowering<'_> {
    pub(super) fn send_to_c(&mut self, transfer: &Transfer, signature: &CSignature) {
        let result = self.struct_result(signature);
        let Some(last) = transfer.sent.iter().next_back().map(|item| self.lir.lists[item]) else {
            return self.count_floats(transfer, signature);
        };
        let is_return = matches!(transfer.kind, TransferKind::Return(_));
        match result {
            Some((_, Passing::Parts(parts))) if is_return => return self.send_parts(last, parts),
            _ if is_return && returns_wide(signature) => {
                return self.return_wide([self.lir.lists[transfer.sent.start], last]);
            }
            _ if is_return => return self.send(last),
            Some((_, Passing::Address | Passing::Stack(_))) => {
                match self.carriers.convention.result_address {
                    Some(reg) => _ = self.lir.pins.push(Pin { value: last, reg }),
                    None => self.send(last),
                }
            }
            _ => {}
        }
        // Copies that are passed by their address lie above every stack argument.
        let mut copies = self.carriers.stack + self.most_stack(transfer, signature);
        let mut items = transfer.sent.iter();
        for (index, &ty) in signature.params().iter().enumerate() {
            if self.carriers.convention.variadic == Variadic::OnStack
                && signature.fixed_params() == Some(index)
            {
                Class::ALL.into_iter().for_each(|class| self.carriers.exhaust(class));
                self.carriers.packing = Packing::Words;
            }
            let mut next = || items.next().map_or(Value::NONE, |item| self.lir.lists[item]);
            let word = next();
            if ty == CType::Scalar(Ty::I128) {
                let high = next();
                self.send_wide([word, high], &mut copies);
                continue;
            }
            let CType::Struct(layout) = ty else {
                self.send_scalar(word, ty, signature);
                continue;
            };
            match Passing::of(layout, &mut self.carriers) {
                Passing::Parts(parts) => self.send_parts(word, parts),
                Passing::Stack(offset) => _ = self.copy_out(transfer, offset, word, layout.size()),
                Passing::Address => {
                    let offset = self.room_for_copy(&mut copies, layout.size());
                    let copy = self.copy_out(transfer, offset, word, layout.size());
                    self.send(copy);
                }
            }
        }
        self.count_floats(transfer, signature);
    }

    pub(super) fn receive_from_c(&mut self, transfer: &Transfer, signature: &CSignature) {
        let result = self.struct_result(signature);
        let Some(last) = transfer.received.iter().next_back() else { return };
        if let TransferKind::Call(..) = transfer.kind {
            if returns_wide(signature) {
                return self.receive_wide_result(transfer.received.start);
            }
            let Some((_, Passing::Parts(parts))) = result else { return self.receive(last) };
            let destination = self.lir.lists[transfer.sent.end.previous()];
            return self.receive_parts(last, destination, parts);
        }
        match result {
            Some((layout, Passing::Parts(_))) => _ = self.make_room(last, layout),
            Some(_) => match self.carriers.convention.result_address {
                Some(reg) => _ = self.lir.pins.push(Pin { value: last, reg }),
                None => self.receive(last),
            },
            None => {}
        }
        let mut values = transfer.received.iter();
        for &ty in signature.params() {
            let value = values.next().unwrap_or(last);
            if ty == CType::Scalar(Ty::I128) {
                self.receive_wide(value);
                values.next();
                continue;
            }
            let CType::Struct(layout) = ty else {
                self.receive_scalar(value, ty);
                continue;
            };
            match Passing::of(layout, &mut self.carriers) {
                Passing::Parts(parts) => {
                    let address = self.make_room(value, layout);
                    self.receive_parts(value, address, parts);
                }
                Passing::Stack(offset) => _ = self.point_at(value, Area::Incoming, offset),
                Passing::Address => self.receive(value),
            }
        }
    }

    /// Takes `bytes` of the outgoing area after the `copies` so far, and gives their offset.
    pub(super) fn room_for_copy(&mut self, copies: &mut u32, bytes: u32) -> u32 {
        let offset = copies.next_multiple_of(16);
        *copies = offset + bytes;
        self.need_outgoing(*copies);
        offset
    }

    fn struct_result(&self, signature: &CSignature) -> Option<(Layout, Passing)> {
        let Some(CType::Struct(layout)) = signature.result() else { return None };
        Some((layout, Passing::of(layout, &mut self.carriers.for_results())))
    }

    /// A bound on the bytes of stack arguments, in a call that passes some copy by its address.
    fn most_stack(&self, call: &Transfer, signature: &CSignature) -> u32 {
        let has_more =
            matches!(self.carriers.convention.structs, Structs::FloatsWordsOrAddress { .. });
        let more = |ty: &CType| match ty {
            CType::Struct(layout) if has_more && layout.size() <= 32 => {
                layout.size().next_multiple_of(8)
            }
            CType::Scalar(Ty::I128) if has_more => 8,
            _ => 0,
        };
        8 * call.sent.len() as u32 + signature.params().iter().map(more).sum::<u32>()
    }

    /// The offset and the size of a scalar that goes on the stack, if it may take less than a word there.
    fn packed(&mut self, ty: CType) -> Option<(i32, Size)> {
        let (class, size) = (Width::of(ty.ty()).class(), Size::of(ty.ty()));
        let is_packed = self.carriers.packing == Packing::Tight && self.carriers.left(class) == 0;
        is_packed.then(|| (self.carriers.reserve(size.bytes(), size.bytes()) as i32, size))
    }

    fn receive_scalar(&mut self, value: Value, ty: CType) {
        let Some((offset, size)) = self.packed(ty) else { return self.receive(value) };
        let (width, base) = (self.lir[value].width, self.address(Area::Incoming, 0));
        self.rewrite(value, Node::access(Op::Load(size), width, [base], offset));
    }

    fn send_scalar(&mut self, word: Value, ty: CType, signature: &CSignature) {
        if let Some((offset, size)) = self.packed(ty) {
            let base = self.address(Area::Outgoing, 0);
            return self.store(Width::of(ty.ty()), size, base, offset, word);
        }
        let (convention, position) = (self.carriers.convention, self.carriers.taken[Class::Int]);
        let Node { width, .. } = self.lir[word];
        self.send(word);
        let is_copied =
            signature.fixed_params().is_some() && convention.variadic == Variadic::FloatsInIntsToo;
        if let Some(&reg) = convention.args[Class::Int].get(position)
            && is_copied
            && self.lir[word].class() == Class::Float
        {
            let value = self.insert(Node::new(Op::FloatToBits, width, [word]));
            self.lir.pins.push(Pin { value, reg });
        }
    }

    fn count_floats(&mut self, transfer: &Transfer, signature: &CSignature) {
        if let Variadic::FloatCountIn(reg) = self.carriers.convention.variadic
            && let (TransferKind::Call(..), Some(_)) = (transfer.kind, signature.fixed_params())
        {
            let value = self.int(self.carriers.taken[Class::Float] as u64);
            self.lir.pins.push(Pin { value, reg });
        }
    }

    /// Reads no byte beyond the struct at `address`.
    fn send_parts(&mut self, address: Value, parts: Parts) {
        for part in parts.into_iter().flatten() {
            let mut word = Value::NONE;
            for (size, at) in part.pieces() {
                let load = Node::access(Op::Load(size), part.width, [address], part.offset + at);
                let piece = self.insert(load);
                word = if at == 0 {
                    piece
                } else {
                    let shifted = self.shift(Shift::Left, piece, at);
                    self.insert(Node::new(Op::Or, Width::I64, [word, shifted]))
                };
            }
            self.send(word);
        }
    }

    /// Stores the parts that arrive to the struct at `address`, just before the node `next`.
    fn receive_parts(&mut self, next: Value, address: Value, parts: Parts) {
        self.cursor = Cursor::Before(next);
        for part in parts.into_iter().flatten() {
            let word = self.insert(Node::new(Op::Received, part.width, []));
            self.receive(word);
            for (size, at) in part.pieces() {
                let piece = if at == 0 { word } else { self.shift(Shift::Right, word, at) };
                self.store(part.width, size, address, part.offset + at, piece);
            }
        }
    }

    fn shift(&mut self, shift: Shift, value: Value, bytes: i32) -> Value {
        let count = self.int(8 * bytes as u64);
        self.insert(Node::new(Op::Shift(shift), Width::I64, [value, count]))
    }

    /// Makes `value` the address of a new struct in the frame, and gives that as a constant.
    fn make_room(&mut self, value: Value, layout: Layout) -> Value {
        let offset = self.lir.areas.arrays.next_multiple_of(16);
        self.lir.areas.arrays = offset + layout.size().max(1);
        self.point_at(value, Area::Arrays, offset)
    }

    fn point_at(&mut self, value: Value, area: Area, offset: u32) -> Value {
        let (address, zero) = (self.address(area, offset), self.int(0));
        self.rewrite(value, Node::new(Op::Add, Width::I64, [address, zero]));
        address
    }

    /// Copies `bytes` bytes at `from` to `offset` in the outgoing area, and gives that address.
    fn copy_out(&mut self, call: &Transfer, offset: u32, from: Value, bytes: u32) -> Value {
        let to = self.address(Area::Outgoing, offset);
        if u64::from(bytes) <= MAX_INLINE_BYTES {
            let (size, offsets) = Size::covering(bytes);
            for offset in offsets {
                let piece = self.insert(Node::access(Op::Load(size), Width::I64, [from], offset));
                self.store(Width::I64, size, to, offset, piece);
            }
        } else if let TransferKind::Call(.., origin) = call.kind {
            let args = [to, from, self.int(bytes.into())];
            let node = self.insert(Node::naming(Op::Call, self.lir.transfers.next_id(), []));
            let kind = TransferKind::Call(node, Callee::Named(Symbol::Memmove), origin);
            let sent = self.lir.lists.extend(args);
            self.lir.transfers.push(Transfer::new(kind, Protocol::Runtime, sent));
        }
        to
    }
}
