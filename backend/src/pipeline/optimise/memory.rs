//! Memory: slices and references as addresses, and loads that need not be done again.
//!
//! Each alias class has a *version*, which changes whenever something may write to it. A load is
//! numbered by its address and that version, so an earlier load or store can stand in for it.

use super::{Optimiser, Parts, Source};
use crate::repr::flow::{Flow, Role};
use crate::repr::lir::{Area, Lir, Node, Op, Symbol, Value};
use crate::x64::{Cond, Size, Width};
use idom_builder::analysis::reset;
use idom_builder::ir::{self, Effect, Function, InstId};
use idom_builder::{Layout, LayoutKind, MemFlags, TrapKind, Ty};

/// The classes that are told apart. The first is "any", and the IR's others share the rest.
const CLASSES: usize = 8;
/// Copies and fills up to this size are done in line.
const MAX_INLINE_BYTES: u64 = 64;

/// A set of classes.
#[derive(Clone, Copy, Debug, Default)]
struct Classes(u8);

impl Classes {
    const ALL: Classes = Classes(u8::MAX);

    /// Those that a store with `flags` may change.
    fn written_by(flags: MemFlags) -> Classes {
        match class_of(flags) {
            0 => Classes::ALL,
            class => Classes(1 | 1 << class),
        }
    }
}

fn class_of(flags: MemFlags) -> usize {
    usize::from(flags.class().number()).checked_sub(1).map_or(0, |class| 1 + class % (CLASSES - 1))
}

#[derive(Debug, Default)]
pub(super) struct Versions {
    current: [u32; CLASSES],
    at_exit: Vec<[u32; CLASSES]>,
    /// The block in which each version began. Version 0 is that of read-only memory.
    origins: Vec<u32>,
    written_in_loop: Vec<Classes>,
}

impl Versions {
    pub fn prepare(&mut self, function: Option<&Function>, flow: &Flow) {
        self.current = [1; CLASSES];
        reset(&mut self.at_exit, flow.blocks.len(), self.current);
        reset(&mut self.origins, 2, 0);
        reset(&mut self.written_in_loop, flow.loops.len(), Classes::default());
        let Some(function) = function else { return };
        for block in flow.blocks.iter().filter(|block| block.role != Role::Preheader) {
            let Some(written) = self.written_in_loop.get_mut(block.in_loop as usize) else {
                continue;
            };
            for inst in function.insts(block.source).map(|id| function.inst(id)) {
                if inst.op().effect() == Effect::Writes && inst.op() != ir::Op::Charge {
                    written.0 |= Classes::written_by(inst.flags()).0;
                }
            }
        }
        for (index, inner) in flow.loops.iter().enumerate() {
            let written = self.written_in_loop[index];
            if let Some(outer) = self.written_in_loop.get_mut(inner.parent as usize) {
                outer.0 |= written.0;
            }
        }
    }

    pub fn enter(&mut self, flow: &Flow, lir: &Lir, block: u32) {
        let info = flow.block(block);
        let mut changed = match info.role {
            _ if info.is_reentered => Classes::ALL,
            Role::Header => self.written_in_loop[info.in_loop as usize],
            _ => Classes::default(),
        };
        let mut states =
            lir.entries(block).map(|edge| self.at_exit[flow.edges[edge].from as usize]);
        let first = states.next().unwrap_or_default();
        for other in states {
            (0..CLASSES)
                .for_each(|class| changed.0 |= u8::from(other[class] != first[class]) << class);
        }
        self.current = first;
        self.change(changed, block);
    }

    pub fn leave(&mut self, block: u32) {
        self.at_exit[block as usize] = self.current;
    }

    pub fn change_all(&mut self, block: u32) {
        self.change(Classes::ALL, block);
    }

    fn change(&mut self, classes: Classes, block: u32) {
        if classes.0 != 0 {
            let version = self.origins.len() as u32;
            self.origins.push(block);
            (0..CLASSES)
                .filter(|class| classes.0 >> class & 1 != 0)
                .for_each(|class| self.current[class] = version);
        }
    }
}

/// The node of a load or a store, as it is.
pub(super) fn access(op: Op, width: Width, operands: &[Value], offset: i32) -> Node {
    let bits = if let Op::Load(size) | Op::VolatileLoad(size) = op { size.bits() } else { 0 };
    Node { imm: offset.cast_unsigned().into(), bits, ..Node::new(op, width, operands) }
}

impl Optimiser<'_> {
    /// Lowers an instruction that is neither arithmetic nor a call.
    pub(super) fn lower_special(&mut self, source: Source<'_>, id: InstId) -> Parts {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let operand = |index: usize| {
            operands.get(index).map_or([Value::NONE; 2], |&id| self.parts(source, id))
        };
        let ([a, length], [b, yes_length], [c, no_length]) = (operand(0), operand(1), operand(2));
        let ty = |index: usize| source.function.ty(operands[index]);
        let layout = |ty: Ty| ty.pointee().expect("the seal checked that this is a reference");
        let (offset, flags) = (inst.offset().unwrap_or(0), inst.flags());
        let value = match inst.op() {
            ir::Op::Load => {
                let valid_from =
                    flags.is_always_valid().then(|| self.computed_in(source, operands[0]));
                if inst.ty() == Ty::Bool {
                    let byte = self.load_early(Ty::I8, a, offset, flags, valid_from);
                    self.compare_with(Cond::Ne, Width::I32, byte, 0)
                } else {
                    self.load_early(inst.ty(), a, offset, flags, valid_from)
                }
            }
            ir::Op::Read if is_in_parameter(source, operands[0]) => {
                self.load_early(inst.ty(), a, 0, flags, Some(0))
            }
            ir::Op::Read => self.load(inst.ty(), a, 0, flags),
            ir::Op::Store | ir::Op::Write => self.store(ty(1), a, offset, b, flags),
            ir::Op::ByteOffset => self.binary(Op::Add, Width::I64, a, b),
            ir::Op::TrapIf => {
                self.trap_if(a, inst.trap_kind().unwrap_or(TrapKind::Assertion));
                Value::NONE
            }
            ir::Op::Charge => {
                let imm = self.trap_site(TrapKind::OutOfFuel).into();
                self.append(Node { imm, ..Node::new(Op::Charge, Width::I64, &[a]) })
            }
            ir::Op::Select if inst.ty().is_slice() => {
                return [
                    self.select(Width::I64, a, b, c),
                    self.select(Width::I64, a, yes_length, no_length),
                ];
            }
            ir::Op::Select => self.select(Width::of(inst.ty()), a, b, c),
            ir::Op::Len => length,
            ir::Op::AsPtr => a,
            ir::Op::AsShared => return [a, length],
            ir::Op::Element => {
                self.check_bounds(Cond::AboveEq, b, length);
                self.element(a, layout(ty(0)), b)
            }
            ir::Op::Subslice => {
                self.check_bounds(Cond::Above, b, c);
                self.check_bounds(Cond::Above, c, length);
                return [self.element(a, layout(ty(0)), b), self.binary(Op::Sub, Width::I64, c, b)];
            }
            ir::Op::Field => {
                let field = inst.index().and_then(|index| layout(ty(0)).field(index));
                self.with_constant(Op::Add, Width::I64, a, field.map_or(0, |field| field.0.into()))
            }
            ir::Op::AsSlice => {
                let len =
                    if let LayoutKind::Array(_, len) = layout(ty(0)).kind() { len } else { 0 };
                return [a, self.int(len.into())];
            }
            ir::Op::Array => return self.array(layout(inst.ty()), inst.array_len().unwrap_or(0)),
            ir::Op::Copy => self.copy(a, b, c),
            ir::Op::Fill => self.fill_bytes(a, b, c),
            op => match (inst.func(), inst.data()) {
                (Some(func), _) => self.symbol(Symbol::Func(func)),
                (_, Some(data)) if op == ir::Op::Data => {
                    return [
                        self.symbol(Symbol::Data(data)),
                        self.int(self.program.data(data).len.into()),
                    ];
                }
                (_, Some(data)) => self.symbol(Symbol::Data(data)),
                _ => unreachable!("the seal left a `{op}` inside a block"),
            },
        };
        [value, Value::NONE]
    }

    fn check_bounds(&mut self, outside: Cond, index: Value, limit: Value) {
        let condition = self.compare(outside, Width::I64, index, limit);
        self.trap_if(condition, TrapKind::OutOfBounds);
    }

    fn element(&mut self, start: Value, element: Layout, index: Value) -> Value {
        let bytes = self.with_constant(Op::Mul, Width::I64, index, element.size().into());
        self.binary(Op::Add, Width::I64, start, bytes)
    }

    pub(super) fn array(&mut self, element: Layout, len: u32) -> Parts {
        // The frame is aligned to 16. For more, there is room to round the address up.
        let (size, align) = (element.size() * len, element.align());
        let offset = self.lir.array_bytes.next_multiple_of(align.min(16));
        let slack = align.saturating_sub(16);
        self.lir.array_bytes = offset + size + slack;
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

    /// The first block in which the IR could compute `address`. Its node may lie earlier, having
    /// shed a check or a clamp that only later blocks can do without.
    fn computed_in(&self, source: Source<'_>, mut address: InstId) -> u32 {
        let (function, op) = (source.function, |value| source.function.inst(value).op());
        if op(address) == ir::Op::ByteOffset && op(function.operands(address)[1]) == ir::Op::Const {
            address = function.operands(address)[0];
        }
        match op(address) {
            ir::Op::Const | ir::Op::DataAddress => 0,
            _ if source.base == 0 => self.tables.positions[function.block_of(address).index()],
            _ => self.block,
        }
    }

    #[inline]
    pub(super) fn load(&mut self, ty: Ty, address: Value, offset: i32, flags: MemFlags) -> Value {
        self.load_early(ty, address, offset, flags, None)
    }

    /// A load that cannot fault anywhere from the block `valid_from` on.
    fn load_early(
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
            return self.append(access(Op::VolatileLoad(size), width, &[address], offset));
        }
        let version =
            if flags.is_read_only() { 0 } else { self.tables.memory.current[class_of(flags)] };
        let mut node = access(Op::Load(size), width, &[address], offset);
        node.imm |= u64::from(version) << 32;
        let bucket = self.tables.numbering.bucket(address, node.imm);
        for earlier in self.tables.numbering.entries(bucket) {
            let other = &self.lir[earlier];
            if other.args[0] == address
                && other.imm == node.imm
                && other.width == width
                && self.is_available(other)
            {
                if other.op == node.op {
                    return earlier;
                } else if other.op == Op::Store(size) {
                    return other.args[1];
                }
            }
        }
        // At the very start of a loop's header, the load would have run in any case.
        let is_first = self.flow.block(self.block).role == Role::Header
            && !self.lir.blocks[self.block as usize].last.is_some();
        let earliest = self.lir[address].block.max(self.tables.memory.origins[version as usize]);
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

    pub(super) fn store(
        &mut self,
        ty: Ty,
        address: Value,
        offset: i32,
        value: Value,
        flags: MemFlags,
    ) -> Value {
        let (address, offset) = self.normalise(address, offset);
        self.tables.memory.change(Classes::written_by(flags), self.block);
        let mut node = access(Op::Store(Size::of(ty)), Width::of(ty), &[address, value], offset);
        node.imm |= u64::from(self.tables.memory.current[class_of(flags)]) << 32;
        let store = self.append(node);
        if !flags.is_volatile() {
            let bucket = self.tables.numbering.bucket(address, node.imm);
            self.tables.numbering.insert(bucket, store);
        }
        store
    }

    /// Pieces that cover `bytes` bytes, if that is a small constant. The last may overlap another.
    fn pieces(&self, bytes: Value) -> Option<impl Iterator<Item = (Ty, i32)> + Clone + use<>> {
        let bytes = self.lir.constant(bytes).filter(|&bytes| bytes <= MAX_INLINE_BYTES)? as u32;
        let size = Size::at_most(bytes.max(1));
        let offsets = (0..bytes).step_by(size.bytes() as usize);
        Some(offsets.map(move |offset| (size.int_type(), offset.min(bytes - size.bytes()) as i32)))
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, bytes: Value) -> Value {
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
        Value::NONE
    }

    pub(super) fn fill_bytes(&mut self, to: Value, byte: Value, bytes: Value) -> Value {
        let Some(pieces) = self.pieces(bytes) else {
            return self.call_runtime(Symbol::Memset, [to, byte, bytes]);
        };
        for (ty, offset) in pieces {
            let pattern =
                self.with_constant(Op::Mul, Width::of(ty), byte, Size::of(ty).mask() / 0xff);
            let pattern = self.zero_extend(Size::of(ty), pattern);
            self.store(ty, to, offset, pattern, MemFlags::new());
        }
        Value::NONE
    }
}

/// Whether `reference` is the function's own parameter or a field of one, and so always valid.
fn is_in_parameter(source: Source<'_>, mut reference: InstId) -> bool {
    let function = source.function;
    while function.inst(reference).op() == ir::Op::Field {
        reference = function.operands(reference)[0];
    }
    source.base == 0 && reference.index() < function.signature().params().len()
}
