//! Copying an instruction with what it depends on, and a whole function.

use crate::support::*;
use idom::edit::{At, Repeat};
use idom::{Error, ErrorKind, MemFlags, Module, Op};

#[test]
fn only_what_is_missing_is_copied_and_shared_parts_once() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (module.declare::<i64, i64>("f"), logger(&module));
    module.define(f, |b, x, ret| {
        let early = b.neg(x);
        let shared = b.mul(early, early);
        let sum = b.add(b.xor(shared, x), b.or(shared, x));
        b.jump(ret, sum);
    })?;
    module.edit(f, |e| {
        let copy = e.clone_to(first(e, Op::Add), At::After(first(e, Op::Neg)), Repeat::PURE)?;
        let value = e.result(copy)?.typed::<i64>()?;
        e.at(At::After(copy), |b| b.call(note, value))
    })?;
    let chain = [Op::Mul, Op::Xor, Op::Or, Op::Add];
    let expected = [&[Op::Param, Op::Neg][..], &chain, &[Op::Call], &chain, &[Op::Return]];
    assert_eq!(ops(&*module.body(f)?), expected.concat());
    assert_logs(&module, f, &log, 3, &[(9 ^ 3) + (9 | 3)]);
    Ok(())
}

#[test]
fn a_block_parameter_that_is_not_available_is_in_the_way() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    module.edit(f, |e| {
        let add = first(e, Op::Add);
        let outcome = e.clone_to(add, At::End(e.entry()), Repeat::PURE.loads().traps());
        let error = refused(outcome, ErrorKind::NotRepeatable, "parameter named `%4` is not");
        assert_eq!(error.notes()[1].block(), Some("loop"));
        e.clone_to(add, At::Start(block(e, "loop")), Repeat::PURE).map(drop)
    })?;
    assert_eq!(count(&module, f, Op::Add), 2);
    Ok(())
}

#[test]
fn no_consent_repeats_a_side_effect() -> Result<(), Error> {
    let module = Module::new();
    let next = module.import("next", || 1i64);
    let f = module.declare::<*const i64, ()>("f");
    module.define(f, |b, port, ret| {
        _ = b.neg(b.call(next, ()));
        _ = b.not(b.load_at::<i64, _>(port, 0, MemFlags::new().volatile()));
        _ = b.len(b.array::<u8>(4));
        b.jump(ret, ());
    })?;
    let before = ops(&*module.body(f)?);
    module.edit(f, |e| {
        for (user, culprit) in [(Op::Neg, "call"), (Op::Not, "load"), (Op::Len, "array")] {
            let everything = Repeat::PURE.loads().traps();
            let outcome = e.clone_to(first(e, user), At::Start(e.entry()), everything);
            let error = refused(outcome, ErrorKind::NotRepeatable, "it has a side effect");
            assert!(error.message().starts_with(&format!("the `{culprit}`")), "{error}");
        }
        Ok(())
    })?;
    assert_eq!(ops(&*module.body(f)?), before);
    Ok(())
}

#[test]
fn a_chain_that_an_edit_has_tied_in_a_circle_is_refused() {
    let module = Module::new();
    let outcome = module.edit(diamond(&module), |e| {
        let mul = first(e, Op::Mul);
        e.replace_operand(mul, 0, e.result(mul)?)?;
        e.clone_to(mul, At::Start(e.entry()), Repeat::PURE).map(drop)
    });
    refused(outcome, ErrorKind::NotRepeatable, "depends on itself");
}

#[test]
fn a_function_can_be_pasted_into_another_or_itself() -> Result<(), Error> {
    let module = Module::new();
    let (f, g) = (diamond(&module), triangle(&module));
    module.edit(f, |e| {
        let ret = first(e, Op::Return);
        refused(e.paste(g, At::Before(ret), &[]), ErrorKind::ArgumentCount, "takes 1");
        let once = e.paste(g, At::Before(ret), &e.operands(ret)?)?;
        let twice = e.paste(f, At::Before(ret), &once)?;
        e.replace_operand(ret, 0, twice[0])
    })?;
    assert_gives(&module, f, &[(-2, 11), (2, 7)]);
    Ok(())
}
