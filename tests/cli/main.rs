//! The `idom` command, run as a user runs it.

mod explain;

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

const SUM: &str = include_str!("sum.idom");
const UNDOMINATED: &str = include_str!("undominated.idom");

fn spawn(args: &str, input: impl AsRef<[u8]>) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_idom"));
    command.args(args.split(' ')).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli"));
    let pipes = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = pipes.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child
}

/// The exit status, standard output and standard error.
fn finish(child: Child) -> (Option<i32>, String, String) {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[track_caller]
fn output(args: &str, input: &str) -> String {
    let (status, out, err) = finish(spawn(args, input));
    assert_eq!((status, &*err), (Some(0), ""));
    out
}

#[track_caller]
fn complaint(args: &str, input: impl AsRef<[u8]>) -> String {
    let (status, _, err) = finish(spawn(args, input));
    assert_eq!(status, Some(1), "{err}");
    err
}

fn main_of(params: &str, body: &str) -> String {
    format!("idom 1\nimport @print(i64)\nfn @main{params} {{\n    {body}\n}}\n")
}

#[test]
fn help_names_each_subcommand() {
    let help = output("--help", "");
    for subcommand in ["check", "run", "fmt", "opt", "asm", "remarks", "explain", "obj", "dot"] {
        assert!(help.contains(&format!("  {subcommand} ")), "{help}");
        assert!(output(&format!("{subcommand} --help"), "").contains("standard input"));
    }
    assert_eq!(finish(spawn("opt sum.idom --passes nothing", "")).0, Some(2));
}

#[test]
fn check_is_silent_about_a_good_file() {
    assert_eq!(output("check sum.idom", ""), "");
}

#[test]
fn asm_shows_machine_code_beside_the_ir() {
    let text = output("asm -", &main_of("(%x: i64) -> i64", "%y: i64 = not %x\nreturn %y"));
    assert!(text.contains("not rax") && text.contains("; %y: i64 = not %x"), "{text}");
}

#[test]
fn remarks_name_the_lines_of_the_file() {
    let text = output("remarks sum.idom", "");
    let is_about_loop = |line: &str| line.contains("in `sum_below`: the loop is vectorised");
    assert!(
        text.lines().any(|line| line.starts_with("sum.idom:") && is_about_loop(line)),
        "{text}"
    );
}

#[test]
fn obj_writes_an_object_or_says_why_not() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/command.o");
    let mut command = Command::new(env!("CARGO_BIN_EXE_idom"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embed/objects/ours.idom");
    assert!(command.args(["obj", source, "-o", path]).status().unwrap().success());
    assert!(std::fs::read(path).unwrap().starts_with(b"\x7fELF"));
    assert!(complaint("obj - -o no/such.o", "idom 1").contains("cannot write no/such.o"));
}

#[test]
fn asm_and_obj_take_a_target() {
    let square = main_of("(%x: i64) -> i64", "%y: i64 = mul %x, %x\nreturn %y");
    assert!(output("asm - --target arm64-apple-macos", &square).contains("mul x0, x0, x0"));
    assert!(output("asm - --target x86_64-pc-windows-msvc", &square).contains("imul"));
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/target.o");
    for (target, machine) in [("aarch64-linux-gnu", 183), ("x86_64-linux-gnu", 62)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idom"));
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embed/objects/ours.idom");
        assert!(
            command
                .args(["obj", source, "--target", target, "-o", path])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(std::fs::read(path).unwrap()[18], machine);
    }
    let said = complaint("obj - --target aarch64-apple-darwin -o never.o", &square);
    assert!(said.contains("object files are ELF"), "{said}");
    assert_eq!(finish(spawn("asm sum.idom --target riscv64-linux-gnu", "")).0, Some(2));
}

#[test]
fn run_takes_arguments_and_prints_results() {
    let echo = main_of("(%a: bool, %b: i8, %c: f32) -> (f32, i8, bool)", "return %c, %b, %a");
    let first =
        "%0: i64 = const 0\n%1: ref mut f64 = element %xs, %0\n%2: f64 = read %1\nreturn %2";
    let first = main_of("(%xs: slice mut f64) -> f64", first);
    for run in ["run", "run --interpret"] {
        assert_eq!(output(&format!("{run} sum.idom 1,2,300"), ""), "sum: 3\n");
        assert_eq!(output(&format!("{run} - -f sum_below -- -7,0x10,-2 -3"), SUM), "-7\n");
        assert_eq!(output(&format!("{run} - true 255 -1.5"), &echo), "-1.5\n-1\ntrue\n");
        assert_eq!(output(&format!("{run} - 2.5,inf"), &first), "2.5\n");
    }
}

#[test]
fn run_takes_and_prints_vectors_and_wide_integers() {
    let params = "(%v: i8x4, %n: i128, %m: boolx2) -> (boolx2, i128, i8x4)";
    let echo = main_of(params, "return %m, %n, %v");
    let first = "%0: i64 = const 0\n%1: ref i128 = element %xs, %0\n%2: i128 = read %1\nreturn %2";
    let first = main_of("(%xs: slice i128) -> i128", first);
    for run in ["run --interpret", "run"] {
        assert_eq!(
            output(&format!("{run} - 1,2,3,255 {} [true,false]", i128::MIN), &echo),
            format!("[true, false]\n{}\n[1, 2, 3, -1]\n", i128::MIN)
        );
        assert_eq!(output(&format!("{run} - {},2", u128::MAX - 1), &first), "-2\n");
    }
    let error = complaint("run - 1,2 0 true,true", &echo);
    assert!(error.contains("`i8x4` takes 4 values, and `1,2` has 2"), "{error}");
}

#[test]
fn raw_pointers_run_only_with_leave() {
    let body = "%p: ptr = data_address @n\n    %n: i8 = load %p\n    return %n";
    let raw = main_of("() -> i8", body) + "data mut @n: [i8; 1] = [9]";
    assert_eq!(output("run - --unsafe", &raw), "9\n");
    insta::assert_snapshot!(complaint("run -", raw));
}

#[test]
fn fmt_is_a_fixed_point_however_the_file_was_saved() {
    let canonical = output("fmt sum.idom", "");
    assert_eq!(output("fmt -", &canonical), canonical);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', " \r\n"));
    assert_eq!(output("fmt -", &saved(SUM).replace("    ", "\t")), canonical);
    let words = |text: String| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let (clean, awkward) = (UNDOMINATED.to_owned(), saved(UNDOMINATED));
    assert_eq!(words(complaint("check -", awkward)), words(complaint("check -", clean)));
}

#[test]
fn opt_applies_its_passes_and_keeps_the_meaning() {
    let optimised = output("opt sum.idom", "");
    assert!(!optimised.contains("call @successor") && !optimised.contains("mul"), "{optimised}");
    assert_eq!(output("run - 1,2,300", &optimised), "sum: 3\n");
    let metered = output("opt sum.idom --passes remove-dead-code,meter", "");
    assert!(metered.contains("call @successor"), "{metered}");
    assert_eq!(output("run - -f successor --fuel 3 1", &metered), "2\n");
    assert!(complaint("run - -f successor --fuel 2 1", &metered).contains("out of fuel"));
}

#[test]
fn dot_draws_each_function_or_the_error() {
    assert_eq!(output("dot sum.idom", "").matches("digraph").count(), 3);
    insta::assert_snapshot!(output("dot sum.idom --dominators --function sum_below", ""));
    let (status, picture, err) = finish(spawn("dot undominated.idom", ""));
    assert_eq!((status, err), (Some(1), complaint("check undominated.idom", "")));
    assert_eq!(picture.matches("penwidth=2.5").count(), 2, "{picture}");
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_shows_awkward_names_as_text() {
    let mut idom = spawn("dot undominated.idom", "");
    let svg = Command::new("dot").arg("-Tsvg").stdin(idom.stdout.take().unwrap()).output().unwrap();
    idom.wait().unwrap();
    assert_eq!(String::from_utf8_lossy(&svg.stderr), "");
    let svg = String::from_utf8(svg.stdout).unwrap();
    assert!(svg.contains(r"&lt;eval&gt; &amp; \&quot;co\&quot;\n\\N&quot;(%größe"), "{svg}");
}

#[test]
fn errors_show_their_lines() {
    let divide = main_of("(%x: i32)", "%y: i32 = udiv %x, %x\n    return");
    let endless = main_of("()", "jump again\nagain:\n    jump again");
    let errors = [
        complaint("check undominated.idom", ""),
        complaint("check -", main_of("()", "%größe: i64 = konst 1")),
        complaint("check -", main_of("()", "call @print(")),
        complaint("check -", "idom 1\nfn @main() {\n"),
        complaint("check -", ""),
        complaint("check -", b"idom 1\n// gr\xf6\xdfe"),
        complaint("check missing.idom", ""),
        complaint("run - 0", &divide),
        complaint("run -", &divide),
        complaint("run - 1.5", &divide),
        complaint("run - -f other", &divide),
        complaint("run - --interpret --step-limit 10", endless),
        complaint("run -", main_of("()", "call @host()\n    return") + "import @host()"),
    ];
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn the_help_for_an_undefined_name_fits_its_kind() {
    let cases = [
        ("import c @no_such()", "no_such", "finds only the C functions"),
        ("declare @later()", "later", "give it a body"),
        ("import @host()", "host", "the only Rust import is `@print`"),
        ("import @print#2()", "print#2", "one `i64`, `f64`, `bool` or `slice i8`"),
    ];
    for (item, name, help) in cases {
        let text = main_of("()", &format!("call @{name}()\n    return")) + item;
        let said = complaint("run - --unsafe", text);
        assert!(said.contains(help), "{said}");
    }
}

#[test]
fn a_function_may_be_named_as_the_file_spells_it() {
    let give =
        |name: &str, n: i32| format!("fn {name}() -> i8 {{\n%0: i8 = const {n}\nreturn %0\n}}\n");
    let text = format!("idom 1\n{}{}{}", give("@main", 1), give("@\"@f\"", 2), give("@f", 3));
    for (name, result) in [("@main", "1\n"), ("@\"main\"", "1\n"), ("@f", "2\n"), ("f", "3\n")] {
        assert_eq!(output(&format!("run - -f {name}"), &text), result);
    }
    assert_eq!(output("dot - -f @main", &text), output("dot - -f main", &text));
    assert!(complaint("run - -f @other", &text).contains("no function `@other`"));
    assert!(complaint("run - -f @f#2", &text).contains("only the first"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_interpreter_traps_when_its_address_space_runs_out() {
    let values: String = (1..400).map(|n| format!("%{n}: i64 = const 0\n")).collect();
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/endless.idom");
    std::fs::write(path, main_of("()", &format!("call @main()\n{values}return"))).unwrap();
    let script = r#"ulimit -v 409600 && exec "$0" run --interpret "$1""#;
    let ran = Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_idom"), path]).output();
    let (ran, overflow) = (ran.unwrap(), idom::TrapKind::StackOverflow.to_string());
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.code() == Some(1) && said.contains(&overflow), "{said}");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let long = format!("idom 1\ndata @d: [i64; 100000] = [{}]", "1234,".repeat(100_000));
    let endless = "%0: i64 = const 0\njump again\nagain:\ncall @print(%0)\njump again";
    for (args, input) in [("fmt -", long), ("run -", main_of("()", endless))] {
        let mut child = spawn(args, input);
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(finish(child), (Some(0), String::new(), String::new()));
    }
}
