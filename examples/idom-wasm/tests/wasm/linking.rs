//! Host functions, and what the library refuses of its caller.

use idom::Const;
use idom_wasm::{Error, Extern, FuncType, HostFunc, Store, Val, ValType, assemble};

/// Instantiates `text` with `host` for every import, and calls its `f`.
fn call(text: &str, host: HostFunc, args: &[Val]) -> Result<Vec<Val>, Error> {
    let mut store = Store::default();
    let instance = store.instantiate(&assemble(text)?, |_| Some(Extern::Host(host.clone())))?;
    store.call(instance.func("f")?, args)
}

fn peek() -> HostFunc {
    HostFunc::new(FuncType::new([ValType::I32], [ValType::I32]), |memory, args| {
        Ok(vec![Const::I32(memory[args[0].to_bits() as usize].into())])
    })
}

const PEEKS_THROUGH_A_TABLE: &str = r#"
    (import "host" "peek" (func $peek (param i32) (result i32)))
    (table funcref (elem $peek)) (memory (data "abc"))
    (func (export "f") (param i32) (result i32)
        (call_indirect (param i32) (result i32) (local.get 0) (i32.const 0)))"#;

#[test]
fn a_host_function_in_a_table_sees_the_memory() {
    assert_eq!(call(PEEKS_THROUGH_A_TABLE, peek(), &[Val::I32(1)]).unwrap(), [Val::I32(98)]);
}

#[test]
fn arguments_of_other_types_are_refused() {
    for args in [&[][..], &[Val::I64(1)], &[Val::I32(1), Val::I32(1)]] {
        assert!(matches!(call(PEEKS_THROUGH_A_TABLE, peek(), args), Err(Error::Link(_))));
    }
}

#[test]
fn a_host_function_cannot_make_up_a_reference() {
    let host = HostFunc::new(FuncType::new([], [ValType::FUNCREF]), |_, _| Ok(vec![Const::Ptr(8)]));
    let error = call(r#"(func (export "f") (import "host" "f") (result funcref))"#, host, &[]);
    assert!(error.unwrap_err().to_string().contains("a reference that is not null"));
}

#[test]
fn a_host_function_takes_and_gives_a_vector_as_two_halves() {
    let ty = FuncType::new([ValType::I32, ValType::V128], [ValType::V128, ValType::I32]);
    let host = HostFunc::new(ty, |_, args| Ok(args.iter().rev().copied().collect()));
    let import = r#"(import "host" "reverse" (func $reverse (param i32 v128) (result v128 i32)))"#;
    let through_a_table = r#"(table funcref (elem $reverse))
        (func (export "f") (param i32 v128) (result v128 i32)
            (call_indirect (param i32 v128) (result v128 i32) (local.get 0) (local.get 1) (i32.const 0)))"#;
    for rest in [r#"(export "f" (func $reverse))"#, through_a_table] {
        let args = [Val::I32(8), Val::V128(7 << 64 | 5)];
        let results = call(&format!("{import} {rest}"), host.clone(), &args).unwrap();
        assert_eq!(results, [Val::V128(5 << 64 | 7), Val::I32(8)]);
    }
}

#[test]
fn instances_share_vectors_through_calls_and_globals() {
    let text = r#"
        (module (global (export "fixed") v128 (v128.const i32x4 1 2 3 4))
            (global $total (export "total") (mut v128) (v128.const i32x4 10 20 30 40))
            (func (export "add") (param v128) (result v128)
                (global.get $total)
                (global.set $total (i32x4.add (global.get $total) (local.get 0)))))
        (register "first")
        (module (import "first" "fixed" (global $fixed v128))
            (import "first" "total" (global $total (mut v128)))
            (import "first" "add" (func $add (param v128) (result v128)))
            (global $copy v128 (global.get $fixed))
            (func (export "f") (result v128 v128) (call $add (global.get $copy)) (global.get $total)))
        (assert_return (invoke "f") (v128.const i32x4 10 20 30 40) (v128.const i32x4 11 22 33 44))"#;
    let report = idom_wasm::script::run(&mut crate::checked_store(), text).unwrap();
    assert!(report.failures.is_empty() && report.passed["assert_return"] == 1, "{report:?}");
}
