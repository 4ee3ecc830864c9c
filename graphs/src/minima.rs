//! An array of levels that finds each low entry of a range in logarithmic time.

use super::reset;
use std::ops::{ControlFlow, Range};

const HIDDEN: u32 = u32::MAX;

/// What becomes of an entry that a search has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// No search finds it until the next `rewind`.
    Hidden,
    /// No search finds it again.
    Dropped,
}

#[derive(Debug, Default)]
pub(super) struct Minima {
    /// A heap-ordered tree with one leaf for each entry. No node exceeds a level below it.
    nodes: Vec<u32>,
    /// The hidden leaves, with their levels.
    hidden: Vec<(u32, u32)>,
}

impl Minima {
    pub fn fill(&mut self, levels: impl ExactSizeIterator<Item = u32>) {
        let len = levels.len();
        reset(&mut self.nodes, len, HIDDEN);
        self.nodes.extend(levels);
        for node in (1..len).rev() {
            self.nodes[node] = self.nodes[2 * node].min(self.nodes[2 * node + 1]);
        }
        self.hidden.clear();
    }

    /// Calls `found` with the index of each entry in `range` that is at most `limit`.
    pub fn search(
        &mut self,
        range: Range<usize>,
        limit: u32,
        found: &mut impl FnMut(usize) -> ControlFlow<(), Fate>,
    ) -> ControlFlow<()> {
        let len = self.nodes.len() / 2;
        let (mut low, mut high) = (range.start + len, range.end + len);
        while low < high {
            if low % 2 == 1 {
                self.descend(low, limit, found)?;
                low += 1;
            }
            if high % 2 == 1 {
                self.descend(high - 1, limit, found)?;
            }
            (low, high) = (low / 2, high / 2);
        }
        ControlFlow::Continue(())
    }

    /// Shows the hidden entries again.
    pub fn rewind(&mut self) {
        while let Some((leaf, level)) = self.hidden.pop() {
            let mut node = leaf as usize;
            while node > 0 && self.nodes[node] > level {
                self.nodes[node] = level;
                node /= 2;
            }
        }
    }

    /// Recurses only on the height of the tree.
    fn descend(
        &mut self,
        node: usize,
        limit: u32,
        found: &mut impl FnMut(usize) -> ControlFlow<(), Fate>,
    ) -> ControlFlow<()> {
        if self.nodes[node] > limit {
            return ControlFlow::Continue(());
        }
        self.nodes[node] = if let Some(index) = node.checked_sub(self.nodes.len() / 2) {
            if found(index)? == Fate::Hidden {
                self.hidden.push((node as u32, self.nodes[node]));
            }
            HIDDEN
        } else {
            self.descend(2 * node, limit, found)?;
            self.descend(2 * node + 1, limit, found)?;
            self.nodes[2 * node].min(self.nodes[2 * node + 1])
        };
        ControlFlow::Continue(())
    }
}
