//! Runs the command on guests that the tests assemble, and on real programs.

mod assembler;
mod control;
mod executable;
mod faults;
mod instructions;
mod loading;
mod programs;
mod system;

use executable::Executable;
use std::process::{Command, Output};
use tempfile::NamedTempFile;

/// The command that runs `bytes`, and the file that it reads them from.
fn command(bytes: &[u8]) -> (Command, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_idom-riscv"));
    command.arg(file.path());
    (command, file)
}

fn run(bytes: &[u8]) -> Output {
    let (mut command, _file) = command(bytes);
    command.output().unwrap()
}

/// The words that a guest has reported with `Code::report`.
#[track_caller]
fn results(executable: &Executable) -> Vec<u64> {
    words(run(&executable.bytes()))
}

#[track_caller]
fn words(output: Output) -> Vec<u64> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

/// The emulator's one line of complaint about `bytes`, after the name of the file.
#[track_caller]
fn error(bytes: &[u8]) -> String {
    let output = run(bytes);
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), text.lines().count()), (Some(125), 1), "{text}");
    text.trim_end().splitn(3, ": ").nth(2).unwrap().to_owned()
}
