//! Getting a value at any place from its definitions.

use crate::support::*;
use idom::edit::At;
use idom::{Const, Error, ErrorKind, Module, Op};

#[test]
fn definitions_on_every_path_need_no_default_and_one_parameter() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (diamond(&module), logger(&module));
    let params = count(&module, f, Op::Param);
    module.edit(f, |e| {
        let square = e.result(first(e, Op::Mul))?.typed::<i64>()?;
        let other = e.at(At::Start(block(e, "else")), |b| b.value(77))?;
        let either = e.repair(&[square, other], None)?;
        e.at(At::Start(block(e, "join")), |b| b.call(note, either))?;
        e.at(At::End(block(e, "join")), |b| b.call(note, either))
    })?;
    assert_eq!(count(&module, f, Op::Param), params + 1);
    assert_logs(&module, f, &log, -3, &[9, 9]);
    assert_logs(&module, f, &log, 3, &[77, 77]);
    Ok(())
}

#[test]
fn no_parameter_is_added_where_no_read_needs_one() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (triangle(&module), logger(&module));
    let params = count(&module, f, Op::Param);
    module.edit(f, |e| {
        let add = first(e, Op::Add);
        let sum = e.repair(&[e.result(add)?.typed::<i64>()?], Some(Const::I64(-1)))?;
        e.at(At::After(add), |b| b.call(note, sum))?;
        let n = e.repair(&[e.params(e.entry())[0].typed::<i64>()?], Some(Const::I64(-1)))?;
        e.at(At::Before(first(e, Op::Return)), |b| b.call(note, n))
    })?;
    assert_eq!(count(&module, f, Op::Param), params);
    assert_logs(&module, f, &log, 2, &[2, 3, 2]);
    Ok(())
}

#[test]
fn before_its_definition_a_loop_has_the_value_of_the_previous_trip() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (triangle(&module), logger(&module));
    module.edit(f, |e| {
        let sub = first(e, Op::Sub);
        let left = e.repair(&[e.result(sub)?.typed::<i64>()?], Some(Const::I64(99)))?;
        e.at(At::Before(sub), |b| b.call(note, left))
    })?;
    assert_logs(&module, f, &log, 3, &[99, 2, 1]);
    Ok(())
}

#[test]
fn definitions_must_agree_and_stay() -> Result<(), Error> {
    let module = Module::new();
    module.edit(diamond(&module), |e| {
        let (x, flag) = (e.params(e.entry())[0], e.result(first(e, Op::SLt))?);
        refused(e.repair(&[x, flag], None), ErrorKind::TypeMismatch, "`bool`");
        refused(e.repair(&[x], Some(Const::F32(0.0))), ErrorKind::TypeMismatch, "`f32`");
        refused(e.repair(&[x][..0], None), ErrorKind::ArgumentCount, "needs a definition");
        let unused = e.at(At::Start(e.entry()), |b| b.value(1u8))?;
        e.repair(&[unused], None)?;
        refused(e.erase(e.definition(unused)?), ErrorKind::StillUsed, "`repair`");
        Ok(())
    })
}
