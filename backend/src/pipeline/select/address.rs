//! Second operands: immediates, address modes, and loads that fold into their one user.

use super::Selector;
use crate::repr::lir::{self, Node, Shift, Value};
use crate::repr::machine::{INDEX, Inst, SECOND, Second};
use crate::x64::{Size, Width};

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
    #[inline]
    pub(super) fn immediate(&self, size: Size, value: Value) -> Option<i32> {
        let bits = self.lir.constant(value)?;
        let unused = 64 - size.bits();
        i32::try_from((bits << unused) as i64 >> unused).ok()
    }

    /// `value` for an operation that reads only its low `size`.
    #[inline]
    pub(super) fn low(&self, size: Size, value: Value) -> Value {
        let node = &self.lir[value];
        // If the cut value has other users, using the whole one would keep both alive.
        match node.op {
            lir::Op::ZeroExtend(kept) if kept >= size && self.is_used_once(value) => node.args[0],
            _ => value,
        }
    }

    /// The size of `value`, if it is a load that may be done here instead.
    #[inline]
    pub(super) fn foldable_load(&self, value: Value) -> Option<Size> {
        let node = &self.lir[value];
        let lir::Op::Load(size) = node.op else { return None };
        let is_unchanged =
            node.block == self.block && (!self.barrier.is_some() || self.barrier < value);
        (is_unchanged && self.is_used_once(value)).then_some(size)
    }

    /// Makes `value` the second operand of an instruction that reads `size` of it.
    #[inline]
    pub(super) fn operand(&self, inst: Inst, size: Size, value: Value) -> Inst {
        let node = &self.lir[value];
        if node.op == lir::Op::Const && node.is_float() {
            Inst { second: Second::Literal, displacement: value.0 as i32, ..inst }
        } else if self.foldable_load(value) == Some(size) {
            self.memory(inst, node)
        } else {
            inst.second(self.low(size, value))
        }
    }

    /// Makes the memory that a load or a store touches the second operand.
    #[inline]
    pub(super) fn memory(&self, inst: Inst, access: &Node) -> Inst {
        let mut mode = Mode { width: Width::I64, displacement: access.offset(), is_shared: true };
        let address = self.peel(&mut mode, access.args[0], 0);
        let terms = self.sum(&mode, address).unwrap_or([address, Value::NONE]);
        self.place(inst, mode, terms)
    }

    /// A `lea` for the sum `node`, if that does the work of more than one instruction.
    pub(super) fn lea(&self, inst: Inst, node: &Node) -> Option<Inst> {
        let mut mode = Mode { width: node.width, displacement: 0, is_shared: false };
        let [a, b, _] = node.args;
        let terms = match self.immediate(node.width.size(), b) {
            Some(constant) => {
                mode.displacement = constant;
                self.sum(&mode, a).unwrap_or([a, Value::NONE])
            }
            None => [a, b],
        };
        let inst = self.place(inst, mode, terms);
        let is_plain = inst.second == Second::Memory && inst.scale == 0;
        (!is_plain || (inst.values[INDEX].is_some() && inst.displacement != 0)).then_some(inst)
    }

    /// The node of `value`, if it is an `op` that an address may take over.
    #[inline]
    fn part(&self, mode: &Mode, value: Value, op: lir::Op) -> Option<&Node> {
        let node = &self.lir[value];
        let is_exact = node.op == op && (node.width == Width::I64 || mode.width == Width::I32);
        let is_wanted = || mode.is_shared || self.is_used_once(value);
        // What was hoisted out of this loop needs one register, where its operands might need two.
        let is_hoisted =
            || self.flow.loop_of(self.block).is_some_and(|inner| node.block < inner.blocks.start);
        let has_two = || op == lir::Op::Add && self.lir.constant(node.args[1]).is_none();
        (is_exact && is_wanted() && !(has_two() && is_hoisted())).then_some(node)
    }

    #[inline]
    fn sum(&self, mode: &Mode, value: Value) -> Option<[Value; 2]> {
        self.part(mode, value, lir::Op::Add).map(|node| [node.args[0], node.args[1]])
    }

    /// Moves a constant addend of `value`, which is shifted by `scale`, into the displacement.
    #[inline]
    fn peel(&self, mode: &mut Mode, value: Value, scale: u8) -> Value {
        if let Some([rest, constant]) = self.sum(mode, value)
            && let Some(constant) = self.immediate(mode.width.size(), constant)
            && let Ok(sum) =
                i32::try_from((i64::from(constant) << scale) + i64::from(mode.displacement))
        {
            mode.displacement = sum;
            return rest;
        }
        value
    }

    #[inline]
    fn scaled(&self, mode: &Mode, value: Value) -> Option<(Value, u8)> {
        let node = self.part(mode, value, lir::Op::Shift(Shift::Left))?;
        self.lir
            .constant(node.args[1])
            .filter(|&count| count <= 3)
            .map(|count| (node.args[0], count as u8))
    }

    /// Sorts up to two terms into a base and an index.
    #[inline]
    fn place(&self, mut inst: Inst, mut mode: Mode, [mut base, mut index]: [Value; 2]) -> Inst {
        let is_area =
            |value: Value| value.is_some() && matches!(self.lir[value].op, lir::Op::Area(_));
        if is_area(index) || self.scaled(&mode, base).is_some() {
            (base, index) = (index, base);
        }
        if index.is_some() {
            (index, inst.scale) = self.scaled(&mode, index).unwrap_or((index, 0));
            if self.is_used_once(index) {
                index = self.peel(&mut mode, index, inst.scale);
            }
        }
        inst.second = Second::Memory;
        if base.is_some() {
            if self.is_used_once(base) {
                base = self.peel(&mut mode, base, 0);
            }
            let offset = i64::from(self.lir[base].imm as u32) + i64::from(mode.displacement);
            if let lir::Op::Area(area) = self.lir[base].op
                && offset.abs() <= MAX_AREA_OFFSET
            {
                (inst.second, mode.displacement, base) =
                    (Second::Area(area), offset as i32, Value::NONE);
            }
        }
        (inst.values[SECOND], inst.values[INDEX], inst.displacement) =
            (base, index, mode.displacement);
        inst
    }
}
