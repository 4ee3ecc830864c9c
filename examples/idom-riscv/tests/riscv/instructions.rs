//! Each instruction on edge values, against what Rust computes.

use crate::assembler::*;
use crate::executable::{DATA, TEXT};
use crate::results;

const EDGES: [u64; 16] = [
    0,
    1,
    2,
    31,
    32,
    63,
    64,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    1 << 32,
    0xffff_ffff_8000_0000,
    0x1234_5678_9abc_def0,
    i64::MAX as u64,
    i64::MIN as u64,
    u64::MAX,
];

type Model<T = u64> = fn(u64, u64) -> T;

fn signed(value: u64) -> i128 {
    (value as i64).into()
}

fn word(value: u64) -> u64 {
    value as i32 as u64
}

fn div(x: u64, y: u64) -> u64 {
    signed(x).checked_div(signed(y)).unwrap_or(-1) as u64
}

fn rem(x: u64, y: u64) -> u64 {
    signed(x).checked_rem(signed(y)).map_or(x, |rest| rest as u64)
}

/// The forms with two registers.
pub const OPERATIONS: [(&str, u32, Model); 28] = [
    ("add", 0x0000_0033, u64::wrapping_add),
    ("sub", 0x4000_0033, u64::wrapping_sub),
    ("sll", 0x0000_1033, |x, y| x << (y % 64)),
    ("slt", 0x0000_2033, |x, y| (signed(x) < signed(y)).into()),
    ("sltu", 0x0000_3033, |x, y| (x < y).into()),
    ("xor", 0x0000_4033, |x, y| x ^ y),
    ("srl", 0x0000_5033, |x, y| x >> (y % 64)),
    ("sra", 0x4000_5033, |x, y| (signed(x) >> (y % 64)) as u64),
    ("or", 0x0000_6033, |x, y| x | y),
    ("and", 0x0000_7033, |x, y| x & y),
    ("addw", 0x0000_003b, |x, y| word(x.wrapping_add(y))),
    ("subw", 0x4000_003b, |x, y| word(x.wrapping_sub(y))),
    ("sllw", 0x0000_103b, |x, y| word(x << (y % 32))),
    ("srlw", 0x0000_503b, |x, y| word((x & 0xffff_ffff) >> (y % 32))),
    ("sraw", 0x4000_503b, |x, y| (x as i32 >> (y % 32)) as u64),
    ("mul", 0x0200_0033, u64::wrapping_mul),
    ("mulh", 0x0200_1033, |x, y| ((signed(x) * signed(y)) >> 64) as u64),
    ("mulhsu", 0x0200_2033, |x, y| ((signed(x) * i128::from(y)) >> 64) as u64),
    ("mulhu", 0x0200_3033, |x, y| ((u128::from(x) * u128::from(y)) >> 64) as u64),
    ("div", 0x0200_4033, div),
    ("divu", 0x0200_5033, |x, y| x.checked_div(y).unwrap_or(u64::MAX)),
    ("rem", 0x0200_6033, rem),
    ("remu", 0x0200_7033, |x, y| x.checked_rem(y).unwrap_or(x)),
    ("mulw", 0x0200_003b, |x, y| word(x.wrapping_mul(y))),
    ("divw", 0x0200_403b, |x, y| word(div(word(x), word(y)))),
    ("divuw", 0x0200_503b, |x, y| (x as u32).checked_div(y as u32).unwrap_or(!0) as i32 as u64),
    ("remw", 0x0200_603b, |x, y| word(rem(word(x), word(y)))),
    ("remuw", 0x0200_703b, |x, y| word((x as u32).checked_rem(y as u32).map_or(x, u64::from))),
];

pub const TESTS: [(u32, Model<bool>); 6] = [
    (0, |x, y| x == y),
    (1, |x, y| x != y),
    (4, |x, y| signed(x) < signed(y)),
    (5, |x, y| signed(x) >= signed(y)),
    (6, |x, y| x < y),
    (7, |x, y| x >= y),
];

/// Runs `body` with each pair of edge values in `a0` and `a1`, and gives what each run reports.
fn on_pairs(body: impl FnOnce(&mut Code)) -> Vec<(u64, u64, Vec<u64>)> {
    let pairs: Vec<[u64; 2]> = EDGES.iter().flat_map(|&x| EDGES.map(|y| [x, y])).collect();
    let mut code = Code::new();
    code.la(S0, DATA).repeat(S1, pairs.len() as u64, |code| {
        body(code.load(DOUBLE, A0, S0, 0).load(DOUBLE, A1, S0, 8).addi(S0, S0, 16));
    });
    let found = results(&code.finish(pairs.as_flattened()));
    let runs = found.chunks(found.len() / pairs.len());
    pairs.iter().zip(runs).map(|(&[x, y], found)| (x, y, found.to_vec())).collect()
}

#[test]
fn arithmetic_on_registers() {
    for (name, bits, model) in OPERATIONS {
        let runs = on_pairs(|code| {
            code.r(bits, A2, A0, A1).report(A2).r(bits, A2, A0, ZERO).report(A2);
            code.r(bits, ZERO, A0, A1).report(ZERO).r(bits, A1, ZERO, A1).report(A1);
            code.r(bits, A0, A0, A0).report(A0);
        });
        for (x, y, found) in runs {
            let wanted = [model(x, y), model(x, 0), 0, model(0, y), model(x, x)];
            assert_eq!(found, wanted, "{name} {x:#x}, {y:#x}");
        }
    }
}

#[test]
fn arithmetic_on_a_register_that_holds_a_constant() {
    for (name, bits, model) in OPERATIONS {
        let runs = on_pairs(|code| {
            EDGES.iter().for_each(|&y| _ = code.li(A1, y).r(bits, A2, A0, A1).report(A2));
        });
        for (x, _, found) in runs {
            assert_eq!(found, EDGES.map(|y| model(x, y)), "{name} {x:#x}");
        }
    }
}

#[test]
fn a_pair_of_shifts_extends_the_low_bits() {
    let counts = [0, 1, 31, 32, 33, 48, 56, 63];
    let runs = on_pairs(|code| {
        for count in counts {
            code.i(0x1013, A1, A0, count).i(0x5013, A2, A1, count).report(A2);
            code.i(0x4000_5013, A2, A1, count).report(A2);
        }
    });
    for (x, _, found) in runs {
        let wanted = counts.map(|by| [x << by >> by, ((x as i64) << by >> by) as u64]);
        assert_eq!(found, wanted.as_flattened(), "{x:#x}");
    }
}

#[test]
fn arithmetic_on_immediates() {
    for &(name, bits, model) in OPERATIONS[..15].iter().filter(|it| !it.0.starts_with("sub")) {
        let immediates = match name {
            "sll" | "srl" | "sra" => [0, 1, 31, 32, 63],
            "sllw" | "srlw" | "sraw" => [0, 1, 16, 30, 31],
            _ => [0, 1, -1, 2047, -2048],
        };
        let runs = on_pairs(|code| {
            immediates.iter().for_each(|&y| _ = code.i(bits & !0x20, A2, A0, y).report(A2));
        });
        for (x, _, found) in runs {
            assert_eq!(found, immediates.map(|y| model(x, y as u64)), "{name} {x:#x}");
        }
    }
}

#[test]
fn branches() {
    let runs = on_pairs(|code| {
        for (funct3, _) in TESTS {
            code.li(A2, 1);
            code.over(|code, end| code.branch(funct3, A0, A1, end), |code| _ = code.li(A2, 0));
            code.report(A2);
        }
    });
    for (x, y, found) in runs {
        assert_eq!(found, TESTS.map(|(_, model)| u64::from(model(x, y))), "{x:#x}, {y:#x}");
    }
}

#[test]
fn loads_and_stores_at_every_alignment() {
    const SCRATCH: u64 = DATA + 0x8000;
    for (shift, offset) in (0..8).zip([0, -2048, 2047, -1, 31, 32, -33, 1024]) {
        let runs = on_pairs(|code| {
            code.la(T0, SCRATCH).la(T1, (SCRATCH + shift).wrapping_sub(offset as u64));
            for size in 0..4 {
                code.store(DOUBLE, A0, T0, 0).store(DOUBLE, A0, T0, 8).store(size, A1, T1, offset);
                code.load(DOUBLE, A2, T0, 0).report(A2).load(DOUBLE, A2, T0, 8).report(A2);
            }
            (0..7).for_each(|funct3| _ = code.load(funct3, A2, T1, offset).report(A2));
            code.load(DOUBLE, T1, T1, offset).report(T1);
        });
        for (x, y, found) in runs {
            let stored = [1, 2, 4, 8].map(|size| {
                let mut bytes = [x.to_le_bytes(); 2];
                let place = &mut bytes.as_flattened_mut()[shift as usize..][..size];
                place.copy_from_slice(&y.to_le_bytes()[..size]);
                bytes.map(u64::from_le_bytes)
            });
            let signed = [y as i8 as u64, y as i16 as u64, word(y), y];
            let unsigned = [y & 0xff, y & 0xffff, y & 0xffff_ffff, y];
            assert_eq!(found, [stored.as_flattened(), &signed, &unsigned].concat(), "{shift}");
        }
    }
}

#[test]
fn upper_immediates_and_fences() {
    let (mut code, mut wanted) = (Code::new(), Vec::new());
    for upper in [0, 0x1000, 0x7fff_f000, 0x8000_0000, 0xffff_f000] {
        wanted.extend([word(upper.into()), word(upper.into()).wrapping_add(code.pc() + 4)]);
        code.r(0x37 | upper, A0, 0, 0).r(0x17 | upper, A1, 0, 0);
        // `fence`, `fence.tso`, `pause` and `fence.i`.
        code.word(0x0ff0_000f).word(0x8330_000f).word(0x0100_000f).word(FENCE_I);
        code.report(A0).report(A1);
    }
    assert_eq!(results(&code.finish(&[])), wanted);
}

#[test]
fn jumps_link_any_register_and_clear_the_lowest_bit() {
    let (mut code, mut wanted) = (Code::new(), Vec::new());
    for (rd, rs1) in [ZERO, RA, T0, T1].into_iter().flat_map(|rd| [RA, T0, T1].map(|it| (rd, it))) {
        for offset in [0, 1, -2048, 2047] {
            let target = code.pc() + 16;
            code.la(rs1, (target + 1).wrapping_sub(offset as u64)).jalr(rd, rs1, offset).word(0);
            wanted.push(if rd == ZERO { 0 } else { target - 4 });
            let target = code.report(rd).pc() + 8;
            code.jal(rd, target).word(0).report(rd);
            wanted.push(if rd == ZERO { 0 } else { target - 4 });
        }
    }
    assert_eq!(results(&code.finish(&[])), wanted);
}

#[test]
fn jumps_and_branches_reach_as_far_as_they_can() {
    let mut code = Code::new();
    let back = code.function(|code| _ = code.report(RA).ret());
    let skip = |words| move |code: &mut Code| code.words.extend(vec![0; words]);
    code.over(|code, end| code.branch(BEQ, ZERO, ZERO, end), skip(1022));
    code.over(|code, end| code.jal(ZERO, end), skip(0xdbb8c / 4));
    let after = code.jal(RA, back).pc();
    assert!(after - TEXT > 0xdbb8c);
    assert_eq!(results(&code.finish(&[])), [after]);
}
