//! Five changes that end in "instruction does not dominate all uses" in LLVM, each with its wrong
//! moves. The wrong moves that rustc refuses are `compile_fail` examples in `docs/dominance.md`.

use crate::support::*;
use idom::edit::{At, Repeat};
use idom::{Const, Error, ErrorKind, Func, Module, Op, Trap, TrapKind, passes};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

#[test]
fn gas_is_charged_in_every_block_and_stops_the_call_at_the_limit() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    passes::meter_with(&module, f, |_, _| 1)?;
    for f in on_each_engine(&module, f) {
        // The entry, 11 loop heads, 10 bodies and the exit.
        let mut fuel = 23;
        assert_eq!((f.call_with_fuel(&mut fuel, 10).unwrap(), fuel), (55, 0));
        assert_eq!(f.call_with_fuel(&mut 22, 10).unwrap_err().kind(), TrapKind::OutOfFuel);
        assert_eq!(f.call_with_fuel(&mut 999, i64::MAX).unwrap_err().kind(), TrapKind::OutOfFuel);
    }
    Ok(())
}

#[test]
fn a_call_for_gas_lands_after_the_parameters_of_a_merge_block() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    let gas = Arc::new(AtomicI64::new(0));
    let left = gas.clone();
    let pay = module.import("pay", move || match left.fetch_sub(1, Ordering::Relaxed) {
        1.. => Ok(()),
        _ => Err(Trap::new(TrapKind::OutOfFuel)),
    });
    module.edit(f, |e| {
        let merged = e.definition(e.params(block(e, "join"))[0])?;
        refused(e.at(At::Before(merged), |b| b.call(pay, ())), ErrorKind::BadEdit, "At::Start");
        e.blocks().try_for_each(|block| e.at(At::Start(block), |b| b.call(pay, ())))
    })?;
    assert!(ops(&*module.body(f)?).ends_with(&[Op::Param, Op::Call, Op::Return]));
    for f in on_each_engine(&module, f) {
        gas.store(5, Ordering::Relaxed);
        assert_eq!(f.call(-3).unwrap(), 9);
        assert_eq!(f.call(-3).unwrap_err().kind(), TrapKind::OutOfFuel);
    }
    Ok(())
}

#[test]
fn a_value_that_a_merge_block_still_takes_cannot_be_erased() {
    let module = Module::new();
    let outcome = module.edit(diamond(&module), |e| e.erase(first(e, Op::Mul)));
    let error = refused(outcome, ErrorKind::StillUsed, "`square` still has 1 use");
    let user = error.notes().last().unwrap();
    assert_eq!((user.role(), user.block()), ("passed", Some("then")));
    assert!(user.location().file().ends_with("support.rs"));
    assert!(error.help().unwrap().contains("replace_uses"));
}

#[test]
fn each_sum_is_logged_through_a_slot() -> Result<(), Error> {
    let module = Module::new();
    let (f, log) = (triangle(&module), Log::new());
    let writer = log.clone();
    let record = module.import("record", move |sum: &i64| writer.push(*sum));
    module.edit(f, |e| {
        let slot = e.at(At::Start(e.entry()), |b| b.slot::<i64>())?;
        for inst in e.all_insts() {
            if e.inst(inst)?.op() == Op::Add {
                let sum = e.result(inst)?.typed::<i64>()?;
                e.at(At::After(inst), |b| {
                    b.write(slot, sum);
                    b.call(record, b.as_shared(slot));
                })?;
            }
        }
        Ok(())
    })?;
    assert_logs(&module, f, &log, 4, &[4, 7, 9, 10]);
    Ok(())
}

#[test]
fn a_store_cannot_come_before_the_sum_that_it_stores() {
    let module = Module::new();
    let outcome = module.edit(triangle(&module), |e| {
        let add = first(e, Op::Add);
        let sum = e.result(add)?.typed::<i64>()?;
        e.at(At::Before(add), |b| b.write(b.slot::<i64>(), sum))
    });
    refused(outcome, ErrorKind::NotDominated, "insert after the definition");
}

#[test]
fn a_store_has_no_result_to_cast() -> Result<(), Error> {
    let module = Module::new();
    let f = module.declare::<&mut i64, ()>("store");
    module.define(f, |b, slot, ret| {
        b.write(slot, 1);
        b.jump(ret, ());
    })?;
    let outcome = module.edit(f, |e| e.result(first(e, Op::Write)).map(drop));
    refused(outcome, ErrorKind::TypeMismatch, "the `write` gives no value");
    Ok(())
}

/// Logs -1, and then passes `save` the address `&CELLS[…]`, which takes 13 instructions besides
/// constants and the names of the globals.
fn checkpointed(module: &Module) -> Result<(Func<(), ()>, Log<i64>), Error> {
    let (note, log) = logger(module);
    let writer = log.clone();
    let save = module.import("save", move |cell: &i64| writer.push(*cell));
    let state = module.data::<u32>("state", &[0x1234, 3])?;
    let table = module.data::<u8>("table", &[7, 6, 5, 4, 3, 2, 1, 0])?;
    let cells = module.data::<i64>("cells", &[10, 11, 12, 13, 14, 15, 16, 17])?;
    let f = module.declare::<(), ()>("step");
    module.define(f, |b, (), ret| {
        b.call(note, -1);
        let state = b.data(state);
        let (word, key) = (b.index(state, 0), b.index(state, 1));
        let hash = b.and(b.xor(b.shr(word, 4), b.shl(key, 1)), 7);
        let byte = b.index(b.data(table), b.cast::<usize, _>(hash));
        b.call(save, b.element(b.data(cells), b.cast::<usize, _>(byte)));
        b.jump(ret, ());
    })?;
    Ok((f, log))
}

#[test]
fn a_call_is_copied_earlier_with_the_chain_that_computes_its_address() -> Result<(), Error> {
    let module = Module::new();
    let (f, log) = checkpointed(&module)?;
    let computing = |module: &Module| {
        let all = ops(&module.body(f).unwrap()).into_iter();
        all.filter(|op| !matches!(op, Op::Const | Op::Data | Op::Call | Op::Return)).count()
    };
    assert_eq!(computing(&module), 13);
    module.edit(f, |e| {
        let (save, start) = (e.all_insts().nth_back(1).unwrap(), At::Start(e.entry()));
        refused(e.clone_to(save, start, Repeat::PURE), ErrorKind::NotRepeatable, "Repeat::traps");
        let traps = Repeat::PURE.traps();
        refused(e.clone_to(save, start, traps), ErrorKind::NotRepeatable, "Repeat::loads");
        e.clone_to(save, start, traps.loads()).map(drop)
    })?;
    assert_eq!(computing(&module), 26);
    for f in on_each_engine(&module, f) {
        f.call().unwrap();
        assert_eq!(log.take(), [12, -1, 12]);
    }
    Ok(())
}

#[test]
fn a_copy_that_still_refers_to_the_originals_is_refused() -> Result<(), Error> {
    let module = Module::new();
    let (f, _) = checkpointed(&module)?;
    let save = module.find("save").unwrap();
    let outcome = module.edit(f, |e| {
        let address = e.operands(e.all_insts().nth_back(1).unwrap())?;
        e.at(At::Start(e.entry()), |b| b.call(save, address)).map(drop)
    });
    refused(outcome, ErrorKind::NotDominated, "clone_to");
    Ok(())
}

#[test]
fn a_value_from_one_branch_needs_repair_with_a_default() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    let outcome = module.edit(f, |e| {
        let square = e.result(first(e, Op::Mul))?;
        e.replace_operand(first(e, Op::Return), 0, square)
    });
    let error = refused(outcome, ErrorKind::NotDominated, "`repair`");
    assert_eq!(error.path(), ["entry", "else", "join"]);

    let mend = |default| {
        module.edit(f, |e| {
            let (square, ret) = (e.result(first(e, Op::Mul))?, first(e, Op::Return));
            let square = e.repair(&[square], default)?;
            let square = e.value_at(At::Before(ret), square)?;
            e.replace_operand(ret, 0, square)
        })
    };
    let error = refused(mend(None), ErrorKind::Unset, "give `repair` a default");
    assert_eq!(error.path(), ["entry", "else", "join"]);
    mend(Some(Const::I64(-1)))?;
    assert_gives(&module, f, &[(-3, 9), (3, -1)]);
    Ok(())
}

#[test]
fn a_call_is_in_a_block_from_the_moment_that_it_is_made() -> Result<(), Error> {
    let module = Module::new();
    let add = module.declare::<(i64, i64), i64>("add");
    module.define(add, |b, (x, y), ret| {
        let sum = b.add(x, y);
        b.jump(ret, sum);
    })?;
    let eval = module.declare::<(), i64>("eval");
    module.define(eval, |b, (), ret| b.jump(ret, 0))?;
    module.edit(eval, |e| {
        let sum = e.at(At::End(e.entry()), |b| b.call(add, (2, 3)))?;
        assert_eq!(e.block_of(e.definition(sum)?)?, e.entry());
        e.replace_operand(e.terminator(e.entry()), 0, sum)
    })?;
    for eval in on_each_engine(&module, eval) {
        assert_eq!(eval.call().unwrap(), 5);
    }
    Ok(())
}

#[test]
fn a_call_to_a_function_of_another_module_is_refused() {
    let (module, other) = (Module::new(), Module::new());
    let foreign = diamond(&other);
    let outcome = module
        .edit(diamond(&module), |e| e.at(At::Start(e.entry()), |b| b.call(foreign, 2)).map(drop));
    refused(outcome, ErrorKind::ForeignHandle, "belongs to another module");
}
