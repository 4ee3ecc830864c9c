//! Runs the `idom-lox` binary as a user does.
//!
//! A program in `programs/` says what it should do in comments, as those of the book's suite do.

#[path = "../../../tests/system/cross.rs"]
mod cross;

use std::fmt::Write;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::NamedTempFile;

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    stdout: String,
    stderr: String,
    status: i32,
}

fn prints(stdout: &str) -> Outcome {
    Outcome { stdout: stdout.to_owned(), ..Outcome::default() }
}

fn fails(status: i32, stderr: &str) -> Outcome {
    Outcome { stderr: format!("{stderr}\n"), status, ..Outcome::default() }
}

fn lox() -> Command {
    cross::program(env!("CARGO_BIN_EXE_idom-lox"))
}

fn outcome(command: &mut Command) -> Outcome {
    let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8_lossy(bytes).into());
    let status = output.status.code().unwrap_or_else(|| panic!("{command:?}: {}", output.status));
    Outcome { stdout: text(&output.stdout), stderr: text(&output.stderr), status }
}

fn saved(source: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    file
}

fn run(source: impl AsRef<[u8]>) -> Outcome {
    outcome(lox().arg(saved(source).path()))
}

/// `count` pieces of text, with `separator` between them.
fn list(count: usize, separator: &str, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect::<Vec<_>>().join(separator)
}

fn programs_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let (mut pending, mut files) = (vec![folder.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "lox") {
            files.push(path);
        }
    }
    assert!(!files.is_empty(), "no programs in {}", folder.display());
    files
}

/// Checks that `file` does what its comments say, with and without constant collection.
fn check(file: &Path) {
    let mut expected = Outcome::default();
    for (line, text) in (1..).zip(fs::read_to_string(file).unwrap().lines()) {
        let after = |marker| text.split_once(marker).map(|(_, rest)| rest);
        if let Some(output) = after("// expect:") {
            writeln!(expected.stdout, "{}", output.strip_prefix(' ').unwrap_or(output)).unwrap();
        } else if let Some(message) = after("// expect runtime error: ") {
            (expected.stderr, expected.status) = (format!("{message}\n[line {line}] in "), 70);
        } else if let Some(rest) = after("// Error") {
            writeln!(expected.stderr, "[line {line}] Error{rest}").unwrap();
            expected.status = 65;
        } else if let Some(rest) = after("// [line ").or(after("// [c line ")) {
            writeln!(expected.stderr, "[line {rest}").unwrap();
            expected.status = 65;
        }
    }
    for flags in [&[][..], &["--stress-gc"]] {
        let mut found = outcome(lox().args(flags).arg(file));
        if expected.status == 70 && found.stderr.starts_with(&expected.stderr) {
            found.stderr.truncate(expected.stderr.len());
        }
        assert_eq!(found, expected, "{} {flags:?}", file.display());
    }
}

#[test]
fn each_program_does_what_its_comments_say() {
    programs_in("tests/programs").iter().for_each(|file| check(file));
}

#[test]
#[ignore = "needs the Lox programs in ../shared/lox"]
fn the_books_suite_passes() {
    programs_in("../../../shared/lox/tests").iter().for_each(|file| check(file));
}

#[test]
fn each_run_time_error_has_its_message() {
    let prelude = "class A { m(x) {} } class B < A { s() { super.m(); } t() { super.z; } }";
    for (source, message) in [
        ("-nil;", "Operand must be a number."),
        ("1 <= true;", "Operands must be numbers."),
        ("A() * A();", "Operands must be numbers."),
        ("1 + \"a\";", "Operands must be two numbers or two strings."),
        ("\"a\" + nil;", "Operands must be two numbers or two strings."),
        ("x; var x = 1;", "Undefined variable 'x'."),
        ("x = 1;", "Undefined variable 'x'."),
        ("f(); fun f() {}", "Undefined variable 'f'."),
        ("A().x;", "Undefined property 'x'."),
        ("A().x = 1; A().x();", "Undefined property 'x'."),
        ("nil.x;", "Only instances have properties."),
        ("A.m;", "Only instances have properties."),
        (
            "for (var i = 0; i < 2; i = i + 1) { var m = A().m; if (i == 1) m(); }",
            "Expected 1 arguments but got 0.",
        ),
        ("true.x = 1;", "Only instances have fields."),
        ("false.m();", "Only instances have methods."),
        ("A()();", "Can only call functions and classes."),
        ("var a = A(); a.m = 1; a.m(1);", "Can only call functions and classes."),
        ("A(1);", "Expected 0 arguments but got 1."),
        ("(A().m)(1, 2);", "Expected 1 arguments but got 2."),
        ("fun f(a) {} f();", "Expected 1 arguments but got 0."),
        ("var n = 0; class C < n {}", "Superclass must be a class."),
    ] {
        let expected = fails(70, &format!("{message}\n[line 1] in script"));
        assert_eq!(run(format!("{prelude} {source}")), expected, "{source}");
    }
    for (method, message) in
        [("s", "Expected 1 arguments but got 0."), ("t", "Undefined property 'z'.")]
    {
        let expected = format!("{message}\n[line 1] in {method}()\n[line 2] in script");
        assert_eq!(run(format!("{prelude}\nB().{method}();")), fails(70, &expected));
    }
}

#[test]
fn a_stack_trace_has_every_lox_frame_and_no_other() {
    let source = "fun down(n) {
        if (n == 0) return -nil;
        return down(n - 1);
    }
    class A {
        init() { var bound = this.m;
            bound(); }
        m() { down(2); }
    }
    A(
    );";
    let trace = "Operand must be a number.
[line 2] in down()
[line 3] in down()
[line 3] in down()
[line 8] in m()
[line 7] in init()
[line 11] in script";
    assert_eq!(run(source), fails(70, trace));
}

#[test]
fn endless_recursion_overflows_even_where_it_compiles_or_allocates() {
    for (source, name) in
        [("fun f() {\nreturn f(); } f();", "f"), ("class A { init() {\nA(); } } A();", "init")]
    {
        let Outcome { stderr, status, .. } = run(source);
        let frame = format!("[line 2] in {name}()\n");
        assert!(stderr.starts_with(&format!("Stack overflow.\n{frame}{frame}")), "{stderr}");
        assert_eq!(status, 70);
    }
    // Every 100 levels, a deeply nested function is called for the first time.
    let nested = format!("{}n", "-".repeat(100));
    let functions = list(400, "\n", |i| {
        format!("fun f{i}(n) {{ if (n > 0) f{i}(n - 1); else f{}({nested} + 100); }}", i + 1)
    });
    let file = saved(functions + "f0(0);");
    let Outcome { stderr, status, .. } = outcome(lox().arg("--stress-gc").arg(file.path()));
    assert_eq!((stderr.lines().next(), status), (Some("Stack overflow."), 70));
}

#[test]
fn a_function_may_have_255_parameters_and_no_more() {
    let (params, args) = (
        |count| list(count, ", ", |i| format!("p{i}")),
        |count| list(count, ", ", |i| format!("{i}")),
    );
    let (p, a) = (params(255), args(255));
    let source = format!(
        "fun f({p}) {{ print p0 + p254; }} f({a});
         class A {{ init({p}) {{ print p253; }} }} var bound = A({a}).init; bound({a});"
    );
    assert_eq!(run(source), prints("254\n253\n253\n"));
    assert_eq!(
        run(format!("fun f({}) {{}}", params(256))),
        fails(65, "[line 1] Error at 'p255': Can't have more than 255 parameters.")
    );
    assert_eq!(
        run(format!("f({});", args(256))),
        fails(65, "[line 1] Error at '255': Can't have more than 255 arguments.")
    );
}

#[test]
fn the_limits_of_bytecode_do_not_apply() {
    let locals = list(300, " ", |i| format!("var v{i} = {i}.5;"));
    let sum = list(300, " + ", |i| format!("v{i}"));
    let source =
        format!("fun f() {{ {locals} fun g() {{ return {sum}; }} return g; }} print f()();");
    assert_eq!(run(source), prints("45000\n"));
}

#[test]
fn a_site_may_meet_more_classes_than_its_cache_holds() {
    let classes = list(70, " ", |i| {
        let padding = list(i % 3, " ", |pad| format!("this.pad{pad} = 0;"));
        format!("class C{i} {{ init() {{ {padding} this.x = {i}; }} m() {{ return {i}; }} }}")
    });
    let sum = list(70, " + ", |i| format!("visit(C{i}())"));
    let visit = "fun visit(o) { o.x = o.x + o.m(); return o.x + (o.m)(); }";
    let source = format!("{classes} {visit} for (var i = 0; i < 2; i = i + 1) print {sum};");
    assert_eq!(run(source), prints("7245\n7245\n"));
}

#[test]
fn a_long_chain_of_assignments_does_not_pass_for_numbers() {
    let variables = list(40, " ", |i| format!("var v{i} = 0;"));
    let shifts = list(39, " ", |i| format!("v{i} = v{};", i + 1));
    let source = format!(
        "{variables} for (var i = 0; i < 40; i = i + 1) {{ {shifts} v39 = nil; }} print v0;"
    );
    assert_eq!(run(source), prints("nil\n"));
}

#[test]
fn deep_nesting_runs_or_is_refused() {
    let nest = |open: &str, inner, close: &str, depth| {
        format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    assert_eq!(run(format!("print {};", nest("(1 + ", "1", ")", 5000))), prints("5001\n"));
    assert_eq!(run(format!("print {};", nest("", "1", " + 1", 20_000))), prints("20001\n"));
    assert_eq!(run(nest("if (true) {", "print 1;", "}", 2000)), prints("1\n"));
    for open in ["(", "{", "fun f() {"] {
        let Outcome { stderr, status, .. } = run(open.repeat(100_001));
        assert!(stderr.ends_with(": Can't nest more than 100000 levels.\n"), "{open}");
        assert_eq!((stderr.lines().count(), status), (1, 65));
    }
}

#[test]
fn a_file_runs_the_same_however_it_was_saved() {
    let source = "// A comment.\nprint \"é\nß\";\n-nil;\n";
    let error = fails(70, "Operand must be a number.\n[line 4] in script");
    let expected = Outcome { stdout: "é\nß\n".to_owned(), ..error };
    for text in [source.to_owned(), source.replace('\n', "\r\n"), format!("\u{feff}{source}")] {
        assert_eq!(run(text), expected);
    }
    assert_eq!(run(""), prints(""));
    assert_eq!(run("// Only a line feed ends a comment.\rprint 1;\nprint 2;"), prints("2\n"));
    assert_eq!(run(b"\n\xff\0;"), fails(65, "[line 2] Error: Unexpected character."));
    let latin = saved(b"// \xe9\nprint \"\xe9\" + \"\0\";");
    assert_eq!(lox().arg(latin.path()).output().unwrap().stdout, b"\xe9\0\n");
}

#[test]
fn wrong_arguments_and_missing_files_are_reported() {
    let (usage, missing) = (outcome(&mut lox()), outcome(lox().arg("missing.lox")));
    assert_eq!((usage.status, missing.status), (64, 74));
    assert!(usage.stderr.starts_with("usage: "));
    assert!(missing.stderr.starts_with("idom-lox: missing.lox: "));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let file = saved("while (true) print 1;");
    let command = lox().arg(file.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = command.unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn garbage_is_freed() {
    // More strings than the heap can hold are in a list, whose start has gone out of scope. A
    // closure captured that, and has gone too.
    let source = "class Node {}
    var text = \"0123456789abcdef\";
    for (var i = 0; i < 16; i = i + 1) text = text + text;
    var last;
    { var first = Node(); fun get() { return first; } last = get(); }
    for (var i = 0; i < 600; i = i + 1) {
        last = last.next = Node();
        last.text = text = text + \".\";
    }
    print \"done\";";
    assert_eq!(run(source), prints("done\n"));
}
