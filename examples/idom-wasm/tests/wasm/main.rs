//! The tests of `idom-wasm`.

mod command;
#[path = "../../../../tests/system/cross.rs"]
mod cross;
mod files;
mod limits;
mod linking;
mod programs;
mod random;
#[allow(dead_code, reason = "only the choice of seeds is used")]
#[path = "../../../../tests/generate/seeds.rs"]
mod seeds;
mod smith;
mod spec;
mod wasi;

use idom::Compiler;
use idom_wasm::Store;
use std::process::Command;

fn checked_store() -> Store {
    Store::new(Compiler::new().check_allocation(true))
}

fn idom_wasm() -> Command {
    cross::program(env!("CARGO_BIN_EXE_idom-wasm"))
}

/// The exit status, stdout and stderr of `command`.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().expect("no signal"), text(output.stdout), text(output.stderr))
}

/// Runs `idom-wasm` in a new directory that holds `files`.
fn run_with(files: &[(&str, &[u8])], args: &[&str]) -> (i32, String, String) {
    let dir = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(dir.path().join(name), contents).unwrap();
    }
    outcome(idom_wasm().current_dir(&dir).args(args))
}
