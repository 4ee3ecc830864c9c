//! Lists of numbers, one for each node, in two flat arrays.

/// Makes `table` hold `len` copies of `value`, keeping its allocation.
#[inline]
pub fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// For each node `0..len`, a list: its successors, say.
#[derive(Clone, Debug, Default)]
pub struct Adjacency {
    /// Node `n` has `items[bounds[n]..bounds[n + 1]]`. Empty when there are no nodes.
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Adjacency {
    /// Removes every node.
    pub fn clear(&mut self) {
        self.bounds.clear();
        self.items.clear();
    }

    /// Adds the next node, with its list.
    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        if self.bounds.is_empty() {
            self.bounds.push(0);
        }
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    /// Replaces the contents by `nodes` lists, from `(node, item)` pairs, whose order is kept.
    pub fn group(&mut self, nodes: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) {
        // Counting two places on leaves each bound right once it has served as a cursor.
        reset(&mut self.bounds, nodes + 2, 0);
        let bounds = &mut self.bounds[..];
        pairs.clone().for_each(|(node, _)| bounds[node as usize + 2] += 1);
        let mut total = 0;
        for bound in &mut bounds[2..] {
            total += *bound;
            *bound = total;
        }
        reset(&mut self.items, total as usize, 0);
        let items = &mut self.items[..];
        pairs.for_each(|(node, item)| {
            let cursor = &mut bounds[node as usize + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        });
        self.bounds.pop();
    }

    /// Replaces the contents by the predecessors in `successors`, counting only edges from `sources`.
    pub fn invert(&mut self, successors: &Adjacency, sources: &[u32]) {
        let edges = |&from: &u32| successors.of(from).iter().map(move |&to| (to, from));
        self.group(successors.nodes(), sources.iter().flat_map(edges));
    }

    /// The number of nodes.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    /// How many items the lists before that of `node` hold together.
    #[inline]
    pub fn start(&self, node: u32) -> usize {
        self.bounds[node as usize] as usize
    }

    /// The list of `node`.
    #[inline]
    pub fn of(&self, node: u32) -> &[u32] {
        &self.items[self.bounds[node as usize] as usize..self.bounds[node as usize + 1] as usize]
    }
}
