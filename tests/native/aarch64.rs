//! Rules of AArch64 that an emulator does not enforce, read from the code of random programs on any host.

use crate::generate::program::Program;
use crate::generate::seeds::check_seeds;
use idom::{Compiler, Triple};

/// The number after the `#` of an operand.
fn immediate(operand: &str) -> Option<u64> {
    let digits = operand.split_once("#")?.1.trim_start_matches('-').strip_prefix("0x")?;
    u64::from_str_radix(digits.trim_end_matches([']', '!']), 16).ok()
}

fn check(bytes: &[u8]) {
    let compiler = Compiler::new().target(Triple::Aarch64MacOs).check_allocation(true);
    let mut compiler = compiler.baseline_cpu(true).few_registers(bytes.len().is_multiple_of(2));
    let listing = compiler.disassemble(&Program::generate(bytes).module).unwrap();
    let (mut is_exclusive, mut scratch) = (false, None);
    for line in listing.lines().map(str::trim).filter(|line| line.starts_with("0x")) {
        let inst = line.split(';').next().unwrap();
        let words = Vec::from_iter(inst.split([' ', ',']).filter(|word| !word.is_empty()).skip(1));
        let Some(&name) = words.first() else { continue };
        let is_platforms = |word: &&str| matches!(word.trim_matches(['[', ']']), "x18" | "w18");
        assert!(name != "(bad)" && !words.iter().any(is_platforms), "{line}");

        let moved = match words[1..] {
            ["sp", "sp", "x16"] => scratch,
            ["sp", "sp", _, "lsl", "#12"] => Some(4096),
            ["sp", "sp", bytes] | [.., "[sp]", bytes] => immediate(bytes),
            [.., "[sp", bytes] if bytes.ends_with('!') => immediate(bytes),
            ["sp", ..] if name != "cmp" => None,
            _ => Some(0),
        };
        assert!(moved.is_some_and(|bytes| bytes.is_multiple_of(16)), "{line}");
        if let ["mov", "x16" | "w16", bits] = words[..] {
            scratch = immediate(bits);
        }

        if name.starts_with("ld") || name.starts_with("st") {
            assert_eq!(is_exclusive, name.starts_with("st") && name.contains("xr"), "{line}");
            is_exclusive = name.starts_with("ld") && name.contains("xr");
        }
    }
}

#[test]
fn sp_stays_aligned_x18_is_left_alone_and_no_access_comes_between_exclusive_ones() {
    check_seeds(150, 4000, check);
}
