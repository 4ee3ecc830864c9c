//! Lowers the function's entry, its calls, tail calls and returns, by the convention that each follows.
//!
//! A word that travels in a register gets a pin, which the allocator obeys. One that travels on the
//! stack becomes a plain load or store, so later stages see only registers.
//!
//! ```text
//! call f(v1, ..., v7)        store [outgoing + 0], v7
//! v8 = received              call f, with v1 to v6 pinned to the argument registers
//!                            v8 = received, pinned to the first result register
//! ```
//!
//! A tail call stores its stack arguments over the function's own, which were all loaded at the
//! entry. Both lists end at the same address, so the results on the stack stay where the caller
//! expects them.
//!
//! Only the transfers are visited, so the cost is linear in their words.

mod c;
mod structs;
mod wide;

use crate::repr::*;

/// Where new nodes go.
#[derive(Clone, Copy)]
enum Cursor {
    Before(Value),
    AtEnd(BlockId),
}

struct Lowering<'a> {
    lir: &'a mut Lir,
    cursor: Cursor,
    carriers: Carriers,
    /// Where the stack carriers are.
    area: Area,
    /// Where they start in that area. It is 0 but for a tail call.
    start: i32,
}

/// Gives the convention of the function itself. `callee_reg` holds the address in an indirect call,
/// and `floats` are the registers that can hold a vector.
pub(crate) fn lower(
    conventions: &Conventions,
    callee_reg: Reg,
    floats: RegSet,
    lir: &mut Lir,
) -> &'static Convention {
    // The entry leaves this after the parameters, where each return carries on.
    let mut after_params = Carriers::for_args(conventions.own);
    // Passing a large struct adds a call, which is then lowered in its turn.
    let mut id = TransferId::FIRST;
    while let Some(&(mut transfer)) = lir.transfers.get(id) {
        let (convention, signature) = match transfer.protocol {
            Protocol::Own => (conventions.own, None),
            Protocol::Runtime => (conventions.runtime, None),
            Protocol::C(id) => (conventions.c, Some(lir.c_signatures[id].clone())),
        };
        let args = Carriers::for_args(convention);
        let results = after_params.for_results();
        let (cursor, carriers, area) = match transfer.kind {
            TransferKind::Entry => (Cursor::AtEnd(BlockId::FIRST), args, Area::Incoming),
            TransferKind::Call(node, ..) => (Cursor::Before(node), args, Area::Outgoing),
            TransferKind::Return(block) => (Cursor::AtEnd(block), results, Area::Incoming),
            TransferKind::TailCall(block, _) => (Cursor::AtEnd(block), args, Area::Incoming),
        };
        let mut lowering = Lowering { lir, cursor, carriers, area, start: 0 };
        if let TransferKind::TailCall(..) = transfer.kind {
            lowering.replace_params(&transfer, after_params.popped());
        }
        let start = lowering.lir.pins.next_id();
        match &signature {
            Some(signature) => lowering.send_to_c(&transfer, signature),
            None => transfer.sent.iter().for_each(|item| lowering.send(lowering.lir.lists[item])),
        }
        if let Some(callee) = transfer.kind.callee() {
            if let Callee::At(value) = callee {
                lowering.lir.pins.push(Pin { value, reg: callee_reg });
            }
            transfer.popped = lowering.carriers.popped();
        }
        if let TransferKind::Call(..) = transfer.kind {
            transfer.clobbers = RegSet::ALL - convention.callee_saved;
            if lowering.lir.vector_bytes > convention.saved_bytes[Class::Float] as usize {
                transfer.clobbers = transfer.clobbers | floats;
            }
            lowering.carriers = lowering.carriers.for_results();
        }
        transfer.uses = lowering.lir.pins.since(start);
        match &signature {
            Some(signature) => lowering.receive_from_c(&transfer, signature),
            // A routine that gives two words gives them as C gives a 128-bit integer.
            None if matches!(transfer.protocol, Protocol::Runtime)
                && transfer.received.len() == 2 =>
            {
                lowering.receive_wide_result(transfer.received.start)
            }
            None => transfer.received.iter().for_each(|value| lowering.receive(value)),
        }
        transfer.defs = lowering.lir.pins.since(transfer.uses.end);

        match transfer.kind {
            TransferKind::Entry => {
                after_params = lowering.carriers;
                transfer.popped = after_params.popped();
            }
            TransferKind::Call(..) => lowering.need_outgoing(lowering.carriers.stack),
            TransferKind::Return(_) | TransferKind::TailCall(..) => {}
        }
        lir.transfers[id] = transfer;
        id = id.next();
    }
    after_params.convention
}

impl Lowering<'_> {
    /// Makes the stack arguments of the tail call `transfer` end where the `own` bytes of the
    /// function's do.
    fn replace_params(&mut self, transfer: &Transfer, own: u32) {
        let mut all = self.carriers;
        self.lir.lists[transfer.sent]
            .iter()
            .for_each(|&value| _ = all.next(self.sent_width(value)));
        self.start = own as i32 - all.popped() as i32;
        self.lir.areas.growth = self.lir.areas.growth.max(all.popped().saturating_sub(own));
    }

    fn sent_width(&self, value: Value) -> Width {
        if self.lir[value].class() == Class::Int { Width::I64 } else { self.lir[value].width }
    }

    /// Whether `value` is the parameter that arrived at `offset` of the area being filled.
    fn is_in_place(&self, value: Value, offset: i32) -> bool {
        let node = &self.lir[value];
        self.area == Area::Incoming
            && matches!(node.op, Op::Load(_))
            && node.offset() == offset
            && self.lir[node.args[0]].op == Op::Area(Area::Incoming)
    }

    /// Passes `value` by the next carrier.
    fn send(&mut self, value: Value) {
        let width = self.sent_width(value);
        match self.carriers.next(width) {
            Carrier::Reg(reg) => _ = self.lir.pins.push(Pin { value, reg }),
            Carrier::Stack(offset) if self.is_in_place(value, self.start + offset as i32) => {}
            Carrier::Stack(offset) => {
                let base = self.address(self.area, 0);
                self.store(width, width.size(), base, self.start + offset as i32, value);
            }
        }
    }

    /// Defines `value`, which is a `Received` node, from the next carrier.
    fn receive(&mut self, value: Value) {
        let Node { width, bits, .. } = self.lir[value];
        match self.carriers.next(width) {
            Carrier::Reg(reg) => _ = self.lir.pins.push(Pin { value, reg }),
            Carrier::Stack(offset) => {
                let size = Size::at_most(bits.div_ceil(8).into());
                let load = Op::Load(if width.is_vector() { width.size() } else { size });
                let load = Node::access(load, width, [self.address(self.area, 0)], offset as i32);
                self.rewrite(value, Node { bits, ..load });
            }
        }
    }

    fn need_outgoing(&mut self, bytes: u32) {
        self.lir.areas.outgoing = self.lir.areas.outgoing.max(bytes);
    }

    fn address(&mut self, area: Area, offset: u32) -> Value {
        self.lir.nodes.push(Node::area(area, offset))
    }

    fn int(&mut self, bits: u64) -> Value {
        self.lir.nodes.push(Node::constant(Width::I64, bits))
    }

    fn store(&mut self, width: Width, size: Size, address: Value, offset: i32, value: Value) {
        self.insert(Node::access(Op::Store(size), width, [address, value], offset));
    }

    /// Adds `node` at the cursor.
    fn insert(&mut self, node: Node) -> Value {
        let (value, lir) = (self.lir.nodes.next_id(), &mut *self.lir);
        let neighbour = match self.cursor {
            Cursor::Before(next) => next,
            Cursor::AtEnd(block) => lir.blocks[block].last,
        };
        lir.origin(neighbour).into_iter().for_each(|origin| lir.come_from(origin));
        let (block, link) = match self.cursor {
            Cursor::Before(next) => (lir.nodes[next].block, &mut lir.nodes[next].previous),
            Cursor::AtEnd(block) => (block, &mut lir.blocks[block].last),
        };
        let previous = std::mem::replace(link, value);
        lir.nodes.push(Node { block, previous, ..node })
    }

    /// Makes `value` compute `node`, in the place that it has.
    fn rewrite(&mut self, value: Value, node: Node) {
        let Node { block, previous, .. } = self.lir[value];
        self.lir.nodes[value] = Node { block, previous, ..node };
    }
}
