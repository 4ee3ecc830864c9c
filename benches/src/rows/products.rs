//! The row that sums 128-bit products.

use super::Effort;
use crate::measure::{Sample, interleave, timed};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::Result;
use idom::Module;
use std::hint::black_box;

/// The bytes of a column. Two of them fit the first-level cache.
const COLUMN_BYTES: usize = 12 * 1024;

const CALLS: usize = 40_000;

type Sum<'a, T> = &'a dyn Fn(&[T], &[T]) -> Result<i128>;

pub fn products(effort: Effort) -> Result<Table> {
    crate::kernels::check_cpu()?;
    let module = Module::new();
    macro_rules! products {
        ($($items:tt)*) => { idom::define!(module, { $($items)* })? };
    }
    let (widened, wide) = include!("../kernels/products.rs");
    let code = idom::compile(&module)?;
    let (widened, wide) = (code.get(widened)?, code.get(wide)?);

    // Every bit is random, and both sides wrap.
    let mut random = fastrand::Rng::with_seed(1);
    let narrow_columns = columns(|| random.i64(..));
    let wide_columns = columns(|| random.i128(..));
    let cases = vec![
        case(
            "i64 columns, widened",
            effort,
            &narrow_columns,
            |xs, ys| Ok(widened.call(xs, ys)?),
            rustc_kernels::widened,
        )?,
        case(
            "i128 columns",
            effort,
            &wide_columns,
            |xs, ys| Ok(wide.call(xs, ys)?),
            rustc_kernels::wide,
        )?,
    ];
    Ok(Table {
        name: "products",
        title: "Sum of i128 products, run time",
        unit: "ns a product",
        columns: &["idom", "rustc -O"],
        cases,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.2))],
    })
}

fn columns<T>(mut next: impl FnMut() -> T) -> [Vec<T>; 2] {
    [(); 2].map(|()| (0..COLUMN_BYTES / size_of::<T>()).map(|_| next()).collect())
}

fn case<T>(
    name: &str,
    effort: Effort,
    [xs, ys]: &[Vec<T>; 2],
    ours: impl Fn(&[T], &[T]) -> Result<i128>,
    rustc: fn(&[T], &[T]) -> i128,
) -> Result<Case> {
    let sample = |sum: Sum<T>| {
        let (seconds, outcome) =
            timed(|| (0..CALLS).try_fold(0, |_, _| sum(xs, ys).map(black_box)))?;
        Ok(Sample { figure: seconds * 1e9 / (CALLS * xs.len()) as f64, outcome })
    };
    let mut rustc = || sample(&|xs, ys| Ok(rustc(black_box(xs), ys)));
    interleave(name, effort.rounds(15), &mut [&mut || sample(&ours), &mut rustc])
}
