//! Code memory: packing, reuse and threads. Nothing here lists the mappings of macOS.

#[cfg_attr(target_os = "linux", path = "heap/linux.rs")]
#[cfg_attr(windows, path = "heap/windows.rs")]
#[cfg(not(target_os = "macos"))]
mod system;

use crate::support::in_own_process;
use fastrand::Rng;
use idom::{CSignature, Compiled, Compiler, Module};
use std::sync::atomic::{AtomicBool, Ordering};

/// A function that can tell whether its code is still its own.
struct Probe {
    run: Compiled<u64, u64>,
    expected: u64,
    /// That of its export.
    address: usize,
}

impl Probe {
    fn with(compiler: &mut Compiler, seed: u64, steps: u64) -> Probe {
        let module = Module::new();
        let func = module.declare::<u64, u64>("probe");
        let defined = module.define(func, |b, x, ret| {
            let y = (0..steps).fold(x, |y, step| b.xor(b.mul(y, x), seed + step));
            b.jump(ret, y)
        });
        defined.unwrap();
        let nothing = module.declare::<(), ()>("nothing");
        module.define(nothing, |b, (), ret| b.jump(ret, ())).unwrap();
        let export = module.export_c("export", CSignature::new(&[], None), nothing).unwrap();
        let code = compiler.compile(&module).unwrap();
        let expected = (0..steps).fold(3, |y: u64, step| y.wrapping_mul(3) ^ (seed + step));
        let address = code.export_address(export).unwrap().addr();
        let probe = Probe { run: code.get(func).unwrap(), expected, address };
        probe.check();
        probe
    }

    #[track_caller]
    fn check(&self) {
        assert_eq!(self.run.call(3).unwrap(), self.expected);
    }
}

/// A set of probes that come and go at random.
struct Churn {
    compiler: Compiler,
    rng: Rng,
    live: Vec<Probe>,
}

impl Churn {
    fn new(seed: u64) -> Churn {
        Churn { compiler: Compiler::new(), rng: Rng::with_seed(seed), live: Vec::new() }
    }

    fn add(&mut self, count: usize) -> &mut Churn {
        for _ in 0..count {
            let steps = if self.rng.u8(..100) == 0 { 100 } else { self.rng.u64(1..4) };
            self.live.push(Probe::with(&mut self.compiler, self.rng.u64(..1 << 62), steps));
        }
        self
    }

    fn swap(&mut self, count: usize) -> &mut Churn {
        for _ in 0..count {
            self.live.swap_remove(self.rng.usize(..self.live.len())).check();
            self.add(1);
        }
        self
    }

    fn check(&self) {
        self.live.iter().for_each(Probe::check);
    }
}

#[test]
fn eight_threads_compile_at_once_and_all_their_code_is_right() {
    let fill = |seed| std::mem::take(&mut Churn::new(seed).add(2000).live);
    let threads: Vec<_> = (0..8).map(|seed| std::thread::spawn(move || fill(seed))).collect();
    let mut all: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    all.iter().for_each(Probe::check);
    all.sort_by_key(|probe| probe.address);
    assert!(all.windows(2).all(|pair| pair[0].address < pair[1].address));
}

#[test]
#[cfg(not(target_os = "macos"))]
fn modules_are_packed_and_their_memory_is_reused_and_returned() {
    use system::chunks;
    in_own_process(|| {
        let mut churn = Churn::new(1);
        churn.add(3000);
        assert!(churn.live[..100].is_sorted_by_key(|probe| probe.address));
        let full = chunks();
        // On Windows an export and its entry each save ten vector registers.
        assert!((2..=if cfg!(windows) { 32 } else { 16 }).contains(&full), "{full}");
        churn.live = churn.live.into_iter().step_by(2).collect();
        assert_eq!(chunks(), full);
        churn.swap(6000).check();
        assert!(chunks() <= full, "{} of {full}", chunks());
        churn.live.clear();
        assert_eq!(chunks(), 1);
    });
}

#[test]
#[cfg(not(target_os = "macos"))]
fn a_large_module_has_a_mapping_of_its_own() {
    in_own_process(|| {
        // qemu has one of its own.
        let before = system::own_mappings();
        let large = Probe::with(&mut Compiler::new(), 1 << 40, 3000);
        assert_eq!((system::chunks(), system::own_mappings()), (0, before + 1));
        drop(large);
        assert_eq!(system::own_mappings(), before);
    });
}

/// Code runs, and the mappings are watched, while chunks are copied under it.
fn churn_beside_running_code(swaps: usize) {
    let (mut churn, done) = (Churn::new(2), AtomicBool::new(false));
    let running: Vec<_> = (0..10).map(|_| churn.add(30).live.pop().unwrap()).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                (0..100).for_each(|_| running.iter().for_each(Probe::check));
                #[cfg(not(target_os = "macos"))]
                assert_eq!(system::writable_code(), None);
            }
        });
        let outcome = scope.spawn(|| churn.swap(swaps).check()).join();
        done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn code_runs_on_and_is_never_writable_while_other_code_comes_and_goes() {
    churn_beside_running_code(2000);
}

#[test]
fn functions_of_more_signatures_than_share_entries_can_all_be_called() {
    use idom::{Const, Signature, Ty};
    in_own_process(|| {
        let define = |index: usize| {
            let (module, count) = (Module::new(), 9 + index % 30);
            let ty = |at: usize| if index >> at & 1 == 0 { Ty::I64 } else { Ty::F64 };
            let params: Vec<_> = (0..count).map(ty).chain([Ty::I64]).collect();
            let last = module.declare_dyn("last", Signature::new(&params, &[Ty::I64]));
            module.define(last, |b, all, ret| b.jump(ret, [all[count]])).unwrap();
            (idom::compile(&module).unwrap().get(last).unwrap(), params)
        };
        let all: Vec<_> = (0..400).map(define).collect();
        for (index, (last, params)) in (0_i64..).zip(all) {
            let arg = |&ty| if ty == Ty::I64 { Const::I64(index) } else { Const::from(0.5_f64) };
            let results = last.call(params.iter().map(arg).collect::<Vec<_>>()).unwrap();
            assert_eq!(results, [Const::I64(index)]);
        }
    });
}

#[test]
fn a_shared_entry_traps_on_a_stack_that_has_no_room() {
    // In a busy process, the thread might be given a larger stack that another has left.
    in_own_process(|| {
        let next = idom::jit!(|x: i64| -> i64 { x + 1 }).unwrap();
        let outcome = crate::system::on_stack_of(48 << 10, || next.call(1).map_err(|it| it.kind()));
        assert_eq!(outcome, Err(idom::TrapKind::StackOverflow));
    });
}
