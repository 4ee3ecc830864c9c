//! The seal on random control flow, irreducible included, beside petgraph and brute force.

use crate::engines;
use idom::ir::Analysis;
use idom::{Block, Error, ErrorKind, Func, Module, Value};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::Cell;

/// The successors of each node. Node 0 runs first, and a node with none returns.
#[derive(Clone, Debug)]
struct Shape(Vec<Vec<usize>>);

impl Shape {
    fn any(most: usize) -> impl Strategy<Value = Shape> {
        let node = |len| prop_oneof![1 => vec(0..len, 0..2), 4 => vec(0..len, 1..4)];
        (1..=most).prop_flat_map(move |len| vec(node(len), len)).prop_map(Shape)
    }

    /// Whether a path leads from the start to `goal` without leaving a node that is `barred`.
    fn reaches(&self, goal: usize, barred: impl Fn(usize) -> bool) -> bool {
        let (mut seen, mut stack) = (vec![false; self.0.len()], vec![0]);
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut seen[node], true) && !barred(node) {
                stack.extend(&self.0[node]);
            }
        }
        seen[goal]
    }

    /// Checks that an error's path leads along edges to `goal`, and leaves no `barred` node.
    fn check_path(&self, error: &Error, goal: usize, barred: impl Fn(usize) -> bool) {
        let path: Vec<usize> = error.path()[1..].iter().map(|name| node_of(name)).collect();
        assert_eq!((path[0], path[path.len() - 1]), (0, goal), "{error}");
        assert!(path.windows(2).all(|s| self.0[s[0]].contains(&s[1]) && !barred(s[0])), "{error}");
    }

    /// Builds a block for each node. `fill` gets the entry and those blocks, and gives for each the
    /// value that it returns or whose remainder picks its successor.
    fn build(
        &self,
        fill: impl for<'f> FnOnce(&Block<'f, 'f>, &mut [Block<'f, 'f>], Exit<'f>) -> Picks<'f>,
    ) -> Result<(Module, Func<(), u64>), Error> {
        self.build_with_exits(0, fill)
    }

    /// As `build`, where each switch also has cases that never run, to `exits` shared blocks.
    fn build_with_exits(
        &self,
        exits: usize,
        fill: impl for<'f> FnOnce(&Block<'f, 'f>, &mut [Block<'f, 'f>], Exit<'f>) -> Picks<'f>,
    ) -> Result<(Module, Func<(), u64>), Error> {
        let module = Module::new();
        let f = module.declare("f");
        module.define_graph(f, |graph, entry, (), ret| {
            let made = self.0.iter().map(|_| graph.block(&[]));
            let (labels, mut blocks): (Vec<_>, Vec<_>) = made.map(|m| (m.0, m.1)).unzip();
            blocks.iter().enumerate().for_each(|(at, block)| block.name_block(format!("n{at}")));
            let picks = fill(&entry, &mut blocks, ret);
            entry.jump(labels[0], []);
            let exit = |_| {
                let (label, block, _) = graph.block(&[]);
                block.jump(ret, 0);
                label
            };
            let exits: Vec<_> = (0..exits).map(exit).collect();
            for ((block, pick), next) in blocks.into_iter().zip(picks).zip(&self.0) {
                let Some((&first, rest)) = next.split_first() else {
                    block.jump(ret, pick);
                    continue;
                };
                let on = block.rem(pick, next.len() as u64);
                let mut cases = block.switch_to(on, labels[first], []);
                (1..).zip(rest).for_each(|(key, &to)| cases.case([key], labels[to], []));
                (9..).zip(&exits).for_each(|(key, &exit)| cases.case([key], exit, []));
            }
        })?;
        Ok((module, f))
    }
}

type Exit<'f> = idom::Label<'f, 'f, u64>;
type Picks<'f> = Vec<Value<'f, 'f, u64>>;

fn node_of(name: &str) -> usize {
    name[1..].parse().unwrap()
}

fn zeros<'f>(blocks: &[Block<'f, 'f>]) -> Picks<'f> {
    blocks.iter().map(|block| block.value(0)).collect()
}

/// Runs `test` on seeded inputs, and checks that it answers both `true` and `false` often.
fn both_ways<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value) -> bool) {
    let (rng_seed, holds) = (RngSeed::Fixed(1), Cell::new(0));
    let config =
        ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() };
    let run = TestRunner::new(config).run(&inputs, |input| {
        holds.set(holds.get() + u32::from(test(input)));
        Ok(())
    });
    run.unwrap();
    assert!((cases / 10..cases - cases / 10).contains(&holds.get()), "{holds:?} of {cases}");
}

#[test]
fn dominators_equal_petgraphs() {
    both_ways(1000, Shape::any(40), |shape| {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = shape.0.iter().map(|_| graph.add_node(())).collect();
        for (&from, next) in nodes.iter().zip(&shape.0) {
            graph.extend_with_edges(next.iter().map(|&to| (from, nodes[to])));
        }
        let theirs = simple_fast(&graph, nodes[0]);
        let (module, f) = shape.build(|_, blocks, _| zeros(blocks)).unwrap();
        let function = module.body(f).unwrap();
        let node = |block| function.block_name(block).filter(|&name| name != "entry").map(node_of);
        let mut ours: Vec<_> = function
            .blocks()
            .filter_map(|at| Some((node(at)?, node(function.idom(at)?))))
            .collect();
        ours.sort_unstable();
        let reachable = nodes.iter().filter(|&&at| theirs.dominators(at).is_some());
        let idoms =
            reachable.map(|&at| (at.index(), theirs.immediate_dominator(at).map(|d| d.index())));
        assert_eq!(ours, idoms.collect::<Vec<_>>());
        Analysis::new(&function).is_reducible()
    });
}

#[test]
fn a_use_seals_exactly_when_its_definition_dominates_it() {
    let with_pair = |shape: Shape| (0..shape.0.len(), 0..shape.0.len(), Just(shape));
    both_ways(3000, Shape::any(10).prop_flat_map(with_pair), |(home, place, shape)| {
        let sealed = shape.build(|_, blocks, _| {
            blocks[place].charge(blocks[home].value(1));
            zeros(blocks)
        });
        let is_dominated = home == place || !shape.reaches(place, |node| node == home);
        assert_eq!(sealed.is_ok(), is_dominated);
        if let Err(error) = sealed {
            assert_eq!(error.kind(), ErrorKind::NotDominated);
            shape.check_path(&error, place, |node| node == home);
        }
        is_dominated
    });
}

const VARIABLES: usize = 3;
const VISITS: u64 = 30;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Mixes a variable into the running hash.
    Read(usize),
    /// Sets a variable to the running hash.
    Write(usize),
}

/// Whether some path reads a variable before any write to it.
fn reads_unset(shape: &Shape, steps: &[Vec<Step>]) -> bool {
    (0..VARIABLES).any(|var| {
        let writes = |step: &Step| matches!(step, &Step::Write(to) if to == var);
        let reads = |step: &Step| matches!(step, &Step::Read(from) if from == var);
        (0..steps.len()).any(|node| {
            steps[node].iter().take_while(|step| !writes(step)).any(reads)
                && shape.reaches(node, |before| steps[before].iter().any(writes))
        })
    })
}

fn model(shape: &Shape, steps: &[Vec<Step>]) -> u64 {
    let (mut node, mut hash, mut variables) = (0, 1u64, [0; VARIABLES]);
    for visit in 1..VISITS {
        hash = hash.wrapping_mul(31).wrapping_add(visit).rotate_left(17);
        for &step in &steps[node] {
            match step {
                Step::Read(var) => hash = hash.wrapping_mul(31).wrapping_add(variables[var]),
                Step::Write(var) => variables[var] = hash,
            }
        }
        match &shape.0[node][..] {
            [] => break,
            next => node = next[(hash % next.len() as u64) as usize],
        }
    }
    hash
}

fn with_variables() -> impl Strategy<Value = (Vec<Vec<Step>>, Shape)> {
    let step = || prop_oneof![2 => (0..VARIABLES).prop_map(Step::Read), 3 => (0..VARIABLES).prop_map(Step::Write)];
    let with_steps = move |shape: Shape| (vec(vec(step(), 0..5), shape.0.len()), Just(shape));
    Shape::any(10).prop_flat_map(with_steps)
}

fn build_variables(
    shape: &Shape,
    steps: &[Vec<Step>],
    exits: usize,
) -> Result<(Module, Func<(), u64>), Error> {
    shape.build_with_exits(exits, |entry, blocks, ret| {
        let (hash, visit) = (entry.var::<u64>(1), entry.var::<u64>(0));
        let variables = [(); VARIABLES].map(|()| entry.declare_var::<u64>());
        let fill = blocks.iter_mut().zip(steps).map(|(b, steps)| {
            b.set(visit, b.add(visit, 1));
            b.jump_if(b.eq(visit, VISITS), ret, hash);
            b.set(hash, b.rotate_left(b.add(b.mul(hash, 31), visit), 17));
            for &step in steps {
                match step {
                    Step::Read(var) => b.set(hash, b.add(b.mul(hash, 31), variables[var])),
                    Step::Write(var) => b.set(variables[var], hash),
                }
            }
            b.value(hash)
        });
        fill.collect()
    })
}

/// So many exits make each frontier large, and the seal then looks at where a variable is live.
#[test]
fn exits_that_read_no_variable_add_no_parameter() {
    both_ways(150, with_variables(), |(steps, shape)| {
        let [plain, wide] = [0, 170].map(|exits| {
            let (module, f) =
                build_variables(&shape, &steps, exits).map_err(|error| error.kind())?;
            let function = module.body(f).unwrap();
            let params: usize = function.blocks().map(|block| function.params(block).len()).sum();
            Ok::<_, ErrorKind>((
                params,
                idom::interpret(&module).unwrap().get(f).unwrap().call().unwrap(),
            ))
        });
        assert_eq!(plain, wide);
        plain.is_ok()
    });
}

#[test]
fn variables_behave_as_memory_does() {
    both_ways(1500, with_variables(), |(steps, shape)| {
        let sealed = build_variables(&shape, &steps, 0);
        assert_eq!(sealed.is_err(), reads_unset(&shape, &steps));
        match &sealed {
            Ok((module, f)) => {
                let expected = model(&shape, &steps);
                engines(module, *f).iter().for_each(|f| assert_eq!(f.call().unwrap(), expected));
            }
            Err(error) => assert!(error.kind() == ErrorKind::Unset && !error.path().is_empty()),
        }
        sealed.is_ok()
    });
}
