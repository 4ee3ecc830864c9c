//! Stage 1: finds the loops of a function, orders its blocks, and guesses how often each runs.
//!
//! The frontend's own order is kept as far as contiguous loops allow, since it is usually the
//! layout that its author meant. Loops are found from the innermost out with a union-find, so the
//! cost is near linear however deeply they nest.

mod frequency;

use crate::repr::flow::{Block, Edge, Flow, Loop, NONE, Role, Span};
use idom_builder::Op;
use idom_builder::graphs::{Adjacency, Dominators, reset};
use idom_builder::ir::{BlockId, Function};

/// What is known of a block of the IR.
#[derive(Clone, Copy, Debug)]
struct Source {
    id: BlockId,
    subtree: Span,
    /// The next free place in `subtree`, while numbering.
    cursor: u32,
    in_loop: u32,
    /// Towards the header of the outermost loop found so far that holds it.
    leader: u32,
    is_header: bool,
    position: u32,
}

/// The run of positions that a loop takes.
#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    size: u32,
    next_free: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Analyser {
    sources: Vec<Source>,
    order: Vec<u32>,
    successors: Adjacency,
    predecessors: Adjacency,
    dominators: Dominators,
    stack: Vec<u32>,
    /// One for each loop, and then one for the function itself.
    extents: Vec<Extent>,
}

impl Analyser {
    pub fn run(&mut self, function: &Function, flow: &mut Flow) {
        flow.set_straight();
        if function.blocks().len() == 1 {
            return;
        }
        self.number_tree(function);
        if self.choose_order(function) {
            self.find_loops(flow);
        }
        self.place_blocks(function, flow);
        self.link_blocks(flow);
        frequency::estimate(flow);
    }

    /// The seal has found each immediate dominator, and put it first, so two passes are enough.
    fn number_tree(&mut self, function: &Function) {
        self.sources.clear();
        self.sources.extend(function.blocks().zip(0..).map(|(id, leader)| Source {
            id,
            subtree: Span::new(0, 1),
            cursor: 1,
            in_loop: NONE,
            leader,
            is_header: false,
            position: 0,
        }));
        let children = || {
            function
                .blocks()
                .filter_map(|block| Some((block.index(), function.idom(block)?.index())))
        };
        for (block, idom) in children().rev() {
            self.sources[idom].subtree.end += self.sources[block].subtree.end;
        }
        for (block, idom) in children() {
            let (start, size) = (self.sources[idom].cursor, self.sources[block].subtree.end);
            self.sources[idom].cursor += size;
            self.sources[block].subtree = Span { start, end: start + size };
            self.sources[block].cursor = start + 1;
        }
    }

    fn dominates(&self, above: u32, below: u32) -> bool {
        self.sources[above as usize].subtree.contains(self.sources[below as usize].subtree.start)
    }

    /// Gives whether there is a loop.
    fn choose_order(&mut self, function: &Function) -> bool {
        let (mut has_loop, mut is_sorted) = (false, true);
        self.successors.clear();
        for (block, from) in function.blocks().zip(0..) {
            self.successors
                .push(function.edges(block).iter().map(|edge| edge.target().index() as u32));
            for &to in self.successors.of(from).iter().filter(|&&to| to <= from) {
                let is_back_edge = self.dominates(to, from);
                self.sources[to as usize].is_header |= is_back_edge;
                has_loop |= is_back_edge;
                is_sorted &= is_back_edge;
            }
        }
        self.order.clear();
        if is_sorted {
            self.order.extend(0..self.sources.len() as u32);
        } else {
            self.dominators.compute(&self.successors);
            self.order.extend(self.dominators.order());
        }
        has_loop
    }

    fn find_loops(&mut self, flow: &mut Flow) {
        let successors = &self.successors;
        let edges = self
            .order
            .iter()
            .flat_map(|&from| successors.of(from).iter().map(move |&to| (to, from)));
        self.predecessors.group(self.sources.len(), edges);
        for at in (0..self.order.len()).rev() {
            let header = self.order[at];
            if !self.sources[header as usize].is_header {
                continue;
            }
            let id = flow.loops.len() as u32;
            flow.loops.push(Loop { blocks: Span::default(), parent: NONE, depth: 0 });
            self.sources[header as usize].in_loop = id;
            for &from in self.predecessors.of(header) {
                if self.dominates(header, from) {
                    self.stack.push(from);
                }
            }
            while let Some(block) = self.stack.pop() {
                let block = self.leader_of(block);
                if block == header {
                    continue;
                }
                let source = &mut self.sources[block as usize];
                source.leader = header;
                if source.is_header {
                    flow.loops[source.in_loop as usize].parent = id;
                } else {
                    source.in_loop = id;
                }
                self.stack.extend(self.predecessors.of(block));
            }
        }
    }

    fn leader_of(&mut self, mut block: u32) -> u32 {
        loop {
            let above = self.sources[block as usize].leader;
            if above == block {
                return block;
            }
            let skipped = self.sources[above as usize].leader;
            self.sources[block as usize].leader = skipped;
            block = skipped;
        }
    }

    fn place_blocks(&mut self, function: &Function, flow: &mut Flow) {
        let outside = flow.loops.len();
        let extent_of = |id: u32| (id as usize).min(outside);
        reset(&mut self.extents, outside + 1, Extent::default());
        for source in &self.sources {
            self.extents[extent_of(source.in_loop)].size += 1;
        }
        for (id, inner) in flow.loops.iter().enumerate() {
            self.extents[extent_of(inner.parent)].size += self.extents[id].size + 1;
        }
        let blank = Block { frequency: 0.0, ..flow.blocks[0] };
        reset(&mut flow.blocks, self.extents[outside].size as usize, blank);
        for &index in &self.order {
            let source = &mut self.sources[index as usize];
            let traps = function.inst(function.terminator(source.id)).op() == Op::Trap;
            let is_cold = index != 0 && (traps || function.is_cold(source.id));
            let mut block = Block {
                source: source.id,
                is_cold,
                in_loop: source.in_loop,
                subtree: source.subtree,
                ..blank
            };
            if source.is_header {
                let (id, parent) =
                    (source.in_loop as usize, flow.loops[source.in_loop as usize].parent);
                let (size, start) =
                    (self.extents[id].size, self.extents[extent_of(parent)].next_free + 1);
                self.extents[extent_of(parent)].next_free = start + size;
                self.extents[id].next_free = start;
                let depth = flow.loops.get(parent as usize).map_or(0, |outer| outer.depth + 1);
                flow.loops[id] = Loop { blocks: Span { start, end: start + size }, parent, depth };
                flow.blocks[start as usize - 1] =
                    Block { role: Role::Preheader, in_loop: parent, ..block };
                block.role = Role::Header;
            }
            let next = &mut self.extents[extent_of(source.in_loop)].next_free;
            source.position = *next;
            flow.blocks[*next as usize] = block;
            *next += 1;
        }
    }

    fn link_blocks(&self, flow: &mut Flow) {
        for from in 0..flow.blocks.len() as u32 {
            let (block, start) = (*flow.block(from), flow.edges.len());
            if block.role == Role::Preheader {
                flow.edges.push(Edge { from, to: from + 1, frequency: 0.0 });
            } else {
                for &target in self.successors.of(block.source.index() as u32) {
                    let Source { position, is_header, .. } = self.sources[target as usize];
                    let is_back_edge = flow.dominates(position, from);
                    let to = position - u32::from(is_header && !is_back_edge);
                    if to <= from && !is_back_edge {
                        flow.blocks[to as usize].is_reentered = true;
                        flow.is_irreducible = true;
                    }
                    flow.edges.push(Edge { from, to, frequency: 0.0 });
                }
            }
            flow.blocks[from as usize].edges = Span::new(start, flow.edges.len());
        }
    }
}
