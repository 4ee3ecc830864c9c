//! Very large functions, and the ends of memory.

use idom_wasm::{Error, Store, Val, assemble};

/// Compiles `text` and calls its `f` with each of `args`, all on a 2 MiB stack.
fn call_on_small_stack(text: &str, args: &[i32]) -> Vec<Result<i32, String>> {
    let bytes = assemble(text).unwrap();
    let run = || {
        // The allocation checker takes minutes on these.
        let mut store = Store::new(idom::Compiler::new().check_allocation(false));
        let f = store.instantiate(&bytes, |_| None).unwrap().func("f").unwrap();
        let call = |&arg| match store.call(f, &[Val::I32(arg)]).as_deref() {
            Ok(&[Val::I32(result)]) => Ok(result),
            Ok(other) => panic!("`f` gave {other:?}"),
            Err(error) => Err(error.to_string()),
        };
        args.iter().map(call).collect()
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join().unwrap())
}

/// A function of `$x` that gives `$count`.
fn counting(body: &str) -> String {
    format!(
        r#"(func (export "f") (param $x i32) (result i32) (local $count i32) {body} local.get $count)"#
    )
}

const COUNT: &str = "(local.set $count (i32.add (local.get $count) (i32.const 1)))";

#[test]
fn ten_thousand_nested_blocks() {
    let opens: String = (0..10_000)
        .map(|depth| format!("block (br_if 0 (i32.eq (local.get $x) (i32.const {depth}))) "))
        .collect();
    let text = counting(&(opens + &format!("end {COUNT} ").repeat(10_000)));
    assert_eq!(call_on_small_stack(&text, &[0, 4_321, -1]), [Ok(1), Ok(4_322), Ok(10_000)]);
}

#[test]
fn ten_thousand_nested_ifs_and_loops() {
    let below = "(i32.lt_u (local.get $count) (local.get $x))";
    let ifs = format!("{below} if {COUNT} ").repeat(10_000) + &"end ".repeat(10_000);
    assert_eq!(call_on_small_stack(&counting(&ifs), &[77, -1]), [Ok(77), Ok(10_000)]);
    let loops = "loop ".repeat(10_000) + &format!("{COUNT} (br_if 0 {below}) end ").repeat(10_000);
    assert_eq!(call_on_small_stack(&counting(&loops), &[0, 50]), [Ok(10_000), Ok(10_049)]);
}

#[test]
fn a_table_of_fifty_thousand_distinct_branches() {
    let depths: String = (0..=50_000).map(|depth| format!("{depth} ")).collect();
    let arms: String =
        (0..50_000).map(|key| format!("end (return (i32.const {})) ", key * 3 + 1)).collect();
    let text =
        counting(&format!("{} local.get $x br_table {depths} {arms} end", "block ".repeat(50_001)));
    let results = call_on_small_stack(&text, &[0, 31_337, 49_999, 50_000, -1]);
    assert_eq!(results, [Ok(1), Ok(94_012), Ok(149_998), Ok(0), Ok(0)]);
}

#[test]
fn offsets_reach_the_last_byte_of_four_gibibytes_and_do_not_wrap() {
    let text = r#"(memory 65536) (func $f (export "f") (param i32) (result i32)
        (i32.store8 (i32.const -1) (i32.const 7))
        (i32.load8_u offset=0xfffffff0 (local.get 0)))"#;
    let trap = Err("trap: out of bounds memory access, in `f`".to_owned());
    assert_eq!(call_on_small_stack(text, &[14, 15, 16, -1]), [Ok(0), Ok(7), trap.clone(), trap]);
}

#[test]
fn a_table_past_the_limit_is_refused() {
    let bytes = assemble("(table 0xffffffff funcref)").unwrap();
    let error = Store::default().instantiate(&bytes, |_| None).unwrap_err();
    assert!(
        matches!(&error, Error::Resource(why) if why.ends_with("the limit is 10000000")),
        "{error}"
    );
}

#[test]
fn the_length_of_memory_is_read_again_wherever_it_may_have_grown() {
    const PAGES: &str = "(local.set $count (memory.size))";
    let grow = "(drop (memory.grow (i32.const 1)))";
    let bodies = [
        format!("{PAGES} {grow} {PAGES}"),
        format!("{PAGES} (call $grow) {PAGES}"),
        format!("{PAGES} (call_indirect (i32.const 0)) {PAGES}"),
        format!("{PAGES} (block (call $grow) (br_if 0 (local.get $x)) {PAGES}) {PAGES}"),
        format!("(call $grow) (if (local.get $x) (then {PAGES}) (else {PAGES}))"),
        format!(
            "{PAGES} (loop {PAGES} (call $grow) (br_if 0 (i32.eqz (local.tee $x (i32.sub (local.get $x) (i32.const 1))))))"
        ),
    ];
    for body in bodies {
        let text = format!(
            "(memory 1) (table funcref (elem $grow)) (func $grow {grow}) {}",
            counting(&body)
        );
        assert_eq!(call_on_small_stack(&text, &[1]), [Ok(2)], "{body}");
    }
}
