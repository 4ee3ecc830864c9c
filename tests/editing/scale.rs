//! Functions so large that recursion on their size would overflow the stack.

use crate::support::*;
use idom::edit::{At, Repeat};
use idom::{Error, Module, Op, Ty, passes};

const LENGTH: i64 = 10_000;

/// `x * (LENGTH + 1)`, as one long chain of additions.
fn chain(module: &Module) -> Unary {
    let func = module.declare::<i64, i64>("chain");
    let defined = module.define(func, |b, x, ret| {
        let sum = (0..LENGTH).fold(x, |sum, _| b.add(sum, x));
        b.jump(ret, sum);
    });
    defined.map(|()| func).unwrap()
}

#[test]
fn a_huge_block_is_split_at_every_instruction_with_questions_in_between() -> Result<(), Error> {
    let module = Module::new();
    let f = chain(&module);
    module.edit(f, |e| {
        let (ret, end) = (e.return_label(), At::End(e.entry()));
        for add in e.all_insts().take(LENGTH as usize) {
            let sum = e.result(add)?;
            let number = sum.typed::<i64>()?;
            e.at(At::After(add), |b| b.jump_if(b.gt(number, 30_000), ret, [sum]))?;
            assert!(e.is_available(sum, end)? && !e.is_available(sum, At::Before(add))?);
        }
        Ok(())
    })?;
    assert_gives(&module, f, &[(1, LENGTH + 1), (7, 30_002)]);
    Ok(())
}

#[test]
fn every_sum_is_replaced_by_a_value_from_between_two_inserted_branches() -> Result<(), Error> {
    let module = Module::new();
    let f = chain(&module);
    module.edit(f, |e| {
        for add in e.all_insts().take(LENGTH as usize) {
            let (sum, ret) = (e.result(add)?.typed::<i64>()?, e.return_label());
            let next = e.at(At::After(add), |b| {
                b.jump_if(b.lt(sum, 0), ret, [sum.into_dyn()]);
                let next = b.add(sum, 1);
                b.jump_if(b.lt(next, 0), ret, [next.into_dyn()]);
                next
            })?;
            e.replace_later_uses(sum, next)?;
        }
        Ok(())
    })?;
    assert_gives(&module, f, &[(0, LENGTH), (-1, -2)]);
    Ok(())
}

#[test]
fn a_long_chain_is_cloned_and_then_found_dead() -> Result<(), Error> {
    let module = Module::new();
    let f = chain(&module);
    module.edit(f, |e| {
        let last = e.all_insts().nth_back(1).unwrap();
        let copy = e.clone_to(last, At::Start(e.entry()), Repeat::PURE)?;
        e.replace_uses(e.result(last)?, e.result(copy)?)
    })?;
    assert_eq!(passes::remove_dead_code(&module, f)?, LENGTH as usize);
    assert_gives(&module, f, &[(2, 2 * LENGTH + 2)]);
    Ok(())
}

#[test]
fn a_block_gains_and_loses_very_many_parameters() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        let (x, join) = (e.params(e.entry())[0], block(e, "join"));
        (0..LENGTH).try_for_each(|_| e.add_param(join, Ty::I64, |_, _, _| Ok(x)).map(drop))
    })?;
    assert_eq!(passes::remove_dead_code(&module, f)?, LENGTH as usize);
    assert_eq!(count(&module, f, Op::Param), 2);
    Ok(())
}
