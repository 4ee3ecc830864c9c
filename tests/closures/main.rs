//! Random closures, each compiled both by rustc and by `jit!`, must do the same.
//!
//! `generate` writes a closure from a seed. This file puts many of them in each program of a
//! scratch package, and builds and runs those. `runner.rs` is that package's library.

mod generate;
#[allow(dead_code, reason = "only the choice of seeds is used")]
#[path = "../generate/seeds.rs"]
mod seeds;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CLOSURES: u64 = 100;
/// More would save little, and take rustc more memory.
const CLOSURES_PER_PROGRAM: usize = 25;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Writes the scratch package, apart from its programs.
fn package() -> Outcome<PathBuf> {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("closures"),
    );
    let (runner, rewrite) =
        (root.join("tests/closures/runner.rs"), root.join("tests/safety/rewrite"));
    let manifest = format!(
        r#"
        [package]
        name = "closures"
        edition = "2024"

        [lib]
        path = {runner:?}

        [dependencies]
        idom.path = {root:?}
        rewrite.path = {rewrite:?}

        [profile.dev]
        debug = false
        incremental = false
        overflow-checks = false

        [workspace]
        "#
    );
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(folder)
}

/// A program with one line for each closure, so that the line of an error leads to its seed.
fn program(seeds: &[u64]) -> Outcome<String> {
    let mut source = String::from(
        "#![allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic)]\n\
         use closures::*;\n",
    );
    let mut cases = String::new();
    for &seed in seeds {
        let closure = generate::closure(seed);
        writeln!(source, "fn seed_{seed}() {{ {closure} }}")?;
        write!(cases, "({seed}, seed_{seed}), ")?;
    }
    writeln!(source, "fn main() -> std::process::ExitCode {{ run(&[{cases}]) }}")?;
    Ok(source)
}

#[test]
#[ignore = "needs a few minutes of rustc"]
fn random_closures_do_what_rustc_makes_of_them() -> Outcome {
    let (folder, mut failures) = (package()?, Vec::new());
    let seeds = Vec::from_iter(seeds::chosen_seeds().unwrap_or(0..CLOSURES));
    for batch in seeds.chunks(CLOSURES_PER_PROGRAM) {
        let (main, source) = (folder.join("src/main.rs"), program(batch)?);
        fs::write(main, &source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--offline", "--target-dir=target"]).current_dir(&folder);
        let output = cargo.env("RUST_BACKTRACE", "0").output()?;
        print!("{}", String::from_utf8_lossy(&output.stdout));
        if !output.status.success() {
            let kept = folder.join(format!("failed_from_{}.rs", batch[0]));
            fs::write(&kept, source)?;
            // No attribute silences the warnings about labels that hide others.
            let report = String::from_utf8_lossy(&output.stderr);
            let parts = report.split("\n\n").filter(|part| !part.starts_with("warning"));
            parts.for_each(|part| println!("{part}\n"));
            failures.push(kept);
        }
    }
    assert!(failures.is_empty(), "these programs fail: {failures:?}");
    Ok(())
}
