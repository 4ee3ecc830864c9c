//! Runs one closure as Rust and as generated code, on the same seeded inputs.
//!
//! The two agree if they give the same result, or Rust panics where the generated code traps, and
//! if they leave the same contents in every argument.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

const TRIALS: u64 = 400;

/// The random numbers of one trial, and what its arguments held at the end.
pub struct Trial {
    state: Cell<u64>,
    left: RefCell<Vec<String>>,
}

impl Trial {
    fn new(seed: u64) -> Trial {
        Trial { state: Cell::new(seed), left: RefCell::default() }
    }

    pub fn next(&self) -> u64 {
        self.state.set(self.state.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mixed =
            u128::from(self.state.get()) * u128::from(self.state.get() ^ 0xe703_7ed1_a0b4_28db);
        (mixed >> 64) as u64 ^ mixed as u64
    }

    /// Adds to what the two sides must leave alike.
    pub fn report(&self, contents: &dyn Debug) {
        self.left.borrow_mut().push(format!("{contents:?}"));
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()]
    }
}

pub trait Random: Debug + Sized {
    fn random(trial: &Trial) -> Self;
}

macro_rules! integers {
    ($($int:ident)*) => {$(
        impl Random for $int {
            fn random(trial: &Trial) -> $int {
                match trial.next() % 8 {
                    0..3 => trial.pick(&[0, 1, !0, !0, $int::MIN, $int::MIN, $int::MAX, $int::MAX - 1]),
                    3..6 => (trial.next() % 12) as $int,
                    6 => ((trial.next() % 70) as $int).wrapping_neg(),
                    _ if $int::BITS > 64 => (u128::from(trial.next()) << 64 | u128::from(trial.next())) as $int >> (trial.next() % 70),
                    _ => trial.next() as $int,
                }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Random for $float {
            fn random(trial: &Trial) -> $float {
                let below_half = $float::next_down(0.5);
                let edges = [0.0, below_half, $float::NAN, $float::INFINITY, $float::MAX, $float::MIN_POSITIVE];
                let magnitude = match trial.next() % 4 {
                    0 => trial.pick(&edges),
                    1 => $float::from_bits(trial.next() as _),
                    2 => u64::random(trial) as $float,
                    _ => (trial.next() % 40) as $float / 4.0,
                };
                if bool::random(trial) { magnitude } else { -magnitude }
            }
        }
    )*};
}

floats!(f32 f64);

impl Random for bool {
    fn random(trial: &Trial) -> bool {
        trial.next() & 1 == 0
    }
}

impl<T: Random> Random for Vec<T> {
    fn random(trial: &Trial) -> Vec<T> {
        (0..trial.next() % 13).map(|_| T::random(trial)).collect()
    }
}

impl<T: Random, const N: usize> Random for [T; N] {
    fn random(trial: &Trial) -> [T; N] {
        std::array::from_fn(|_| T::random(trial))
    }
}

/// What an argument borrows from. It reports its contents when the call is over.
pub struct Owner<'t, T: Debug>(T, &'t Trial);

impl<'t, T: Random> Owner<'t, T> {
    pub fn new(trial: &'t Trial) -> Self {
        Owner(T::random(trial), trial)
    }
}

impl<T: Debug> Drop for Owner<'_, T> {
    fn drop(&mut self) {
        self.1.report(&self.0);
    }
}

pub trait Argument<'a> {
    type Owned: Random;
    fn lend(owner: &'a mut Owner<Self::Owned>) -> Self;
}

macro_rules! arguments {
    ($([$($generics:tt)*] $argument:ty: $owned:ty = |$value:ident| $lend:expr;)*) => {$(
        impl<'a, $($generics)*> Argument<'a> for $argument {
            type Owned = $owned;
            fn lend(Owner($value, _): &'a mut Owner<$owned>) -> Self {
                $lend
            }
        }
    )*};
    ($($scalar:ident)*) => {
        arguments!($([] $scalar: $scalar = |value| *value;)*);
    };
}

arguments!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);
arguments! {
    [T: Random] &'a T: T = |value| value;
    [T: Random] &'a mut T: T = |value| value;
    [T: Random] *mut T: T = |value| value;
    [T: Random] &'a [T]: Vec<T> = |values| values;
    [T: Random] &'a mut [T]: Vec<T> = |values| values;
}

thread_local! {
    static EXPECTS_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Catches a panic without printing it, or the backtrace that would take most of the time.
fn quietly<R>(run: impl FnOnce() -> R) -> Option<R> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !EXPECTS_PANIC.get() {
                report(info);
            }
        }));
    });
    EXPECTS_PANIC.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    EXPECTS_PANIC.set(false);
    result.ok()
}

pub fn compare<R: Debug>(
    rust: impl Fn(&Trial) -> R,
    generated: impl Fn(&Trial) -> Result<R, idom::Trap>,
) {
    let returned = count_returns(TRIALS, rust, generated);
    assert!(returned >= 10, "the program nearly always panics, so it shows little");
}

/// Asserts that the two agree in each trial, and gives the number in which they return.
pub fn count_returns<R: Debug>(
    trials: u64,
    rust: impl Fn(&Trial) -> R,
    generated: impl Fn(&Trial) -> Result<R, idom::Trap>,
) -> u64 {
    let mut returned = 0;
    for seed in 0..trials {
        let (ours, theirs) = (Trial::new(seed), Trial::new(seed));
        let (found, expected) = (generated(&ours), quietly(|| rust(&theirs)));
        returned += u64::from(expected.is_some());
        // As text, every NaN is the same, and -0 is not 0.
        let (trap, arguments) = (found.as_ref().err(), theirs.left.take());
        let (result, expected) = (format!("{:?}", found.as_ref().ok()), format!("{expected:?}"));
        assert_eq!(result, expected, "arguments, last first: {arguments:?}; trap: {trap:?}");
        assert_eq!(ours.left.take(), arguments);
    }
    returned
}

/// Makes a test of each closure.
macro_rules! agree {
    ($($name:ident: |$($($param:ident)+: $ty:ty),*| -> $result:ty $body:block)*) => {$(
        #[test]
        #[allow(clippy::all, reason = "the programs are written to cover constructs")]
        fn $name() {
            use crate::agree::{Argument, Owner, compare};
            let rust = |$($($param)+: $ty),*| -> $result { $body };
            let generated = idom::jit!(|$($($param)+: $ty),*| -> $result $body).unwrap();
            compare(
                |trial| rust($(<$ty as Argument>::lend(&mut Owner::new(trial))),*),
                |trial| generated.call($(<$ty as Argument>::lend(&mut Owner::new(trial))),*),
            );
        }
    )*};
}

#[test]
fn rust_itself_wraps_in_these_tests() {
    // Cargo.toml turns overflow checks off for this package's tests.
    assert_eq!(std::hint::black_box(u8::MAX) + 1, 0);
}
