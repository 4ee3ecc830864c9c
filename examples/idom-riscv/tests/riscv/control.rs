//! Code in the shapes that regions, calls and registers in variables could get wrong.

use crate::assembler::*;
use crate::executable::{DATA, READ_WRITE_EXECUTE};
use crate::instructions::{OPERATIONS, TESTS};
use crate::results;
use fastrand::Rng;

/// A function that adds the numbers up to `a0` by recursion, and runs `bottom` at its deepest.
fn recursive_sum(code: &mut Code, bottom: impl FnOnce(&mut Code)) -> u64 {
    code.function(|code| {
        let start = code.pc();
        code.over(|code, end| code.branch(BNE, A0, ZERO, end), bottom);
        code.addi(SP, SP, -16).store(DOUBLE, RA, SP, 0).store(DOUBLE, A0, SP, 8);
        code.addi(A0, A0, -1).jal(RA, start).load(DOUBLE, T1, SP, 8).add(A0, A0, T1);
        code.load(DOUBLE, RA, SP, 0).addi(SP, SP, 16).ret();
    })
}

#[test]
fn recursion_may_be_deeper_than_the_calls_that_the_host_keeps() {
    let mut code = Code::new();
    let sum = recursive_sum(&mut code, |code| _ = code.ret());
    code.li(A0, 300_000).jal(RA, sum).report(A0);
    assert_eq!(results(&code.finish(&[])), [300_000 * 300_001 / 2]);
}

#[test]
fn a_return_may_skip_its_callers() {
    let mut code = Code::new();
    let sum = recursive_sum(&mut code, |code| _ = code.addi(SP, S0, 0).addi(RA, T2, 0).ret());
    code.addi(S0, SP, 0).repeat(S1, 3, |code| {
        let landing = code.li(A0, 50).pc() + 16;
        code.la(T2, landing).jal(RA, sum).word(0).report(S1);
    });
    assert_eq!(results(&code.finish(&[])), [3, 2, 1]);
}

#[test]
fn calls_that_never_return_and_jumps_through_a_table_take_no_stack() {
    for link in [RA, ZERO] {
        let mut code = Code::new();
        code.repeat(S1, 1_000_000, |code| {
            let next = code.pc() + 16;
            code.la(T1, next).jalr(link, T1, 0).word(0).addi(S0, S0, 3);
        });
        assert_eq!(results(&code.report(S0).finish(&[])), [3_000_000]);
    }
}

#[test]
fn a_function_may_change_where_it_returns_to() {
    let mut code = Code::new();
    let adds = code.function(|code| _ = code.addi(RA, RA, 4).ret());
    let offsets = code.function(|code| _ = code.jalr(ZERO, RA, 4));
    let other_link = code.function(|code| _ = code.jalr(ZERO, T0, 0));
    let landing = code.jal(RA, adds).word(0).jal(RA, offsets).word(0).pc() + 16;
    code.la(T0, landing).jal(RA, other_link).word(0).report(RA);
    assert_eq!(results(&code.finish(&[])), [landing - 4]);
}

#[test]
fn a_loop_may_be_larger_than_a_region() {
    let mut code = Code::new();
    code.repeat(S1, 10, |code| (0..10_000).for_each(|step| _ = code.addi(S0, S0, step % 2000)));
    assert_eq!(results(&code.report(S0).finish(&[])), [10 * 5 * 1999 * 2000 / 2]);
}

#[test]
fn many_cases_may_share_a_long_tail() {
    let mut code = Code::new();
    let cases = code.function(|code| {
        (0..3000).for_each(|_| _ = code.addi(S0, S0, 1));
        code.ret();
    });
    code.la(T1, cases).repeat(S1, 20, |code| _ = code.jalr(RA, T1, 0).addi(T1, T1, 4));
    assert_eq!(results(&code.report(S0).finish(&[])), [(2981..=3000).sum::<u64>()]);
}

#[test]
fn changed_code_runs_after_a_fence_or_the_system_call() {
    let mut code = Code::new();
    let constant = code.function(|code| _ = code.li(A0, 1).ret());
    code.jal(RA, constant).report(A0).la(T1, constant);
    code.li(T2, 0x0020_0513).store(WORD, T2, T1, 0).word(FENCE_I).jal(RA, constant).report(A0);
    // This copy is in the part of a segment that the file does not hold.
    code.li(T2, 0x0000_8067_0030_0513).la(T1, DATA).store(DOUBLE, T2, T1, 0).system_call(259);
    let mut executable = code.jalr(RA, T1, 0).report(A0).finish(&[]);
    executable.segments.iter_mut().for_each(|segment| segment.flags = READ_WRITE_EXECUTE);
    assert_eq!(results(&executable), [1, 2, 3]);
}

/// What a random program is made of.
enum Statement {
    Compute(usize, [Register; 3]),
    Spill(Register, i32),
    Reload(Register, i32),
    Unless(usize, [Register; 2], Vec<Statement>),
    Loop(Register, Vec<Statement>),
    /// A call with this link register, which may be indirect.
    Call(Register, bool, Vec<Statement>),
}

/// The registers that random programs compute on. Those above count their loops.
const SCRATCH: std::ops::Range<Register> = 7..27;

fn random(dice: &mut Rng, depth: u32, may_call: bool, registers: u32) -> Vec<Statement> {
    let statements = (0..dice.usize(1..8)).map(|_| {
        let [a, b, c] = [(); 3].map(|()| SCRATCH.start + dice.u32(..registers));
        match dice.u8(..if depth == 0 { 6 } else { 10 }) {
            0 => Statement::Spill(a, dice.i32(0..8)),
            1 => Statement::Reload(a, dice.i32(0..8)),
            6 | 7 => Statement::Unless(
                dice.usize(..6),
                [a, b],
                random(dice, depth - 1, may_call, registers),
            ),
            8 => Statement::Loop(
                SCRATCH.end + depth - 1,
                random(dice, depth - 1, may_call, registers),
            ),
            9 if may_call => {
                let link = [RA, T0][dice.usize(..2)];
                Statement::Call(link, dice.bool(), random(dice, depth - 1, false, registers))
            }
            // Sums and differences are the commonest, so that values do not decay to zero.
            _ => Statement::Compute(dice.usize(..28).min(dice.usize(..4) * 9 + 1), [a, b, c]),
        }
    });
    statements.collect()
}

fn assemble(code: &mut Code, statements: &[Statement]) {
    for statement in statements {
        match *statement {
            Statement::Compute(index, [a, b, c]) => code.r(OPERATIONS[index].1, a, b, c),
            Statement::Spill(register, slot) => code.store(DOUBLE, register, SP, 8 * slot),
            Statement::Reload(register, slot) => code.load(DOUBLE, register, SP, 8 * slot),
            Statement::Unless(test, [a, b], ref body) => code
                .over(|code, end| code.branch(TESTS[test].0, a, b, end), |it| assemble(it, body)),
            Statement::Loop(counter, ref body) => code.repeat(counter, 3, |it| assemble(it, body)),
            Statement::Call(link, is_indirect, ref body) => {
                let function = code.function(|code| {
                    assemble(code, body);
                    code.jalr(ZERO, link, 0);
                });
                if is_indirect {
                    code.la(T1, function).jalr(link, T1, 0)
                } else {
                    code.jal(link, function)
                }
            }
        };
    }
}

fn evaluate(statements: &[Statement], registers: &mut [u64; 32], slots: &mut [u64; 8]) {
    for statement in statements {
        let get = |register: Register| registers[register as usize];
        match *statement {
            Statement::Compute(index, [a, b, c]) => {
                registers[a as usize] = OPERATIONS[index].2(get(b), get(c));
            }
            Statement::Spill(register, slot) => slots[slot as usize] = get(register),
            Statement::Reload(register, slot) => {
                registers[register as usize] = slots[slot as usize]
            }
            Statement::Unless(test, [a, b], _) if TESTS[test].1(get(a), get(b)) => {}
            Statement::Unless(.., ref body) | Statement::Call(.., ref body) => {
                evaluate(body, registers, slots);
            }
            Statement::Loop(_, ref body) => (0..3).for_each(|_| evaluate(body, registers, slots)),
        }
    }
}

#[test]
fn random_programs_leave_the_registers_that_a_model_does() {
    for seed in 0..60 {
        let mut dice = Rng::with_seed(seed);
        let mut registers = [(); 32].map(|()| dice.u64(..));
        let used = dice.u32(3..=SCRATCH.len() as u32);
        let statements: Vec<_> = (0..4).flat_map(|_| random(&mut dice, 3, true, used)).collect();

        let mut code = Code::new();
        code.la(SP, DATA + 8 * 32);
        SCRATCH.for_each(|it| _ = code.load(DOUBLE, it, SP, 8 * (it as i32 - 32)));
        // Each fence ends the region, so every register passes through its slot.
        assemble(code.word(FENCE_I), &statements);
        code.word(FENCE_I);
        SCRATCH.for_each(|register| _ = code.report(register));
        let found = results(&code.finish(&registers));

        evaluate(&statements, &mut registers, &mut [0; 8]);
        assert_eq!(found, registers[SCRATCH.start as usize..SCRATCH.end as usize], "seed {seed}");
    }
}
