//! Constant indices for `swizzle` and `shuffle`, in the shapes that machines have instructions for.

use super::operations::{Operation, lane_count};
use fastrand::Rng;
use idom::{Const, Op};

/// What a shape is fitted to, with a random choice for each thing that it leaves open.
struct Frame {
    /// The lanes of one operand, of all operands, and of the result.
    n: usize,
    total: usize,
    out: usize,
    /// The lanes in 16 bytes, which many instructions cannot cross.
    block: usize,
    /// Some power of two below `n`, and some number below `total`.
    group: usize,
    k: usize,
    noise: [usize; 64],
}

impl Frame {
    /// Lane `offset` of the block that holds lane `i`, in operand `side`.
    fn in_block(&self, i: usize, offset: usize, side: usize) -> usize {
        i / self.block * self.block + offset % self.block + side % 2 * self.n
    }

    /// An index that is out of range, though its low bits may not be.
    fn outside(&self, i: usize) -> usize {
        let high = [self.total, 128, 256, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63, !63];
        high[self.noise[i] / 64 % high.len()] + i % self.n
    }
}

/// From a lane of the result to its index.
type Shape = fn(&Frame, usize) -> usize;

const SHAPES: &[Shape] = &[
    // The identity, a join, or a vector padded with zeros; a part; a repetition.
    |_, i| i,
    |f, i| (f.k / f.out * f.out + i) % f.total,
    |f, i| (f.total.saturating_sub(f.out) + i) % f.total,
    |f, i| i % f.group,
    // The low halves of both operands, and the high halves.
    |f, i| i % (f.out / 2) + i / (f.out / 2) * f.n,
    |f, i| i % (f.out / 2) + i / (f.out / 2) * f.n + f.n / 2,
    // Broadcasts.
    |_, _| 0,
    |f, _| f.k,
    |f, i| f.in_block(i, f.k, 0),
    // Shifts and rotations.
    |f, i| i + f.k % f.n,
    |f, i| i.wrapping_sub(f.k % f.n),
    |f, i| (i + f.k) % f.n,
    |f, i| f.in_block(i, i + f.k, 0),
    |f, i| f.in_block(i, i + f.k, (i % f.block + f.k % f.block) / f.block),
    |f, i| i / f.group * f.group + (i + f.k) % f.group,
    // Reverses and swaps.
    |f, i| (f.total - 1).wrapping_sub(i),
    |f, i| i ^ (2 * f.group - 1),
    |f, i| i ^ f.group,
    // Interleaves, whole and within blocks. With one operand they extend with zeros.
    |f, i| i / 2 + i % 2 * f.n,
    |f, i| i / 2 + i % 2 * f.n + f.n / 2,
    |f, i| f.in_block(i, i % f.block / 2, i),
    |f, i| f.in_block(i, (i % f.block + f.block) / 2, i),
    |f, i| i / (2 * f.group) * f.group + i % f.group + i / f.group % 2 * f.n,
    |f, i| (i & !1) + f.k % 2 + i % 2 * f.n,
    // The even or the odd lanes, and lanes taken twice.
    |_, i| 2 * i,
    |_, i| 2 * i + 1,
    |f, i| i / 2 + f.k % 2 * f.n / 2,
    |f, i| i & !1 | f.k & 1,
    // Blends.
    |f, i| i + f.noise[i] % 2 * f.n,
    |f, i| i + f.noise[i % f.block] % 2 * f.n,
    |f, i| i + f.noise[i / f.group] % 2 * f.n,
    |f, i| if i == f.noise[0] % f.out { f.k } else { i },
    // Within blocks: the same in each, different in each, and each half from one operand.
    |f, i| f.in_block(i, f.noise[i % f.block], 0),
    |f, i| f.in_block(i, f.noise[i], f.noise[i] / 64),
    |f, i| f.in_block(i, f.noise[i % f.block], 2 * i / f.block),
    // Across blocks: whole ones, groups that move as wider lanes do, and single lanes.
    |f, i| (f.noise[i / f.block] * f.block + i % f.block) % f.total,
    |f, i| (f.noise[i / f.group] * f.group + i % f.group) % f.total,
    |f, i| f.noise[i] % f.n,
    |f, i| f.noise[i] % f.total,
    |f, i| if f.noise[63 - i] % 3 == 0 { f.outside(i) } else { f.noise[i] % f.total },
    |f, i| f.outside(i),
];

pub const SHAPE_COUNT: usize = SHAPES.len();

/// The indices of shape number `shape`, for a `swizzle` or a `shuffle`. If `is_varied`, the operands
/// change places, or one index is off, so that the shape is only nearly there.
pub fn indices(operation: &Operation, shape: usize, is_varied: bool, rng: &mut Rng) -> Vec<Const> {
    let (from, ty) = (operation.operands[0], operation.operands[operation.operands.len() - 1]);
    let (n, out) = (lane_count(from), lane_count(ty));
    let total = if operation.op == Op::Shuffle { 2 * n } else { n };
    let size = if from.is_mask() { 1 << rng.u32(..4) } else { from.lane().size().unwrap() };
    let frame = Frame {
        n,
        total,
        out,
        block: n.min(16 / size as usize),
        group: 1 << rng.u32(..n.ilog2()),
        k: rng.usize(..total),
        noise: std::array::from_fn(|_| rng.usize(..1 << 16)),
    };
    let mut indices: Vec<usize> = (0..out).map(|i| SHAPES[shape](&frame, i)).collect();
    if is_varied && total > n && rng.bool() {
        indices.iter_mut().for_each(|index| *index ^= n);
    } else if is_varied {
        let at = rng.usize(..out);
        indices[at] = if rng.bool() { frame.k } else { frame.outside(at) };
    }
    indices.into_iter().map(|index| Const::from_bits(ty.lane(), index as u128).unwrap()).collect()
}
