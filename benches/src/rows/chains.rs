//! The row that runs iterator chains beside their loops.

use super::Effort;
use crate::measure::{Sample, cpu_timed, interleave};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::Result;
use idom::Compiled;
use std::cell::RefCell;

const ROWS: usize = 4000;
const CALLS: usize = 2000;

type Kernel = Compiled<(&'static [i32], &'static [i32], &'static mut [i32]), i32>;

macro_rules! pairs {
    (|$xs:ident, $ys:ident, $out:ident| $($name:ident: $chain:block $by_hand:block)*) => {
        #[allow(unused_variables)]
        fn pairs() -> Result<Vec<(&'static str, [Kernel; 2])>> {
            Ok(vec![$((stringify!($name), [
                idom::jit!(|$xs: &[i32], $ys: &[i32], $out: &mut [i32]| -> i32 $chain)?,
                idom::jit!(|$xs: &[i32], $ys: &[i32], $out: &mut [i32]| -> i32 $by_hand)?,
            ])),*])
        }
    };
}

include!("../../../tests/transform/chains/pairs.rs");

pub fn chains(effort: Effort) -> Result<Table> {
    let mut random = fastrand::Rng::with_seed(1);
    let [xs, ys] = [(); 2].map(|()| Vec::from_iter((0..ROWS).map(|_| random.i32(-1000..1000))));
    let out = RefCell::new(vec![0; ROWS]);
    let sample = |kernel: &Kernel| {
        let out = &mut out.borrow_mut()[..];
        out.fill(0);
        let calls = || Ok((0..CALLS).try_fold(0, |_, _| kernel.call(&xs, &ys, out))?);
        let (seconds, result) = cpu_timed(calls)?;
        Ok(Sample { figure: seconds * 1e9 / CALLS as f64, outcome: (result, out.to_vec()) })
    };
    let case = |(name, [chain, by_hand]): &(&str, [Kernel; 2])| -> Result<Case> {
        interleave(name, effort.rounds(45), &mut [&mut || sample(chain), &mut || sample(by_hand)])
    };
    Ok(Table {
        name: "chains",
        title: "Iterator chains, run time",
        unit: "ns a call",
        columns: &["idom, chain", "idom, loop"],
        cases: pairs()?.iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.05))],
    })
}
