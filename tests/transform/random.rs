//! Random kernels do the same on every engine, and they reach each transform.

use crate::generate::engines::Engine;
use crate::generate::kernel::{Kernel, MAX_STEPS, engines_agree};
use crate::generate::seeds::{check_seeds, seeded_bytes};
use idom::{Compiler, Interpreter, RemarkKind, TrapKind};

pub const MAX_BYTES: usize = 2400;
const SEEDS: u64 = 200;

fn kernels() -> impl Iterator<Item = Kernel> {
    (0..SEEDS).map(|seed| Kernel::generate(&seeded_bytes(seed, MAX_BYTES)))
}

#[test]
fn random_kernels_do_the_same_on_every_engine() {
    check_seeds(SEEDS / 3, MAX_BYTES, engines_agree);
}

#[test]
#[ignore = "needs a minute"]
fn a_thousand_random_kernels_agree() {
    check_seeds(1000, MAX_BYTES, engines_agree);
}

#[test]
fn a_good_share_of_kernels_gets_each_transform() {
    let mut compiler = Compiler::new().baseline_cpu(true);
    let remarks: Vec<_> = kernels().map(|it| compiler.remarks(&it.module).unwrap()).collect();
    use RemarkKind::*;
    let least_percent = [
        (Vectorised, 30),
        (NotVectorised, 15),
        (ChecksRemoved, 10),
        (CheckKept, 10),
        (Unrolled, 5),
        (Inlined, 5),
        (Flattened, 5),
        (Threaded, 3),
        (TailCallLoop, 2),
        (ArrayToValues, 2),
        (Hoisted, 2),
    ];
    let shares = least_percent.map(|(kind, least)| {
        let count = remarks.iter().filter(|all| all.iter().any(|it| it.kind() == kind)).count();
        (kind, 100 * count / remarks.len(), least)
    });
    println!("{shares:?}");
    assert!(shares.iter().all(|(_, percent, least)| percent >= least));
}

/// Only a vector loop can do a call's work in half the steps, so these calls have run one.
#[test]
fn fast_loops_run_in_many_calls_and_some_of_those_trap() {
    let (mut calls, mut quick) = (0, Vec::new());
    for kernel in kernels().take(100) {
        let limited = |steps| Interpreter::new().step_limit(steps);
        let remarks = Engine::BaselineCpu.compiler().remarks(&kernel.module).unwrap();
        calls += kernel.calls.len();
        if remarks.iter().all(|remark| remark.kind() != RemarkKind::Vectorised) {
            continue;
        }
        for call in &kernel.calls {
            let ends = |interpreter: Interpreter| {
                let trap = kernel.run(&interpreter.interpret(&kernel.module).unwrap(), call).trap();
                (trap != Some(TrapKind::StepLimit)).then_some(trap)
            };
            let limits = (7..).map(|bits| 1 << bits).take_while(|&steps| steps < MAX_STEPS);
            let too_few = limits.take_while(|&steps| ends(limited(2 * steps)).is_none()).last();
            quick.extend(too_few.and_then(|steps| ends(limited(steps).transformed(16))));
        }
    }
    let traps = quick.iter().flatten().count();
    println!("{} of {calls} calls are quick, and {traps} of those trap", quick.len());
    assert!(quick.len() * 12 >= calls && traps > 0);
}

/// The page reads tables of the optimiser that are never cleared.
#[cfg(feature = "explain")]
#[test]
fn a_used_compiler_explains_random_code_as_a_new_one_does() {
    let without_times = |page: String| {
        let parts = page.split(r#""nanoseconds":"#);
        parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect::<String>()
    };
    let mut used = Compiler::new().few_registers(true);
    for seed in 0..4 {
        let bytes = seeded_bytes(seed, MAX_BYTES);
        let program = crate::generate::program::Program::generate(&bytes);
        for module in [&Kernel::generate(&bytes).module, &program.module] {
            let [old, new] = [&mut used, &mut Compiler::new().few_registers(true)]
                .map(|compiler| without_times(compiler.explain(module).unwrap()));
            assert!(old == new, "seed {seed}");
        }
    }
}
