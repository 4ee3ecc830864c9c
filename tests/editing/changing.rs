//! Replacing, moving, redirecting and erasing.

use crate::support::*;
use idom::edit::{At, Repeat};
use idom::{Error, ErrorKind, Module, Op, Ty};

#[test]
fn replacing_all_uses_reaches_operands_and_edges() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    module.edit(f, |e| {
        let sum = e.params(block(e, "loop"))[1];
        let hundred = e.at(At::Start(e.entry()), |b| b.int(Ty::I64, 100))?;
        let users = e.users(sum)?;
        assert_eq!(users, [first(e, Op::Branch), first(e, Op::Add)]);
        e.replace_uses(sum, hundred)?;
        assert_eq!((e.users(sum)?, e.users(hundred)?), (vec![], users));
        e.erase(e.definition(sum)?)
    })?;
    assert_gives(&module, f, &[(0, 100), (5, 100)]);
    Ok(())
}

#[test]
fn a_value_can_be_replaced_by_one_that_is_computed_from_it() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        let x = e.params(e.entry())[0].typed::<i64>()?;
        let doubled = e.at(At::End(e.entry()), |b| b.add(x, x))?;
        e.replace_later_uses(x, doubled)
    })?;
    assert_gives(&module, f, &[(-3, 36), (3, 7)]);
    Ok(())
}

#[test]
fn a_replacement_must_have_the_type_and_a_place() -> Result<(), Error> {
    let module = Module::new();
    module.edit(diamond(&module), |e| {
        let (x, mul) = (e.params(e.entry())[0], first(e, Op::Mul));
        let flag = e.result(first(e, Op::SLt))?;
        refused(e.replace_uses(x, flag), ErrorKind::TypeMismatch, "`bool`, where `i64`");
        refused(e.replace_operand(mul, 0, flag), ErrorKind::TypeMismatch, "`bool`");
        refused(e.replace_operand(mul, 2, x), ErrorKind::ArgumentCount, "no number 2");
        let edge = e.edges(e.entry()).next().unwrap();
        refused(e.replace_arg(edge, 0, x), ErrorKind::ArgumentCount, "0 arguments");
        refused(e.redirect(edge, block(e, "join"), &[]), ErrorKind::ArgumentCount, "takes 1");
        refused(e.redirect(edge, block(e, "join"), &[flag]), ErrorKind::TypeMismatch, "`bool`");
        refused(e.redirect(edge, e.entry(), &[x]), ErrorKind::BadEdit, "entry");
        Ok(())
    })
}

#[test]
fn a_call_moves_with_its_results() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (module.declare::<i64, i64>("f"), logger(&module));
    let split = module.import("split", |x: i64| (x / 10, x % 10));
    module.define(f, |b, x, ret| {
        b.call(note, x);
        let (tens, ones) = b.call(split, x);
        let difference = b.sub(tens, ones);
        b.jump(ret, difference);
    })?;
    module.edit(f, |e| {
        let [log, split, sub, ret] = e.all_insts().collect::<Vec<_>>()[..] else { panic!() };
        refused(e.result(split), ErrorKind::TypeMismatch, "several values");
        refused(e.move_to(ret, At::Before(sub)), ErrorKind::BadEdit, "cannot be moved");
        e.move_to(sub, At::After(sub))?;
        e.move_to(sub, At::Before(sub))?;
        e.move_to(split, At::Start(e.entry()))?;
        let ones = e.results(split)?[1];
        assert_eq!(e.definition(ones)?, split);
        e.replace_operand(log, 0, ones)
    })?;
    assert_logs(&module, f, &log, 72, &[2]);
    assert_gives(&module, f, &[(72, 5)]);
    Ok(())
}

#[test]
fn a_new_parameter_gets_a_value_from_every_edge() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    module.edit(f, |e| {
        let trips = e.add_param(block(e, "loop"), Ty::I64, |e, edge, trips| {
            let is_first = e.block_of(edge.terminator())? == e.entry();
            let trips = trips.typed::<i64>()?;
            e.at(At::Edge(edge), |b| if is_first { b.value(0) } else { b.add(trips, 1) }.into_dyn())
        })?;
        assert_eq!(e.inst(e.definition(trips)?)?.index(), Some(2));
        e.replace_operand(first(e, Op::Return), 0, trips)
    })?;
    assert_gives(&module, f, &[(0, 0), (9, 9)]);
    Ok(())
}

#[test]
fn a_parameter_that_an_edge_cannot_fill_is_taken_back() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        let (x, join) = (e.params(e.entry())[0], block(e, "join"));
        refused(e.add_param(join, Ty::F64, |_, _, _| Ok(x)), ErrorKind::TypeMismatch, "`f64`");
        refused(e.add_param(e.entry(), Ty::I64, |_, _, _| Ok(x)), ErrorKind::BadEdit, "entry");
        assert_eq!(e.params(join).len(), 1);
        Ok(())
    })?;
    assert_gives(&module, f, &[(-2, 4), (2, 3)]);
    Ok(())
}

#[test]
fn a_redirected_edge_keeps_its_code_and_strands_its_old_target() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (diamond(&module), logger(&module));
    module.edit(f, |e| {
        let (edge, x) = (e.edges(e.entry()).next().unwrap(), e.params(e.entry())[0]);
        e.at(At::Edge(edge), |b| b.call(note, 1))?;
        e.redirect(edge, block(e, "join"), &[x])?;
        assert_eq!(e.predecessors(block(e, "then")), []);
        Ok(())
    })?;
    assert_logs(&module, f, &log, -2, &[1]);
    assert_gives(&module, f, &[(-2, -2), (2, 3)]);
    assert_eq!(count(&module, f, Op::Mul), 0);
    Ok(())
}

#[test]
fn values_that_use_only_each_other_are_erased_together() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    module.edit(f, |e| {
        let [left, sum] = e.params(block(e, "loop"))[..] else { panic!() };
        let (sum, add) = (e.definition(sum)?, first(e, Op::Add));
        refused(e.erase_all([sum, add]), ErrorKind::StillUsed, "1 use");
        assert!(!e.is_erased(add));
        e.replace_arg(e.edges(block(e, "loop")).next().unwrap(), 0, left)?;
        refused(e.erase(sum), ErrorKind::StillUsed, "used");
        refused(e.erase(add), ErrorKind::StillUsed, "passed");
        e.erase_all([sum, add, add])
    })?;
    assert_gives(&module, f, &[(4, 0), (-4, -4)]);
    assert_eq!(count(&module, f, Op::Add), 0);
    Ok(())
}

#[test]
fn what_holds_a_function_together_cannot_be_erased() -> Result<(), Error> {
    let module = Module::new();
    module.edit(diamond(&module), |e| {
        refused(e.erase(e.terminator(e.entry())), ErrorKind::BadEdit, "redirect");
        refused(e.erase(e.definition(e.params(e.entry())[0])?), ErrorKind::BadEdit, "entry");
        Ok(())
    })
}

#[test]
fn every_use_of_an_erased_handle_is_an_error_and_the_edit_goes_on() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (diamond(&module), logger(&module));
    module.edit(f, |e| {
        let (mul, x, start) = (first(e, Op::Mul), e.params(e.entry())[0], At::Start(e.entry()));
        let square = e.result(mul)?.typed::<i64>()?;
        e.replace_uses(square, x)?;
        e.erase(mul)?;
        let outcomes = [
            e.erase(mul),
            e.inst(mul).map(drop),
            e.operands(mul).map(drop),
            e.results(mul).map(drop),
            e.block_of(mul).map(drop),
            e.location(mul).map(drop),
            e.users(square).map(drop),
            e.definition(square).map(drop),
            e.is_available(square, start).map(drop),
            e.move_to(mul, start),
            e.clone_to(mul, start, Repeat::PURE).map(drop),
            e.replace_uses(x, square),
            e.replace_operand(mul, 0, x),
            e.repair(&[square], None).map(drop),
            e.at(At::After(mul), |_| ()),
            e.at(start, |b| {
                b.call(note, 1);
                b.call(note, square);
            }),
        ];
        for outcome in outcomes {
            refused(outcome, ErrorKind::Erased, "the `mul` named `square` was erased");
        }
        Ok(())
    })?;
    assert_logs(&module, f, &log, -2, &[]);
    assert_gives(&module, f, &[(-2, -2)]);
    Ok(())
}
