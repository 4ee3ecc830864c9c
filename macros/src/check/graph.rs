//! Labelled blocks: their dominator tree, and which names each can see.
//!
//! A node is one statement, not one block, since a `goto!` may leave in the middle of a block: it
//! then passes the `let`s before it and misses those after it.

use super::Checker;
use super::flow::Point;
use super::names::identity;
use crate::ast::{LabelId, Labelled, Stmt};
use idom_builder::graphs::{Adjacency, Dominators};
use proc_macro2::{Ident, Span};
use std::collections::{HashMap, VecDeque};
use syn::{Error, Lifetime, Result};

/// What a `goto!` needs to know of a block.
pub struct Entrance {
    pub id: LabelId,
    pub point: Point,
    pub params: usize,
}

pub struct Graph {
    pub entrances: HashMap<Lifetime, Entrance>,
    /// For each block, how a message names it and its first node.
    blocks: Vec<(String, u32)>,
    /// For each node, its block.
    owners: Vec<usize>,
    successors: Adjacency,
    /// Each name that a block binds, and the first node that has it.
    definitions: Vec<(Ident, u32)>,
    /// The node that is being checked.
    current: u32,
}

fn bound_names(stmt: &Stmt) -> Vec<&Ident> {
    match stmt {
        Stmt::Let(pattern, _) => pattern.names().into_iter().map(|(name, _)| name).collect(),
        Stmt::Array(name, ..) | Stmt::Declare { name, .. } => vec![name],
        Stmt::HostLet(..) | Stmt::Item(_) | Stmt::Expr(_) => Vec::new(),
    }
}

/// A second error would be the only other way to point at a second place.
fn position(span: Span) -> String {
    let span = span.unwrap();
    format!("{}:{}:{}", span.file(), span.line(), span.column())
}

impl Graph {
    fn new(blocks: &[Labelled], entrances: HashMap<Lifetime, Entrance>) -> Graph {
        let (mut titles, mut owners, mut definitions) = (Vec::new(), Vec::new(), Vec::new());
        let mut starts = HashMap::new();
        for (index, block) in blocks.iter().enumerate() {
            let first = owners.len() as u32;
            starts.extend(block.label.as_ref().map(|label| (label, first)));
            titles.push((
                block.label.as_ref().map_or("start".to_owned(), Lifetime::to_string),
                first,
            ));
            let params = block.params.iter().flat_map(|(pattern, _)| pattern.names());
            definitions.extend(params.map(|(name, _)| (name.clone(), first)));
            for (step, next) in block.steps.iter().zip(first + 1..) {
                definitions
                    .extend(bound_names(&step.stmt).into_iter().map(|name| (name.clone(), next)));
            }
            // One more node stands for the block's end.
            owners.extend(std::iter::repeat_n(index, block.steps.len() + 1));
        }
        let mut successors = Adjacency::default();
        for block in blocks {
            for step in &block.steps {
                let next = successors.nodes() as u32 + 1;
                let gotos = step.gotos.iter().filter_map(|label| starts.get(label).copied());
                successors.push(gotos.chain([next]));
            }
            successors.push([]);
        }
        Graph { entrances, blocks: titles, owners, successors, definitions, current: 0 }
    }

    /// Tells each step which blocks it immediately dominates.
    fn nest(&self, blocks: &mut [Labelled]) -> Dominators {
        let mut dominators = Dominators::default();
        dominators.compute(&self.successors);
        for &node in dominators.order() {
            let block = self.owners[node as usize];
            if let Some(above) = dominators.idom(node).filter(|_| self.blocks[block].1 == node) {
                let owner = self.owners[above as usize];
                blocks[owner].steps[(above - self.blocks[owner].1) as usize].dominated.push(block);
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
    pub fn check_visible(&self, name: &Ident) -> Result<()> {
        let here = self.owners[self.current as usize];
        for (definition, node) in self
            .definitions
            .iter()
            .filter(|(own, _)| own == name && identity(own) == identity(name))
        {
            if self.owners[*node as usize] == here {
                continue;
            }
            let Some(path) = self.path_around(*node) else { continue };
            let message = format!(
                "`{name}` is used where it may not have been computed\n\
                 defined: {}, in block {}\n   \
                 path: {} reaches this use without passing the definition\n   \
                 help: pass it to {} as an argument, or declare it with `let mut` before the blocks",
                position(definition.span()),
                self.title(*node),
                path.join(" -> "),
                self.title(self.current),
            );
            return Err(Error::new(name.span(), message));
        }
        Ok(())
    }
}

impl Checker {
    pub(super) fn graph(&mut self, blocks: &mut [Labelled]) -> Result<()> {
        let mut entrances = HashMap::new();
        for block in blocks.iter_mut() {
            let Some(label) = &block.label else { continue };
            block.id = self.label_id();
            let entrance =
                Entrance { id: block.id, point: self.flow.point(), params: block.params.len() };
            if entrances.insert(label.clone(), entrance).is_some() {
                return Err(Error::new_spanned(
                    label,
                    format!("two blocks are labelled `{label}`"),
                ));
            }
        }
        let graph = Graph::new(blocks, entrances);
        let dominators = graph.nest(blocks);
        let stranded = graph.blocks.iter().position(|&(_, first)| !dominators.is_reachable(first));
        self.graphs.push(graph);
        self.labelled(blocks, 0)?;
        self.graphs.pop();
        // This comes last, as it mostly follows from a misspelt label or a block that does not end.
        match stranded.and_then(|block| blocks[block].label.as_ref()) {
            Some(label) => {
                let message =
                    format!("no `goto!` that can run leads to `{label}`\nhelp: remove the block");
                Err(Error::new_spanned(label, message))
            }
            None => Ok(()),
        }
    }

    /// Checks one block and all that it dominates, each with the names that it can see.
    fn labelled(&mut self, blocks: &mut [Labelled], index: usize) -> Result<()> {
        let (outer, depth, block) = (self.names.len(), self.graphs.len() - 1, &mut blocks[index]);
        if let Some(label) = &block.label {
            self.flow.enter(self.graphs[depth].entrances[label].point);
        }
        block.params.iter().for_each(|(pattern, _)| self.bind(pattern));
        let (mut ends, mut nested) = (false, Vec::new());
        for (step, node) in block.steps.iter_mut().zip(self.graphs[depth].blocks[index].1..) {
            self.graphs[depth].current = node;
            nested.extend(step.dominated.iter().rev().map(|&below| (below, self.names.len())));
            ends |= self.stmt(&mut step.stmt)?;
        }
        if !ends {
            let what = match &block.label {
                Some(label) => format!("the block `{label}` does not end"),
                None => "the code before the first labelled block does not end".to_owned(),
            };
            let help =
                "control never falls into the next block; end with `goto!`, `return` or `break`";
            return Err(Error::new(block.end, format!("{what}\nhelp: {help}")));
        }
        for (below, visible) in nested.into_iter().rev() {
            self.names.truncate(visible);
            self.flow.stop();
            self.labelled(blocks, below)?;
        }
        self.names.truncate(outer);
        Ok(())
    }
}
