//! Other programs, for tests that may have been built for another machine and run under an emulator.

#![allow(dead_code, reason = "each suite uses a part")]

use std::ffi::OsStr;
use std::process::Command;

/// What Cargo was told to use for this machine, if the tests run on another.
fn setting(name: &str) -> Option<String> {
    let machine = std::env::consts::ARCH.to_uppercase();
    let value = std::env::var(format!("CARGO_TARGET_{machine}_UNKNOWN_LINUX_GNU_{name}"));
    value.ok().filter(|_| cfg!(target_os = "linux"))
}

pub fn is_emulated() -> bool {
    setting("RUNNER").is_some()
}

/// Runs a program that was built for the same machine as the tests.
pub fn program(path: impl AsRef<OsStr>) -> Command {
    let runner = setting("RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().map(OsStr::new).chain([path.as_ref()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// The `cc`, the `nm` or the `objdump` for that machine.
pub fn tool(name: &str) -> Command {
    Command::new(match setting("LINKER").as_ref().and_then(|linker| linker.strip_suffix("gcc")) {
        Some(prefix) => format!("{prefix}{}", if name == "cc" { "gcc" } else { name }),
        None => name.to_owned(),
    })
}
