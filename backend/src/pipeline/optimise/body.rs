//! Lowers the instructions of a block's body, apart from what `arithmetic` and `calls` take.
//!
//! A reference becomes an address, and a slice an address and a length. Their checks are spelled
//! out.

use super::{NO_PARTS, Optimiser, Parts, Source};
use crate::repr::lir::{Node, Op, Symbol, Value};
use crate::x64::{Cond, Width};
use idom_builder::engine::FuncKind;
use idom_builder::ir::Form;
use idom_builder::ir::{self, InstId};
use idom_builder::{Layout, LayoutKind, TrapKind, Ty};

fn pointee(reference: Ty) -> Layout {
    reference.pointee().expect("the seal checked that this is a reference")
}

/// Whether `reference` is the function's own parameter or a field of one, and so always valid.
fn is_in_parameter(source: Source<'_>, mut reference: InstId) -> bool {
    let function = source.function;
    while function.inst(reference).op() == ir::Op::Field {
        reference = function.operands(reference)[0];
    }
    !source.is_inlined() && reference.index() < function.signature().params().len()
}

impl Optimiser<'_> {
    /// Lowers the instructions of `block` before its terminator.
    pub(super) fn lower_body(&mut self, source: Source<'_>, block: ir::BlockId) {
        let mut insts = source.function.insts(block);
        insts.next_back();
        for id in insts {
            self.come_from(id);
            let inst = source.function.inst(id);
            let parts = match (inst.op(), Form::of(inst.op())) {
                (ir::Op::Result, _) => continue,
                (ir::Op::Const, _) => {
                    let bits = inst.constant().map_or(0, |value| value.to_bits() as u64);
                    [self.constant(Width::of(inst.ty()), bits), Value::NONE]
                }
                (_, Form::List) => {
                    self.lower_call(source, id);
                    continue;
                }
                (_, Form::Fixed(_)) => self.lower_special(source, id),
                _ => [self.lower_arithmetic(source, id), Value::NONE],
            };
            self.tables.parts[source.base + id.index()] = parts;
        }
    }

    /// Lowers an instruction that is neither arithmetic nor a call.
    fn lower_special(&mut self, source: Source<'_>, id: InstId) -> Parts {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let operand =
            |index: usize| operands.get(index).map_or(NO_PARTS, |&id| self.parts(source, id));
        let ([a, length], [b, yes_length], [c, no_length]) = (operand(0), operand(1), operand(2));
        let ty = |index: usize| source.function.ty(operands[index]);
        let value = match inst.op() {
            ir::Op::Load => self.lower_load(source, id, a),
            ir::Op::Read if is_in_parameter(source, operands[0]) => {
                self.load_early(inst.ty(), a, 0, source.flags(id), Some(0))
            }
            ir::Op::Read => self.load(inst.ty(), a, 0, source.flags(id)),
            ir::Op::ByteOffset => self.binary(Op::Add, Width::I64, a, b),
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
                self.element(a, pointee(ty(0)), b)
            }
            ir::Op::Subslice => {
                self.check_bounds(Cond::Above, b, c);
                self.check_bounds(Cond::Above, c, length);
                return [
                    self.element(a, pointee(ty(0)), b),
                    self.binary(Op::Sub, Width::I64, c, b),
                ];
            }
            ir::Op::Field => {
                let field = inst.index().and_then(|index| pointee(ty(0)).field(index));
                self.with_constant(Op::Add, Width::I64, a, field.map_or(0, |field| field.0.into()))
            }
            ir::Op::AsSlice => {
                let len =
                    if let LayoutKind::Array(_, len) = pointee(ty(0)).kind() { len } else { 0 };
                return [a, self.int(len.into())];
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
            _ => {
                self.lower_effect(source, id, [a, b, c]);
                Value::NONE
            }
        };
        [value, Value::NONE]
    }

    /// Lowers an instruction that gives no value.
    #[inline]
    fn lower_effect(&mut self, source: Source<'_>, id: InstId, [a, b, c]: [Value; 3]) {
        let (function, inst) = (source.function, source.function.inst(id));
        match inst.op() {
            ir::Op::Store | ir::Op::Write => {
                let ty = function.ty(function.operands(id)[1]);
                self.store(ty, a, inst.offset().unwrap_or(0), b, source.flags(id));
            }
            ir::Op::Copy => self.copy(a, b, c),
            ir::Op::Fill => self.fill_bytes(a, b, c),
            ir::Op::TrapIf => self.trap_if(a, inst.trap_kind().unwrap_or(TrapKind::Assertion)),
            ir::Op::Charge => {
                let imm = self.trap_site(TrapKind::OutOfFuel).into();
                self.append(Node { imm, ..Node::new(Op::Charge, Width::I64, &[a]) });
            }
            op => unreachable!("the seal left a `{op}` inside a block"),
        }
    }

    /// A load through a raw pointer, which for a `bool` may find any byte.
    #[inline]
    fn lower_load(&mut self, source: Source<'_>, id: InstId, address: Value) -> Value {
        let inst = source.function.inst(id);
        let (offset, flags) = (inst.offset().unwrap_or(0), source.flags(id));
        let valid_from = flags
            .is_always_valid()
            .then(|| self.computed_in(source, source.function.operands(id)[0]));
        if inst.ty() != Ty::Bool {
            return self.load_early(inst.ty(), address, offset, flags, valid_from);
        }
        let byte = self.load_early(Ty::I8, address, offset, flags, valid_from);
        self.compare_with(Cond::Ne, Width::I32, byte, 0)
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
            _ => self.tables.positions[function.block_of(address).index()],
        }
    }

    fn check_bounds(&mut self, outside: Cond, index: Value, limit: Value) {
        let condition = self.compare(outside, Width::I64, index, limit);
        self.trap_if(condition, TrapKind::OutOfBounds);
    }

    fn element(&mut self, start: Value, element: Layout, index: Value) -> Value {
        let bytes = self.with_constant(Op::Mul, Width::I64, index, element.size().into());
        self.binary(Op::Add, Width::I64, start, bytes)
    }
}
