//! Second operands: immediates, address modes, and loads that fold into their one user.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::{INDEX, Second};

/// Leaves room for the encoder to add where an area starts.
const MAX_AREA_OFFSET: i64 = (1 << 30) + (1 << 20);

/// An address that is being put together.
struct Mode {
    /// At 32 bits only the low half of the sum matters.
    width: Width,
    displacement: i32,
    /// Whether it may repeat work that other users need anyway, which is free in an access.
    is_shared: bool,
}

impl Selector<'_> {
    /// `value` as the immediate of an operation of `size`.
    pub(super) fn immediate(&self, size: Size, value: Value) -> Option<i32> {
        i32::try_from(size.signed(self.lir.constant(value)?)).ok()
    }

    /// Makes `value` the second operand of an instruction that reads `size` of it.
    #[inline(always)]
    pub(super) fn operand(&self, draft: Draft, size: Size, value: Value) -> Draft {
        let node = &self.lir[value];
        if node.op == ops::Op::Const && node.width.is_float() {
            draft.at(Second::Literal, value.0 as i32)
        } else if self.foldable_load(value) == Some(size) {
            self.memory(draft, node)
        } else {
            draft.second(self.low(size, value))
        }
    }

    /// Makes the memory that a load or a store touches the second operand.
    pub(super) fn memory(&self, draft: Draft, access: &Node) -> Draft {
        let mut mode = Mode { width: Width::I64, displacement: access.offset(), is_shared: true };
        let address = self.peel(&mut mode, access.args[0], 0);
        let terms = self.sum(&mode, address).unwrap_or([address, Value::NONE]);
        self.place(draft, mode, terms)
    }

    /// A `lea` for the sum `node`, if that does the work of more than one instruction.
    pub(super) fn lea(&self, draft: Draft, node: &Node) -> Option<Draft> {
        let mut mode = Mode { width: node.width, displacement: 0, is_shared: false };
        let [a, b, _] = node.args;
        let terms = match self.immediate(node.width.size(), b) {
            Some(constant) => {
                mode.displacement = constant;
                self.sum(&mode, a).unwrap_or([a, Value::NONE])
            }
            None => [a, b],
        };
        let draft = self.place(draft, mode, terms);
        let is_plain = draft.inst.second == Second::Memory && draft.inst.scale == 0;
        (!is_plain || (draft.values[INDEX].is_some() && draft.inst.displacement != 0))
            .then_some(draft)
    }

    /// The node of `value`, if it is an `op` that an address may take over.
    #[inline(always)]
    fn part(&self, mode: &Mode, value: Value, op: ops::Op) -> Option<&Node> {
        let node = &self.lir[value];
        let is_exact = node.op == op && (node.width == Width::I64 || mode.width == Width::I32);
        let is_wanted = || mode.is_shared || self.is_used_once(value);
        // What was hoisted out of this loop needs one register, where its operands might need two.
        let has_two = || op == ops::Op::Add && self.lir.constant(node.args[1]).is_none();
        (is_exact && is_wanted() && !(has_two() && self.is_hoisted(node))).then_some(node)
    }

    fn sum(&self, mode: &Mode, value: Value) -> Option<[Value; 2]> {
        self.part(mode, value, ops::Op::Add).map(|node| [node.args[0], node.args[1]])
    }

    /// Moves a constant addend of `value`, which is shifted by `scale`, into the displacement.
    fn peel(&self, mode: &mut Mode, value: Value, scale: u8) -> Value {
        if let Some([rest, constant]) = self.sum(mode, value)
            && let Some(constant) = self.immediate(mode.width.size(), constant)
            && let Ok(sum) =
                ((i64::from(constant) << scale) + i64::from(mode.displacement)).try_into()
        {
            mode.displacement = sum;
            return rest;
        }
        value
    }

    fn scaled(&self, mode: &Mode, value: Value) -> Option<(Value, u8)> {
        let node = self.part(mode, value, ops::Op::Shift(Shift::Left))?;
        let count = self.lir.constant(node.args[1]).filter(|&count| count <= 3)?;
        Some((node.args[0], count as u8))
    }

    /// Sorts up to two terms into a base and an index.
    #[inline(always)]
    fn place(&self, mut draft: Draft, mut mode: Mode, [mut base, mut index]: [Value; 2]) -> Draft {
        let is_area = |node: &Node| matches!(node.op, ops::Op::Area(_));
        if self.lir.nodes.get(index).is_some_and(is_area) || self.scaled(&mode, base).is_some() {
            (base, index) = (index, base);
        }
        if index.is_some() {
            (index, draft.inst.scale) = self.scaled(&mode, index).unwrap_or((index, 0));
            if self.is_used_once(index) {
                index = self.peel(&mut mode, index, draft.inst.scale);
            }
        }
        draft.inst.second = Second::Memory;
        if base.is_some() {
            if self.is_used_once(base) {
                base = self.peel(&mut mode, base, 0);
            }
            let offset = i64::from(self.lir[base].imm as u32) + i64::from(mode.displacement);
            if let ops::Op::Area(area) = self.lir[base].op
                && offset.abs() <= MAX_AREA_OFFSET
            {
                (draft.inst.second, mode.displacement, base) =
                    (Second::Area(area), offset as i32, Value::NONE);
            }
        }
        (draft.values[SECOND], draft.values[INDEX]) = (base, index);
        draft.at(draft.inst.second, mode.displacement)
    }
}
