//! A forest whose edges come and go, as Sleator and Tarjan's link-cut trees.
//!
//! Each tree is cut into paths, and each path is a splay tree ordered by depth. Every operation
//! takes amortised logarithmic time, and none recurses.

const NONE: u32 = u32::MAX;

/// The sides of a splay tree's node: towards the root of the forest's tree, and away from it.
const ABOVE: usize = 0;
const BELOW: usize = 1;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// Its parent in its splay tree, or for the root of that, the parent of the whole path.
    up: u32,
    sides: [u32; 2],
}

/// Rooted trees that can be linked, cut, and asked whether one node lies above another.
#[derive(Debug)]
pub struct Forest(Vec<Node>);

impl Forest {
    /// A forest with no edges.
    pub fn new(nodes: usize) -> Forest {
        Forest(vec![Node { up: NONE, sides: [NONE; 2] }; nodes])
    }

    /// Makes `root`, which has no parent, a child of a node of another tree.
    pub fn link(&mut self, root: u32, parent: u32) {
        self.expose(root);
        self.expose(parent);
        self.0[root as usize].up = parent;
    }

    /// Removes the edge from `node` to its parent, if it has one.
    pub fn cut(&mut self, node: u32) {
        self.expose(node);
        let above = std::mem::replace(&mut self.0[node as usize].sides[ABOVE], NONE);
        self.set_up(above, NONE);
    }

    /// Whether `above` is `node` or one of its ancestors.
    pub fn holds(&mut self, above: u32, node: u32) -> bool {
        self.expose(node);
        self.splay(above);
        above == node || self.side_of(node).is_some()
    }

    /// Makes the path from the root to `node` one splay tree, with `node` at its top.
    fn expose(&mut self, node: u32) {
        let (mut at, mut below) = (node, NONE);
        while at != NONE {
            self.splay(at);
            self.0[at as usize].sides[BELOW] = below;
            (at, below) = (self.0[at as usize].up, at);
        }
        self.splay(node);
    }

    fn splay(&mut self, node: u32) {
        while let Some(side) = self.side_of(node) {
            let parent = self.0[node as usize].up;
            if let Some(outer) = self.side_of(parent) {
                self.rotate(if outer == side { parent } else { node });
            }
            self.rotate(node);
        }
    }

    /// Lifts `node` above its parent in its splay tree.
    fn rotate(&mut self, node: u32) {
        let Some(side) = self.side_of(node) else { return };
        let parent = self.0[node as usize].up;
        let grandparent = self.0[parent as usize].up;
        if let Some(outer) = self.side_of(parent) {
            self.0[grandparent as usize].sides[outer] = node;
        }
        let inner = std::mem::replace(&mut self.0[node as usize].sides[1 - side], parent);
        self.0[parent as usize].sides[side] = inner;
        self.set_up(inner, parent);
        self.set_up(parent, node);
        self.set_up(node, grandparent);
    }

    /// Which child of its splay tree's parent `node` is, unless it is the root of that tree.
    fn side_of(&self, node: u32) -> Option<usize> {
        let parent = self.0.get(self.0[node as usize].up as usize)?;
        parent.sides.iter().position(|&child| child == node)
    }

    fn set_up(&mut self, node: u32, up: u32) {
        if node != NONE {
            self.0[node as usize].up = up;
        }
    }
}
