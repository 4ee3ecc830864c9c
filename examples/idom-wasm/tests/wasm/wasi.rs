//! WASI, as a program sees it.

use crate::{idom_wasm, outcome, run_with};
use std::fs;

/// Imports a WASI call that gives an error number, as `$name`.
pub fn import(name: &str, params: &str) -> String {
    format!(
        r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} (param {params}) (result i32)))"#
    )
}

/// A program with `body` for its `_start`. `$ok` exits with an error number unless that is 0, and
/// `$print` writes the bytes at 256, as many as the word at 4 says.
fn program(imports: &[(&str, &str)], body: &str) -> String {
    let imports = imports.iter().chain(&[("fd_write", "i32 i32 i32 i32")]);
    let imports: String = imports.map(|(name, params)| import(name, params)).collect();
    format!(
        r#"{imports} (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory 1) (data (i32.const 0) "\00\01\00\00\00\01\00\00")
        (func $ok (param i32) (if (local.get 0) (then (call $exit (local.get 0)))))
        (func $print (call $ok (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
        (func (export "_start") {body})"#
    )
}

fn print_strings(kind: &str) -> String {
    let (sizes, get) = (format!("{kind}_sizes_get"), format!("{kind}_get"));
    let body = format!(
        "(call $ok (call ${sizes} (i32.const 8) (i32.const 4)))
         (call $ok (call ${get} (i32.const 16) (i32.const 256))) (call $print)"
    );
    program(&[(&sizes, "i32 i32"), (&get, "i32 i32")], &body)
}

#[test]
fn whatever_follows_the_file_goes_to_the_program() {
    let text = print_strings("args");
    let (_, output, _) = run_with(&[("p", text.as_bytes())], &["run", "p", "--time", "ü x", "-h"]);
    assert_eq!(output, "p\0--time\0ü x\0-h\0");
}

#[test]
fn the_environment_is_passed_on() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("p"), print_strings("environ")).unwrap();
    // qemu finds the C library through this variable, and Wine adds some of its own.
    let kept = std::env::vars_os().filter(|(name, _)| name == "QEMU_LD_PREFIX");
    let (_, output, _) = outcome(
        idom_wasm().current_dir(&dir).env_clear().envs(kept).env("A", "b=c").args(["run", "p"]),
    );
    if cfg!(windows) || crate::cross::is_emulated() {
        assert!(output.split('\0').any(|variable| variable == "A=b=c"), "{output}");
    } else {
        assert_eq!(output, "A=b=c\0");
    }
}

#[test]
fn unknown_calls_and_wild_pointers_give_error_numbers() {
    for (name, arg, errno) in
        [("sock_shutdown", 0, 52), ("random_get", 65_535, 21), ("random_get", 65_534, 0)]
    {
        let text = program(
            &[(name, "i32 i32")],
            &format!("(call $ok (call ${name} (i32.const {arg}) (i32.const 2)))"),
        );
        assert_eq!(run_with(&[("p", text.as_bytes())], &["run", "p"]).0, errno);
    }
}

#[test]
fn files_can_be_read_only_under_the_directory() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name| dir.path().join(name);
    fs::create_dir_all(at("root/sub")).unwrap();
    fs::write(at("root/inside"), "inside").unwrap();
    fs::write(at("outside"), "outside").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside", at("root/link")).unwrap();
    let cat = |path: &str, open_flags: u32| {
        let imports =
            [("path_open", "i32 i32 i32 i32 i32 i64 i64 i32 i32"), ("fd_read", "i32 i32 i32 i32")];
        let body = format!(
            "(call $ok (call $path_open (i32.const 3) (i32.const 1) (i32.const 1024) (i32.const {})
                (i32.const {open_flags}) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 12)))
             (call $ok (call $fd_read (i32.load (i32.const 12)) (i32.const 0) (i32.const 1) (i32.const 4)))
             (call $print)",
            path.len()
        );
        fs::write(at("p"), program(&imports, &body) + &format!("(data (i32.const 1024) {path:?})"))
            .unwrap();
        let (status, output, _) =
            outcome(idom_wasm().current_dir(&dir).args(["run", "--dir", "root", "p"]));
        (status, output)
    };
    assert_eq!(cat("sub/../inside", 0), (0, "inside".into()));
    assert_eq!(cat("absent", 0), (44, "".into()));
    let link = cfg!(unix).then_some("link");
    for path in
        ["../outside", "sub/../../outside", at("outside").to_str().unwrap()].into_iter().chain(link)
    {
        assert_eq!(cat(path, 0), (63, "".into()), "{path}");
    }
    let truncate = 8;
    assert_eq!(cat("inside", truncate), (69, "".into()));
    assert_eq!(fs::read(at("root/inside")).unwrap(), b"inside");
}

#[test]
#[ignore = "needs clang and wasi-libc"]
fn the_c_library_works() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name| dir.path().join(name);
    fs::create_dir_all(at("root/many")).unwrap();
    for index in 0..500 {
        fs::write(at("root/many").join(format!("file number {index}")), "").unwrap();
    }
    fs::write(at("root/digits"), "0123456789").unwrap();
    fs::write(at("input"), "20 22").unwrap();
    let mut clang = std::process::Command::new("clang");
    clang.args(["--target=wasm32-wasi", "--sysroot=/usr", "-O1", "-o"]).arg(at("p.wasm"));
    assert_eq!(outcome(clang.arg("tests/wasm/libc.c")), (0, "".into(), "".into()));
    let mut command = idom_wasm();
    command.current_dir(&dir).stdin(fs::File::open(at("input")).unwrap());
    let result = outcome(command.args(["run", "--dir", "root", "p.wasm", "digits"]));
    assert_eq!(result, (3, "sum 42, 502 entries\n".into(), "done\n".into()));
}
