//! Runs random programs and kernels on every core, for as long as it is told.

use crate::generate::engines::Engine;
use crate::generate::kernel::Kernel;
use crate::generate::program::Program;
use crate::generate::seeds::{chosen_seeds, seeded_bytes};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

/// The same as in `tests/native/random.rs`, so that a seed means the same there.
const MAX_PROGRAM_BYTES: usize = 4000;
const MAX_FAILURES: usize = 10;
/// A crash leaves no trace of its seed, so one in this many is printed.
const REPORT_EVERY: u64 = 50_000;

/// Each seed runs natively, and in turn on one of these as well.
const ROTA: [Option<Engine>; 9] = {
    let mut rota = [None; 9];
    rota[1] = Some(Engine::Transformed(16));
    rota[3] = Some(Engine::BaselineCpu);
    rota[5] = Some(Engine::Transformed(32));
    rota[6] = Some(Engine::FewRegisters);
    rota[7] = Some(Engine::BaselineFewRegisters);
    rota
};

fn is_kernel(seed: u64) -> bool {
    !seed.is_multiple_of(4)
}

/// `native` is used again and again, and has no allocation checker unless the build turns that on.
fn check(seed: u64, native: &mut idom::Compiler) {
    let engines =
        Vec::from_iter(ROTA[seed as usize % ROTA.len()].into_iter().chain([Engine::Native]));
    let load = |engine, module: &idom::Module| match engine {
        Engine::Native => native.compile(module).unwrap(),
        _ => engine.load(module),
    };
    if is_kernel(seed) {
        Kernel::generate(&seeded_bytes(seed, crate::random::MAX_BYTES)).check(&engines, load);
    } else {
        Program::generate(&seeded_bytes(seed, MAX_PROGRAM_BYTES)).check(&engines, load);
    }
}

#[test]
#[ignore = "needs a release build, and as long as it is given"]
fn very_many_random_programs_agree() {
    let seeds = chosen_seeds().unwrap_or(1000..1200);
    let seconds =
        std::env::var("IDOM_SECONDS").map(|it| it.parse().expect("IDOM_SECONDS is a number"));
    let (limit, start) = (seconds.map_or(Duration::MAX, Duration::from_secs), Instant::now());
    let (next, failures) = (AtomicU64::new(seeds.start), Mutex::new(Vec::new()));
    let work = || {
        let mut native = idom::Compiler::new();
        while start.elapsed() < limit && failures.lock().unwrap().len() < MAX_FAILURES {
            let seed = next.fetch_add(1, Relaxed);
            if seed >= seeds.end {
                break;
            } else if seed.is_multiple_of(REPORT_EVERY) {
                println!("seed {seed}, after {} s", start.elapsed().as_secs());
            }
            if panic::catch_unwind(AssertUnwindSafe(|| check(seed, &mut native))).is_err() {
                println!(
                    "seed {seed} fails, as a {}",
                    if is_kernel(seed) { "kernel" } else { "program" }
                );
                failures.lock().unwrap().push(seed);
                native = idom::Compiler::new();
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    let (end, failures) = (next.into_inner().min(seeds.end), failures.into_inner().unwrap());
    let (count, seconds) = (end - seeds.start, start.elapsed().as_secs());
    println!("{count} programs in {seconds} s, from seeds {}..{end}", seeds.start);
    assert_eq!(failures, [0; 0], "these seeds fail");
}
