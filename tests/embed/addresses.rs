//! Data that starts out holding addresses.

use crate::support::{Outcome, parse, vouched};
use idom::{Element, ErrorKind, Module};
use std::mem::offset_of;

#[test]
fn a_table_leads_to_functions_and_data_on_both_engines() -> Outcome {
    let module = parse(
        "data @seven: [i64; 1] = [7]
        data @table: [[ptr; 2]; 2]
        address @table + 16 = @seven
        address @table + 24 = @negate
        fn @negate(%x: i64) -> i64 {
            %y: i64 = neg %x
            return %y
        }
        fn @main() -> i64 {
            %table: ptr = data_address @table
            %seven: ptr = load %table + 16
            %negate: ptr = load %table + 24
            %x: i64 = load %seven
            %y: i64 = call_indirect %negate(%x) as (i64) -> i64
            return %y
        }",
    );
    let module = Module::parse(&module.to_string(), "printed.idom")?;
    for code in [idom::compile(&module)?, idom::interpret(&module)?] {
        assert_eq!(vouched::<(), i64>(&module, &code, "main").call()?, -7);
    }
    Ok(())
}

#[test]
fn an_address_goes_only_where_a_pointer_lies() -> Outcome {
    #[repr(C)]
    #[derive(Element)]
    struct Row {
        flag: bool,
        nothing: [u64; 0],
        pointer: *const u8,
        count: u64,
    }
    let module = Module::new();
    let rows = module.mutable_data::<Row>("rows", &[], 2)?;
    let accepted = (0..64).filter(|&offset| module.set_data_address(rows, offset, rows).is_ok());
    let first = offset_of!(Row, pointer);
    assert_eq!(Vec::from_iter(accepted), [first, first + size_of::<Row>()]);

    let foreign = Module::new().data("foreign", &[0_u8])?;
    let refusal = module.set_data_address(rows, first, foreign).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::ForeignHandle);
    module.set_func_address(rows, first, module.declare::<(), ()>("absent"))?;
    assert_eq!(idom::compile(&module).unwrap_err().kind(), ErrorKind::Undefined);
    let misplaced = Module::parse("idom 1\ndeclare @f()\naddress @f = @f", "").unwrap_err();
    assert_eq!(misplaced.message(), "only data can hold an address");
    Ok(())
}
