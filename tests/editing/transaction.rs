//! An edit happens entirely or not at all.

use crate::support::*;
use idom::edit::{At, Editor};
use idom::{Error, ErrorKind, MemFlags, Module, Op, Ty};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

fn return_seven(e: &mut Editor<'_>) -> Result<(), Error> {
    let ret = first(e, Op::Return);
    let seven = e.at(At::Before(ret), |b| b.int(Ty::I64, 7))?;
    e.replace_operand(ret, 0, seven)
}

#[test]
fn an_edit_that_fails_in_any_way_leaves_the_function_and_frees_it() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    let before = module.body(f)?;

    let own = module.try_edit(f, |e| -> Result<(), Box<dyn std::error::Error>> {
        return_seven(e)?;
        Err("changed my mind".into())
    });
    assert_eq!(own.unwrap_err().to_string(), "changed my mind");
    let unsealed = module.edit(f, |e| e.move_to(first(e, Op::Mul), At::Start(block(e, "else"))));
    refused(unsealed, ErrorKind::NotDominated, "square");
    let panicking = || module.edit(f, |e| e.at(At::Start(e.entry()), |_| panic!("in an edit")));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());

    assert!(Arc::ptr_eq(&before, &module.body(f)?));
    module.edit(f, return_seven)?;
    assert_gives(&module, f, &[(1, 7)]);
    Ok(())
}

#[test]
fn an_empty_edit_changes_nothing() -> Result<(), Error> {
    let module = Module::new();
    for f in [diamond(&module), triangle(&module)] {
        let before = format!("{:?}", module.body(f)?);
        module.edit(f, |_| Ok(()))?;
        assert_eq!(format!("{:?}", module.body(f)?), before);
    }
    Ok(())
}

#[test]
fn code_that_was_made_earlier_keeps_the_old_function() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    let earlier = on_each_engine(&module, f);
    module.edit(f, return_seven)?;
    assert!(earlier.iter().all(|f| f.call(1).unwrap() == 2));
    assert_gives(&module, f, &[(1, 7)]);
    Ok(())
}

#[test]
fn one_function_has_one_edit_at_a_time_and_others_are_free() -> Result<(), Error> {
    let module = Module::new();
    let (f, g) = (diamond(&module), triangle(&module));
    module.edit(f, |e| {
        refused(module.edit(f, return_seven), ErrorKind::EditInProgress, "`diamond`");
        let elsewhere = std::thread::scope(|s| s.spawn(|| module.edit(f, return_seven)).join());
        refused(elsewhere.unwrap(), ErrorKind::EditInProgress, "being edited");
        module.edit(g, return_seven)?;
        return_seven(e)
    })?;
    assert_gives(&module, f, &[(1, 7)]);
    assert_gives(&module, g, &[(1, 7)]);
    Ok(())
}

#[test]
fn only_a_body_of_this_module_can_be_edited() {
    let module = Module::new();
    let declared = module.declare::<(), ()>("later");
    refused(module.edit(declared, |_| Ok(())), ErrorKind::Undefined, "not defined");
    refused(module.edit(logger(&module).0, |_| Ok(())), ErrorKind::Undefined, "import");
    let foreign = diamond(&Module::new());
    refused(module.edit(foreign, |_| Ok(())), ErrorKind::ForeignHandle, "another module");
}

#[test]
fn a_raw_access_that_an_edit_adds_needs_the_unsafe_look_up() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        e.at(At::Start(e.entry()), |b| {
            _ = b.load_dyn(Ty::I8, b.as_ptr(b.slot::<u8>()), 0, MemFlags::new());
        })
    })?;
    for code in engines(&module) {
        refused(code.get(f), ErrorKind::NeedsUnsafe, "raw pointer");
    }
    Ok(())
}
