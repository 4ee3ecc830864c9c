//! The operations on vectors and masks that touch no memory. Each lane does what a scalar would.

use super::evaluate_scalar;
use crate::ir::{Const, Form, Op, Packed, TrapKind, Ty};

/// Computes `op`, which gives a `ty`, on well-typed operands. It ignores those that `op` lacks.
pub(crate) fn evaluate_lanes(op: Op, ty: Ty, [a, b, c]: [&Packed; 3]) -> Result<Packed, TrapKind> {
    let lanes = a.lane_count();
    let scalar = |op, operands| {
        evaluate_scalar(op, ty.lane(), operands).unwrap_or(Err(TrapKind::Unreachable))
    };
    let place =
        |index: Const, len: usize| usize::try_from(index.to_word()).ok().filter(|&at| at < len);
    let checked_lane = || place(b.lane(0), lanes).ok_or(TrapKind::OutOfBounds);
    let zero = Packed::zero(ty).lane(0);
    match op {
        Op::Bitcast => Ok(Packed::from_words(ty, a.words().iter().copied())),
        Op::Splat => Packed::from_lanes(ty, |_| Ok(a.lane(0))),
        Op::Select => Packed::from_lanes(ty, |at| {
            Ok(if a.lane(at) == Const::Bool(true) { b.lane(at) } else { c.lane(at) })
        }),
        Op::ToBitmask => {
            let bits = a.lanes().zip(0..).fold(0, |bits, (lane, at)| bits | lane.to_word() << at);
            Ok(Packed::from_words(ty, [bits]))
        }
        Op::FromBitmask => {
            Packed::from_lanes(ty, |at| Ok(Const::Bool(a.lane(0).to_word() >> at & 1 != 0)))
        }
        Op::ExtractLane => Ok(a.lane(checked_lane()?).into()),
        Op::InsertLane => {
            let target = checked_lane()?;
            Packed::from_lanes(ty, |at| Ok(if at == target { c.lane(0) } else { a.lane(at) }))
        }
        Op::Swizzle => Packed::from_lanes(ty, |at| {
            Ok(place(b.lane(at), lanes).map_or(zero, |from| a.lane(from)))
        }),
        Op::Shuffle => Packed::from_lanes(ty, |at| {
            let from = place(c.lane(at), 2 * lanes);
            Ok(from.map_or(zero, |from| [a, b][from / lanes].lane(from % lanes)))
        }),
        Op::SDotPairs => Packed::from_lanes(ty, |at| {
            let widened = |lane| scalar(Op::SignExtend, [lane; 3]);
            let product = |at| scalar(Op::Mul, [widened(a.lane(at))?, widened(b.lane(at))?, zero]);
            scalar(Op::Add, [product(2 * at)?, product(2 * at + 1)?, zero])
        }),
        _ if let Form::Reduce(_) = Form::of(op) => {
            let step = |so_far, lane| scalar(step_of(op), [so_far, lane, zero]);
            a.lanes().skip(1).try_fold(a.lane(0), step).map(Packed::from)
        }
        _ => Packed::from_lanes(ty, |at| scalar(op, [a.lane(at), b.lane(at), c.lane(at)])),
    }
}

/// The operation that joins two lanes in `reduction`. Any other operation gives itself.
fn step_of(reduction: Op) -> Op {
    match reduction {
        Op::ReduceSum => Op::Add,
        Op::ReduceProduct => Op::Mul,
        Op::ReduceSMin => Op::SMin,
        Op::ReduceSMax => Op::SMax,
        Op::ReduceUMin => Op::UMin,
        Op::ReduceUMax => Op::UMax,
        Op::ReduceAnd => Op::And,
        Op::ReduceOr => Op::Or,
        Op::ReduceXor => Op::Xor,
        Op::ReduceFSum => Op::FAdd,
        Op::ReduceFProduct => Op::FMul,
        Op::ReduceFMin => Op::FMin,
        Op::ReduceFMax => Op::FMax,
        other => other,
    }
}
