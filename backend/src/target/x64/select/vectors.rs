//! The instructions for nodes that take or give vectors.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::packed::{Form, PLAIN, Packed, WIDE, X3A, X38, instruction};
use crate::target::x64::{Op, Second};

/// In the immediate of a rounding: do not signal an inexact result.
pub(in crate::target::x64) const ROUND_QUIETLY: u8 = 8;

pub(super) fn packed(form: Form, code: u16, width: Width) -> Draft {
    Draft::new(Op::Packed(Packed::new(form, code)), width)
}

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn vector_node(&mut self, value: Value, node: &Node) {
        let Node { op, args: [a, b, c], width, .. } = *node;
        let new = |op| Draft::new(op, width);
        let constant = |value: Value| self.lir.constant(value).map(|bits| bits as i32);
        let draft = match op {
            ops::Op::Load(size) | ops::Op::VolatileLoad(size) => {
                self.memory(Draft::new(Op::FloatLoad, moved_as(size, width)), node)
            }
            ops::Op::Store(size) | ops::Op::VolatileStore(size) => {
                let store = Draft::new(Op::FloatStore, moved_as(size, width)).first(b);
                return self.add(&self.memory(store, node));
            }
            ops::Op::Received => return,
            ops::Op::Select => {
                return self.on_condition(a, |cond| {
                    new(Op::Select(cond)).giving(value).first(c).second(b)
                });
            }
            ops::Op::Permute => return self.permute(value, node),
            ops::Op::MulAdd => self.mul_add(node),
            ops::Op::FromScalar if self.lir[a].class() == Class::Float => new(Op::Move).first(a),
            ops::Op::FromScalar => {
                let word = if self.lir[a].bits > 32 { Width::I64 } else { Width::I32 };
                self.operand(Draft::new(Op::BitsToFloat, word), word.size(), a)
            }
            ops::Op::Block if constant(b) == Some(0) => new(Op::Move).first(a),
            ops::Op::Block => packed(Form::Outward, X3A | 0x39, Width::I8x32).second(a).with(1),
            ops::Op::Blocks => match constant(c).unwrap_or(0) {
                0 => packed(Form::Binary, X3A | 0x38, width).first(a).second(b).with(1),
                numbers => {
                    let choice = numbers & 1 | (2 | numbers >> 1) << 4;
                    packed(Form::Binary, X3A | 0x46, width).first(a).second(b).with(choice)
                }
            },
            ops::Op::Shift(shift) if let Some(count) = constant(b) => {
                let form =
                    [Form::ShiftLeft, Form::ShiftRight, Form::ShiftRightSigned][shift as usize];
                packed(form, 0x70 + width.lane() as u16, width).first(a).with(count)
            }
            ops::Op::PermuteLanes if let Some(choice) = self.whole_words(b) => self.source_vector(
                packed(Form::Unary, WIDE | X3A, width).with(choice),
                width.size(),
                a,
            ),
            _ => self.lane_wise(node),
        };
        self.add(&draft.giving(value));
    }

    /// The immediate of `vpermq`, if `indices` are constants that move whole 64-bit lanes.
    fn whole_words(&self, indices: Value) -> Option<i32> {
        self.lir.literal(indices)?.chunks(8).rev().try_fold(0, |choice, pair| {
            let (low, high) = (pair[0] % 8, pair[4] % 8);
            (low % 2 == 0 && high == low + 1).then_some(choice << 2 | i32::from(low / 2))
        })
    }

    /// An instruction from the table.
    fn lane_wise(&self, node: &Node) -> Draft {
        let Node { op, args: [a, b, c], width, .. } = *node;
        let packed = instruction(op, width, self.features).expect("the optimiser asked for it");
        let (draft, size) = (Draft::new(Op::Packed(packed), width), width.size());
        let part = |bytes: usize| Size::at_least(bytes * width.bytes() / width.lane().bytes());
        let binary = |draft: Draft, a, b| self.source_vector(draft.first(a), size, b);
        match op {
            ops::Op::ZeroExtend(from) | ops::Op::SignExtend(from) => {
                self.source_vector(draft, part(from.bytes() as usize), a)
            }
            ops::Op::IntToFloat => self.source_vector(draft, part(4), a),
            ops::Op::ResizeFloat if width.lane() == Lane::F64 => {
                self.source_vector(draft, part(4), a)
            }
            // These are as long as their operand.
            ops::Op::ResizeFloat | ops::Op::Truncate(_) => {
                let width = self.lir[a].width;
                self.source_vector(Draft::new(draft.inst.op, width), width.size(), a)
            }
            ops::Op::Splat => self.broadcast(draft, a),
            ops::Op::Round(mode) => {
                self.source_vector(draft.with((mode as u8 | ROUND_QUIETLY).into()), size, a)
            }
            ops::Op::FloatMask(FloatCond::Equal) => binary(draft.with(0), a, b),
            ops::Op::FloatMask(FloatCond::Greater) => binary(draft.with(1), b, a),
            ops::Op::FloatMask(FloatCond::GreaterEq) => binary(draft.with(2), b, a),
            ops::Op::Shift(_) => draft.first(a).second(b),
            ops::Op::PermuteLanes => binary(draft, b, a),
            ops::Op::Blend => draft.first(c).second(b).third(a),
            ops::Op::Insert => {
                let lane = self.lir[c].imm as i32;
                self.operand(draft.first(a).with(lane), width.lane().size(), b)
            }
            _ if packed.form == Form::Unary => self.source_vector(draft, size, a),
            _ if packed.form == Form::Commuting && self.folds(size, a) && !self.folds(size, b) => {
                binary(draft, b, a)
            }
            _ => binary(draft, a, b),
        }
    }

    /// Whether an instruction that reads `size` of `value` can load it. SSE wants 16 bytes aligned.
    fn folds(&self, size: Size, value: Value) -> bool {
        self.foldable_load(value) == Some(size) && (self.features.avx2 || size < Size::B128)
    }

    /// Makes `value` the second operand. In a loop a constant is better kept in a register.
    pub(super) fn source_vector(&self, draft: Draft, size: Size, value: Value) -> Draft {
        let (node, is_once) = (&self.lir[value], self.flow.loop_of(self.block).is_none());
        if node.op == ops::Op::Literal && is_once && draft.inst.immediate.is_none() {
            draft.at(Second::Vector, node.imm as i32)
        } else if self.folds(size, value) {
            self.memory(draft, node)
        } else {
            draft.second(value)
        }
    }

    /// A broadcast can read its scalar from memory, or from a float's own register.
    fn broadcast(&self, draft: Draft, block: Value) -> Draft {
        let (node, size) = (&self.lir[block], draft.inst.width.lane().size());
        match node.args[0] {
            _ if node.op != ops::Op::FromScalar => draft.second(block),
            scalar if self.is_used_once(block) && self.foldable_load(scalar) == Some(size) => {
                self.memory(draft, &self.lir[scalar])
            }
            scalar if self.lir[scalar].class() == Class::Float => draft.second(scalar),
            _ => draft.second(block),
        }
    }

    /// The result takes the place of the addend if that dies here, and otherwise of a factor.
    pub(super) fn mul_add(&self, node: &Node) -> Draft {
        let Node { args: [a, b, c], width, .. } = *node;
        let lane = if width.is_vector() { width.lane().size() } else { width.size() };
        let code = X38 | u16::from(!width.is_vector()) | if lane == Size::B64 { WIDE } else { 0 };
        let is_local = |value| {
            self.is_used_once(value)
                && self.lir[value].block == self.block
                && !self.lir[value].op.is_constant()
        };
        if is_local(c) || self.lir[c].op == ops::Op::Param {
            return packed(Form::Fused, code | 0xb8, width).first(c).second(b).third(a);
        }
        let (a, b) = if is_local(a) { (a, b) } else { (b, a) };
        packed(Form::Fused, code | 0xa8, width).first(a).second(c).third(b)
    }

    /// A scalar from a vector.
    pub(super) fn out_of_vector(&self, node: &Node) -> Draft {
        let ([vector, lane, _], block) = (node.args, Width::I8x16);
        let index = self.lir.nodes.get(lane).map_or(0, |lane| lane.imm as i32);
        let draft = match node.op {
            ops::Op::SignBits(lane) => {
                let code = match lane.size() {
                    Size::B8 => 0xd7,
                    Size::B32 => PLAIN | 0x50,
                    _ => 0x50,
                };
                packed(Form::FromRegister, code, self.lir[vector].width)
            }
            _ if node.width.is_float() && index == 0 => {
                return Draft::new(Op::Move, block).first(vector);
            }
            ops::Op::Extract(Lane::F32) => packed(Form::FromRegister, 0x70, block).with(index),
            ops::Op::Extract(Lane::F64) => packed(Form::FromRegister, 0x70, block).with(0xee),
            ops::Op::Extract(Lane::I32 | Lane::I64) if index == 0 => {
                Draft::new(Op::FloatToBits, node.width)
            }
            ops::Op::Extract(lane) => {
                let code = [0x14, 0x15, 0x16, WIDE | 0x16][lane as usize];
                packed(Form::Outward, X3A | code, block).with(index)
            }
            op => unreachable!("{op:?} takes no vector"),
        };
        draft.second(vector)
    }
}

/// Less than a block of a vector is moved as a float is.
fn moved_as(size: Size, vector: Width) -> Width {
    match size {
        Size::B32 => Width::F32,
        Size::B64 => Width::F64,
        _ => vector,
    }
}
