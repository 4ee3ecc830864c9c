//! Every way to get IR text wrong has a message, a line and a column.

use crate::version_one::FILES;
use idom::{ErrorKind, Module, TrapKind, interpret};

/// Each text, and then its error. `;;` stands for a line break.
fn transcript(wrap: impl Fn(&str) -> String, cases: &[&str]) -> String {
    let report = |case: &&str| {
        let error = Module::parse(&wrap(case).replace(";; ", "\n"), "t.idom").expect_err(case);
        let case = case.replace('\r', "<CR>");
        format!("### {case}\n{:?} {error}\n", error.kind())
    };
    cases.iter().map(report).collect::<Vec<_>>().join("\n")
}

fn in_function(body: &str) -> String {
    let items = "import @g(i64) -> i64\ndata @d: [i8; 1]\ndata mut @m: [i8; 1]";
    format!("idom 1\nfn @f(%x: i64, %c: bool, %p: ptr) -> i64 {{\n{body}\n}}\n{items}")
}

#[test]
fn mistakes_in_the_first_line() {
    let cases = ["", "fn @f() {", "idom 2", "idom one", "idom 1 fn", "idom 1\rdeclare @f()"];
    insta::assert_snapshot!(transcript(str::to_owned, &cases));
}

#[test]
fn mistakes_in_items() {
    let cases = [
        "func @f()",
        "fn export @f() {",
        "declare f()",
        "declare @ f()",
        "declare @f(u32)",
        "declare @f(i64",
        "declare @f(ref ref i8)",
        "declare @f();; data @f: [i8; 1]",
        "declare @\"open()",
        r#"declare @"\q"()"#,
        r#"declare @"\u{d800}"()"#,
        "declare\u{a0}@f()",
        "import c @f(..., ...)",
        "fn @f() {;; return",
        "fn @f(%s: slice i8) -> slice i8 {;; return %s;; }",
        "data @d: [bool; 1] = [2]",
        "data @d: [bool; 1] = \"x\"",
        "data @d: [i8; 1] = [256]",
        "data @d: [i8; 1] = [1, 2]",
        "data @d: [i8; 1] = \"é\"",
        "data @d: [[i8; 2]; 1] = [[1]]",
        "data @d: [{i8, i8}; 1] = [{1}]",
        "data @d: [{i8}; 1] = [{1, 2}]",
        "data @d: [i64; 1000000000]",
        "data @d: [i8; -1]",
        "data @d: [align(3) {i8}; 1]",
    ];
    insta::assert_snapshot!(transcript(|items| format!("idom 1\n{items}"), &cases));
}

#[test]
fn mistakes_in_instructions() {
    let cases = [
        "%y: i64 = plus %x, %x",
        "%y = add %x, %x",
        "add %x, %x",
        "%y: i64 = add %x",
        "%y: i64 = add %x, 1",
        "%y: i64 = store %p, %x",
        "%y: i32 = add %x, %x",
        "%y: f64 = call @g(%x)",
        "%x: i64 = neg %x",
        "%1st: i64 = neg %x",
        "%y: i64 = const 1.5",
        "%y: i64 = const 0x1_0000_0000_0000_0000",
        "%y: f32 = const 1e39",
        "%y: f32 = const 0x1",
        "%y: slice i8 = const 0",
        "%y: i8 = load %p + 2147483648",
        "%y: i8 = load %p, aligned",
        "%y: i64 = get $v",
        "var $v: i64;; %y: i8 = get $v",
        "return %größe",
        "return %x;; return %x",
        "jump nowhere",
        "a:;; jump a;; a:",
        "entry(%y: i64):",
        "call @nothing()",
        "call @d()",
        "%y: ptr = data_address @g",
        "trap oops",
        "%y: i8 = narrow %x;; switch %y, a, [300] => a;; a:",
    ];
    insta::assert_snapshot!(transcript(in_function, &cases));
}

#[test]
fn a_missing_or_wrong_mark_is_named() {
    let cases = [
        ("y: i64 = neg %x", "the value `y` needs its `%`: write `%y`"),
        ("y: slice i8 = data @d", "the value `y` needs its `%`: write `%y`"),
        ("y = neg %x", "the value `y` needs its `%`: write `%y`"),
        ("%a: i64, b: i64 = call @g(%x)", "the value `b` needs its `%`: write `%b`"),
        ("%y: i64 = add %x, x", "the value `x` needs its `%`: write `%x`"),
        ("return x", "the value `x` needs its `%`: write `%x`"),
        ("jump a;; a(y: i64):", "the value `y` needs its `%`: write `%y`"),
        ("return $x", "a value starts with `%`, not `$`: write `%x`"),
        ("var v: i64", "the variable `v` needs its `$`: write `$v`"),
        ("set %v, %x", "a variable starts with `$`, not `%`: write `$v`"),
        ("$v = neg %x", "a value starts with `%`, not `$`: write `%v`"),
        ("call g(%x)", "the name `g` needs its `@`: write `@g`"),
        ("call %g(%x)", "a function or data item starts with `@`, not `%`: write `@g`"),
        ("jump %next", "a block's label has no `%`: write `next`"),
        ("branch %c, a, @b", "a block's label has no `@`: write `b`"),
        ("jump next;; %next:", "a block's label has no `%`: write `next`"),
        ("jump next(%x);; %next(%y: i64):", "a block's label has no `%`: write `next`"),
        ("jump next;; next;; return %x", "the label `next` needs a `:` at the end of its line"),
        ("jump a;; a cold;; return %x", "the label `a` needs a `:` at the end of its line"),
        ("jump a(%x);; a(%y: i64)", "the label `a` needs a `:` at the end of its line"),
        ("return %x;; later;; return %x", "the label `later` needs a `:` at the end of its line"),
        ("jump a;; a: return %x", "the label `a` needs a line of its own"),
        ("retrun", "expected an instruction, a label or `}`, found `retrun`"),
    ];
    let message = |body: &str| {
        let error = Module::parse(&in_function(body).replace(";; ", "\n"), "t.idom").unwrap_err();
        error.message().to_owned()
    };
    let wrong = cases.iter().map(|case| (case.0, message(case.0), case.1)).filter(|c| c.1 != c.2);
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn mistakes_that_the_seal_finds() {
    let cases = [
        "%9: i64 = neg %5;; %5: i64 = neg %x;; return %9",
        "jump a;; a:;; %y: i64 = add %y, %x;; jump a",
        "%y: i64 = neg %x;; next:;; return %y",
        "entry:;; jump entry",
        "call @g(%x);; return %x",
        "%y: slice i8 = data @m;; return %x",
        "%y: slice mut i8 = data @d;; return %x",
        "%s: slice i8 = data @d;; %r: ref i8 = element %s, %x;; write %r, %c;; return %x",
        "%y: slice i8 = load %p;; return %x",
        "%y: i64 = call_indirect %x() as () -> i64;; return %y",
        "call_indirect %p(%x) as ();; return %x",
        "call_c %p(%x) as (ref i8);; return %x",
        "%y: i8 = field %p, 0;; return %x",
        "%y: slice i8 = as_slice %p;; return %x",
        "%y: i64 = len %p;; return %x",
        "%y: i8 = read %p;; return %x",
        "%y: ptr = as_ptr %p;; return %x",
        "%s: slice i8 = data @d;; store %p, %s;; return %x",
    ];
    insta::assert_snapshot!(transcript(in_function, &cases));
}

#[test]
fn mistakes_in_tail_calls() {
    let cases = [
        "%y: i64 = tail_call @g(%x)",
        "tail_call @g(%x);; return %x",
        "tail_call @g",
        "tail_call @g(%c)",
        "tail_call @g()",
        "tail_call @d(%x)",
        "tail_call_indirect %p(%x)",
        "tail_call_indirect %x() as () -> i64",
        "tail_call_indirect %p(%x) as (i64)",
        "%a: slice mut i8 = array 1;; tail_call_indirect %p(%x, %a) as (i64, slice mut i8) -> i64",
    ];
    insta::assert_snapshot!(transcript(in_function, &cases));
}

#[test]
fn mistakes_in_vectors_wide_integers_and_atomics() {
    let items = [
        "declare @f(i32x3)",
        "declare @f(i128x2)",
        "declare @f(i8x99999999999999999999)",
        "declare @f(u8x16)",
        "declare @f(atomic i32)",
        "declare @f(ref atomic f32)",
        "declare @f(ref atomic i128)",
        "declare @f(slice boolx8)",
        "data @d: [{i8, atomic i32}; 1]",
        "data @d: [i32x4; 1] = [[1, 2]]",
        "import c @f(f32x4);; fn @g() {;; %p: ptr = func_address @f;; return;; }",
        "import c @f(struct {atomic i8});; fn @g() {;; %p: ptr = func_address @f;; return;; }",
    ];
    let bodies = [
        "%y: i128 = const 0x1_0000_0000_0000_0000_0000_0000_0000_0000",
        "%y: i128 = const -0x8000_0000_0000_0000_0000_0000_0000_0001",
        "switch %x, a, [0x1_0000_0000_0000_0000] => a;; a:",
        "switch %n, a, [-1, 0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff] => a;; a:",
        "%y: i32x4 = const 1",
        "%y: i32x4 = const [1, 2]",
        "%y: i8x2 = const [1, 256]",
        "%y: boolx2 = const [1, 0]",
        "%w: i32x2 = const [1, 2];; %y: i32x4 = add %v, %w",
        "%y: i64x2 = sign_extend %v",
        "%y: bool = eq %v, %v",
        "%y: boolx4 = add %m, %m",
        "%y: i32 = bitcast %m",
        "store %p, %m",
        "branch %m, a, a;; a:",
        "%y: i32 = atomic_load %r",
        "%y: i32 = atomic_load %r, Acquire",
        "%y: i32 = atomic_load %r, release",
        "%y: i32 = atomic_load %r, relaxed;; atomic_store %r, %y, acq_rel",
        "%y: i32 = compare_exchange %r, %x, %x, seq_cst",
        "%y: i32 = compare_exchange %r, %x, %x, seq_cst, release",
        "fence seq_cst;; fence relaxed",
        "%y: i32 = fetch_add %r, %x, relaxed",
        "%y: i32 = atomic_load %p, relaxed",
        "%y: i32 = read %r",
        "write %r, %x",
        "%y: ref i32x4 = as_vector %s",
    ];
    let params = "%x: i64, %n: i128, %v: i32x4, %m: boolx4, %p: ptr, \
                  %r: ref mut atomic i32, %s: slice atomic i32";
    let items = transcript(|items| format!("idom 1\n{items}"), &items);
    let bodies =
        transcript(|body| format!("idom 1\nfn @f({params}) {{\n{body}\nreturn\n}}"), &bodies);
    insta::assert_snapshot!(format!("{items}\n{bodies}"));
}

#[test]
fn deep_nesting_is_refused_without_deep_recursion() {
    for open in ["[", "{"] {
        let text = format!("idom 1\ndeclare @f(ref {}", open.repeat(1_000_000));
        assert_eq!(Module::parse(&text, "deep.idom").unwrap_err().kind(), ErrorKind::BadLayout);
    }
}

#[test]
fn text_that_stops_anywhere_is_parsed_or_refused_with_its_place() {
    for (name, text) in [FILES[0], FILES[3]] {
        for (end, _) in text.char_indices().take(900) {
            if let Err(error) = Module::parse(&text[..end], name) {
                let line = error.notes()[0].location().line() as usize;
                assert!(line <= text[..end].split('\n').count(), "{error}");
            }
        }
    }
}

#[test]
fn a_trap_names_its_line_of_the_text() {
    let text = in_function("  %y: i64 = sdiv %x, %x\n  return %y");
    let module = Module::parse(&text, "t.idom").unwrap();
    let f = module.typed::<(i64, bool, *const u8), i64>(module.find("f").unwrap()).unwrap();
    let trap = interpret(&module).unwrap().get(f).unwrap().call(0, true, &0).unwrap_err();
    assert_eq!(trap.kind(), TrapKind::DivisionByZero);
    assert_eq!(trap.location().unwrap().to_string(), "t.idom:3:3");
}

#[test]
fn parsed_raw_access_needs_the_unsafe_look_up() {
    let atomic = "%r: ref atomic i64 = as_atomic %p\n%y: i64 = atomic_load %r, relaxed";
    for (access, deed) in [("%y: i64 = load %p", "reads through"), (atomic, "makes an atomic of")] {
        let module =
            Module::parse(&in_function(&format!("{access}\nreturn %y")), "t.idom").unwrap();
        let refusal = interpret(&module).unwrap().get(module.find("f").unwrap()).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::NeedsUnsafe);
        assert!(refusal.message().contains(deed), "{refusal}");
    }
}
