//! Work that must grow near linearly. Where quadratic work allocates, the bytes are counted.
//! Elsewhere the input is so large that it would take many minutes.

use crate::Outcome;
use crate::allocator::allocated_by;
use idom::edit::{At, BlockRef, Editor};
use idom::ir::Analysis;
use idom::{Error, ErrorKind, Func, Module, TrapKind, Value};

/// `bytes` gives what that many items allocate.
#[track_caller]
fn assert_linear(bytes: impl Fn(usize) -> usize) {
    let (small, large) = (bytes(100), bytes(1000));
    assert!(large < 20 * small, "100 items allocate {small} bytes, and 1,000 allocate {large}");
}

fn empty_functions(module: &Module, count: usize) -> Vec<Func<(), ()>> {
    let define = |index| {
        let func = module.declare(format!("f{}", index / 2));
        module.define(func, |b, (), ret| b.jump(ret, ())).map(|()| func).unwrap()
    };
    (0..count).map(define).collect()
}

#[test]
fn drawing_a_function_does_not_spell_the_whole_module() {
    assert_linear(|count| {
        let module = Module::new();
        let funcs = empty_functions(&module, count);
        allocated_by(|| funcs.iter().for_each(|&func| _ = module.diagram(func).unwrap()))
    });
}

#[test]
fn refusing_a_function_does_not_spell_the_whole_module() {
    assert_linear(|count| {
        let module = Module::new();
        empty_functions(&module, count);
        let refuse = |_| {
            let refusal = module.define(module.declare::<(), ()>("open"), |_, (), _| ());
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Unterminated);
        };
        allocated_by(|| (0..count).for_each(refuse))
    });
}

#[test]
fn a_spelling_follows_the_module_as_it_grows() -> Outcome {
    let module = Module::new();
    let first = empty_functions(&module, 2);
    let title = |func| module.diagram(func).unwrap().dominator_tree();
    assert!(title(first[0]).contains("fn @f0()") && title(first[1]).contains("fn @f0#2()"));
    let _snapshot = idom::interpret(&module)?;
    module.data("f0", &[0u8])?;
    let later = empty_functions(&module, 3);
    assert!(title(first[0]).contains("fn @f0#2()") && title(later[1]).contains("fn @f0#5()"));
    assert_eq!(module.find("f0"), Some(first[0].into_dyn()));
    assert_eq!((module.find("f1"), module.find("f2")), (Some(later[2].into_dyn()), None));
    Ok(())
}

/// Where the exits of a chain lead.
#[derive(Clone, Copy, PartialEq)]
enum Exits {
    /// To one block. The end of the chain reads every variable.
    Shared,
    /// Each to a block of its own, which falls into the next. Each variable is read at once.
    Ladder,
}

/// A chain of blocks that each set a variable of their own, and exit if `x` is their number.
/// It gives -1 after an exit, and otherwise `x * length`.
fn chain(module: &Module, length: usize, exits: Exits) -> Func<i64, i64> {
    let func = module.declare::<i64, i64>("chain");
    let defined = module.define_graph(func, |graph, mut b, x, ret| {
        let (sum, zero) = (b.var::<i64>(0), b.value(0i64));
        let variables: Vec<_> = (0..length).map(|_| b.var::<i64>(zero)).collect();
        let (mut exit, mut rung, _) = graph.block(&[]);
        for (&variable, number) in variables.iter().zip(0i64..) {
            let (next, rest, _) = graph.block(&[]);
            b.set(variable, x);
            let leaves = b.eq(x, number);
            std::mem::replace(&mut b, rest).branch(leaves, (exit, []), (next, []));
            if exits == Exits::Ladder {
                b.set(sum, b.add(sum, variable));
                let (lower, below, _) = graph.block(&[]);
                std::mem::replace(&mut rung, below).jump(lower, []);
                exit = lower;
            }
        }
        if exits == Exits::Shared {
            variables.iter().for_each(|&variable| b.set(sum, b.add(sum, variable)));
        }
        rung.jump(ret, -1);
        b.jump(ret, sum);
    });
    defined.map(|()| func).unwrap()
}

const LONG: usize = 30_000;

#[test]
fn a_chain_of_variables_with_exits_seals() -> Outcome {
    for exits in [Exits::Shared, Exits::Ladder] {
        let module = Module::new();
        let func = chain(&module, LONG, exits);
        let chain = idom::interpret(&module)?.get(func)?;
        assert_eq!((chain.call(7)?, chain.call(-2)?), (-1, -2 * LONG as i64));
    }
    Ok(())
}

#[test]
fn a_frontier_costs_its_members_and_not_their_edges() {
    assert_linear(|length| {
        let module = Module::new();
        let function = module.body(chain(&module, length, Exits::Shared)).unwrap();
        let analysis = Analysis::new(&function);
        allocated_by(|| function.blocks().for_each(|at| assert!(analysis.frontier(at).len() < 2)))
    });
}

#[test]
fn a_nest_of_loops_whose_counters_start_at_the_entry_seals() -> Outcome {
    let module = Module::new();
    let func = module.declare::<i64, i64>("nest");
    module.define_graph(func, |graph, mut b, x, ret| {
        let counters: Vec<_> = (0..LONG / 2).map(|_| b.var::<i64>(x)).collect();
        let mut heads = Vec::new();
        for &counter in &counters {
            let (head, body, _) = graph.block(&[]);
            b.set(counter, 0);
            std::mem::replace(&mut b, body).jump(head, []);
            heads.push(head);
        }
        for (&counter, head) in counters.iter().zip(heads).rev() {
            b.set(counter, b.add(counter, 1));
            b.jump_if(b.lt(counter, x), head, []);
        }
        b.jump(ret, counters[0]);
    })?;
    assert_eq!(idom::interpret(&module)?.get(func)?.call(1)?, 1);
    Ok(())
}

/// The blocks of a chain in order, and its shared exit.
fn blocks_of_chain<'f>(e: &Editor<'f>) -> (Vec<BlockRef<'f>>, BlockRef<'f>) {
    let way = |block, index| e.edges(block).nth(index).map(|edge| e.target(edge));
    let blocks = std::iter::successors(Some(e.entry()), |&at| way(at, 1));
    (blocks.collect(), way(e.entry(), 0).unwrap())
}

/// Edits a chain, a block at a time. `step` gets the block, the two after it, and the shared exit.
/// After each step, a value of the chain's start must be available at its end, and not at its exit.
fn assert_linear_edit(
    step: impl for<'f> Fn(&mut Editor<'f>, [BlockRef<'f>; 3], BlockRef<'f>) -> Result<(), Error>,
) {
    assert_linear(|length| {
        let module = Module::new();
        let func = chain(&module, 2 * length, Exits::Shared);
        let edit = |e: &mut Editor<'_>| {
            let (blocks, exit) = blocks_of_chain(e);
            let end = blocks[blocks.len() - 1];
            let early: Value = e.result(e.insts(blocks[1]).next().unwrap())?;
            for run in blocks[1..blocks.len() - 1].windows(3).step_by(2) {
                step(e, [run[0], run[1], run[2]], exit)?;
                assert!(e.is_available(early, At::Start(end))?);
                assert!(!e.is_available(early, At::Start(exit))?);
            }
            Ok(())
        };
        allocated_by(|| module.edit(func, edit).unwrap())
    });
}

#[test]
fn a_shared_exit_gains_dominators_as_it_loses_edges() {
    assert_linear(|length| {
        let module = Module::new();
        let func = chain(&module, length, Exits::Shared);
        let edit = |e: &mut Editor<'_>| {
            let (blocks, exit) = blocks_of_chain(e);
            for pair in blocks[..length].windows(2) {
                let value = e.result(e.insts(pair[1]).next().unwrap())?;
                assert!(!e.is_available(value, At::Start(exit))?);
                e.redirect(e.edges(pair[0]).next().unwrap(), pair[1], &[])?;
                assert!(e.is_available(value, At::Start(exit))?);
            }
            Ok(())
        };
        allocated_by(|| module.edit(func, edit).unwrap())
    });
}

#[test]
fn redirecting_an_edge_keeps_the_dominator_tree() {
    for (edge, target) in [(0, 1), (0, 2), (1, 2)] {
        assert_linear_edit(|e, run, _| {
            e.redirect(e.edges(run[0]).nth(edge).unwrap(), run[target], &[])
        });
    }
}

#[test]
fn inserting_an_exit_keeps_the_dominator_tree() {
    assert_linear_edit(|e, [block, ..], exit| {
        let exit = e.label(exit);
        e.at(At::End(block), |b| b.jump_if(false, exit, []))
    });
}

#[test]
fn replacing_a_terminator_keeps_the_dominator_tree() {
    assert_linear_edit(|e, [block, skipped, next], _| {
        let next = e.label(next);
        e.at(At::End(block), |b| b.take().jump(next, []))?;
        e.at(At::Start(skipped), |b| b.take().trap(TrapKind::Unreachable))
    });
}

#[test]
fn an_array_is_followed_backwards_through_many_blocks_to_a_tail_call() {
    // Each block passes its slice to the one before it, so a pass in order would advance it by one.
    const BLOCKS: usize = 30_000;
    let module = Module::new();
    let callee = module.declare::<&mut [u8], ()>("callee");
    let func = module.declare::<(&mut [u8], bool), ()>("f");
    let refusal = module.define_graph(func, |graph, entry, (given, goes_on), _| {
        let (given, own) = (given.into_dyn(), entry.array::<u8>(1).into_dyn());
        let blocks = Vec::from_iter((0..BLOCKS).map(|_| graph.block(&[given.ty()])));
        let labels = Vec::from_iter(blocks.iter().map(|block| block.0));
        entry.jump(labels[1], [given]);
        for (index, (_, block, params)) in blocks.into_iter().enumerate() {
            match labels.get(index + 1) {
                _ if index == 0 => block.tail_call(callee.into_dyn(), params),
                Some(&next) => block.branch(goes_on, (next, [given]), (labels[index - 1], params)),
                None => block.jump(labels[index - 1], [own]),
            }
        }
    });
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Dangling);
}

#[test]
fn many_tail_calls_are_inlined() {
    assert_linear(|count| {
        let module = Module::new();
        let [func, callee] = ["f", "callee"].map(|name| module.declare::<u32, ()>(name));
        module.define(callee, |b, n, _| b.tail_call(func, n)).unwrap();
        let sealed = module.define(func, |mut b, n, ret| {
            let (mut cases, _) = b.switch::<(), _>(n);
            (0..count as u32).for_each(|key| cases.case([key]).tail_call(callee, key + 1));
            cases.end();
            b.jump(ret, ());
        });
        sealed.unwrap();
        allocated_by(|| {
            assert_eq!(idom::passes::inline(&module, func, |_, _, _| true).unwrap(), count)
        })
    });
}
