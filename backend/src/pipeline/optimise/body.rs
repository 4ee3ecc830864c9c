//! Lowers the instructions of a block's body, apart from what `arithmetic` and `calls` take.
//!
//! A reference becomes an address, and a slice an address and a length. Their checks are spelled
//! out.

use super::memory::Access;
use super::typed::{Typed, is_wide};
use super::{NO_PARTS, Optimiser, Parts, Source};
use crate::repr::*;
use idom_builder::engine::{FuncKind, constant_bits, fixed_operands, without_promises};
use idom_builder::ir::{self, Form, Inst, InstId, array_len};
use idom_builder::{Layout, TrapKind, Ty};

fn pointee(reference: Ty) -> Layout {
    reference.pointee().expect("the seal checked that this is a reference")
}

impl Source<'_> {
    /// The block from which on `reference` can be read, if that is known. The function's own
    /// parameters and their fields always can.
    pub(super) fn valid_from(self, mut reference: InstId) -> Option<BlockId> {
        let function = self.function;
        while function.inst(reference).op() == ir::Op::Field {
            reference = function.operands(reference)[0];
        }
        let is_parameter = reference.index() < function.signature().params().len();
        (is_parameter && !self.is_inlined()).then_some(BlockId::FIRST)
    }
}

impl Optimiser<'_> {
    /// What a load or a store of a `ty` touches.
    pub(super) fn access(&self, source: Source<'_>, inst: &Inst, ty: Ty) -> Access {
        let flags = if source.is_inlined() { without_promises(inst.flags()) } else { inst.flags() };
        let [address, _] = self.parts(source, fixed_operands(inst)[0]);
        Access { offset: inst.offset().unwrap_or(0), flags, ..Access::of(ty, address) }
    }

    /// Lowers the instructions of `block` before its terminator.
    pub(super) fn lower_body(&mut self, source: Source<'_>, block: ir::BlockId) {
        let mut insts = source.function.insts(block);
        insts.next_back();
        for id in insts {
            let inst = source.function.inst(id);
            let parts = if (self.has_wide | is_wide(inst.ty()))
                && let Some(parts) = self.lower_wide(source, id)
            {
                parts
            } else if inst.op() == ir::Op::Const {
                [self.constant(Width::of(inst.ty()), constant_bits(inst)), Value::NONE]
            } else if !matches!(Form::of(inst.op()), Form::Ternary(_) | Form::Fixed(_) | Form::List)
            {
                self.come_from(id);
                [self.lower_arithmetic(source, inst), Value::NONE]
            } else {
                self.come_from(id);
                self.lower_special(source, id, inst)
            };
            self.tables.parts[source.base + id.index()] = parts;
        }
    }

    /// Lowers an instruction that is not arithmetic. `lower_rest` has the rarer ones that give a value.
    #[inline(always)]
    fn lower_special(&mut self, source: Source<'_>, id: InstId, inst: &Inst) -> Parts {
        let operands = fixed_operands(inst);
        let word = |this: &Self, index: usize| this.parts(source, operands[index])[0];
        match inst.op() {
            ir::Op::Load => return [self.lower_load(source, inst), Value::NONE],
            ir::Op::ByteOffset => {
                return [
                    self.binary(Op::Add, Width::I64, word(self, 0), word(self, 1)),
                    Value::NONE,
                ];
            }
            ir::Op::Result => return self.parts(source, id),
            ir::Op::Store | ir::Op::Write => {
                if let Ty::RefMut(layout) = source.function.ty(operands[0]) {
                    self.check_valid(layout, self.typed(source, operands[1]));
                }
                let access = self.access(source, inst, source.function.ty(operands[1]));
                self.store(access, word(self, 1));
            }
            ir::Op::TrapIf if let Some(kind) = inst.trap_kind() => {
                self.trap_if(word(self, 0), kind)
            }
            ir::Op::Call | ir::Op::CallIndirect | ir::Op::CallC => self.lower_call(source, id),
            ir::Op::GetRoot if let Some(root) = inst.root() => {
                return [self.get_root(root), Value::NONE];
            }
            ir::Op::SetRoot if let Some(root) = inst.root() => self.set_root(root, word(self, 0)),
            ir::Op::Copy => self.copy(word(self, 0), word(self, 1), word(self, 2)),
            ir::Op::Fill => self.fill_bytes(word(self, 0), word(self, 1), word(self, 2)),
            ir::Op::Charge => {
                let trap = self.trap(TrapKind::OutOfFuel);
                self.append(Node::naming(Op::Charge, trap, [word(self, 0)]));
                if inst.ty() == Ty::I64 {
                    return [self.load_from_context(ContextField::Fuel), Value::NONE];
                }
            }
            _ => return self.lower_rest(source, id, inst),
        }
        NO_PARTS
    }

    fn lower_rest(&mut self, source: Source<'_>, id: InstId, inst: &Inst) -> Parts {
        let mut operands = source.function.operands(id).iter().map(|&id| self.parts(source, id));
        let mut next = || operands.next().unwrap_or(NO_PARTS);
        let ([a, length], [b, yes_length], [c, no_length]) = (next(), next(), next());
        let first = fixed_operands(inst)[0];
        let target = || pointee(source.function.ty(first));
        let value = match inst.op() {
            ir::Op::Read => {
                self.load(self.access(source, inst, inst.ty()), self.valid_from(source, inst))
            }
            ir::Op::MulAdd => {
                let [a, b, c] = [a, b, c].map(|word| Typed::Word(inst.ty(), word));
                self.mul_add(a, b, c).word()
            }
            ir::Op::Select if inst.ty().is_slice() => {
                let start = self.select(Width::I64, a, b, c);
                return [start, self.select(Width::I64, a, yes_length, no_length)];
            }
            ir::Op::Select => self.select(Width::of(inst.ty()), a, b, c),
            ir::Op::CheckInterrupt => self.check_interrupt(inst.ty()),
            ir::Op::Len => length,
            ir::Op::AsPtr | ir::Op::AsAtomic => a,
            ir::Op::AsVector => {
                let lanes = self.int((pointee(inst.ty()).size() / target().size()).into());
                self.check_bounds(Cond::UnsignedLess, length, lanes);
                a
            }
            ir::Op::AsShared => return [a, length],
            ir::Op::Element => {
                self.check_bounds(Cond::UnsignedGreaterEq, b, length);
                self.element(a, target(), b)
            }
            ir::Op::Subslice => {
                let count = self.check_range(b, c, length);
                return [self.element(a, target(), b), count];
            }
            ir::Op::Field => {
                let field = inst.index().and_then(|index| target().field(index));
                self.with_constant(Op::Add, Width::I64, a, field.map_or(0, |field| field.0.into()))
            }
            ir::Op::AsSlice => return [a, self.int(array_len(source.function.ty(first)))],
            ir::Op::FromRef => return [a, self.int(1)],
            ir::Op::EmptySlice => {
                return [self.int(pointee(inst.ty()).align().into()), self.int(0)];
            }
            ir::Op::AsChunks => {
                let each = self.int(array_len(inst.ty()));
                return [a, self.scalar(ir::Op::UDiv, [Ty::I64; 3], length, each)];
            }
            ir::Op::AsFlattened => {
                let each = array_len(source.function.ty(first));
                if target().size() == 0 && each > 1 {
                    let wraps = self.compare_with(
                        Cond::UnsignedGreater,
                        Width::I64,
                        length,
                        u64::MAX / each,
                    );
                    self.trap_if(wraps, TrapKind::Overflow);
                }
                return [a, self.with_constant(Op::Mul, Width::I64, length, each)];
            }
            ir::Op::CopySlice => {
                self.copy_slice([a, length], [b, yes_length], target());
                Value::NONE
            }
            ir::Op::ReadTag | ir::Op::ReadPayload | ir::Op::CopyPayload | ir::Op::WriteVariant => {
                return self.lower_enum(source, id);
            }
            ir::Op::Array => return self.array(pointee(inst.ty()), inst.array_len().unwrap_or(0)),
            ir::Op::FuncAddress if let Some(func) = inst.func() => {
                match self.program.func(func).kind {
                    FuncKind::Export { .. } => self.symbol(Symbol::Export(func)),
                    _ => self.symbol(Symbol::Func(func)),
                }
            }
            ir::Op::DataAddress if let Some(data) = inst.data() => self.symbol(Symbol::Data(data)),
            ir::Op::Data if let Some(data) = inst.data() => {
                let len = self.program.data(data).len;
                return [self.symbol(Symbol::Data(data)), self.int(len.into())];
            }
            op if op.is_atomic() => self.lower_atomic(source, id),
            op => unreachable!("the seal left a `{op}` inside a block"),
        };
        [value, Value::NONE]
    }

    /// A load through a raw pointer, which for a `bool` may find any byte.
    fn lower_load(&mut self, source: Source<'_>, inst: &Inst) -> Value {
        let word = self.load(self.access(source, inst, inst.ty()), self.valid_from(source, inst));
        let is_bool = inst.ty() == Ty::Bool;
        if is_bool { self.compare_with(Cond::NotEqual, Width::I32, word, 0) } else { word }
    }

    /// The block from which on a `read` or a `load` cannot fault, if any.
    #[inline(always)]
    pub(super) fn valid_from(&self, source: Source<'_>, inst: &Inst) -> Option<BlockId> {
        let address = fixed_operands(inst)[0];
        if inst.op() == ir::Op::Read {
            return source.valid_from(address);
        }
        (inst.flags().is_always_valid() && !source.is_inlined())
            .then(|| self.computed_in(source, address))
    }

    /// The first block in which the IR could compute `address`. Its node may lie earlier, having
    /// shed a check or a clamp that only later blocks can do without.
    fn computed_in(&self, source: Source<'_>, mut address: InstId) -> BlockId {
        let (function, op) = (source.function, |value| source.function.inst(value).op());
        if op(address) == ir::Op::ByteOffset && op(function.operands(address)[1]) == ir::Op::Const {
            address = function.operands(address)[0];
        }
        match op(address) {
            ir::Op::Const | ir::Op::DataAddress => BlockId::FIRST,
            _ => self.tables.places[function.block_of(address).index()],
        }
    }

    pub(super) fn check_bounds(&mut self, outside: Cond, index: Value, limit: Value) {
        let condition = self.compare(outside, Width::I64, index, limit);
        self.trap_if(condition, TrapKind::OutOfBounds);
    }

    /// Checks that `start <= end <= length`, and gives `end - start`. If that is a constant, one
    /// comparison is left at most.
    fn check_range(&mut self, start: Value, end: Value, length: Value) -> Value {
        let count = self.distance(start, end);
        match (count, self.lir.constant(length)) {
            (Some(count), Some(length)) if count <= length => {
                let last = self.int(length - count);
                self.check_bounds(Cond::UnsignedGreater, start, last);
            }
            // The end may have wrapped. The limit for the start is the same for many checks.
            (Some(count @ 1..), None) if self.bits(end) == 64 => {
                let rest = self.int(count - 1);
                let longer = self.extreme(Cond::UnsignedGreaterEq, Width::I64, length, rest);
                let limit = self.binary(Op::Sub, Width::I64, longer, rest);
                self.check_bounds(Cond::UnsignedGreaterEq, start, limit);
            }
            _ => {
                self.check_bounds(Cond::UnsignedGreater, start, end);
                self.check_bounds(Cond::UnsignedGreater, end, length);
            }
        }
        match count {
            Some(count) => self.int(count),
            None => self.binary(Op::Sub, Width::I64, end, start),
        }
    }

    /// `end - start`, wrapping, if the two differ only by the constants that were added to them.
    fn distance(&self, start: Value, end: Value) -> Option<u64> {
        let [(start, before), (end, after)] = [start, end].map(|value| match self.lir[value] {
            Node { op: Op::Const, imm, .. } => (Value::NONE, imm),
            Node { op: Op::Add, width: Width::I64, args: [base, addend, _], .. }
                if let Some(addend) = self.lir.constant(addend) =>
            {
                (base, addend)
            }
            _ => (value, 0),
        });
        (start == end).then(|| after.wrapping_sub(before))
    }

    fn element(&mut self, start: Value, element: Layout, index: Value) -> Value {
        let bytes = self.with_constant(Op::Mul, Width::I64, index, element.size().into());
        self.binary(Op::Add, Width::I64, start, bytes)
    }
}
