//! Object files, linked by `cc`.

use crate::support::{Outcome, assert_aborted, parse, run, scratch};
use crate::system::cross::{program, tool};
use idom::{Compiler, ErrorKind, Module};
use std::path::{Path, PathBuf};

const OURS: &str = include_str!("objects/ours.idom");
const EXPECTED: &str = "1: 2.5\n2: 7.0\nscaled 3.0 6\nunwound 1\n";

/// A directory with our object and the C program that calls it.
fn prepare(test: &str) -> PathBuf {
    let module = Module::parse(OURS, "ours.idom").unwrap_or_else(|error| panic!("{error}"));
    prepare_with(test, &module, include_str!("objects/main.c"))
}

/// A directory with `module` as `ours.o`, and `source` as `main.c`.
fn prepare_with(test: &str, module: &Module, source: &str) -> PathBuf {
    let directory = scratch(test);
    std::fs::write(directory.join("ours.o"), Compiler::new().object(module).unwrap()).unwrap();
    std::fs::write(directory.join("main.c"), source).unwrap();
    directory
}

fn cc(directory: &Path, args: &str) {
    run(tool("cc").args(args.split(' ')).current_dir(directory));
}

#[test]
fn an_executable_calls_c_and_is_called_from_it() {
    let directory = prepare("executable");
    for args in ["main.c ours.o -o main", "-no-pie main.c ours.o -o main"] {
        cc(&directory, args);
        assert_eq!(run(&mut program(directory.join("main"))), EXPECTED);
    }
    let trapped = program(directory.join("main")).arg("trap").output().unwrap();
    let line = 1 + OURS.lines().position(|line| line.contains("sdiv")).unwrap();
    assert_aborted(
        &trapped,
        &format!("trap: division by zero, in `divide` at ours.idom:{line}:5\n"),
    );
}

#[test]
fn a_shared_library_does_too_and_shows_only_its_exports() {
    let directory = prepare("library");
    cc(&directory, "-shared ours.o -o libours.so");
    cc(&directory, "main.c -L. -lours -Wl,-rpath,$ORIGIN -o main");
    assert_eq!(run(&mut program(directory.join("main"))), EXPECTED);
    let flags = ["-D", "--defined-only", "--format=just-symbols", "libours.so"];
    let symbols = run(tool("nm").args(flags).current_dir(&directory));
    assert_eq!(Vec::from_iter(symbols.lines()), ["apply", "divide", "report", "scale"]);
}

#[test]
fn vectors_wide_division_and_mul_add_link_with_the_c_runtime() {
    let module = Module::parse(include_str!("objects/wide.idom"), "wide.idom").unwrap();
    let directory = prepare_with("wide", &module, include_str!("objects/wide.c"));
    cc(&directory, "-shared ours.o -lm -o libours.so");
    for args in ["ours.o -lm", "-no-pie ours.o -lm", "-L. -lours -Wl,-rpath,$ORIGIN"] {
        cc(&directory, &format!("main.c {args} -o main"));
        let said = run(&mut program(directory.join("main")));
        let floats = "118.25: 64.5 49.5 36.5 25.5 16.5 9.5 4.5 1.5";
        assert_eq!(said, format!("3 1\n3 3\n3 0\n-0x1p-60\n{floats}"));
    }
}

#[test]
fn tail_calls_run_in_constant_stack_and_reach_c() {
    let words = "%b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %g: i64";
    let module = parse(&format!(
        "import c @labs(i64) -> i64
        export @count(i64) -> i64 = @narrow
        fn @narrow(%n: i64) -> i64 {{
            %one: i64 = const 1
            %to: ptr = func_address @wide
            tail_call_indirect %to(%n, %n, %n, %n, %n, %n, %one) as (i64, i64, i64, i64, i64, i64, i64) -> i64
        }}
        fn @wide(%n: i64, {words}) -> i64 {{
            %fewer: i64 = sub %n, %g
            %is_left: bool = sge %n, %g
            branch %is_left, again, done
        again:
            tail_call @narrow(%fewer)
        done:
            tail_call @labs(%fewer)
        }}"
    ));
    let source = "#include <stdio.h>
        long count(long);
        int main(void) { printf(\"%ld %ld\", count(10000000), count(-6)); }";
    let directory = prepare_with("tail_calls", &module, source);
    cc(&directory, "main.c ours.o -o main");
    assert_eq!(run(&mut program(directory.join("main"))), "1 7");
}

#[test]
fn the_line_table_leads_back_to_the_text() {
    let directory = prepare("lines");
    cc(&directory, "main.c ours.o -o main");
    let listing = run(tool("objdump").args(["-dl", "main"]).current_dir(&directory));
    let before =
        listing.split_once(if cfg!(target_arch = "aarch64") { "sdiv" } else { "idiv" }).unwrap().0;
    let line = 1 + OURS.lines().position(|line| line.contains("sdiv")).unwrap();
    assert!(before.rsplit_once("ours.idom:").unwrap().1.starts_with(&format!("{line}\n")));
    assert!(listing.contains(r#"<"a \"<größe>\"\n@b\0">:"#), "{listing}");
}

#[test]
fn an_empty_module_links() -> Outcome {
    let directory = scratch("empty");
    std::fs::write(directory.join("empty.o"), Compiler::new().object(&parse(""))?)?;
    cc(&directory, "-shared empty.o -o empty.so");
    Ok(())
}

#[test]
fn what_a_linker_cannot_give_is_refused() {
    let refusal = |items: &str| {
        let module = parse(&format!(
            "fn @g() {{\nreturn\n}}\nfn @main() {{\ncall @f()\nreturn\n}}\n{items}"
        ));
        let _ = module.bind(module.find("f").unwrap(), || ());
        let error = Compiler::new().object(&module).unwrap_err();
        (error.kind(), error.message().to_owned())
    };
    for (items, kind, message) in [
        ("import @f()", ErrorKind::Unsupported, "`f` lives in this process"),
        ("replaceable @f() = @g", ErrorKind::Unsupported, "`f` is replaceable"),
        (
            "fn @f() {\ntry_call @g(), r, c\nr:\nreturn\nc(%c: i32, %p: i64):\nreturn\n}",
            ErrorKind::Unsupported,
            "`f` has a `try_call`, but an object file cannot catch traps",
        ),
        ("export @f() = @g\nexport @f#2() = @g", ErrorKind::Redefined, "`f` is exported twice"),
        ("import c @f()\nexport @\"a\\n\"() = @g", ErrorKind::Unsupported, "`\"a\\n\"` cannot be"),
        ("import c @f()\nexport @\"a@b\"() = @g", ErrorKind::Unsupported, "`a@b` cannot be"),
    ] {
        let (found, text) = refusal(items);
        assert!(found == kind && text.starts_with(message), "{text}");
    }
}

#[test]
fn a_large_frame_meets_the_guard_page_at_the_stack_pointer_and_can_be_unwound() {
    let module = parse(
        "export @large() = @large#2
        fn @large#2() {
            %array: slice mut i8 = array 10000000
            return
        }",
    );
    let directory = prepare_with("guard", &module, include_str!("objects/guard.c"));
    cc(&directory, "main.c ours.o -pthread -o main");
    let said = run(&mut program(directory.join("main")));
    assert_eq!(said, "in the guard 1, at the stack pointer 1, unwound 1\n");
}

#[test]
fn exports_with_the_names_of_c_functions_do_not_capture_our_own_calls() {
    let module = Module::parse(include_str!("objects/libc.idom"), "libc.idom").unwrap();
    let directory = prepare_with("libc", &module, include_str!("objects/libc.c"));
    cc(&directory, "-shared ours.o -o libours.so");
    for ours in ["ours.o", "-L. -lours -Wl,-rpath,$ORIGIN"] {
        cc(&directory, &format!("-fno-builtin main.c {ours} -o main"));
        let said = run(&mut program(directory.join("main")));
        assert_eq!(said, "a---efgh\nababcdeh\ncdefgfgh\nabcdabcd\nabcdefgh\nour abort\n");
        let trapped = program(directory.join("main")).arg("trap").output().unwrap();
        assert_aborted(&trapped, "trap: unreachable");
    }
}

#[test]
fn an_export_has_one_address_in_c_in_our_code_and_in_our_data() {
    let module = parse(
        "data @table: [ptr; 1]
        address @table = @in_code
        export @in_code() -> ptr = @in_code#2
        export @in_data() -> ptr = @in_data#2
        fn @in_code#2() -> ptr {
            %address: ptr = func_address @in_code
            return %address
        }
        fn @in_data#2() -> ptr {
            %table: ptr = data_address @table
            %address: ptr = load %table
            return %address
        }",
    );
    let source = "void *in_code(void), *in_data(void);
        int main(void) { return (in_code() != in_code) + 2 * (in_data() != in_code); }";
    let directory = prepare_with("address", &module, source);
    cc(&directory, "-shared ours.o -o libours.so");
    for kind in ["-fPIE -pie", "-fno-pic -no-pie"] {
        for ours in ["ours.o", "-L. -lours -Wl,-rpath,$ORIGIN"] {
            cc(&directory, &format!("{kind} main.c {ours} -o main"));
            run(&mut program(directory.join("main")));
        }
    }
}

/// Links `data` and a small data item after it, and checks that the code and C each reach their own.
fn assert_links_with(test: &str, data: &str) {
    let module = parse(&format!(
        "{data}
        data mut @small: [i64; 1]
        export @swap(i64) -> i64 = @swap#2
        fn @swap#2(%new: i64) -> i64 {{
            %last: ptr = data_address @last
            %small: ptr = data_address @small
            %old: i64 = load %small
            %older: i64 = load %last + 65528
            store %small, %new
            store %last + 65528, %old
            return %older
        }}"
    ));
    let source = "long swap(long), own;
        int main(void) { own = swap(5) + swap(6) + swap(7); return own != 5; }";
    let directory = prepare_with(test, &module, source);
    assert!(directory.join("ours.o").metadata().unwrap().len() < 4 << 20);
    cc(&directory, "-shared ours.o -o libours.so");
    for args in ["ours.o main.c", "-no-pie main.c ours.o", "main.c -L. -lours -Wl,-rpath,$ORIGIN"] {
        cc(&directory, &format!("{args} -o main"));
        run(&mut program(directory.join("main")));
    }
}

#[test]
fn data_beyond_the_reach_of_a_32_bit_distance_links() {
    let huge = ["first", "last"].map(|name| format!("data mut @{name}: [i8; 1073741824]\n"));
    assert_links_with("huge", &huge.concat());
    let many: String = (0..33_000).map(|at| format!("data mut @d{at}: [i8; 65536]\n")).collect();
    assert_links_with("many", &format!("{many}data mut @last: [i8; 65536]"));
}

#[test]
fn zeros_that_are_spelled_out_take_no_room_in_the_file() {
    let data = "data @fixed: [f64; 33554432] = [0.0]\ndata mut @last: [i8; 268435456] = [0, 0]";
    assert_links_with("zeros", data);
}
