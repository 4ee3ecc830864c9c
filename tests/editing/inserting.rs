//! Inserting code at each kind of place.

use crate::support::*;
use idom::edit::At;
use idom::{Dyn, Error, ErrorKind, Module, Op, TrapKind, Ty};

#[test]
fn code_runs_where_its_place_says() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (diamond(&module), logger(&module));
    module.edit(f, |e| {
        let (then, mul) = (block(e, "then"), first(e, Op::Mul));
        let (into, out) = (e.edges(e.entry()).next().unwrap(), e.edges(then).next().unwrap());
        let places = [
            (At::Edge(out), 8),
            (At::Edge(out), 9),
            (At::End(then), 7),
            (At::After(mul), 6),
            (At::After(mul), 5),
            (At::Before(mul), 3),
            (At::Before(mul), 4),
            (At::Start(then), 2),
            (At::Edge(into), 1),
            (At::Start(block(e, "join")), 10),
        ];
        places.into_iter().try_for_each(|(at, mark)| e.at(at, |b| b.call(note, mark)))
    })?;
    assert_logs(&module, f, &log, -2, &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    assert_logs(&module, f, &log, 2, &[10]);
    Ok(())
}

#[test]
fn code_on_one_of_several_edges_between_two_blocks_runs_on_that_one() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (module.declare::<i64, i64>("pick"), logger(&module));
    module.define(f, |mut b, x, ret| {
        let (mut region, out) = b.region::<i64>();
        let mut cases = region.body().switch_to(x, out, 10);
        cases.case([1], out, 11);
        cases.case([2], out, 12);
        let picked = region.end();
        b.jump(ret, picked);
    })?;
    module.edit(f, |e| {
        let edge = e.edges(e.entry()).nth(1).unwrap();
        let (arg, target) = (e.args(edge)[0].typed::<i64>()?, e.target(edge));
        let doubled = e.at(At::Edge(edge), |b| {
            b.call(note, arg);
            b.add(arg, arg)
        })?;
        assert_eq!(e.target(edge), target);
        assert!(e.predecessors(target).contains(&edge));
        e.replace_arg(edge, 0, doubled)
    })?;
    assert_logs(&module, f, &log, 1, &[11]);
    assert_logs(&module, f, &log, 2, &[]);
    assert_gives(&module, f, &[(0, 10), (1, 22), (2, 12)]);
    Ok(())
}

#[test]
fn control_flow_splits_a_block_and_the_walk_meets_only_the_original() -> Result<(), Error> {
    let module = Module::new();
    let (f, (note, log)) = (triangle(&module), logger(&module));
    let original = ops(&*module.body(f)?).into_iter().filter(|&op| op != Op::Param).count();
    let visited = module.edit(f, |e| {
        let mut visited = 0;
        for inst in e.all_insts() {
            visited += 1;
            if matches!(e.inst(inst)?.op(), Op::Add | Op::Sub) {
                let value = e.result(inst)?.typed::<i64>()?;
                e.at(At::After(inst), |b| {
                    let (mut cond, join) = b.if_::<()>(b.eq(b.and(value, 1), 1));
                    let odd = cond.then();
                    odd.call(note, odd.add(value, 100));
                    odd.jump(join, ());
                    cond.end();
                })?;
            }
        }
        Ok(visited)
    })?;
    assert_eq!(visited, original);
    assert_logs(&module, f, &log, 3, &[103, 101, 105]);
    Ok(())
}

#[test]
fn the_macro_language_emits_loops_and_variables_into_an_edit() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        let mul = first(e, Op::Mul);
        let square = e.result(mul)?.typed::<i64>()?;
        let digits = e.at(At::After(mul), |b| {
            idom::emit!(b, {
                let (mut left, mut digits) = (square, 0i64);
                while left > 0 {
                    left /= 10;
                    digits += 1;
                }
                digits
            })
        })?;
        e.replace_later_uses(square, digits)
    })?;
    assert_gives(&module, f, &[(-3, 1), (-40, 4), (40, 41)]);
    Ok(())
}

#[test]
fn inserted_code_can_return_trap_or_jump_to_a_block() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        let x = e.params(e.entry())[0];
        let (ret, join) = (e.return_label(), e.label(block(e, "join")));
        let number = x.typed::<i64>()?;
        e.at(At::Start(e.entry()), |b| {
            b.jump_if(b.eq(number, 5), ret, [b.int(Ty::I64, 50)]);
            b.jump_if(b.eq(number, 6), join, [x]);
        })?;
        assert_eq!(e.predecessors(block(e, "join")).len(), 3);
        e.at(At::Start(block(e, "then")), |b| b.take().trap(TrapKind::User(1)))
    })?;
    assert_gives(&module, f, &[(4, 5), (5, 50), (6, 6)]);
    for f in on_each_engine(&module, f) {
        assert_eq!(f.call(-1).unwrap_err().kind(), TrapKind::User(1));
    }
    assert_eq!(count(&module, f, Op::Mul), 0);
    Ok(())
}

#[test]
fn a_variable_is_read_afresh_at_each_place_in_whatever_order_they_are_filled() -> Result<(), Error>
{
    let module = Module::new();
    let (f, (note, log)) = (triangle(&module), logger(&module));
    module.edit(f, |e| {
        let trips = e.at(At::Start(e.entry()), |b| b.var(0i64))?;
        let (add, sub) = (first(e, Op::Add), first(e, Op::Sub));
        e.at(At::After(add), |b| b.call(note, trips))?;
        e.at(At::Before(sub), |b| b.call(note, trips))?;
        e.at(At::After(sub), |b| b.set(trips, b.add(trips, 1)))?;
        e.at(At::Before(first(e, Op::Return)), |b| b.call(note, trips))
    })?;
    assert_logs(&module, f, &log, 2, &[0, 1, 1, 2, 2]);
    Ok(())
}

#[test]
fn a_name_and_a_cold_mark_stay_with_the_inserted_code() -> Result<(), Error> {
    let module = Module::new();
    let f = diamond(&module);
    module.edit(f, |e| {
        e.at(At::Edge(e.edges(e.entry()).next().unwrap()), |b| {
            b.name_block("rare");
            b.mark_cold();
        })
    })?;
    let function = module.body(f)?;
    let cold = function.blocks().filter(|&block| function.is_cold(block));
    assert_eq!(cold.map(|block| function.block_name(block)).collect::<Vec<_>>(), [Some("rare")]);
    assert_gives(&module, f, &[(-2, 4), (2, 3)]);
    Ok(())
}

#[test]
fn no_code_goes_after_a_terminator_and_none_is_left_open() {
    let module = Module::new();
    let f = diamond(&module);
    let after = module.edit(f, |e| e.at(At::After(e.terminator(e.entry())), |_| ()));
    refused(after, ErrorKind::BadEdit, "At::End");
    let open = module.edit(f, |e| {
        e.at(At::Start(e.entry()), |b| {
            let (mut cond, _) = b.if_::<()>(true);
            let _ = cond.then();
            cond.end();
        })
    });
    refused(open, ErrorKind::Unterminated, "inserting.rs");
    let dropped = module.edit(f, |e| e.at(At::Start(e.entry()), |b| drop(b.take())));
    refused(dropped, ErrorKind::Unterminated, "terminator");
    let untyped = module.edit(f, |e| {
        let literal = e.at(At::Start(e.entry()), |b| b.lit::<Dyn>(1))?;
        e.replace_operand(first(e, Op::Return), 0, literal)
    });
    refused(untyped, ErrorKind::TypeMismatch, "no type yet");
}

#[test]
fn availability_follows_the_function_as_it_changes() -> Result<(), Error> {
    let module = Module::new();
    module.edit(diamond(&module), |e| {
        let (mul, join) = (first(e, Op::Mul), block(e, "join"));
        let (square, out) = (e.result(mul)?, e.edges(block(e, "then")).next().unwrap());
        assert!(e.is_available(square, At::After(mul))? && e.is_available(square, At::Edge(out))?);
        assert!(!e.is_available(square, At::Before(mul))?);
        assert!(!e.is_available(square, At::Start(join))?);

        let on_edge = e.at(At::Edge(out), |b| b.int(Ty::I64, 1))?;
        assert!(e.is_available(on_edge, At::Edge(out))?);
        assert!(!e.is_available(on_edge, At::End(block(e, "then")))?);
        assert!(!e.is_available(on_edge, At::Start(join))?);

        e.redirect(e.edges(e.entry()).nth(1).unwrap(), block(e, "then"), &[])?;
        assert!(e.is_available(square, At::Start(join))?);
        assert!(e.is_available(on_edge, At::Start(join))?);
        Ok(())
    })
}
