//! Loads, stores, copies and local arrays.
//!
//! A load is numbered by its address and the version of memory that it sees, so an earlier load or
//! store can stand in for it. It moves only to where it cannot fault, or would have run in any
//! case.

use super::{Optimiser, Parts};
use crate::repr::flow::Role;
use crate::repr::lir::{Area, Node, Op, Symbol, Value};
use crate::x64::{Size, Width};
use idom_builder::{Layout, MemFlags, Ty};

/// Copies and fills up to this size are done in line.
const MAX_INLINE_BYTES: u64 = 64;

impl Optimiser<'_> {
    pub(super) fn array(&mut self, element: Layout, len: u32) -> Parts {
        // The frame is aligned to 16. For more, there is room to round the address up.
        // An empty array takes a byte, since a function with no frame leaves the stack unaligned.
        let (size, align) = (element.size() * len, element.align());
        let offset = self.lir.array_bytes.next_multiple_of(align.min(16));
        let slack = align.saturating_sub(16);
        self.lir.array_bytes = offset + size.max(1) + slack;
        let mut start = self.area(Area::Arrays, offset + slack);
        if slack > 0 {
            start = self.with_constant(Op::And, Width::I64, start, !u64::from(align - 1));
        }
        let (zero, bytes) = (self.int(0), self.int(size.into()));
        self.fill_bytes(start, zero, bytes);
        [start, self.int(len.into())]
    }

    /// Moves a constant part of `address` into `offset`, so that equal accesses look alike.
    #[inline]
    fn normalise(&self, address: Value, offset: i32) -> (Value, i32) {
        let node = &self.lir[address];
        if (node.op, node.width) == (Op::Add, Width::I64)
            && let Some(constant) = self.lir.constant(node.args[1])
            && let Some(sum) = i32::try_from(constant as i64)
                .ok()
                .and_then(|constant| constant.checked_add(offset))
        {
            return (node.args[0], sum);
        }
        (address, offset)
    }

    #[inline]
    pub(super) fn load(&mut self, ty: Ty, address: Value, offset: i32, flags: MemFlags) -> Value {
        self.load_early(ty, address, offset, flags, None)
    }

    /// A load that cannot fault anywhere from the block `valid_from` on.
    pub(super) fn load_early(
        &mut self,
        ty: Ty,
        address: Value,
        offset: i32,
        flags: MemFlags,
        valid_from: Option<u32>,
    ) -> Value {
        let (size, width) = (Size::of(ty), Width::of(ty));
        let (address, offset) = self.normalise(address, offset);
        if flags.is_volatile() {
            return self.append(Node::access(Op::VolatileLoad(size), width, &[address], offset));
        }
        let version = self.tables.memory.seen_by(flags);
        let mut node = Node::access(Op::Load(size), width, &[address], offset);
        node.imm |= u64::from(version) << 32;
        let bucket = self.tables.numbering.bucket(address, node.imm);
        if let Some(known) = self.known_contents(bucket, &node, size) {
            return known;
        }
        // At the very start of a loop's header, the load would have run in any case.
        let is_first = self.flow.block(self.block).role == Role::Header
            && !self.lir.blocks[self.block as usize].last.is_some();
        let earliest = self.lir[address].block.max(self.tables.memory.origin(version));
        let block = match valid_from {
            _ if is_first
                && earliest < self.block
                && valid_from.is_none_or(|from| from == self.block) =>
            {
                self.block - 1
            }
            Some(from) => self.quietest_block(earliest.max(from)),
            None => self.block,
        };
        let value = self.append_to(block, node);
        self.tables.numbering.insert(bucket, value);
        value
    }

    /// What `load` would give, if an earlier load or store in `bucket` tells.
    #[inline]
    fn known_contents(&self, bucket: usize, load: &Node, size: Size) -> Option<Value> {
        for earlier in self.tables.numbering.entries(bucket) {
            let other = &self.lir[earlier];
            if other.args[0] == load.args[0]
                && other.imm == load.imm
                && other.width == load.width
                && self.is_available(other)
            {
                if other.op == load.op {
                    return Some(earlier);
                } else if other.op == Op::Store(size) {
                    return Some(other.args[1]);
                }
            }
        }
        None
    }

    pub(super) fn store(
        &mut self,
        ty: Ty,
        address: Value,
        offset: i32,
        value: Value,
        flags: MemFlags,
    ) {
        let (address, offset) = self.normalise(address, offset);
        let version = self.tables.memory.store(flags, self.block);
        let mut node =
            Node::access(Op::Store(Size::of(ty)), Width::of(ty), &[address, value], offset);
        node.imm |= u64::from(version) << 32;
        let store = self.append(node);
        if !flags.is_volatile() {
            let bucket = self.tables.numbering.bucket(address, node.imm);
            self.tables.numbering.insert(bucket, store);
        }
    }

    /// Pieces that cover `bytes` bytes, if that is a small constant. The last may overlap another.
    fn pieces(&self, bytes: Value) -> Option<impl Iterator<Item = (Ty, i32)> + Clone + use<>> {
        let bytes = self.lir.constant(bytes).filter(|&bytes| bytes <= MAX_INLINE_BYTES)? as u32;
        let size = Size::at_most(bytes.max(1));
        let offsets = (0..bytes).step_by(size.bytes() as usize);
        Some(offsets.map(move |offset| (size.int_type(), offset.min(bytes - size.bytes()) as i32)))
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, bytes: Value) {
        let Some(pieces) = self.pieces(bytes) else {
            return self.call_runtime(Symbol::Memmove, [to, from, bytes]);
        };
        // Every piece is read before any is written, since the two may overlap.
        let mut values = [Value::NONE; MAX_INLINE_BYTES as usize / 8];
        for ((ty, offset), value) in pieces.clone().zip(&mut values) {
            *value = self.load(ty, from, offset, MemFlags::new());
        }
        for ((ty, offset), value) in pieces.zip(values) {
            self.store(ty, to, offset, value, MemFlags::new());
        }
    }

    pub(super) fn fill_bytes(&mut self, to: Value, byte: Value, bytes: Value) {
        let Some(pieces) = self.pieces(bytes) else {
            return self.call_runtime(Symbol::Memset, [to, byte, bytes]);
        };
        for (ty, offset) in pieces {
            let pattern =
                self.with_constant(Op::Mul, Width::of(ty), byte, Size::of(ty).mask() / 0xff);
            let pattern = self.zero_extend(Size::of(ty), pattern);
            self.store(ty, to, offset, pattern, MemFlags::new());
        }
    }
}
