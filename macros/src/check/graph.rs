//! Labelled blocks: their dominator tree, and which names each can see.
//!
//! A node is one statement, not one block, since a `goto!` may leave in the middle of a block: it
//! then passes the `let`s before it and misses those after it.

use super::Checker;
use super::ends::ends;
use super::flow::Point;
use crate::ast::{Binding, Goto, LabelId, Labelled, Stmt};
use crate::hygiene::{Hygiene, Name};
use crate::mistake::{Mistake, Result};
use idom_graphs::{Adjacency, Dominators};
use proc_macro2::Ident;
use std::collections::{HashMap, VecDeque};
use syn::{Error, Lifetime};

/// What a `goto!` needs to know of a block.
pub struct Entrance {
    pub label: Name,
    pub id: LabelId,
    pub point: Point,
    pub params: usize,
}

pub struct Graph {
    /// One for each block but the first.
    pub entrances: Vec<Entrance>,
    /// For each block, how a message names it and its first node.
    blocks: Vec<(String, u32)>,
    /// For each node, its block.
    owners: Vec<usize>,
    successors: Adjacency,
    /// Each name that a block binds, and the first node that has it.
    definitions: Vec<(Name, u32)>,
    /// The node that is being checked.
    current: u32,
}

fn bound_names<'a>(stmt: &Stmt<'a>) -> Vec<&'a Binding<'a>> {
    match *stmt {
        Stmt::Let(pattern, ..) => pattern.bindings(),
        Stmt::Array(binding, ..) | Stmt::Declare(binding, _) | Stmt::Closure(binding, _) => {
            vec![binding]
        }
        Stmt::HostLet(..) | Stmt::Item(_) | Stmt::Expr(_) => Vec::new(),
    }
}

impl Graph {
    /// It has no edges yet.
    fn new(blocks: &[Labelled], entrances: Vec<Entrance>) -> Graph {
        let (mut titles, mut owners, mut definitions) = (Vec::new(), Vec::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            let first = owners.len() as u32;
            titles.push((
                block.label.as_ref().map_or("start".to_owned(), Lifetime::to_string),
                first,
            ));
            let params = block.params.iter().flat_map(|param| param.pattern.bindings());
            definitions.extend(params.map(|binding| (Name::of(&binding.name), first)));
            for (step, next) in block.steps.iter().zip(first + 1..) {
                definitions.extend(
                    bound_names(&step.stmt)
                        .into_iter()
                        .map(|binding| (Name::of(&binding.name), next)),
                );
            }
            // One more node stands for the block's end.
            owners.extend(std::iter::repeat_n(index, block.steps.len() + 1));
        }
        let successors = Adjacency::default();
        Graph { entrances, blocks: titles, owners, successors, definitions, current: 0 }
    }

    /// Tells each step which blocks it immediately dominates.
    fn nest(&self, blocks: &[Labelled]) -> Dominators {
        let mut dominators = Dominators::default();
        dominators.compute(&self.successors);
        for &node in dominators.order() {
            let block = self.owners[node as usize];
            if let Some(above) = dominators.idom(node).filter(|_| self.blocks[block].1 == node) {
                let owner = self.owners[above as usize];
                blocks[owner].steps[(above - self.blocks[owner].1) as usize]
                    .dominated
                    .borrow_mut()
                    .push(block);
            }
        }
        dominators
    }

    /// The blocks on a shortest path to the current node that does not pass `avoided`.
    fn path_around(&self, avoided: u32) -> Option<Vec<&str>> {
        let mut came_from = HashMap::from([(0, 0)]);
        let mut pending = VecDeque::from([0]);
        while let Some(node) = pending.pop_front() {
            for &next in self.successors.of(node) {
                if next != avoided && !came_from.contains_key(&next) {
                    came_from.insert(next, node);
                    pending.push_back(next);
                }
            }
        }
        came_from.get(&self.current)?;
        let back = std::iter::successors(Some(self.current), |&node| {
            (node != 0).then(|| came_from[&node])
        });
        let mut path: Vec<_> = back.map(|node| self.title(node)).collect();
        path.dedup();
        path.reverse();
        Some(path)
    }

    fn title(&self, node: u32) -> &str {
        &self.blocks[self.owners[node as usize]].0
    }

    /// Refuses `name`, which is not in scope, if another block defines it.
    pub fn check_visible(&self, name: &Ident, hygiene: &Hygiene) -> Result<()> {
        let (here, used) = (self.owners[self.current as usize], Name::of(name));
        for (definition, node) in
            self.definitions.iter().filter(|(own, _)| hygiene.same(own, &used))
        {
            if self.owners[*node as usize] == here {
                continue;
            }
            let Some(path) = self.path_around(*node) else { continue };
            let notes = [
                format!(
                    "{} reaches this use without passing the definition, in {}",
                    path.join(" -> "),
                    self.title(*node)
                ),
                format!(
                    "pass it to {} as an argument, or declare it with `let mut` before the blocks",
                    self.title(self.current)
                ),
            ];
            let label = "its definition does not dominate this use".to_owned();
            return Err(Mistake::NotDominated {
                name: name.clone(),
                definition: definition.span,
                label,
                notes,
            });
        }
        Ok(())
    }
}

/// A block, by the depth of its graph and its place among that graph's entrances.
#[derive(Clone, Copy)]
pub struct Destination {
    pub depth: usize,
    pub entrance: usize,
}

impl<'a> Checker<'a, '_> {
    /// The blocks whose labels have the text of `label`, innermost first.
    pub(super) fn namesakes(&self, label: &Name) -> impl Iterator<Item = (Destination, &Name)> {
        let all = self.graphs.iter().enumerate().rev().flat_map(|(depth, graph)| {
            let entrances = graph.entrances.iter().enumerate();
            entrances.map(move |(entrance, own)| (Destination { depth, entrance }, &own.label))
        });
        all.filter(|(_, own)| own.text == label.text)
    }

    /// Where `goto` leads: to the block that Rust's hygiene would choose, or else to the one block
    /// of another macro that has its label among the nearest blocks.
    pub(super) fn destination(&self, goto: &Goto) -> Option<Destination> {
        let own = self.namesakes(&goto.label).find(|(_, own)| self.hygiene.same(own, &goto.label));
        own.map(|(found, _)| found).or_else(|| {
            let mut others = self.namesakes(&goto.label).map(|(found, _)| found);
            let nearest = others.next().filter(|_| !goto.has_namesake)?;
            others.next().is_none_or(|second| second.depth != nearest.depth).then_some(nearest)
        })
    }

    /// The edges of the innermost graph, which is that of `blocks`.
    fn successors(&self, blocks: &[Labelled]) -> Adjacency {
        let (depth, mut successors) = (self.graphs.len() - 1, Adjacency::default());
        for block in blocks {
            for step in &block.steps {
                let next = successors.nodes() as u32 + 1;
                let gotos = step.gotos.iter().filter_map(|goto| self.destination(goto));
                let own = gotos.filter(|to| to.depth == depth);
                successors
                    .push(own.map(|to| self.graphs[depth].blocks[to.entrance + 1].1).chain([next]));
            }
            successors.push([]);
        }
        successors
    }

    pub(super) fn graph(&mut self, blocks: &'a [Labelled<'a>]) -> Result<()> {
        let mut entrances = Vec::<Entrance>::new();
        for block in blocks {
            let Some(written) = &block.label else { continue };
            let label = Name::of(&written.ident);
            if entrances.iter().any(|earlier| self.hygiene.same(&earlier.label, &label)) {
                let message = format!("two blocks are labelled `{written}`");
                return Err(Error::new_spanned(written, message).into());
            }
            block.id.set(self.label_id());
            let (point, params) = (self.flow.point(), block.params.len());
            entrances.push(Entrance { label, id: block.id.get(), point, params });
        }
        let depth = self.graphs.len();
        self.graphs.push(Graph::new(blocks, entrances));
        self.graphs[depth].successors = self.successors(blocks);
        let (graph, dominators) = (&self.graphs[depth], self.graphs[depth].nest(blocks));
        let stranded = graph.blocks.iter().position(|&(_, first)| !dominators.is_reachable(first));
        self.labelled(blocks, 0)?;
        self.graphs.pop();
        // This comes last, as it mostly follows from a misspelt label or a block that does not end.
        match stranded.and_then(|block| blocks[block].label.as_ref()) {
            Some(label) => {
                let message =
                    format!("no `goto!` that can run leads to `{label}`\nhelp: remove the block");
                Err(Error::new_spanned(label, message).into())
            }
            None => Ok(()),
        }
    }

    /// Checks one block and all that it dominates, each with the names that it can see.
    fn labelled(&mut self, blocks: &'a [Labelled<'a>], index: usize) -> Result<()> {
        let (outer, depth, block) = (self.names.len(), self.graphs.len() - 1, &blocks[index]);
        if let Some(entrance) = index.checked_sub(1) {
            self.flow.enter(self.graphs[depth].entrances[entrance].point);
        }
        self.params(&block.params)?;
        let mut nested = Vec::new();
        for (step, node) in block.steps.iter().zip(self.graphs[depth].blocks[index].1..) {
            self.graphs[depth].current = node;
            nested.extend(
                step.dominated.borrow().iter().rev().map(|&below| (below, self.names.len())),
            );
            self.stmt(&step.stmt)?;
        }
        if !block.steps.iter().any(|step| ends(&step.stmt)) {
            let what = match &block.label {
                Some(label) => format!("the block `{label}` does not end"),
                None => "the code before the first labelled block does not end".to_owned(),
            };
            let help =
                "control never falls into the next block; end with `goto!`, `return` or `break`";
            return Err(Mistake::at(block.end, format!("{what}\nhelp: {help}")));
        }
        for (below, visible) in nested.into_iter().rev() {
            self.names.truncate(visible);
            self.flow.stop();
            self.repeated(|checker| checker.labelled(blocks, below))?;
        }
        self.names.truncate(outer);
        Ok(())
    }
}
