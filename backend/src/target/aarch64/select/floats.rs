//! The instructions for nodes on scalar floats.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{self as machine, Cond, neon};

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn float_node(&mut self, value: Value, node: &Node) {
        let Node { op, args: [a, b, c], width, .. } = *node;
        let plain = |word: Word| word.float(width).of([a, b, c]);
        let draft = match op {
            Op::FloatAdd => plain(FADD),
            Op::FloatSub => plain(FSUB),
            Op::FloatMul => plain(FMUL),
            Op::FloatDiv => plain(FDIV),
            Op::MulAdd => plain(FMADD),
            Op::FloatNeg => plain(FNEG),
            Op::FloatAbs => plain(FABS),
            Op::Sqrt => plain(FSQRT),
            Op::Round(mode) => plain([FRINTN, FRINTM, FRINTP, FRINTZ][mode as usize]),
            Op::Extremum(which) => {
                let word = [FMINNM, FMAXNM, FMIN, FMAX][which as usize].float(width);
                return self.extremum(value, node, word);
            }
            Op::Lesser | Op::Greater => {
                self.add(&FCSEL.float(width).on(Cond::GT).of([a, b]).giving(value));
                let (high, low) = if op == Op::Greater { (a, b) } else { (b, a) };
                return self.add(&self.compare_floats(width, high, low));
            }
            Op::Blend => return self.blend_floats(value, node),
            Op::Copysign => {
                let (sign, last) = (self.temporary(width), i32::from(width.bits()) - 1);
                let insert =
                    neon::SLI.by(width.size(), last).doing(machine::Op::InPlace, [a, sign]);
                let shift = neon::SSHR.by(width.size(), -last).of([b]);
                return self.add_all(&[shift.giving(sign), insert.giving(value)]);
            }
            Op::IntToFloat
                if let Some((a, Sign::Signed, Size::B32)) = self.extended(Width::I64, a) =>
            {
                SCVTF.float(width).of([a])
            }
            Op::IntToFloat => plain(SCVTF.wide()),
            Op::UnsignedToFloat => plain(UCVTF.wide()),
            Op::FloatToInt(size) => plain(FCVTZS.sized(Width::of(size.int_type()))),
            Op::FloatToUnsigned(size) => plain(FCVTZU.sized(Width::of(size.int_type()))),
            Op::ResizeFloat if width == Width::F64 => FCVT_TO_DOUBLE.of([a]),
            Op::ResizeFloat => FCVT_TO_SINGLE.of([a]),
            Op::BitsToFloat => plain(FMOV_FROM_INT.sized(width)),
            Op::FloatToBits => plain(FMOV_TO_INT.sized(width)),
            _ => unreachable!("{op:?} is in no block, or only in a blend"),
        };
        self.add(&draft.giving(value));
    }

    pub(super) fn compare_floats(&self, width: Width, a: Value, b: Value) -> Draft {
        if self.is_zero(b) { FCMP_ZERO.float(width).of([a]) } else { FCMP.float(width).of([a, b]) }
    }

    /// `word` is the instruction of the node, for scalars or for vectors. `fminnm` and `fmaxnm` let
    /// only a quiet NaN lose, so each operand that might be another first meets itself.
    pub(super) fn extremum(&mut self, value: Value, node: &Node, word: Word) {
        use Op::*;
        let nan_loses = matches!(node.op, Extremum(ops::Extremum::Min | ops::Extremum::Max));
        let operands = [node.args[0], node.args[1]];
        let quiet =
            operands.map(|operand| match self.lir[operand] {
                Node {
                    op: FloatAdd | FloatSub | FloatMul | FloatDiv | Extremum(_), width, ..
                } if width == node.width => operand,
                _ if nan_loses => self.temporary(node.width),
                _ => operand,
            });
        self.add(&word.of(quiet).giving(value));
        for (operand, quiet) in operands.into_iter().zip(quiet).filter(|pair| pair.0 != pair.1) {
            self.add(&word.of([operand; 2]).giving(quiet));
        }
    }

    /// A scalar's mask is a comparison of floats, or else the bits of a negated condition.
    fn blend_floats(&mut self, value: Value, &Node { args: [mask, yes, no], width, .. }: &Node) {
        let select = |cond| FCSEL.float(width).on(cond).of([yes, no]).giving(value);
        match self.lir[mask] {
            Node { op: Op::FloatMask(relation), args: [a, b, _], .. } => {
                self.add_all(&[
                    self.compare_floats(width, a, b),
                    select(Cond::of_floats(relation)),
                ]);
            }
            Node { args: [negated, ..], .. } => {
                self.on_condition(self.lir[negated].args[0], select)
            }
        }
    }
}
