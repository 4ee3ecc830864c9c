//! The command line.

use crate::run_with;

fn run(options: &[&str], text: &str) -> (i32, String, String) {
    run_with(&[("é.wat", text.as_bytes())], &[&["run"], options, &["é.wat"]].concat())
}

const EXITS_WITH_42_PLUS_AN_IMPORT: &str = r#"
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (import "env" "mystery" (func $mystery (result f64 i32)))
    (func (export "_start") call $mystery i32.const 42 i32.add call $exit unreachable)"#;

#[test]
fn unknown_imports_are_named_or_stubbed() {
    let refusal = "error: é.wat: unknown import: `mystery` from `env`\n";
    assert_eq!(run(&[], EXITS_WITH_42_PLUS_AN_IMPORT), (1, "".into(), refusal.into()));
    assert_eq!(run(&["--stub-imports"], EXITS_WITH_42_PLUS_AN_IMPORT), (42, "".into(), "".into()));
}

#[test]
fn each_engine_runs_vectors() {
    let text = r#"
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (import "env" "zeros" (func $zeros (result v128)))
        (func (export "_start")
            (call $exit (i32x4.bitmask (i32x4.lt_s (call $zeros) (v128.const i32x4 1 0 -1 1)))))"#;
    for engine in ["--check-allocation", "--baseline-cpu", "--interpret"] {
        assert_eq!(run(&[engine, "--stub-imports"], text), (0b1001, "".into(), "".into()));
    }
}

#[test]
fn a_trap_is_status_134_and_the_times_come_last() {
    let (status, _, errors) = run(&["--time"], r#"(func $main (export "_start") call $main)"#);
    let (message, times) = errors.split_once('\n').unwrap();
    assert_eq!((status, message), (134, "trap: call stack exhausted, in `main`"));
    let (compile, run) = times.strip_prefix("compile_ms=").unwrap().split_once(" run_ms=").unwrap();
    assert!(compile.parse::<f64>().unwrap() > 0.0 && run.trim_end().parse::<f64>().unwrap() > 0.0);
}

#[test]
fn a_binary_runs_and_so_does_text_with_a_mark_and_crlf() {
    let text = "\u{feff};; comment\r\n(func (export \"_start\")\r\n\tnop)\r\n";
    assert_eq!(run(&[], text), (0, "".into(), "".into()));
    let binary = idom_wasm::assemble(text).unwrap();
    assert_eq!(run_with(&[("a.wasm", &binary)], &["run", "a.wasm"]), (0, "".into(), "".into()));
}

#[test]
fn bad_files_get_a_message() {
    for (contents, wanted) in [
        (&b"(func\n  oops)"[..], "a:2:3"),
        (b"\0asm\x01\0\0\0\x01\x7f", "a: invalid module: unexpected end"),
        (b"\xff\xfe(\0", "neither a WebAssembly binary nor UTF-8 text"),
        (b"(func (result i32))", "a: invalid module: type mismatch"),
        (b"(func (param v128) (drop (i32x4.relaxed_trunc_f32x4_s (local.get 0))))", "relaxed SIMD"),
        (b"(module)", "exports no function `_start`"),
    ] {
        let (status, _, errors) = run_with(&[("a", contents)], &["run", "a"]);
        assert!(status == 1 && errors.contains(wanted), "{errors}");
    }
}

#[test]
fn scripts_are_counted_together() {
    let good = br#"(module (global (export "g") i32 (i32.const 1)))
        (assert_return (get "g") (i32.const 1))"#;
    let files = [("good", &good[..]), ("bad", b"\n(invoke \"f\")")];
    assert_eq!(
        run_with(&files, &["wast", "good", "good"]),
        (0, "2 passed, 0 failed\n".into(), "".into())
    );
    let (status, output, _) = run_with(&files, &["wast", "bad", "absent", "good"]);
    assert_eq!(status, 1);
    assert!(output.starts_with("bad:2: there is no module\nabsent: "), "{output}");
    assert!(output.ends_with("\n1 passed, 2 failed\n"), "{output}");
}

#[test]
fn fuel_stops_an_endless_loop_and_lets_a_short_one_end() {
    let counting_to = |limit: i32| {
        format!(
            r#"(func $main (export "_start") (local i64) (loop
                (br_if 0 (i64.ne (local.tee 0 (i64.add (local.get 0) (i64.const 1))) (i64.const {limit})))))"#
        )
    };
    assert_eq!(run(&["--fuel", "1000"], &counting_to(100)), (0, "".into(), "".into()));
    let trap = "trap: out of fuel, in `main`\n";
    assert_eq!(run(&["--fuel", "1000"], &counting_to(-1)), (134, "".into(), trap.into()));
    assert_eq!(run(&["--fuel", "0"], &counting_to(1)), (134, "".into(), trap.into()));
}
