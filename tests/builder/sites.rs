//! Each instruction keeps its location when the seal reorders blocks, however many there are.

use crate::Outcome;
use idom::edit::At;
use idom::{Const, Location, Module, Op};

const DECLARED: u32 = 1_000_000;

#[test]
fn locations_follow_their_instructions_through_the_seal_and_an_edit() -> Outcome {
    for count in [3, 85, 86, 128, 700] {
        let module = Module::new();
        let func = module.declare::<i64, i64>("f");
        module.define_graph(func, |graph, entry, x, ret| {
            let at_line = |line| entry.set_location(Location::new("input", line, 1));
            at_line(DECLARED);
            let var = entry.var(x);
            let (last, exit, _) = graph.block(&[]);
            exit.jump(ret, var);
            // The blocks are filled from the last to the first, and each may skip the next.
            let mut next = [last, last];
            for line in 1..=count {
                at_line(line);
                let (label, b, _) = graph.block(&[]);
                b.set(var, b.add(var, i64::from(line)));
                let is_less = b.lt(var, x);
                b.branch(is_less, (next[0], []), (next[1], []));
                next = [label, next[0]];
            }
            entry.jump(next[0], []);
        })?;
        let check = || {
            let body = module.body(func).unwrap();
            let mut constants = 0;
            for block in body.blocks().skip(1) {
                assert!(body.params(block).all(|param| body.location(param).line() == DECLARED));
                for inst in body.insts(block).filter(|&inst| body.inst(inst).op() == Op::Add) {
                    let constant = body.operands(inst)[1];
                    let line = body.location(inst).line();
                    assert_eq!(body.inst(constant).constant(), Some(Const::I64(line.into())));
                    assert_eq!(body.location(constant).line(), line);
                    constants += 1;
                }
            }
            assert_eq!(constants, count);
        };
        check();
        module.edit(func, |e| {
            e.blocks().into_iter().try_for_each(|block| {
                e.at(At::Start(block), |b| b.trap_if(false, idom::TrapKind::Unreachable))
            })
        })?;
        check();
    }
    Ok(())
}
