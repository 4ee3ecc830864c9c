//! Random programs do the same interpreted and native, and the generator reaches all of the IR.

use crate::generate::engines::Engine;
use crate::generate::operations::{OPERATIONS, Operation, VECTOR_OPERATIONS, vectors};
use crate::generate::program::{Program, native_matches_interpreter};
use crate::generate::seeds::{check_seeds, seeded_bytes};
use idom::{Op, TrapKind, Ty};
use std::collections::HashSet;

const SEEDS: u64 = 400;
const MAX_BYTES: usize = 4000;

fn programs() -> impl Iterator<Item = Program> {
    (0..SEEDS).map(|seed| Program::generate(&seeded_bytes(seed, MAX_BYTES)))
}

#[test]
fn random_programs_do_the_same_interpreted_and_native() {
    check_seeds(SEEDS / 2, MAX_BYTES, native_matches_interpreter);
}

#[test]
#[ignore = "needs a minute"]
fn a_thousand_random_programs_agree() {
    check_seeds(1000, MAX_BYTES, native_matches_interpreter);
}

/// Several of the backend's tables are never cleared.
#[cfg(feature = "disassemble")]
#[test]
fn a_compiler_that_is_used_again_makes_the_same_code_as_a_new_one() {
    for few_registers in [false, true] {
        let new = || idom::Compiler::new().few_registers(few_registers);
        let mut used = new();
        for Program { module, .. } in programs().take(20) {
            assert_eq!(used.disassemble(&module).unwrap(), new().disassemble(&module).unwrap());
        }
    }
}

#[test]
fn random_programs_hold_every_operation_at_every_type() {
    type Seen = (Op, Vec<Ty>, Ty);
    let has_vector = |it: &Seen| it.2.is_vector() || it.1.iter().any(|ty| ty.is_vector());
    let mut seen = HashSet::new();
    let shape = |it: &Operation| (it.op, it.operands.clone(), it.result);
    // The rarest operations may need further seeds.
    for seed in 0..4 * SEEDS {
        let has_op =
            |it: &Operation| seen.iter().any(|seen: &Seen| seen.0 == it.op && has_vector(seen));
        if seed >= SEEDS
            && seed.is_multiple_of(50)
            && OPERATIONS.iter().all(|it| seen.contains(&shape(it)))
            && VECTOR_OPERATIONS.iter().all(has_op)
        {
            break;
        }
        let Program { module, .. } = Program::generate(&seeded_bytes(seed, MAX_BYTES));
        for function in module.funcs().filter_map(|func| module.body(func).ok()) {
            for block in function.blocks() {
                for inst in function.params(block).chain(function.insts(block)) {
                    let operands = function.operands(inst).iter().map(|&value| function.ty(value));
                    seen.insert((
                        function.inst(inst).op(),
                        Vec::from_iter(operands),
                        function.ty(inst),
                    ));
                }
            }
        }
    }
    let ops: HashSet<Op> = seen.iter().map(|seen| seen.0).collect();
    let missing: Vec<Op> =
        idom_builder::ir::OPS.iter().copied().filter(|op| !ops.contains(op)).collect();
    // The interpreter cannot call C, and the seal replaces variables.
    assert_eq!(missing, [Op::CallC, Op::Get, Op::Set]);
    for it in OPERATIONS.iter() {
        assert!(seen.contains(&shape(it)), "no program has {it}");
    }
    let on_vectors: HashSet<Op> =
        seen.iter().filter(|it| has_vector(it)).map(|seen| seen.0).collect();
    let passing =
        [Op::Param, Op::Call, Op::Result, Op::Return, Op::Load, Op::Store, Op::Read, Op::Write];
    for op in
        VECTOR_OPERATIONS.iter().map(|it| it.op).chain(passing).chain([Op::TailCall, Op::TryCall])
    {
        assert!(on_vectors.contains(&op), "no program has `{op}` of a vector");
    }
    let types: HashSet<Ty> = seen.iter().map(|seen| seen.2).collect();
    assert_eq!(vectors().find(|ty| !types.contains(ty)), None);
}

#[test]
fn many_random_programs_have_no_vectors() {
    let is_scalar = |program: &Program| {
        let mut functions = program.module.funcs().filter_map(|it| program.module.body(it).ok());
        functions.all(|function| {
            let mut insts = function.blocks().flat_map(|block| function.insts(block));
            insts.all(|inst| !function.ty(inst).is_vector())
        })
    };
    let count = programs().take(60).filter(is_scalar).count();
    assert!((20..=40).contains(&count), "{count} of 60");
}

#[test]
fn most_random_calls_return_and_the_rest_meet_every_check() {
    let run = |program: Program| program.run(&Engine::Interpreter.load(&program.module));
    let outcomes: Vec<_> = programs().flat_map(run).collect();
    let traps: Vec<_> =
        outcomes.iter().filter_map(|it| Some(it.result.as_ref().err()?.0)).collect();
    assert!(traps.len() * 4 < outcomes.len(), "{} of {} calls trap", traps.len(), outcomes.len());
    let catching = outcomes.iter().filter(|it| it.caught() > 0).count();
    assert!(catching * 20 > outcomes.len(), "{catching} of {} calls catch a trap", outcomes.len());
    use TrapKind::*;
    for kind in [DivisionByZero, OutOfBounds, Unreachable, Assertion, OutOfFuel, User(7), User(8)] {
        // Some kinds are rare, so further seeds are tried for those.
        let further = (SEEDS..4 * SEEDS).map(|seed| seeded_bytes(seed, MAX_BYTES));
        let mut further = further.flat_map(|bytes| run(Program::generate(&bytes)));
        let is_met =
            traps.contains(&kind) || further.any(|it| it.result.is_err_and(|it| it.0 == kind));
        assert!(is_met, "no call traps with {kind:?}");
    }
}
