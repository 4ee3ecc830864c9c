//! Faults that other code generators have had in building and sealing.
//!
//! Those whose right result is one error with its lines are snapshots in `errors`.

use crate::{Outcome, engines};
use idom::ir::Analysis;
use idom::{Block, Error, ErrorKind, Func, Graph, Label, Module, Ty, Value};

type Int<'f> = Value<'f, 'f, i64>;
type Return<'f> = Label<'f, 'f, i64>;

/// Builds a function from one `i64` to another, in the graph form.
#[track_caller]
fn built(
    body: impl for<'f> FnOnce(Graph<'f>, Block<'f, 'f>, Int<'f>, Return<'f>),
) -> Result<(Module, Func<i64, i64>), Error> {
    let module = Module::new();
    let f = module.declare("f");
    module.define_graph(f, |graph, b, x, ret| {
        body(graph, b, x, ret);
    })?;
    Ok((module, f))
}

/// Checks the result for each input on each engine, as an argument and then as a constant.
#[track_caller]
fn check(
    results: &[(i64, i64)],
    body: impl for<'f> Fn(Graph<'f>, Block<'f, 'f>, Int<'f>, Return<'f>),
) -> Outcome {
    for &(input, expected) in results {
        let folded = built(|graph, b, _, ret| {
            let constant = b.value(input);
            body(graph, b, constant, ret);
        });
        for (module, f) in [built(&body)?, folded?] {
            for f in engines(&module, f) {
                assert_eq!(f.call(input)?, expected);
            }
        }
    }
    Ok(())
}

/// Builds, seals and runs a function that should give its argument, on a 256 KiB stack.
fn on_a_small_stack(body: for<'f> fn(Graph<'f>, Block<'f, 'f>, Int<'f>, Return<'f>)) {
    let test = move || {
        let (module, f) = built(body).unwrap();
        assert!(module.body(f).unwrap().blocks().len() > 100_000);
        engines(&module, f).iter().for_each(|f| assert_eq!(f.call(42).unwrap(), 42));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_variable_crosses_a_long_chain() {
    on_a_small_stack(|graph, mut b, x, ret| {
        let kept = b.var(x);
        for _ in 0..100_000 {
            let (label, next, _) = graph.block(&[]);
            std::mem::replace(&mut b, next).jump(label, []);
        }
        b.jump(ret, kept);
    });
}

#[test]
fn a_variable_crosses_many_diamonds() {
    on_a_small_stack(|_, mut b, x, ret| {
        let (kept, is_negative) = (b.var(x), b.lt(x, 0));
        for _ in 0..100_000 {
            b.if_::<()>(is_negative).0.end();
        }
        b.jump(ret, kept);
    });
}

#[test]
fn an_unreachable_loop_is_dropped() -> Outcome {
    for len in [1, 2] {
        let (module, f) = built(|graph, b, x, ret| {
            let counter = b.var(x);
            let (labels, blocks): (Vec<_>, Vec<_>) =
                (0..len).map(|_| graph.block(&[])).map(|(label, block, _)| (label, block)).unzip();
            for (index, block) in blocks.into_iter().enumerate() {
                block.set(counter, block.add(counter, 1));
                block.jump(labels[(index + 1) % len], []);
            }
            b.jump(ret, counter);
        })?;
        let function = module.body(f)?;
        assert_eq!(function.blocks().len(), 1);
        let mut insts = function.blocks().flat_map(|block| function.insts(block));
        assert!(insts.all(|inst| !function.operands(inst).contains(&inst)));
        engines(&module, f).iter().for_each(|f| assert_eq!(f.call(5).unwrap(), 5));
    }
    Ok(())
}

#[test]
fn a_dead_block_may_use_a_live_value() -> Outcome {
    check(&[(3, -3)], |graph, b, x, ret| {
        let negated = b.neg(x);
        graph.block(&[]).1.jump(ret, negated);
        b.jump(ret, negated);
    })
}

#[test]
fn an_irreducible_loop_runs_from_either_entry() -> Outcome {
    check(&[(0, 12), (1, 21)], |graph, b, x, ret| {
        let (sum, visits) = (b.var::<i64>(0), b.var::<u8>(0));
        let ((to_a, block_a, _), (to_b, block_b, _)) = (graph.block(&[]), graph.block(&[]));
        for (block, step, other) in [(block_a, 1, to_b), (block_b, 10, to_a)] {
            block.set(sum, block.add(sum, step));
            block.set(visits, block.add(visits, 1));
            let is_done = block.eq(visits, 3);
            block.branch(is_done, (ret, sum), (other, []));
        }
        let is_zero = b.eq(x, 0);
        b.branch(is_zero, (to_a, []), (to_b, []));
    })
}

#[test]
fn two_edges_to_one_block_keep_their_own_arguments() -> Outcome {
    check(&[(0, 3), (1, 4)], |_, mut b, x, ret| {
        let is_zero = b.eq(x, 0);
        let (mut region, exit) = b.region::<i64>();
        region.body().branch(is_zero, (exit, 3), (exit, 4));
        let result = region.end();
        b.jump(ret, result);
    })?;
    check(&[(0, 3), (1, 4), (2, 5)], |_, mut b, x, ret| {
        let (mut region, exit) = b.region::<i64>();
        let mut cases = region.body().switch_to(x, exit, 4);
        cases.case([0], exit, 3);
        cases.case([2], exit, 5);
        let result = region.end();
        b.jump(ret, result);
    })
}

#[test]
fn a_switch_with_no_cases_takes_its_default() -> Outcome {
    check(&[(0, 0), (9, 9)], |graph, b, x, ret| {
        let (label, block, params) = graph.block(&[Ty::I64]);
        b.switch_to(x, label, [x.into_dyn()]);
        block.jump(ret, params[0].typed::<i64>().unwrap());
    })
}

#[test]
fn cases_are_checked_at_every_width() {
    for (ty, bits) in [(Ty::I8, 8), (Ty::I16, 16), (Ty::I32, 32), (Ty::I64, 64)] {
        let refusal = |keys: &[i128]| {
            let switch = built(|_, b, x, ret| {
                let on = b.int(ty, 0);
                b.switch_to(on, ret, x).case_dyn(keys.iter().copied(), ret, 0);
            });
            switch.err().map(|error| error.kind())
        };
        let (lowest, highest) = (-(1 << (bits - 1)), (1 << bits) - 1);
        assert_eq!(refusal(&[lowest, highest]), None);
        assert_eq!(refusal(&[lowest - 1]), Some(ErrorKind::OutOfRange));
        assert_eq!(refusal(&[highest + 1]), Some(ErrorKind::OutOfRange));
        assert_eq!(refusal(&[-1, highest]), Some(ErrorKind::DuplicateCase));
    }
}

#[test]
fn a_block_precedes_its_successor_in_reverse_postorder() -> Outcome {
    for order in [[0, 1], [1, 0]] {
        let (module, f) = built(|graph, b, x, ret| {
            let ((to_j, j, _), (to_k, k, _)) = (graph.block(&[]), graph.block(&[]));
            j.name_block("j");
            j.jump(ret, x);
            k.name_block("k");
            k.jump(to_j, []);
            let ([first, second], is_zero) = (order.map(|at| [to_j, to_k][at]), b.eq(x, 0));
            b.branch(is_zero, (first, []), (second, []));
        })?;
        let function = module.body(f)?;
        let analysis = Analysis::new(&function);
        let names = analysis.reverse_postorder().filter_map(|block| function.block_name(block));
        assert_eq!(names.collect::<Vec<_>>(), ["entry", "k", "j"]);
    }
    Ok(())
}

#[test]
fn a_foreign_handle_is_refused_though_its_index_is_valid_here() {
    let (_other, foreign) = built(|_, b, x, ret| b.jump(ret, x)).unwrap();
    let caller = built(|_, b, x, ret| {
        let result = b.call(foreign, x);
        b.jump(ret, result);
    });
    assert_eq!(caller.unwrap_err().kind(), ErrorKind::ForeignHandle);
    let (module, _) = built(|_, b, x, ret| b.jump(ret, x)).unwrap();
    let code = idom::interpret(&module).unwrap();
    assert_eq!(code.get(foreign).unwrap_err().kind(), ErrorKind::ForeignHandle);
}

#[test]
fn a_half_filled_block_can_be_returned_to() -> Outcome {
    check(&[(5, 35)], |graph, b, x, ret| {
        let (label, rest, _) = graph.block(&[]);
        let square = b.mul(x, x);
        let double = rest.add(x, x);
        b.jump(label, []);
        let sum = rest.add(square, double);
        rest.jump(ret, sum);
    })
}
