//! The time that a new user waits for the first `cargo build --release`, downloads apart.

use super::{output_of, workspace};
use crate::measure::{Sample, interleave, timed};
use crate::report::{Bound, Over, Table, Target};
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn cold_build(out: &Path) -> Result<Table> {
    let cranelift = ["codegen", "frontend", "jit", "module"]
        .map(|part| format!("cranelift-{part} = \"0.135\"\n"))
        .concat();
    let package = out.join("cold-build");
    let mut ours = || build_ours(&package);
    let mut theirs = || build(&package, &cranelift, include_str!("../../cold/cranelift.rs"));
    Ok(Table {
        name: "cold-build",
        title: "Cold release build of a minimal user",
        unit: "s",
        columns: &["idom", "Cranelift"],
        cases: vec![interleave("add two numbers", 1, &mut [&mut ours, &mut theirs])?],
        targets: vec![Target::new(Over::Worst, Bound::Faster(4.0))],
    })
}

fn build_ours(package: &Path) -> Result<Sample<String>> {
    // A JSON string is a TOML string too.
    let idom = format!("idom.path = {}\n", serde_json::to_string(workspace())?);
    build(package, &idom, include_str!("../../cold/idom.rs"))
}

/// Makes `package` afresh, with the workspace's locked versions, and builds and runs it.
fn build(package: &Path, dependencies: &str, main: &str) -> Result<Sample<String>> {
    if package.exists() {
        fs::remove_dir_all(package)?;
    }
    fs::create_dir_all(package.join("src"))?;
    let head = "[workspace]\n[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n";
    fs::write(package.join("Cargo.toml"), format!("{head}{dependencies}"))?;
    fs::write(package.join("src/main.rs"), main)?;
    fs::copy(workspace().join("Cargo.lock"), package.join("Cargo.lock"))?;
    let cargo = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO"));
        command.args(args).current_dir(package);
        // A shared target directory or a caching wrapper would make the build warm.
        output_of(command.env("CARGO_TARGET_DIR", "target").env("RUSTC_WRAPPER", ""))
    };
    cargo(&["fetch"])?;
    let (figure, _) = timed(|| cargo(&["build", "--release", "--offline"]))?;
    let outcome = output_of(&mut Command::new(package.join("target/release/user")))?;
    fs::remove_dir_all(package)?;
    Ok(Sample { figure, outcome })
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs a release build of idom from nothing"]
    fn the_minimal_user_builds_and_runs() {
        let package = super::workspace().join("target/benches/test-user");
        assert_eq!(super::build_ours(&package).unwrap().outcome, "42\n");
    }
}
