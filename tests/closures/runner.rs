//! What the programs of random closures call. It is built only as a part of those.

#[allow(dead_code, unused_macros, reason = "it is shared with the language's own tests")]
#[path = "../language/agree.rs"]
mod agree;

mod surroundings;

pub use std::cmp::Ordering;
pub use surroundings::*;

use agree::{Argument, Owner, Trial, count_returns};
use std::fmt::Debug;
use std::panic;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const TRIALS: u64 = 40;

static RETURNS: AtomicU64 = AtomicU64::new(0);

/// The parameters of every closure.
type Params =
    (i64, u8, f64, i32, &'static [u16], &'static [u8], &'static mut [u16; 4], &'static mut u64);
type Rust<'r, R> = &'r dyn Fn(i64, u8, f64, i32, &[u16], &[u8], &mut [u16; 4], &mut u64) -> R;

/// Reports what `note` was told when the call is over, even if it ends in a panic.
struct Notes<'t>(&'t Trial);

impl Drop for Notes<'_> {
    fn drop(&mut self) {
        self.0.report(&take_notes());
    }
}

/// Hands a closure to rustc and to `jit!`, and compares them.
#[macro_export]
macro_rules! both {
    ($($closure:tt)*) => {
        $crate::Compared::compare(&$($closure)*, idom::jit!($($closure)*).unwrap())
    };
}

/// The result of a closure. The comparison is compiled here, once for each type.
pub trait Compared: Debug + idom::types::Results + Sized {
    fn compare(rust: Rust<'_, Self>, generated: idom::Compiled<Params, Self>);
}

macro_rules! results {
    ($($result:ty)*) => {$(
        impl Compared for $result {
            fn compare(rust: Rust<'_, Self>, generated: idom::Compiled<Params, Self>) {
                macro_rules! call {
                    ($callee:expr) => {
                        |trial| {
                            let (mut a, mut b) = (Owner::new(trial), Owner::new(trial));
                            let (mut c, mut d) = (Owner::new(trial), Owner::new(trial));
                            let (mut array, mut log) = (Owner::new(trial), Owner::new(trial));
                            let (mut xs, mut ys) = (Owner::new(trial), Owner::new(trial));
                            let _notes = Notes(trial);
                            $callee(
                                i64::lend(&mut a), u8::lend(&mut b), f64::lend(&mut c), i32::lend(&mut d),
                                <&[u16]>::lend(&mut xs), <&[u8]>::lend(&mut ys),
                                <&mut [u16; 4]>::lend(&mut array), <&mut u64>::lend(&mut log),
                            )
                        }
                    };
                }
                let generated = |a, b, c, d, xs: &_, ys: &_, array: &mut _, log: &mut _| {
                    generated.call(a, b, c, d, xs, ys, array, log)
                };
                RETURNS.fetch_add(count_returns(TRIALS, call!(rust), call!(generated)), Relaxed);
            }
        }
    )*};
}

results!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 Option<i64> Point Figure);

/// The Rust function that `g` names where no closure has a `g` of its own.
pub fn g(x: i64, log: &mut u64) -> i64 {
    *log ^= 0x5a;
    x.wrapping_mul(3)
}

/// Runs each seed's comparison.
pub fn run(cases: &[(u64, fn())]) -> ExitCode {
    let fails = |&&(seed, case): &&(u64, fn())| {
        panic::catch_unwind(case).inspect_err(|_| eprintln!("seed {seed} disagrees\n")).is_err()
    };
    let failures = cases.iter().filter(fails).count();
    let (trials, returns) = (cases.len() as u64 * TRIALS, RETURNS.load(Relaxed));
    println!("{} closures, {failures} disagree; {returns} of {trials} calls returned", cases.len());
    // Closures that mostly panic would show little.
    let is_telling = cases.len() < 20 || returns > trials / 2;
    if failures == 0 && is_telling { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
