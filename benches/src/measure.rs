//! Takes samples from several contenders in turn, and checks that they agree.

use crate::report::Case;
use anyhow::{Context, Result, ensure};
use std::fmt::Debug;
use std::io::{IsTerminal, stderr};
use std::time::Instant;

/// One measurement, and what the measured code computed.
#[derive(Debug)]
pub struct Sample<T, F = f64> {
    pub figure: F,
    pub outcome: T,
}

pub type Contender<'a, T, F> = &'a mut dyn FnMut() -> Result<Sample<T, F>>;

/// The seconds that `work` takes, and its result, which is dropped outside that time.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}

/// As [`timed`], without the time in which this thread was not running. One preemption would
/// otherwise double a sample of a few milliseconds.
pub fn cpu_timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only `time`.
        let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        ensure!(status == 0, "cannot read this thread's CPU time");
        Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
    };
    let start = now()?;
    let result = work()?;
    Ok((now()? - start, result))
}

/// Samples each contender `rounds` times. Each round starts one contender further on, so that
/// neither a drift of the machine nor a place in the order favours any.
///
/// # Errors
/// If a contender fails, or any two outcomes differ.
pub fn interleave<T: PartialEq + Debug, F: Clone>(
    name: &str,
    rounds: usize,
    contenders: &mut [Contender<T, F>],
) -> Result<Case<F>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    let mut first = None;
    for round in 0..rounds {
        progress(name, round, rounds);
        for turn in (0..contenders.len()).cycle().skip(round).take(contenders.len()) {
            let Sample { figure, outcome } =
                contenders[turn]().with_context(|| format!("{name}, column {}", turn + 1))?;
            samples[turn].push(figure);
            match &first {
                None => first = Some(outcome),
                Some(first) => ensure!(
                    outcome == *first,
                    "{name}: column 1 computed {first:?}, but column {} computed {outcome:?}",
                    turn + 1
                ),
            }
        }
    }
    progress(name, rounds, rounds);
    Ok(Case { name: name.to_owned(), samples })
}

/// On a terminal one line counts the rounds. In a log there is a line for each case.
fn progress(name: &str, done: usize, rounds: usize) {
    if stderr().is_terminal() {
        eprint!("\r  {name}: {done}/{rounds}{}", if done == rounds { "\n" } else { "" });
    } else if done == 0 {
        eprintln!("  {name}: {rounds} rounds");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    #[test]
    fn each_round_starts_with_the_next_contender() {
        let order = RefCell::new(String::new());
        let contender = |name: char, figure: f64| {
            let order = &order;
            move || {
                order.borrow_mut().push(name);
                Ok(Sample { figure, outcome: () })
            }
        };
        let case = interleave("case", 3, &mut [&mut contender('a', 1.0), &mut contender('b', 2.0)]);
        assert_eq!(case.unwrap().samples, [[1.0; 3], [2.0; 3]]);
        assert_eq!(*order.borrow(), "abbaab");
    }

    #[test]
    fn outcomes_that_differ_are_an_error() {
        let contender = |outcome: u32| move || Ok(Sample { figure: 1.0, outcome });
        let error = interleave("sum", 1, &mut [&mut contender(3), &mut contender(4)]).unwrap_err();
        assert_eq!(error.to_string(), "sum: column 1 computed 3, but column 2 computed 4");
    }
}
