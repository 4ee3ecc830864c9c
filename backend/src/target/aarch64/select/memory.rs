//! Loads and stores, and their address modes. Encoding joins neighbours into pairs.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::Op;
use crate::target::aarch64::registers::ZERO;
use crate::target::aarch64::word::{Access, AccessKind};

impl Selector<'_> {
    pub(super) fn load(&self, node: &Node, size: Size) -> Draft {
        let access = Access { kind: AccessKind::Load, class: node.width.class(), size };
        self.access(access, node, Value::NONE)
    }

    /// The load that does the work of the extension `node` too, if there is one.
    pub(super) fn signed_load(&self, node: &Node, size: Size) -> Option<Draft> {
        self.foldable_load(node.args[0]).filter(|&loaded| loaded == size)?;
        let kind = match node.width {
            Width::I32 => AccessKind::LoadSigned32,
            _ => AccessKind::LoadSigned64,
        };
        Some(self.access(Access::int(kind, size), &self.lir[node.args[0]], Value::NONE))
    }

    pub(super) fn store(&self, node: &Node, size: Size) -> Draft {
        let value = self.low(size, node.args[1]);
        let (class, value) = match self.lir[value] {
            Node { op: ops::Op::Const, imm: 0, .. } => (Class::Int, Value::NONE),
            Node { op: ops::Op::Extract(lane), args: [vector, index, _], .. }
                if lane.size() == size && self.is_zero(index) =>
            {
                (Class::Float, vector)
            }
            _ => (node.width.class(), value),
        };
        self.access(Access { kind: AccessKind::Store, class, size }, node, value)
    }

    /// Does `access` at the address of `node`. A store of `NONE` is one of zero.
    #[inline(always)]
    fn access(&self, access: Access, node: &Node, stored: Value) -> Draft {
        let (address, offset) = (node.args[0], node.offset());
        let may_pair = matches!(node.op, ops::Op::Load(_) | ops::Op::Store(_));
        let at = |area, base| {
            Draft::new(Op::Access { access, area, may_pair }, [base, Value::NONE, stored])
        };
        let base = &self.lir[address];
        match base.op {
            ops::Op::Area(area) if let Some(offset) = offset.checked_add(base.imm as i32) => {
                at(Some(area), Value::NONE).with(offset)
            }
            ops::Op::Add
                if (offset, base.width) == (0, Width::I64)
                    && !self.is_needed(address)
                    && !self.is_hoisted(base) =>
            {
                self.indexed(access, base, stored)
            }
            _ => at(None, address).with(offset),
        }
    }

    /// An access at the sum `node`. Scaling the index is free, whoever else needs it scaled.
    fn indexed(&self, access: Access, node: &Node, stored: Value) -> Draft {
        let unscaled = |value: Value| {
            let node = &self.lir[value];
            let (index, shift, count) = self.constant_shift(node)?;
            ((shift, count, node.width) == (Shift::Left, access.size as u32, Width::I64))
                .then_some(index)
        };
        let [mut base, mut index, _] = node.args;
        if unscaled(base).is_some() || (self.folds(base) && unscaled(index).is_none()) {
            (base, index) = (index, base);
        }
        let (index, is_scaled) = unscaled(index).map_or((index, false), |index| (index, true));
        let extended = self.extended(Width::I64, index).filter(|extended| extended.2 == Size::B32);
        let (index, sign, size) = extended.unwrap_or((index, Sign::Unsigned, Size::B64));
        let word = access.indexed(sign, size, is_scaled);
        match access.kind {
            AccessKind::Store if stored.is_some() => word.doing(Op::Store, [base, index, stored]),
            AccessKind::Store => word.d(ZERO).of([base, index]),
            _ => word.of([base, index]),
        }
    }
}
