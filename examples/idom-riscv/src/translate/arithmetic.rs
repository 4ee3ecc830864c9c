//! The IR for arithmetic. Its types are known only at run time, so its values are `Dyn`.

use super::{Builder, Word};
use crate::decode::Operation;
use idom::{Op, Ty};

/// Computes in `ty`, and extends the result by its sign.
pub fn compute<'f>(
    b: &Builder<'f>,
    operation: Operation,
    ty: Ty,
    operands: [Word<'f>; 2],
) -> Word<'f> {
    let [x, y] = operands.map(|operand| b.cast_dyn(operand, ty));
    let int = |value| b.int(ty, value);
    let result = match operation {
        Operation::Plain(op) => b.apply(op, [x, y]),
        Operation::SetIf(test) => b.convert(Op::ZeroExtend, b.apply(test, [x, y]), ty),
        Operation::MulHighSignedUnsigned => {
            b.sub(b.apply(Op::UMulHigh, [x, y]), b.and(b.apply(Op::SShr, [x, int(63)]), y))
        }
        // The IR traps on a zero divisor and on `MIN / -1`, where RISC-V gives a result.
        Operation::Divide(op) => {
            let is_zero = b.eq(y, int(0));
            let mut is_special = is_zero;
            if op == Op::SDiv {
                let least = int(if ty == Ty::I32 { i32::MIN.into() } else { i64::MIN });
                is_special = b.or(is_zero, b.and(b.eq(x, least), b.eq(y, int(-1))));
            }
            b.select(is_zero, int(-1), b.apply(op, [x, b.select(is_special, int(1), y)]))
        }
        Operation::Remainder(op) => {
            let is_zero = b.eq(y, int(0));
            b.select(is_zero, x, b.apply(op, [x, b.select(is_zero, int(1), y)]))
        }
    };
    b.typed(b.cast_dyn(result, Ty::I64))
}
