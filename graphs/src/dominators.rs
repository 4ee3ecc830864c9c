//! Reverse postorder and the dominator tree, by the simple form of Lengauer and Tarjan's algorithm.
//!
//! It takes O(edges × log nodes) on any graph, irreducible ones included, and does not recurse.

use super::{Adjacency, Loops, reset};

const NONE: u32 = u32::MAX;

/// The nodes that one node dominates, as a run of places in a preorder of the dominator tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subtree {
    start: u32,
    len: u32,
}

impl Subtree {
    /// That of the entry of any graph.
    pub const ALL: Subtree = Subtree { start: 0, len: u32::MAX };

    /// Whether this subtree's root dominates that of `inner`. The default holds nothing.
    #[inline(always)]
    pub fn holds(self, inner: Subtree) -> bool {
        inner.start.wrapping_sub(self.start) < self.len
    }
}

impl From<std::ops::Range<u32>> for Subtree {
    #[inline]
    fn from(places: std::ops::Range<u32>) -> Subtree {
        Subtree { start: places.start, len: places.end - places.start }
    }
}

/// What is known of a node.
#[derive(Clone, Copy, Debug)]
struct Node {
    /// Its place in the depth-first search, or `NONE` if it is unreachable.
    number: u32,
    idom: u32,
    depth: u32,
    /// Its place in a preorder of the dominator tree, where its subtree takes `size` places.
    place: u32,
    size: u32,
}

/// The algorithm's state for a node. Its links are search numbers.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    node: u32,
    parent: u32,
    semi: u32,
    idom: u32,
    /// The compressed link towards the root, and the vertex of least `semi` that it skips.
    ancestor: u32,
    best: u32,
    /// The first vertex whose `semi` this is, and the next that shares this one's `semi`.
    bucket: u32,
    next: u32,
}

impl Vertex {
    #[inline]
    fn new(node: u32, number: u32, parent: u32) -> Vertex {
        let (ancestor, bucket, next) = (NONE, NONE, NONE);
        Vertex { node, parent, semi: number, idom: parent, ancestor, best: number, bucket, next }
    }
}

/// The dominator tree of a graph whose entry is node 0. It can be reused for another graph.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    order: Vec<u32>,
    predecessors: Adjacency,
    vertices: Vec<Vertex>,
    stack: Vec<(u32, u32)>,
}

impl Dominators {
    /// Analyses the graph with these successors, which has at least its entry.
    pub fn compute(&mut self, successors: &Adjacency) {
        if successors.nodes() == 1 && successors.of(0).is_empty() {
            return self.lone_entry();
        }
        self.search(successors);
        self.predecessors.invert(successors, &self.order);
        self.find_idoms();
        self.number_tree();
    }

    /// Gives the [`order`](Self::order) of another graph, and leaves its dominators unknown.
    pub fn reverse_postorder(&mut self, successors: &Adjacency) -> &[u32] {
        self.search(successors);
        &self.order
    }

    /// Finds the loops of the graph, all of whose nodes must be reachable.
    pub fn find_loops(&self, loops: &mut Loops) {
        loops.find(&self.order, &self.predecessors, |above, below| self.dominates(above, below));
    }

    /// The reachable nodes in reverse postorder. An earlier successor tends to come first.
    #[inline]
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// Fills `nodes` with the reachable ones in a preorder of the tree.
    pub fn preorder(&self, nodes: &mut Vec<u32>) {
        reset(nodes, self.order.len(), 0);
        self.order.iter().for_each(|&node| nodes[self.subtree(node).start as usize] = node);
    }

    /// The reachable predecessors of `node`, once for each edge.
    #[inline]
    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.of(node)
    }

    /// Whether a path leads from the entry to `node`.
    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].number != NONE
    }

    /// The closest strict dominator, or `None` for the entry and for an unreachable node.
    #[inline]
    pub fn idom(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].idom).filter(|&idom| idom != NONE)
    }

    /// How many strict dominators a reachable node has.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.nodes[node as usize].depth
    }

    /// The places that a reachable node and all that it dominates take in a preorder of the tree.
    #[inline]
    pub fn subtree(&self, node: u32) -> std::ops::Range<u32> {
        let node = &self.nodes[node as usize];
        node.place..node.place + node.size
    }

    /// Whether both are reachable and every path to `below` passes `above`. A node dominates itself.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let above = &self.nodes[above as usize];
        self.nodes[below as usize].place.wrapping_sub(above.place) < above.size
    }

    /// The graph of most small functions, which needs no algorithm.
    fn lone_entry(&mut self) {
        reset(&mut self.nodes, 1, Node { number: 0, idom: NONE, depth: 0, place: 0, size: 1 });
        reset(&mut self.order, 1, 0);
        self.predecessors.clear();
        self.predecessors.push([]);
    }

    fn search(&mut self, successors: &Adjacency) {
        let unreached = Node { number: NONE, idom: NONE, depth: 0, place: NONE, size: 0 };
        reset(&mut self.nodes, successors.nodes(), unreached);
        self.order.clear();
        self.vertices.clear();
        let Dominators { nodes, order, vertices, stack, .. } = self;
        let nodes = &mut nodes[..];
        nodes[0].number = 0;
        vertices.push(Vertex::new(0, 0, 0));
        // The node that is being searched, and its successors that are left, from the last.
        let (mut node, mut left) = (0, successors.of(0));
        loop {
            if let Some((&next, others)) = left.split_last() {
                left = others;
                if nodes[next as usize].number == NONE {
                    let number = vertices.len() as u32;
                    nodes[next as usize].number = number;
                    vertices.push(Vertex::new(next, number, nodes[node as usize].number));
                    stack.push((node, left.len() as u32));
                    (node, left) = (next, successors.of(next));
                }
                continue;
            }
            order.push(node);
            let Some((parent, count)) = stack.pop() else { break };
            (node, left) = (parent, &successors.of(parent)[..count as usize]);
        }
        order.reverse();
    }

    fn find_idoms(&mut self) {
        let Dominators { nodes, predecessors, vertices, stack, .. } = self;
        let (nodes, vertices) = (&mut nodes[..], &mut vertices[..]);
        for number in (1..vertices.len()).rev() {
            let Vertex { node, parent, .. } = vertices[number];
            let mut semi = parent;
            for &from in predecessors.of(node) {
                let mut reached = nodes[from as usize].number;
                if reached > number as u32 {
                    let best = least_semi(vertices, stack, reached);
                    reached = vertices[best as usize].semi;
                }
                semi = semi.min(reached);
            }
            vertices[number].semi = semi;
            vertices[number].ancestor = parent;
            if semi != parent {
                vertices[number].next = vertices[semi as usize].bucket;
                vertices[semi as usize].bucket = number as u32;
            }
            let mut waiting = std::mem::replace(&mut vertices[parent as usize].bucket, NONE);
            while waiting != NONE {
                let best = least_semi(vertices, stack, waiting);
                let bypassed = vertices[best as usize].semi < parent;
                vertices[waiting as usize].idom = if bypassed { best } else { parent };
                waiting = vertices[waiting as usize].next;
            }
        }
        for number in 1..vertices.len() {
            let Vertex { node, semi, mut idom, .. } = vertices[number];
            if idom != semi {
                idom = vertices[idom as usize].idom;
                vertices[number].idom = idom;
            }
            nodes[node as usize].idom = vertices[idom as usize].node;
        }
    }

    fn number_tree(&mut self) {
        let nodes = &mut self.nodes[..];
        // Backwards, each child takes the places just before those of its later siblings. `place`
        // holds the distance from the end of the parent's range until the second pass.
        for &node in self.order[1..].iter().rev() {
            nodes[node as usize].size += 1;
            let Node { idom, size, .. } = nodes[node as usize];
            nodes[idom as usize].size += size;
            nodes[node as usize].place = nodes[idom as usize].size;
        }
        nodes[0].size += 1;
        nodes[0].place = 0;
        for &node in &self.order[1..] {
            let parent = nodes[nodes[node as usize].idom as usize];
            let node = &mut nodes[node as usize];
            node.place = parent.place + parent.size - node.place;
            node.depth = parent.depth + 1;
        }
    }
}

/// The vertex of least `semi` on the linked path above `start`, which is compressed on the way.
#[inline]
fn least_semi(vertices: &mut [Vertex], path: &mut Vec<(u32, u32)>, start: u32) -> u32 {
    let mut at = start;
    loop {
        let above = vertices[at as usize].ancestor;
        if above == NONE || vertices[above as usize].ancestor == NONE {
            break;
        }
        path.push((at, above));
        at = above;
    }
    while let Some((at, above)) = path.pop() {
        let Vertex { best, ancestor, .. } = vertices[above as usize];
        if vertices[best as usize].semi < vertices[vertices[at as usize].best as usize].semi {
            vertices[at as usize].best = best;
        }
        vertices[at as usize].ancestor = ancestor;
    }
    vertices[start as usize].best
}
