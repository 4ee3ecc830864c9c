//! Real and random C programs, which must print what they print without idom.
//!
//! The scripts in `corpus/` build them into `target/`, unless a variable names another directory.

use crate::{idom_wasm, outcome};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Runs each `.wasm` file beside its `.expected` file, and gives their number.
fn check_all(variable: &str, default: &str) -> usize {
    let dir = env::var_os(variable)
        .map_or_else(|| Path::new("../../target").join(default), PathBuf::from);
    let entries = fs::read_dir(&dir).unwrap_or_else(|error| panic!("{}: {error}", dir.display()));
    let mut programs: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    programs.retain(|path| path.extension() == Some("wasm".as_ref()));
    let mut failures = Vec::new();
    for path in &programs {
        let expected = fs::read_to_string(path.with_extension("expected")).unwrap();
        let got = outcome(idom_wasm().args(["run", "--check-allocation"]).arg(path));
        if got != (0, expected.clone(), String::new()) {
            failures.push(format!("{}: expected {expected:?}, got {got:?}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    programs.len()
}

#[test]
#[ignore = "needs corpus/build.sh to have run"]
fn the_corpus_prints_the_checksums_of_gcc() {
    assert_eq!(check_all("IDOM_CORPUS", "corpus"), 10);
}

#[test]
#[ignore = "needs corpus/csmith.sh to have run"]
fn csmith_programs_print_the_checksums_of_node() {
    assert!(check_all("IDOM_CSMITH", "csmith") > 0);
}
