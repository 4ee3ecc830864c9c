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
