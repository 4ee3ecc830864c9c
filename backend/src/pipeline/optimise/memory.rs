//! Loads, stores, copies and local arrays.
//!
//! A load is numbered by its address and the version of memory that it sees, so an earlier load or
//! store can stand in for it. It moves only to where it cannot fault, or would have run in any
//! case.

use super::{Optimiser, Parts};
use crate::repr::*;
use idom_builder::{Layout, MemFlags, Ty};

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub width: Width,
    pub size: Size,
    pub address: Value,
    pub offset: i32,
    pub flags: MemFlags,
}

impl Access {
    /// A plain access of a scalar.
    pub fn of(ty: Ty, address: Value) -> Access {
        Access {
            width: Width::of(ty),
            size: Size::of(ty),
            address,
            offset: 0,
            flags: MemFlags::new(),
        }
    }
}

impl Optimiser<'_> {
    /// An access with the same flags, `bytes` further on.
    pub(super) fn further(
        &mut self,
        access: Access,
        bytes: usize,
        width: Width,
        size: Size,
    ) -> Access {
        let address = self.with_constant(Op::Add, Width::I64, access.address, bytes as u64);
        Access { width, size, address, ..access }
    }

    pub(super) fn offset(&mut self, address: Value, bytes: u32) -> Value {
        self.with_constant(Op::Add, Width::I64, address, bytes.into())
    }

    pub(super) fn array(&mut self, element: Layout, len: u32) -> Parts {
        // The frame is aligned to 16. For more, there is room to round the address up.
        // An empty array takes a byte, since a function with no frame leaves the stack unaligned.
        let (size, align) = (element.size() * len, element.align());
        let offset = self.lir.areas.arrays.next_multiple_of(align.min(16));
        let slack = align.saturating_sub(16);
        self.lir.areas.arrays = offset + size.max(1) + slack;
        let mut start = self.area(Area::Arrays, offset + slack);
        if slack > 0 {
            start = self.with_constant(Op::And, Width::I64, start, !u64::from(align - 1));
        }
        let (zero, bytes) = (self.int(0), self.int(size.into()));
        self.fill_bytes(start, zero, bytes);
        self.make_valid(start, element, len);
        [start, self.int(len.into())]
    }

    /// Moves a constant part of the address into the offset, so that equal accesses look alike.
    fn normalise(&self, access: Access) -> Access {
        let node = &self.lir[access.address];
        if matches!((node.op, node.width), (Op::Add, Width::I64))
            && let Some(constant) = self.lir.constant(node.args[1])
            && let Ok(offset) = i32::try_from((constant as i64).wrapping_add(access.offset.into()))
        {
            return Access { address: node.args[0], offset, ..access };
        }
        access
    }

    /// If `valid_from` is given, the load cannot fault anywhere from that block on.
    pub(super) fn load(&mut self, access: Access, valid_from: Option<BlockId>) -> Value {
        let Access { width, size, address, offset, flags } = self.normalise(access);
        if flags.is_volatile() {
            return self.append(Node::access(Op::VolatileLoad(size), width, [address], offset));
        }
        let version = self.tables.memory.seen_by(flags);
        let mut node = Node::access(Op::Load(size), width, [address], offset);
        node.imm |= u64::from(version.0) << 32;
        let bucket = self.tables.numbering.bucket(address, node.imm);
        if let Some(known) = self.known_contents(bucket, &node, size) {
            return known;
        }
        // At the very start of a loop's header, the load would have run in any case.
        let is_first = self.flow.blocks[self.block].role == Role::Header
            && !self.lir.blocks[self.block].last.is_some();
        let earliest = self.lir[address].block.max(self.tables.memory.origin(version));
        let leaves_loop = is_first && earliest < self.block;
        let block = match valid_from {
            _ if leaves_loop && valid_from.is_none_or(|from| from == self.block) => {
                self.block.previous()
            }
            Some(from) => self.hoist_target(earliest.max(from)),
            None => self.block,
        };
        let value = self.append_to(block, node);
        self.tables.numbering.insert(bucket, value);
        value
    }

    /// The access that gave `value`, if that is a load in this block and nothing was stored since.
    pub(super) fn fresh_load(&self, value: Value) -> Option<Access> {
        self.repeatable_load(value).filter(|_| self.lir[value].block == self.block)
    }

    /// The same for a load in any block.
    pub(super) fn repeatable_load(&self, value: Value) -> Option<Access> {
        let (node, flags) = (&self.lir[value], MemFlags::new());
        let Op::Load(size) = node.op else { return None };
        let is_unchanged = node.imm >> 32 == u64::from(self.tables.memory.seen_by(flags).0);
        is_unchanged.then(|| Access {
            width: node.width,
            size,
            address: node.args[0],
            offset: node.offset(),
            flags,
        })
    }

    /// What `load` would give, if an earlier load or store in `bucket` tells.
    fn known_contents(&self, bucket: usize, load: &Node, size: Size) -> Option<Value> {
        for earlier in self.tables.numbering.entries(bucket) {
            if let Some(other) = self.lir.nodes.get(earlier)
                && (other.args[0], other.imm, other.width) == (load.args[0], load.imm, load.width)
                && self.is_available(other)
            {
                match other.op {
                    Op::Load(theirs) if theirs == size => return Some(earlier),
                    Op::Store(theirs) if theirs == size => return Some(other.args[1]),
                    _ => {}
                }
            }
        }
        None
    }

    pub(super) fn store(&mut self, access: Access, value: Value) {
        let Access { width, size, address, offset, flags } = self.normalise(access);
        let version = self.tables.memory.store(flags, self.block);
        let op = if flags.is_volatile() { Op::VolatileStore(size) } else { Op::Store(size) };
        let mut node = Node::access(op, width, [address, value], offset);
        node.imm |= u64::from(version.0) << 32;
        let store = self.append(node);
        if !flags.is_volatile() {
            let bucket = self.tables.numbering.bucket(address, node.imm);
            self.tables.numbering.insert(bucket, store);
        }
    }

    /// The load is volatile, since fuel and interruptions change with no store.
    pub(super) fn load_from_context(&mut self, field: ContextField) -> Value {
        let (load, context) = (Op::VolatileLoad(Size::B64), self.area(Area::Context, 0));
        self.append(Node::access(load, Width::I64, [context], field as i32))
    }

    pub(super) fn store_in_context(&mut self, field: ContextField, word: Value) {
        let context = self.area(Area::Context, 0);
        self.append(Node::access(Op::Store(Size::B64), Width::I64, [context, word], field as i32));
    }

    /// Accesses that cover `bytes` bytes at `address`, if that is a small constant.
    fn pieces(&self, address: Value, bytes: Value) -> Option<impl Iterator<Item = Access> + use<>> {
        let bytes = self.lir.constant(bytes).filter(|&bytes| bytes <= MAX_INLINE_BYTES)?;
        let (size, offsets) = Size::covering(bytes as u32);
        Some(offsets.map(move |offset| Access { offset, ..Access::of(size.int_type(), address) }))
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, bytes: Value) {
        let Some((reads, writes)) = self.pieces(from, bytes).zip(self.pieces(to, bytes)) else {
            return self.call_runtime(Symbol::Memmove, [to, from, bytes]);
        };
        // Every piece is read before any is written, since the two may overlap.
        let mut values = [Value::NONE; MAX_INLINE_BYTES as usize / 8];
        reads.zip(&mut values).for_each(|(read, value)| *value = self.load(read, None));
        writes.zip(values).for_each(|(write, value)| self.store(write, value));
    }

    pub(super) fn copy_bytes(&mut self, to: Value, from: Value, bytes: u32) {
        let bytes = self.int(bytes.into());
        self.copy(to, from, bytes);
    }

    pub(super) fn copy_slice(&mut self, [to, len]: Parts, [from, other]: Parts, element: Layout) {
        self.check_bounds(Cond::NotEqual, len, other);
        // The two are equal now, so a constant may stand for either.
        let len = if self.lir.constant(other).is_some() { other } else { len };
        let bytes = self.with_constant(Op::Mul, Width::I64, len, element.size().into());
        self.copy(to, from, bytes);
    }

    pub(super) fn fill_bytes(&mut self, to: Value, byte: Value, bytes: Value) {
        let Some(pieces) = self.pieces(to, bytes) else {
            return self.call_runtime(Symbol::Memset, [to, byte, bytes]);
        };
        for piece in pieces {
            let Access { width, size, .. } = piece;
            let pattern = self.with_constant(Op::Mul, width, byte, size.mask() / 0xff);
            let pattern = self.zero_extend(size, pattern);
            self.store(piece, pattern);
        }
    }
}
