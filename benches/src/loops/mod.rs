//! Loops that idom vectorises, written for its macros and for Cranelift's builder.
//!
//! They share the signature `(xs: &[i64], ys: &[i32], out: &mut [i64]) -> i64`. A module holds
//! [`COPIES`] of one loop, each with its own constant `k`.

pub mod with_cranelift;
pub mod with_idom;

use crate::recipe::scramble;
use anyhow::Result;
use std::array::from_fn;

/// Enough that neither library pays much for mapping memory.
pub const COPIES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Loop {
    /// The README's example: the sum of each `xs[i]` below `k`.
    SumBelow,
    /// `out[i] = xs[i] + (ys[i] * k) as i64`
    ScaleAdd,
    /// `out[i] = (xs[i] - xs[i - 1]).min(k)`
    CappedDeltas,
}

fn constant(copy: usize) -> i32 {
    copy as i32 + 100
}

/// Calls each copy, and gives a hash of the results and of all that was written.
fn outcome(call: impl Fn(usize, &[i64], &[i32], &mut [i64]) -> Result<i64>) -> Result<u64> {
    let mut random = fastrand::Rng::with_seed(1);
    let xs: [i64; 100] = from_fn(|_| random.i64(0..1000));
    let ys: [i32; 100] = from_fn(|_| random.i32(..));
    (0..COPIES).try_fold(0, |hash, copy| {
        let mut out = [0; 100];
        let result = call(copy, &xs, &ys, &mut out)?;
        Ok(out.into_iter().chain([result]).fold(hash, |hash, word| scramble(hash) ^ word as u64))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::cranelift::Cranelift;
    use clap::ValueEnum;

    #[test]
    fn both_libraries_compute_the_same() {
        let (mut compiler, mut cranelift) = (idom::Compiler::new(), Cranelift::new().unwrap());
        for &kernel in Loop::value_variants() {
            let ours = with_idom::sample(&mut compiler, kernel).unwrap();
            let theirs = with_cranelift::sample(&mut cranelift, kernel).unwrap();
            assert_eq!(ours.outcome, theirs.outcome, "{kernel:?}");
        }
    }
}
