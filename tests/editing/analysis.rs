//! The analyses of a sealed function, against their definitions.

use crate::support::*;
use idom::ir::{Analysis, BlockId, Function};
use idom::{Error, Module, Op};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Four blocks after the entry. The digits of `shape` give each two targets, where 4 returns.
fn graph(shape: usize) -> Arc<Function> {
    let module = Module::new();
    let f = module.declare::<bool, ()>("graph");
    let defined = module.define_graph(f, |graph, entry, flag, ret| {
        let (labels, mut blocks): (Vec<_>, Vec<_>) =
            (0..5).map(|_| graph.block(&[])).map(|(label, b, _)| (label, b)).unzip();
        blocks.pop().unwrap().jump(ret, ());
        entry.jump(labels[0], []);
        let mut targets = (0..).map(|digit| labels[shape / 5usize.pow(digit) % 5]);
        for b in blocks {
            b.branch(flag, (targets.next().unwrap(), []), (targets.next().unwrap(), []));
        }
    });
    defined.and_then(|()| module.body(f)).unwrap()
}

/// The blocks that a path from `start` reaches on edges that `may_take` allows.
fn reached(
    function: &Function,
    start: BlockId,
    may_take: impl Fn(BlockId, BlockId) -> bool,
) -> BTreeSet<BlockId> {
    let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(from) = pending.pop() {
        let targets = function.edges(from).iter().map(|edge| edge.target());
        pending.extend(targets.filter(|&to| may_take(from, to) && seen.insert(to)));
    }
    seen
}

fn check(function: &Function) -> bool {
    let analysis = Analysis::new(function);
    let dominates = |above, below| {
        above == BlockId::ENTRY
            || !reached(function, BlockId::ENTRY, |_, to| to != above).contains(&below)
    };
    let edges = || {
        function.blocks().flat_map(|from| {
            function.edges(from).iter().enumerate().map(move |(at, edge)| (from, at, edge.target()))
        })
    };
    let mut is_reducible = true;
    for block in function.blocks() {
        let incoming = edges().filter(|edge| edge.2 == block).map(|(from, at, _)| (from, at));
        assert!(analysis.predecessors(block).eq(incoming));
        let children = function.blocks().filter(|&child| function.idom(child) == Some(block));
        assert!(analysis.children(block).eq(children));

        let below: BTreeSet<_> = function.blocks().filter(|&at| dominates(block, at)).collect();
        assert!(function.blocks().all(|at| analysis.dominates(block, at) == below.contains(&at)));
        let subtree = analysis.dominator_order().skip_while(|&at| at != block).take(below.len());
        assert_eq!(subtree.collect::<BTreeSet<_>>(), below);
        let leaving = edges()
            .filter(|(from, _, to)| below.contains(from) && (*to == block || !below.contains(to)));
        let frontier: BTreeSet<_> = leaving.map(|edge| edge.2).collect();
        assert_eq!(analysis.frontier(block), Vec::from_iter(frontier));

        let mut headers: Vec<_> = edges()
            .filter(|&(from, _, to)| dominates(to, from))
            .filter(|&(latch, _, header)| {
                block == header
                    || latch != header
                        && reached(function, block, |_, to| to != header).contains(&latch)
            })
            .map(|edge| edge.2)
            .collect();
        headers.sort();
        headers.dedup();
        assert_eq!(analysis.loop_depth(block), headers.len());
        assert_eq!(
            (analysis.loop_of(block), analysis.outer_loop(block)),
            (headers.pop(), headers.pop())
        );

        let onward = reached(function, block, |from, to| !dominates(to, from));
        is_reducible &= !analysis
            .predecessors(block)
            .any(|(from, _)| onward.contains(&from) && !below.contains(&from));
    }
    assert_eq!(analysis.is_reducible(), is_reducible);
    is_reducible
}

#[test]
fn small_graphs_of_every_kind_agree_with_the_definitions() {
    let kinds: BTreeSet<_> =
        (0..5usize.pow(8)).step_by(397).map(|shape| check(&graph(shape))).collect();
    assert_eq!(kinds.len(), 2, "both reducible and irreducible graphs were tried");
}

#[test]
fn users_and_availability_count_edges_and_order() -> Result<(), Error> {
    let module = Module::new();
    let function = module.body(diamond(&module))?;
    let analysis = Analysis::new(&function);
    let all = || function.blocks().flat_map(|block| function.insts(block));
    let find = |op| all().find(|&inst| function.inst(inst).op() == op).unwrap();
    let (x, mul) = (function.params(BlockId::ENTRY).next().unwrap(), find(Op::Mul));
    assert!(analysis.users(x).eq([find(Op::SLt), mul, find(Op::Add)]));
    assert!(analysis.users(mul).eq([find(Op::Jump)]));
    assert!(all().filter(|&user| analysis.is_available(mul, user)).eq([find(Op::Jump)]));
    assert!(all().all(|user| analysis.is_available(x, user)));
    assert!(analysis.reverse_postorder().eq(function.blocks()));
    Ok(())
}

#[test]
fn the_editor_has_a_handle_for_each_block_of_the_original_and_no_other() -> Result<(), Error> {
    let (module, larger) = (Module::new(), graph(2 + 5 + 3 * 25 + 4 * 5usize.pow(7)));
    module.edit(triangle(&module), |e| {
        let handles = e.original().blocks().map(|block| e.block_ref(block).unwrap());
        assert!(handles.eq(e.blocks()));
        assert!(larger.blocks().len() > e.blocks().len());
        assert!(e.block_ref(larger.blocks().next_back().unwrap()).is_err());
        Ok(())
    })
}
