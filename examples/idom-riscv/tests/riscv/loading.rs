//! Files that can be run, and files that cannot.

use crate::assembler::*;
use crate::executable::{DATA, Executable, TEXT};
use crate::{error, results, run};
use std::process::Command;

fn guest() -> Executable {
    Code::new().la(T0, DATA).load(DOUBLE, A0, T0, 0).report(A0).report(T0).finish(&[42])
}

#[test]
fn a_program_runs_at_any_address() {
    for text in [0, 0x1234, 0x8000_0000, 0xffff_0000, 0x3f_0000_0000] {
        let mut guest = guest();
        guest.entry = text;
        guest.segments.iter_mut().for_each(|it| it.address = it.address - TEXT + text);
        guest.segments.reverse();
        assert_eq!(results(&guest), [42, DATA - TEXT + text]);
    }
}

#[test]
fn a_file_of_another_kind_is_refused() {
    let advice = "compile it with `-march=rv64im -mabi=lp64`";
    for (offset, byte, message) in [
        (1, b'X', "not an ELF file"),
        (4, 1, "a 32-bit ELF file; only RV64 is supported"),
        (5, 2, "a big-endian ELF file"),
        (16, 1, "not an executable"),
        (16, 3, "dynamically linked or position-independent; link it with `-static -no-pie`"),
        (120, 3, "dynamically linked or position-independent; link it with `-static -no-pie`"),
        (18, 62, "not a RISC-V program"),
        (48, 1, &format!("built with compressed instructions; {advice}")),
        (48, 4, &format!("built for floating-point registers; {advice}")),
        (56, 0, "there is no executable segment"),
    ] {
        let mut bytes = guest().bytes();
        bytes[offset] = byte;
        assert_eq!(error(&bytes), message);
    }
}

#[test]
fn impossible_segments_are_refused() {
    for (address, size, flags, message) in [
        (TEXT + 4, 8, 6, "the segments at 0x10000 and 0x10004 overlap"),
        (DATA, 7, 6, "the segment at 0x100000 has more bytes than its size"),
        (DATA, u64::MAX, 6, "the segment at 0x100000 ends above address 2^56"),
        (!7, 8, 6, "the segment at 0xfffffffffffffff8 ends above address 2^56"),
        (DATA, 1 << 40, 6, "the segments span more than 4 GiB, from 0x10000 to 0x10000100000"),
        (1 << 30, 8, 5, "the code spans more than 512 MiB, from 0x10000 to 0x40000008"),
    ] {
        let mut guest = guest();
        let data = &mut guest.segments[1];
        (data.address, data.size, data.flags) = (address, size, flags);
        assert_eq!(error(&guest.bytes()), message);
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let bytes = guest().bytes();
    for len in (0..bytes.len()).step_by(7) {
        let wanted = match len {
            ..4 => "not an ELF file",
            4..176 => "a damaged ELF file",
            _ => "runs past the end of the file",
        };
        assert!(error(&bytes[..len]).contains(wanted), "{len}");
    }
}

#[test]
fn a_damaged_header_never_causes_a_crash() {
    let (bytes, mut dice) = (guest().bytes(), fastrand::Rng::with_seed(1));
    for offset in 4..176 {
        let mut bytes = bytes.clone();
        bytes[offset] ^= dice.u8(1..);
        let output = run(&bytes);
        assert!(matches!(output.status.code(), Some(0 | 125)), "{offset}: {output:?}");
    }
}

#[test]
fn the_command_explains_itself() {
    let folder = tempfile::tempdir().unwrap();
    for (args, status, wanted) in [
        (&["--help"][..], 0, "usage: idom-riscv FILE"),
        (&[], 125, "usage: idom-riscv FILE"),
        (&["missing"], 125, "(os error 2)"),
        (&["."], 125, "idom-riscv: .: not a regular file"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idom-riscv"));
        let output = command.current_dir(&folder).args(args).output().unwrap();
        let text =
            String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap();
        assert!(output.status.code() == Some(status) && text.contains(wanted), "{text}");
    }
}
