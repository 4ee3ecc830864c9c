//! Constant shifts, masks of low bits and extensions. Any two of them are often one bitfield move.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::word::*;

pub(super) fn moving(sign: Sign) -> Word {
    if sign == Sign::Signed { SBFM } else { UBFM }
}

impl Selector<'_> {
    /// How many low bits of its first operand `node` keeps, if it only extends them.
    pub(super) fn low_field(&self, node: &Node) -> Option<(Sign, u32)> {
        match node.op {
            Op::ZeroExtend(size) => Some((Sign::Unsigned, size.bits().into())),
            Op::SignExtend(size) => Some((Sign::Signed, size.bits().into())),
            Op::And => {
                let mask = self.bits_of(node.width, node.args[1])?;
                let is_low = mask != 0 && mask & mask.wrapping_add(1) == 0;
                is_low.then(|| (Sign::Unsigned, mask.trailing_ones()))
            }
            _ => None,
        }
    }

    /// `node` keeps the low `bits` of its operand.
    pub(super) fn extract(&self, node: &Node, sign: Sign, bits: u32) -> Draft {
        let a = node.args[0];
        if let Some(inner) = self.own(a)
            && let Some((source, Shift::Right | Shift::RightSigned, count)) =
                self.constant_shift(inner)
            && let width = if sign == Sign::Signed { node.width } else { inner.width }
            && count + bits <= u32::from(width.bits().min(inner.width.bits()))
        {
            return moving(sign).bitfield(width, count, count + bits - 1).of([source]);
        }
        match (node.op, sign, bits) {
            (_, Sign::Unsigned, 32) => self.or_zeros(ORR, [Value::NONE, a]),
            (Op::And, ..) => self.logical(AND, node.width, a, node.args[1]),
            _ => moving(sign).bitfield(node.width, 0, bits - 1).of([a]),
        }
    }

    pub(super) fn shift_by(&self, width: Width, a: Value, shift: Shift, count: u32) -> Draft {
        let (last, inner) = (u32::from(width.bits()) - 1, self.own(a));
        let field = inner.and_then(|node| match self.low_field(node)? {
            (Sign::Signed, _) if node.width != width => None,
            (sign, bits) => Some((node.args[0], sign, (bits - 1).min(last))),
        });
        let sign = if shift == Shift::RightSigned { Sign::Signed } else { Sign::Unsigned };
        let (a, sign, rotation, highest) = match (shift, field) {
            (Shift::RotateLeft | Shift::RotateRight, _) => {
                return EXTR.sized(width).float(width).with(10, count).of([a, a]);
            }
            (Shift::Left, _) => {
                let (a, sign, highest) = field.unwrap_or((a, sign, last));
                (a, sign, count.wrapping_neg(), highest.min(last - count))
            }
            (_, Some((a, same, highest))) if same == sign && count <= highest => {
                (a, sign, count, highest)
            }
            _ if let Some((a, Shift::Left, left)) = self.shifted(width, a) => {
                (a, sign, count.wrapping_sub(left), last - left)
            }
            _ => (a, sign, count, last),
        };
        moving(sign).bitfield(width, rotation, highest).of([a])
    }
}
