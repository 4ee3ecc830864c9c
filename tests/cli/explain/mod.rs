//! The page of `idom explain` and `Compiler::explain`. These tests read its data, and `browser` uses it.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod chromium;

use crate::{SUM, complaint, main_of, output};
use idom::{Compiler, ErrorKind, Location, Module};
use serde_json::Value;
use std::path::Path;

const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

/// Each would end an element, an attribute, a string or a line if it were not escaped.
const AWKWARD: &str =
    "</script><!--<img src=x onerror=document.title='hit'>&amp;\"\\größe\n\0\u{202e}";
/// How a file's name shows it.
const AWKWARD_SHOWN: &str =
    r#"</script><!--<img src=x onerror=document.title='hit'>&amp;"\größe\n\0\u{202e}"#;

/// A loop, whose function, callee, value and block all have the awkward name.
fn awkward_text() -> String {
    let name = format!("{AWKWARD:?}");
    SUM.replace("@sum_below", &format!("@{name}"))
        .replace("@successor", &format!("@{name}#2"))
        .replace("%limit", &format!("%{name}"))
        .replace("keep", &name)
        .replace("// The sum", "// </script>\u{7}\u{2028} The sum")
}

fn page_of(text: &str, file: &str) -> String {
    let module = Module::parse(text, file).unwrap();
    Compiler::new().explain_with(&module, module.defined_funcs(), |_| Ok(text.into())).unwrap()
}

/// A function with `count` blocks in a row, each of which may leave.
fn long_function(count: usize) -> String {
    let block = |n: usize| {
        let next = n + 1;
        format!(
            "b{n}(%x{n}: i64):\n%y{n}: i64 = mul %x{n}, %x{n}\n%c{n}: bool = ult %y{n}, %x\n\
             branch %c{n}, b{next}(%y{n}), out\n"
        )
    };
    let blocks: String = (0..count).map(block).collect();
    let end = format!("b{count}(%last: i64):\nreturn %last\nout:\nreturn %x");
    main_of("(%x: i64) -> i64", &format!("jump b0(%x)\n{blocks}{end}"))
}

/// What lies between the tags that a browser would take for the data's.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"<script id="data" type="application/json">"#).unwrap();
    let (json, _) = rest.split_once('<').unwrap();
    serde_json::from_str(json).unwrap()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

fn column<'a>(function: &'a Value, title: &str) -> &'a Value {
    items(&function["columns"]).iter().find(|column| column["title"] == title).expect(title)
}

fn text(row: &Value) -> &str {
    row[2].as_str().unwrap().trim()
}

fn lines(column: &Value) -> Vec<&str> {
    items(&column["rows"]).iter().map(text).collect()
}

/// The lines of the column `title` that came from the source line that has `code`.
fn made_from<'a>(function: &'a Value, code: &str, title: &str) -> Vec<&'a str> {
    let source = items(&column(function, "source")["rows"]);
    let keys = items(&source.iter().find(|row| text(row).contains(code)).expect(code)[3]);
    let rows = items(&column(function, title)["rows"]).iter();
    rows.filter(|row| items(&row[3]).iter().any(|key| keys.contains(key))).map(text).collect()
}

fn without_times(mut data: Value) -> Value {
    for function in data["functions"].as_array_mut().unwrap() {
        for column in function["columns"].as_array_mut().unwrap() {
            column["nanoseconds"].take();
        }
    }
    data
}

#[test]
fn a_function_has_a_column_and_a_time_for_each_stage() {
    let data = data(&output("explain sum.idom", ""));
    let names: Vec<_> = items(&data["functions"]).iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["@sum_below", "@successor", "@main"]);
    let outline = |function: &Value| {
        let title = |column: &Value| match column["isChanged"] == true {
            true => column["title"].as_str().unwrap().to_owned(),
            false => format!("({})", column["title"].as_str().unwrap()),
        };
        items(&function["columns"]).iter().map(title).collect::<Vec<_>>().join(" ")
    };
    let [sum, successor, _] = items(&data["functions"]) else { unreachable!() };
    assert_eq!(
        outline(sum),
        "source IR (tail calls) inline (pure) (unroll) (arrays) (interrupts) loops \
         (analyse) optimise (abi) select allocate layout assembly"
    );
    assert_eq!(
        outline(successor),
        "source IR (transform) (analyse) optimise (abi) select allocate (layout) assembly"
    );
    let is_timed: Vec<_> =
        items(&sum["columns"]).iter().map(|it| it["nanoseconds"].is_u64()).collect();
    assert_eq!(is_timed, [[false; 2].as_slice(), &[true; 14]].concat());
    let kinds: Vec<_> = items(&sum["remarks"]).iter().map(|remark| &remark["kind"]).collect();
    assert_eq!(kinds[..2], ["inlined", "vectorised"]);
    let edges = |block: &Value| format!("{} {}", block["name"].as_str().unwrap(), block["targets"]);
    assert_eq!(
        items(&column(sum, "IR")["blocks"]).iter().map(edges).collect::<Vec<_>>(),
        ["entry [1]", "loop [2,5]", "body [3,4]", "keep [4]", "next [1]", "done []"]
    );
}

#[test]
fn a_line_is_followed_to_the_assembly_of_either_target() {
    let text = "idom 1
        fn @main(%x: i64, %y: i64) -> i64 {
            %square: i64 = call @square(%x)
            %mixed: i64 = xor %square, %y
            return %mixed
        }
        fn @square(%n: i64) -> i64 {
            %product: i64 = mul %n, %n
            return %product
        }";
    let selected = ["v2 = mul.i64 v0, v0", "v2 = mul.x v0, v0"];
    for ((target, selected), machine) in TARGETS.iter().zip(selected).zip(["imul ", "mul x"]) {
        let data = data(&output(&format!("explain - --function main --target {target}"), text));
        let [main] = items(&data["functions"]) else { panic!("{data}") };
        assert_eq!(data["target"], *target);
        // Inlined code belongs both to its own line and to the call.
        for code in ["mul %n", "call @square"] {
            assert_eq!(made_from(main, code, "optimise"), ["v2 = mul.i64 v0, v0"]);
            assert_eq!(made_from(main, code, "select"), [selected]);
            let assembly = made_from(main, code, "assembly");
            assert!(assembly.last().unwrap().starts_with(machine), "{assembly:?}");
        }
        assert_eq!(made_from(main, "mul %n", "IR"), ["%product: i64 = mul %n, %n"]);
        assert_eq!(made_from(main, "return %mixed", "assembly").last(), Some(&"ret"));
    }
}

/// The file tests and the files of format 1 have nearly every operation between them.
#[test]
fn every_sample_shows_the_code_that_is_compiled() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["backend/filetests", "backend/filetests/aarch64", "tests/text/v1"];
    let paths = folders.iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let paths: Vec<_> =
        paths.map(|entry| entry.unwrap().path()).filter(|it| it.is_file()).collect();
    assert!(paths.len() > 50);
    for (path, target) in paths.iter().flat_map(|path| TARGETS.map(|target| (path, target))) {
        let module = Module::parse(&std::fs::read_to_string(path).unwrap(), "sample").unwrap();
        let mut compiler = Compiler::new().target(target.parse().unwrap());
        let page = compiler.explain(&module).unwrap();
        assert!(!page.contains("(bad)"), "{path:?} for {target}");
        let mnemonic = |text: &str| text.split_whitespace().next().unwrap().to_owned();
        let data = data(&page);
        let rows =
            items(&data["functions"]).iter().flat_map(|it| items(&column(it, "assembly")["rows"]));
        let shown: Vec<_> = rows.filter(|row| row[0] == 0).map(text).map(mnemonic).collect();
        let assembly = compiler.disassemble(&module).unwrap();
        let insts =
            assembly.lines().filter_map(|line| line.trim().strip_prefix("0x")?.split_once(' '));
        let compiled: Vec<_> = insts.map(|it| mnemonic(it.1)).filter(|it| it != ";").collect();
        assert_eq!(shown, compiled, "{path:?} for {target}");
    }
}

#[test]
fn names_stay_text() {
    let (page, plain) = (page_of(&awkward_text(), AWKWARD), page_of(SUM, "sum.idom"));
    assert_eq!(page.matches('<').count(), plain.matches('<').count());
    assert!(
        !page.contains(|c: char| (c.is_control() && c != '\n') || "\u{2028}\u{202e}".contains(c))
    );
    let (data, name) = (data(&page), format!("{AWKWARD:?}"));
    let function = &data["functions"][0];
    assert_eq!(function["name"], format!("@{name}"));
    assert_eq!(lines(column(function, "source"))[0], AWKWARD_SHOWN);
    assert!(lines(column(function, "source"))[1].starts_with(r"// </script>\u{7}\u{2028} The"));
    assert!(lines(column(function, "IR")).contains(&&*format!("%small: bool = slt %x, %{name}")));
    assert_eq!(column(function, "IR")["blocks"][3]["name"], name);
    assert_eq!(function["remarks"][0]["location"], format!("{AWKWARD_SHOWN}:28:5"));
}

#[test]
fn invisible_and_directional_marks_are_shown_as_escapes() {
    let marks = "\u{61c}\u{200b}\u{200e}\u{200f}\u{202a}\u{2066}\u{feff}";
    let data = data(&page_of(SUM, marks));
    let heading = lines(column(&data["functions"][0], "source"))[0];
    assert_eq!(heading, marks.escape_unicode().to_string());
}

#[test]
fn the_page_is_the_same_however_the_file_was_saved() {
    let saved = format!("\u{feff}{}", SUM.replace('\n', " \r\n").replace("    ", "\t"));
    let [clean, mut saved] =
        [SUM, &saved].map(|text| without_times(data(&output("explain -", text))));
    // A tab is one column of a location.
    for remark in saved["functions"][0]["remarks"].as_array_mut().unwrap() {
        let line = remark["location"].as_str().unwrap().strip_suffix(":2").unwrap();
        remark["location"] = format!("{line}:5").into();
    }
    assert_eq!(saved, clean);
    let first = data(&page_of("\u{feff}idom 1\r\nfn @f() {\r\nreturn\r\n}", "first"));
    assert_eq!(
        lines(column(&first["functions"][0], "source")),
        ["first", "idom 1", "fn @f() {", "return", "}"]
    );
}

#[test]
fn a_long_function_is_cut_and_says_by_how_much() {
    let [long, longer] = [1600, 3200].map(|blocks| page_of(&long_function(blocks), "long"));
    assert!(longer.len() < long.len() + long.len() / 10, "{} bytes", longer.len());
    let data = data(&longer);
    for title in ["source", "IR", "optimise", "select", "allocate", "layout", "assembly"] {
        let column = column(&data["functions"][0], title);
        assert_eq!(items(&column["rows"]).len(), 3000, "{title}");
        assert!(column["rowsLeftOut"].as_u64() > Some(0), "{title}");
    }
    let ir = column(&data["functions"][0], "IR");
    assert_eq!(ir["rowsLeftOut"], 4 * 3200 + 8 - 3000);
    assert_eq!((items(&ir["blocks"]).len(), &ir["blocksLeftOut"]), (200, &(3203 - 200).into()));
}

#[test]
fn a_long_name_and_a_wide_switch_are_cut() {
    let name = "é".repeat(50_000);
    let cases: String = (0..4000).map(|n| format!(", [{n}] => b{n}")).collect();
    let blocks: String = (0..4000).map(|n| format!("b{n}:\nreturn\n")).collect();
    let body = format!("switch %{name}, b0{cases}\n{blocks}");
    let data = data(&page_of(&main_of(&format!("(%{name}: i64)"), &body), &name));
    let function = &data["functions"][0];
    let widths = items(&function["columns"]).iter().flat_map(lines).map(|it| it.chars().count());
    assert_eq!(widths.max(), Some(241));
    assert_eq!(lines(column(function, "source"))[0], "é".repeat(240) + "…");
    assert_eq!(items(&column(function, "IR")["blocks"][0]["targets"]).len(), 200);
    assert_eq!(lines(column(function, "IR"))[2999], "[2996] => b2996,");
}

#[test]
fn a_large_module_is_cut_and_the_rest_can_be_named() {
    let functions: String = (0..520).map(|n| format!("fn @f{n}() {{\nreturn\n}}\n")).collect();
    let text = format!("idom 1\n{functions}");
    let all = data(&output("explain -", &text));
    assert_eq!((items(&all["functions"]).len(), &all["functionsLeftOut"]), (500, &20.into()));
    let named = data(&output("explain - -f f519 -f f0", &text));
    let names: Vec<_> = items(&named["functions"]).iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["@f519", "@f0"]);
    assert_eq!(named["functionsLeftOut"], 0);
}

#[test]
fn a_full_page_takes_no_more_functions() {
    // Escapes make each of these rows six times as long, and each function half a mebibyte.
    let line = format!("%x: i64 = const 0 // {}\n", "<".repeat(220));
    let body: String = (0..400).map(|n| line.replace("%x", &format!("%{n}"))).collect();
    let module = Module::parse(&main_of("()", &format!("{body}return")), "wide").unwrap();
    let (funcs, mut reads) = (module.defined_funcs().collect::<Vec<_>>().repeat(100), 0);
    let read = |_: &str| {
        reads += 1;
        Ok(line.repeat(500))
    };
    let page = Compiler::new().explain_with(&module, funcs, read).unwrap();
    assert!((8 << 20..9 << 20).contains(&page.len()), "{} bytes", page.len());
    assert_eq!(reads, 1);
}

#[test]
fn the_library_shows_the_rust_that_made_the_ir() {
    let module = Module::new();
    idom::define!(module, {
        fn scale(x: i64, by: i64) -> i64 {
            let scaled = x * by;
            scaled ^ 0x55
        }
    })
    .unwrap();
    let data = data(&Compiler::new().explain(&module).unwrap());
    let scale = &data["functions"][0];
    assert_eq!(lines(column(scale, "source"))[0], file!());
    let product = made_from(scale, "let scaled", "IR");
    assert!(matches!(product[..], [only] if only.contains(" = mul ")), "{product:?}");
    assert!(made_from(scale, "let scaled", "assembly").iter().any(|inst| inst.contains("mul ")));
}

#[test]
fn a_source_that_cannot_be_read_leaves_a_note() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("explain-sources");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("binary"), b"\xff\n").unwrap();
    std::fs::write(folder.join("short"), "one\n").unwrap();
    std::fs::File::create(folder.join("large")).unwrap().set_len((16 << 20) + 1).unwrap();
    let source_at = |places: &[(String, u32)]| {
        let module = Module::new();
        let func = module.declare::<i64, i64>("f");
        let defined = module.define(func, |b, x, ret| {
            let mut value = x;
            for (file, line) in places {
                b.set_location(Location::new(folder.join(file).to_str().unwrap(), *line, 1));
                value = b.mul(value, x);
            }
            b.jump(ret, value);
        });
        defined.unwrap();
        let data = data(&Compiler::new().explain(&module).unwrap());
        lines(column(&data["functions"][0], "source")).join("\n")
    };
    let cases = [
        ("missing", 7, "(os error 2).\n// line 7"),
        (".", 1, "This file cannot be shown: it is not a regular file.\n// line 1"),
        ("binary", 1, "This file cannot be shown: it is not UTF-8 text."),
        ("large", 1, "This file cannot be shown: it is larger than 16 MiB."),
        ("short", 0, "// The file has no such line.\none"),
        ("short", u32::MAX, "short\n// The file has no such line."),
    ];
    for (file, line, note) in cases {
        let source = source_at(&[(file.into(), line)]);
        assert!(source.contains(note), "{source}");
    }
    let many = source_at(&(0..70).map(|n| (format!("missing{n}"), 1)).collect::<Vec<_>>());
    // The first file is this one, which made the parameter.
    assert_eq!(many.matches("a page shows at most 64 files").count(), 7, "{many}");
}

#[test]
fn what_has_no_body_is_an_error() {
    for args in ["explain sum.idom -f print", "dot sum.idom -f print"] {
        assert_eq!(complaint(args, ""), "error: `print` has no body in the file\n");
    }
    assert!(complaint("explain sum.idom -f other", "").contains("no function `other`"));
    assert_eq!(complaint("explain undominated.idom", ""), complaint("check undominated.idom", ""));
    let (module, other) = (Module::new(), Module::parse(SUM, "sum.idom").unwrap());
    let foreign = Compiler::new().explain_with(&module, other.defined_funcs(), |_| unreachable!());
    assert_eq!(
        foreign.unwrap_err().kind(),
        module.body(other.find("main").unwrap()).unwrap_err().kind()
    );
    let error = Compiler::new().explain_with(&other, other.find("print"), |_| unreachable!());
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Undefined);
    assert!(items(&data(&output("explain -", "idom 1"))["functions"]).is_empty());
}

#[test]
#[cfg(debug_assertions)]
fn a_debug_build_dumps_the_same_columns() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_idom"));
    command.args(["asm", "tests/cli/sum.idom"]).env("IDOM_DUMP", "successor");
    let dump = String::from_utf8(command.output().unwrap().stderr).unwrap();
    let data = data(&output("explain sum.idom -f successor", ""));
    let expected = ["analyse", "optimise", "abi", "select", "allocate", "layout"].map(|title| {
        format!(
            "successor, after {title}:\n{}",
            lines(column(&data["functions"][0], title)).join("\n")
        )
    });
    assert_eq!(dump.lines().map(str::trim).collect::<Vec<_>>().join("\n"), expected.join("\n"));
}
