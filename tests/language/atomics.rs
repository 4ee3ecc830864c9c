//! Atomics on one thread, against Rust's own. `tests/safety` has the threads.

use crate::Outcome;
use crate::agree::{Random, Trial};
use idom::ErrorKind;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{self, AtomicBool, AtomicI8, AtomicPtr, AtomicU16, AtomicU64, fence};

macro_rules! random {
    ($($atomic:ident)*) => {$(
        impl Random for $atomic {
            fn random(trial: &Trial) -> Self {
                Self::new(Random::random(trial))
            }
        }
    )*};
}

random!(AtomicBool AtomicI8 AtomicU16 AtomicU64);

#[derive(Debug, idom::Element)]
#[repr(C)]
struct Counter {
    step: u16,
    hits: AtomicU16,
}

impl Random for Counter {
    fn random(trial: &Trial) -> Counter {
        Counter { step: Random::random(trial), hits: Random::random(trial) }
    }
}

const ORDER: Ordering = AcqRel;

macro_rules! updates {
    ($($name:ident: $atomic:ident $int:ident)*) => {
        agree! {$(
            $name: |cell: &$atomic, x: $int, which: u8| -> $int {
                match which % 10 {
                    0 => cell.swap(x, ORDER),
                    1 => cell.fetch_add(x, Relaxed),
                    2 => cell.fetch_sub(x, Release),
                    3 => cell.fetch_and(x, Acquire),
                    4 => cell.fetch_nand(x, AcqRel),
                    5 => cell.fetch_or(x, SeqCst),
                    6 => cell.fetch_xor(x, Ordering::Relaxed),
                    7 => cell.fetch_min(x, ORDER),
                    8 => cell.fetch_max(x, ORDER),
                    _ => { cell.store(cell.load(Acquire) / 2, Release); 0 }
                }
            }
        )*}
    };
}

updates!(signed_updates: AtomicI8 i8 unsigned_updates: AtomicU64 u64);

agree! {
    flags: |flags: &[AtomicBool], p: bool| -> bool {
        let mut seen = flags[0].fetch_not(SeqCst);
        for flag in flags {
            seen ^= flag.swap(seen, Relaxed) & flag.fetch_nand(p, Relaxed);
            fence(SeqCst);
        }
        atomic::fence(Ordering::Acquire);
        seen
    }
    exchanges: |cell: &AtomicI8, x: i8, y: i8| -> (bool, bool, i8, i8, i8) {
        let first = cell.compare_exchange(x, y, SeqCst, Relaxed);
        let seen = match cell.compare_exchange(y, 3, AcqRel, Acquire) {
            Ok(0) => 100,
            Ok(old) if old < 0 => -old,
            Err(1 | 2) => 101,
            Ok(old) => old,
            Err(old) => old + 1,
        };
        let last = if x > 9 {
            0
        } else if let Err(old) = cell.compare_exchange(3, x, Release, Relaxed) {
            old
        } else {
            1
        };
        (first.is_ok(), first.is_err(), first.unwrap_or(7), seen, last)
    }
    retries: |counters: &mut [Counter], at: usize| -> u16 {
        let (counter, mut guess) = (&counters[at], 0);
        while let Err(found) = counter.hits.compare_exchange_weak(guess, guess * counter.step, AcqRel, Relaxed) {
            guess = found;
        }
        counter.hits.compare_exchange(guess, 1, SeqCst, SeqCst).is_ok() as u16 + guess
    }
    raw: |plain: *mut u16, counter: *mut Counter| -> u16 {
        // SAFETY: each pointer is to an argument that nothing else uses.
        unsafe {
            *(*counter).hits.as_ptr() += 1;
            AtomicU16::from_ptr(plain).fetch_add((*counter).hits.swap(2, Relaxed), SeqCst)
        }
    }
}

#[test]
fn pointers_are_exchanged() -> Outcome {
    let take = idom::jit!(|slot: &AtomicPtr<u8>, seen: *mut u8| {
        slot.compare_exchange(seen, 0 as *mut u8, Acquire, Relaxed).unwrap()
    })?;
    let byte = &raw mut *Box::leak(Box::new(0));
    let slot = AtomicPtr::new(byte);
    assert_eq!(take.call(&slot, byte)?, byte);
    assert_eq!(take.call(&slot, byte).unwrap_err().kind(), idom::TrapKind::Assertion);
    assert!(slot.into_inner().is_null());
    Ok(())
}

#[test]
fn an_ordering_that_rustc_cannot_check_is_an_error_at_its_line() {
    let (release, relaxed) = (Release, Relaxed);
    let first = line!() + 2;
    let errors = [
        idom::jit!(|cell: &AtomicI8| cell.load(release)).map(drop),
        idom::jit!(|cell: &AtomicI8| cell.store(1, host!(ORDER))).map(drop),
        idom::jit!(|it: &AtomicI8| it.compare_exchange(0, 1, ORDER, ORDER).is_ok()).map(drop),
        idom::jit!(|| fence(relaxed)).map(drop),
    ];
    for (error, line) in errors.map(Result::unwrap_err).iter().zip(first..) {
        assert_eq!(error.kind(), ErrorKind::TypeMismatch);
        assert!(error.message().contains("ordering"), "{error}");
        assert!(error.to_string().contains(&format!("atomics.rs:{line}:")), "{error}");
    }
}
