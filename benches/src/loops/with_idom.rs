//! The loops in the macro language.

use super::{COPIES, Loop, constant, outcome};
use crate::measure::{Sample, timed};
use anyhow::Result;
use idom::{Compiler, Func, Module, RemarkKind, define};

type Entry = Func<(&'static [i64], &'static [i32], &'static mut [i64]), i64>;

/// The microseconds for each copy, from the first builder call to callable code.
pub fn sample(compiler: &mut Compiler, kernel: Loop) -> Result<Sample<u64>> {
    let (seconds, (code, funcs, _module)) = timed(|| {
        let module = Module::new();
        let funcs = (0..COPIES).map(|copy| build(&module, kernel, constant(copy)));
        let funcs = funcs.collect::<Result<Vec<_>>>()?;
        Ok((compiler.compile(&module)?, funcs, module))
    })?;
    let outcome = outcome(|copy, xs, ys, out| Ok(code.get(funcs[copy])?.call(xs, ys, out)?))?;
    Ok(Sample { figure: seconds * 1e6 / COPIES as f64, outcome })
}

pub fn is_vectorised(compiler: &mut Compiler, kernel: Loop) -> Result<bool> {
    let module = Module::new();
    build(&module, kernel, constant(0))?;
    Ok(compiler.remarks(&module)?.iter().any(|remark| remark.kind() == RemarkKind::Vectorised))
}

fn build(module: &Module, kernel: Loop, k: i32) -> Result<Entry> {
    let (func, wide): (Entry, _) = (module.declare("kernel"), i64::from(k));
    match kernel {
        Loop::SumBelow => define!(module, func, |xs: &[i64], _ys: &[i32], _out: &mut [i64]| {
            let mut sum = 0;
            for i in 0..xs.len() {
                if xs[i] < wide {
                    sum += xs[i];
                }
            }
            sum
        }),
        Loop::ScaleAdd => define!(module, func, |xs: &[i64], ys: &[i32], out: &mut [i64]| {
            for i in 0..xs.len() {
                out[i] = xs[i] + (ys[i] * k) as i64;
            }
            0
        }),
        Loop::CappedDeltas => define!(module, func, |xs: &[i64], _ys: &[i32], out: &mut [i64]| {
            for i in 1..xs.len() {
                out[i] = (xs[i] - xs[i - 1]).min(wide);
            }
            0
        }),
    }?;
    Ok(func)
}
