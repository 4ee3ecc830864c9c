//! Runs the `idom-bril` binary as a user does.

#[path = "../../../tests/system/cross.rs"]
mod cross;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::NamedTempFile;

fn bril(file: &Path) -> Command {
    let mut command = cross::program(env!("CARGO_BIN_EXE_idom-bril"));
    command.arg(file);
    command
}

fn saved(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn run(text: impl AsRef<[u8]>, args: &[&str]) -> Output {
    bril(saved(text).path()).args(args).output().unwrap()
}

#[track_caller]
fn assert_prints(output: Output, expected: &str) {
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    assert!(output.status.success());
}

#[track_caller]
fn assert_fails(output: Output, reason: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.starts_with("idom-bril: ") && message.contains(reason), "{reason}: {message}");
    assert_eq!(output.status.code(), Some(1));
}

const TRIANGLE: &str = "# Adds up 1 to n.
@main(n: int) {
  sum: int = call@triangle n;
  mark: char = const '#';
  print sum mark;
}
@triangle(n: int): int {
  sum: int = const 0;
  one: int = const 1;
.test:
  done: bool = lt n one; # a comment
  br done .end .step;
.step:
  sum: int = add sum n;
  n: int = sub n one;
  jmp .test;
.end:
  ret sum;
  print sum;
}
";

#[test]
fn a_file_runs_the_same_however_it_was_saved() {
    for text in [
        TRIANGLE.to_owned(),
        TRIANGLE.replace('\n', "\r\n"),
        TRIANGLE.replace('\n', "\r"),
        TRIANGLE.replace('\n', " \n\n"),
        TRIANGLE.replace(' ', "\t"),
        TRIANGLE.replace("sum", "合計").replace("step", "e\u{301}tape").replace("triangle", "Δ"),
        TRIANGLE.trim_end().to_owned(),
        format!("\u{feff}{TRIANGLE}"),
    ] {
        assert_prints(run(text, &["100"]), "5050 #\n");
    }
    assert_fails(run(b"\xff\xfe@\0", &[]), "UTF-8");
}

#[test]
fn a_profile_counts_the_instructions_that_run() {
    let output = bril("--profile".as_ref()).arg(saved(TRIANGLE).path()).arg("3").output().unwrap();
    // 3 in `@main`; in `@triangle` 2 to start, 4 tests of 2, 3 steps of 3, and `ret`.
    assert_eq!(String::from_utf8_lossy(&output.stderr), "total_dyn_inst: 23\n");
    assert_eq!(output.stdout, b"6 #\n");
    assert_fails(bril("--profile".as_ref()).output().unwrap(), "usage");
}

#[test]
fn arguments_are_read_by_type() {
    let echo = "@main(i: int, b: bool, f: float, c: char) { print i b f c; }";
    assert_prints(run(echo, &["-7", "true", "2", "é"]), "-7 true 2.00000000000000000 é\n");
    assert_fails(run(echo, &["1"]), "takes 4, not 1");
    assert_fails(run(echo, &["1", "yes", "2", "c"]), "`b: bool` cannot be \"yes\"");
}

#[test]
fn floats_print_with_an_exponent_only_at_the_extremes() {
    let args = ["-0", "1e10", "-0.00000000001", "NaN", "-inf"];
    let printed =
        "-0.00000000000000000 1.00000000000000000e+10 -9.99999999999999939e-12 NaN -Infinity\n";
    let echo = "@main(a: float, b: float, c: float, d: float, e: float) { print a b c d e; }";
    assert_prints(run(echo, &args), printed);
}

#[test]
fn division_wraps_and_a_fault_names_its_line() {
    let divide = "@main(a: int, b: int) {\n  print a;\n  q: int = div a b;\n  print q;\n}";
    let min = &i64::MIN.to_string();
    assert_prints(run(divide, &[min, "-1"]), &format!("{min}\n{min}\n"));
    assert_prints(run(divide, &["-7", "2"]), "-7\n-3\n");
    let output = run(divide, &["1", "0"]);
    assert_eq!(output.stdout, b"1\n");
    assert_fails(output, ":3:3: division by zero");
}

#[test]
fn an_unset_variable_is_a_fault_only_on_the_path_that_runs() {
    let maybe = "@main(c: bool) { br c .set .use; .set: x: int = const 4; .use: print x; }";
    assert_prints(run(maybe, &["true"]), "4\n");
    assert_fails(run(maybe, &["false"]), "read before it is set");
}

#[test]
fn memory_faults_are_errors() {
    let with_memory = |body: &str, n: &str| {
        let start = "two: int = const 2; p: ptr<int> = alloc two; q: ptr<int> = ptradd p n;";
        run(format!("@main(n: int) {{ {start} {body} }}"), &[n])
    };
    let churn = "free p; one: int = const 1; .again: r: ptr<int> = alloc two; store r n;
        n: int = sub n one; done: bool = lt n one; br done .end .free; .free: free r; jmp .again;
        .end: x: int = load p;";
    assert_prints(with_memory("store q two; x: int = load q; print x; free p;", "1"), "2\n");
    assert_prints(with_memory("free p;", "-5"), "");
    for (body, n, reason) in [
        ("store q n;", "2", "out of bounds"),
        ("x: int = load q;", "-1", "out of bounds"),
        ("store q n;", "4294967296", "a pointer may move"),
        ("store p n; x: int = load q;", "1", "before anything is stored"),
        ("r: ptr<ptr<int>> = alloc n; s: ptr<int> = load r;", "1", "before anything is stored"),
        ("store p n; free p; x: int = load p;", "0", "has been freed"),
        ("free p; r: ptr<int> = alloc two; store p n;", "0", "has been freed"),
        (churn, "256", "has been freed"),
        ("free p; free q;", "0", "has been freed"),
        ("free q;", "1", "the start of an allocation"),
        ("", "0", "1 of its allocations not freed"),
        ("r: ptr<int> = alloc n;", "0", "cannot allocate 0"),
        ("r: ptr<int> = alloc n;", "-1", "cannot allocate -1"),
    ] {
        assert_fails(with_memory(body, n), reason);
    }
}

#[test]
fn other_run_time_faults_are_errors() {
    assert_fails(run("@main { call @main; }", &[]), "stack overflow");
    assert_fails(run("@main { x: int = call @f; } @f: int {}", &[]), "without returning");
    for code in ["-1", "55296", "57343", "1114112"] {
        assert_fails(run("@main(i: int) { c: char = int2char i; }", &[code]), "not a Unicode");
    }
}

#[test]
fn malformed_programs_are_refused_with_the_cause() {
    for (text, reason) in [
        ("", "there is no `@main`"),
        ("@main {", "1:8: expected an instruction, a label or `}`, but the file ends"),
        ("@main { x = const 1; }", "expected `:` and a type"),
        ("@main { x: int = const 9223372036854775808; }", "a constant of type `int`"),
        ("@main { x: char = const 'ab'; }", "a constant of type `char`"),
        ("@main { x: ptr<int = alloc x; }", "expected `>`"),
        ("@main { print x; }", "nothing sets `x`"),
        ("@main { jmp .away; }", "there is no label `.away`"),
        ("@main { .a: .a: }", "`.a` is defined twice"),
        ("@main {} @main {}", "`@main` is defined twice"),
        ("@main {} @f(a: int, a: int) {}", "two parameters"),
        ("@main { call @f; }", "there is no function `@f`"),
        ("@main { speculate; }", "there is no operation `speculate`"),
        ("@main { x: int = const 1; x: bool = const true; }", "and as `int` before"),
        ("@main { x: int = const 1; y: bool = add x x; }", "`add` gives `int`"),
        ("@main { x: int = const 1; ret x; }", "takes (), but is given (int)"),
        ("@main { x: int = const 1; y: int = load x; }", "takes a pointer first"),
        ("@main { x: int = const 1; p: ptr<int> = id x; }", "takes (ptr<int>)"),
        ("@main { x: int = call @main; }", "gives nothing"),
    ] {
        assert_fails(run(text, &[]), reason);
    }
    assert_fails(bril("no/such.bril".as_ref()).output().unwrap(), "no/such.bril: ");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let file = saved("@main { x: int = const 1; .again: print x; jmp .again; }");
    let mut child =
        bril(file.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    assert_prints(child.wait_with_output().unwrap(), "");
}

/// The `.bril` files in `folder` of the Bril project's test data, and in the folders below it.
fn suite(folder: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/bril");
    let (mut pending, mut files) = (vec![root.join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "bril") {
            files.push(path);
        }
    }
    assert!(!files.is_empty(), "no programs in {}", root.join(folder).display());
    files
}

/// The arguments in the `# ARGS:` comment of `file`.
fn its_args(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let args = text.lines().find_map(|line| line.split_once('#')?.1.trim().strip_prefix("ARGS:"));
    args.unwrap_or("").split_whitespace().map(String::from).collect()
}

fn with_its_args(file: &Path) -> Command {
    let mut command = bril(file);
    command.args(its_args(file));
    command
}

#[test]
#[ignore = "needs the Bril programs in ../shared/bril"]
fn the_bril_suite_prints_what_is_expected() {
    for file in suite("programs") {
        println!("{}", file.display());
        let expected = fs::read_to_string(file.with_extension("out")).unwrap();
        assert_prints(with_its_args(&file).output().unwrap(), &expected);
    }
}

#[test]
#[ignore = "needs the Bril programs in ../shared/bril"]
fn the_bril_suite_of_errors_fails_cleanly() {
    for file in suite("errors") {
        assert_fails(with_its_args(&file).output().unwrap(), &format!("{}:", file.display()));
    }
}

#[test]
#[ignore = "needs the Bril programs in ../shared/bril"]
fn the_bril_suite_runs_as_many_instructions_as_its_profiles_say() {
    let mut files = suite("programs");
    files.retain(|file| file.with_extension("prof").exists());
    assert!(!files.is_empty());
    for file in &files {
        let output = bril("--profile".as_ref()).arg(file).args(its_args(file)).output();
        let output = output.unwrap();
        let expected = |extension| fs::read_to_string(file.with_extension(extension)).unwrap();
        let profile = String::from_utf8_lossy(&output.stderr);
        assert_eq!(profile.trim_end(), expected("prof").trim_end(), "{}", file.display());
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected("out"), "{}", file.display());
    }
    println!("{} profiles match", files.len());
}
