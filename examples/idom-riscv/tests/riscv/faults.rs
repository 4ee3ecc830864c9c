//! What a guest can do wrong.

use crate::assembler::*;
use crate::executable::{DATA, Executable, READ_EXECUTE, TEXT};
use crate::{error, results};

/// Asserts that the last instruction of `code` fails with `message`.
#[track_caller]
fn assert_fails(code: &mut Code, message: &str) {
    let pc = code.pc() - 4;
    assert_eq!(error(&code.finish(&[]).bytes()), format!("pc {pc:#x}: {message}"));
}

/// The first address after the stack.
fn end_of_memory() -> u64 {
    results(&Code::new().li(A0, 0).system_call(214).report(A0).finish(&[]))[0]
}

#[test]
fn a_wild_access_names_its_instruction_and_its_address() {
    for address in [0, 8, TEXT - 1, end_of_memory(), 0x1234_5678, 1 << 32 | DATA, 1 << 63, !0] {
        // One base is a constant. The other comes from the previous region.
        for (size, between) in [(BYTE, 0x13), (DOUBLE, 0x13), (WORD, FENCE_I)] {
            let start = || {
                let mut code = Code::new();
                code.li(T1, address.wrapping_add(16)).word(between);
                code
            };
            let message = |what| format!("{}-byte {what} unmapped address {address:#x}", 1 << size);
            assert_fails(start().load(size, ZERO, T1, -16), &message("load from"));
            if address != TEXT - 1 {
                assert_fails(start().store(size, A0, T1, -16), &message("store to"));
            }
        }
    }
}

#[test]
fn accesses_reach_exactly_to_the_ends_of_memory() {
    let end = end_of_memory();
    let mut code = Code::new();
    code.li(T0, TEXT).li(T1, end).li(T2, DATA).li(A0, 77).word(FENCE_I);
    code.load(BYTE, A1, T0, 0).store(BYTE, A0, T2, 0).store(DOUBLE, A0, T1, -8);
    code.load(DOUBLE, A1, T1, -8).report(A1);
    let copy = || Code { words: code.words.clone() };
    assert_eq!(results(&copy().finish(&[])), [77]);
    let message = format!("8-byte load from unmapped address {:#x}", end - 7);
    assert_fails(copy().load(DOUBLE, A1, T1, -7), &message);
    assert_fails(copy().store(WORD, A0, T2, -1), "4-byte store to read-only address 0xfffff");
    assert_fails(copy().store(WORD, A0, T0, 0), "4-byte store to read-only address 0x10000");
}

#[test]
fn of_several_bad_accesses_through_one_register_the_first_is_named() {
    let mut code = Code::new();
    let pc = code.li(T0, TEXT).load(DOUBLE, A0, T0, 0).pc();
    code.load(WORD, A0, T0, -8).load(DOUBLE, A0, T0, -64);
    let message = format!("pc {pc:#x}: 4-byte load from unmapped address 0xfff8");
    assert_eq!(error(&code.finish(&[]).bytes()), message);
}

#[test]
fn an_unknown_instruction_is_an_error_only_if_it_is_reached() {
    let words = [
        0x0000_0000,
        0xffff_ffff,
        0x0001_4501, // nothing, and two compressed ones
        0x0000_3007,
        0x0000_302f,
        0xc000_2573, // `fld`, `amoadd.d`, `rdcycle`
        0x0000_7003,
        0x0000_4023,
        0x0000_2063,
        0x0000_1067, // no such `funct3`
        0x0200_101b,
        0x0200_501b,
        0x4000_1013,
        0x0400_1013, // shifts with stray bits
        0x0000_403b,
        0x0200_103b,
        0x0000_201b,
        0x4000_7033,
        0x0000_00f3,
    ];
    let mut skipping = Code::new();
    for word in words {
        assert_fails(Code::new().word(word), &format!("unknown instruction {word:#010x}"));
        skipping.over(|code, end| code.branch(BNE, SP, ZERO, end), |code| _ = code.word(word));
    }
    assert_eq!(results(&skipping.report(ZERO).finish(&[])), [0]);
}

#[test]
fn a_breakpoint_and_an_unknown_system_call_are_errors() {
    assert_fails(Code::new().word(0x0010_0073), "breakpoint");
    assert_fails(Code::new().system_call(9999), "unknown system call 9999");
}

#[test]
fn a_jump_to_no_instruction_names_its_target() {
    let no_code = "there is no code at this address";
    let misaligned = "the address of an instruction must be a multiple of 4";
    for (target, what) in [(0, no_code), (DATA, no_code), (!3, no_code), (TEXT + 2, misaligned)] {
        let mut guests = vec![Code::new().finish(&[])];
        guests[0].entry = target;
        for (rd, rs1) in [(ZERO, RA), (ZERO, T1), (RA, T1)] {
            guests.push(Code::new().li(rs1, target).jalr(rd, rs1, 0).finish(&[]));
            guests.push(Code::new().jal(rd, target).finish(&[]));
        }
        for guest in guests {
            assert_eq!(error(&guest.bytes()), format!("pc {target:#x}: {what}"));
        }
    }

    let mut code = Code::new();
    code.branch(BEQ, SP, ZERO, TEXT + 2).report(ZERO);
    assert_eq!(results(&Code { words: code.words.clone() }.finish(&[])), [0]);
    let taken = code.branch(BNE, SP, ZERO, TEXT + 6).finish(&[]);
    assert_eq!(error(&taken.bytes()), format!("pc 0x10006: {misaligned}"));

    // This runs off the end of its segment, into the gap before another that has code.
    let mut guest = Executable::new(&Code::new(), &[0]);
    guest.segments[1].flags = READ_EXECUTE;
    assert_eq!(error(&guest.bytes()), format!("pc 0x10008: {no_code}"));
    guest.segments[0].bytes = [0x0002_0337_u32, 0x0003_0067].map(u32::to_le_bytes).concat();
    assert_eq!(error(&guest.bytes()), format!("pc 0x20000: {no_code}"));
}

#[test]
fn endless_recursion_overflows_the_stack() {
    let mut code = Code::new();
    let start = code.pc();
    code.addi(SP, SP, -64).store(DOUBLE, RA, SP, 56).jal(RA, start);
    assert_eq!(error(&code.finish(&[]).bytes()), format!("pc {start:#x}: stack overflow"));
}

#[test]
fn the_stack_pointer_may_hold_any_number() {
    let guest = Code::new().li(SP, 0x28_0000).addi(SP, SP, -1).report(SP).finish(&[]);
    assert_eq!(results(&guest), [0x27_ffff]);
}
