//! How long each step of the pipeline takes on one function.
//!
//! The function is compiled again for this, with warm tables and without the notes that the page
//! needs, so the times are those that `Compiler::compile` spends.

use super::Observer;
use crate::pipeline::{Pipeline, Settings};
use crate::repr::Image;
use crate::target::Target;
use idom_builder::Error;
use idom_builder::engine::Program;
use idom_builder::ir::FuncId;
use std::time::{Duration, Instant};

/// A function is compiled this many times, unless that takes longer than the budget.
const RUNS: usize = 5;
const BUDGET: Duration = Duration::from_millis(5);
/// One run that the system preempts can use the whole budget, so it must not be the only one.
const MIN_RUNS: usize = 2;
/// Reading the clock panics on WebAssembly without an operating system.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The shortest time of each step, in order. There are none if the host has no clock.
pub(super) fn measure<T: Target>(
    pipeline: &mut Pipeline<T>,
    program: &Program,
    func: FuncId,
    settings: &Settings<T>,
) -> Result<Vec<Duration>, Error> {
    let settings = Settings { check_allocation: false, ..*settings };
    let (mut best, mut image, mut spent) = (Vec::new(), Image::default(), Duration::ZERO);
    for run in 0..RUNS {
        if !HAS_CLOCK || (run >= MIN_RUNS && spent > BUDGET) {
            break;
        }
        image.clear();
        let (mut step, mut started) = (0, Instant::now());
        let observe: &mut Observer<'_, T> = &mut |_| {
            let time = started.elapsed();
            best.resize(best.len().max(step + 1), time);
            best[step] = time.min(best[step]);
            (step, spent, started) = (step + 1, spent + time, Instant::now());
        };
        pipeline.compile_observed(program, func, &settings, &mut image, observe)?;
    }
    Ok(best)
}
