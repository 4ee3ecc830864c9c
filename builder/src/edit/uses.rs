//! Who uses each value, and which edges lead to each block.
//!
//! Nothing is indexed until someone asks, and then only what is new since the last question. A
//! change adds an entry and removes none: entries that no longer hold are dropped when their list
//! is read. So a change takes constant time, and a question time in proportion to its answer.

use super::handles::EdgeId;
use super::layout::Layout;
use crate::ir::{BlockId, Body, Edge, Form, InstId, List, Op};

/// One operand of `user`, or one argument of one of its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub user: InstId,
    pub edge: Option<u32>,
    pub index: usize,
}

impl Slot {
    pub fn of_edge(edge: EdgeId, index: usize) -> Slot {
        Slot { user: edge.terminator, edge: Some(edge.index), index }
    }

    pub fn edge_id(self) -> Option<EdgeId> {
        self.edge.map(|index| EdgeId { terminator: self.user, index })
    }

    /// The list that this is a place in.
    pub fn siblings(self, body: &Body) -> &[InstId] {
        match self.edge_id() {
            Some(edge) => &body.pool[edge.get(body).args.range()],
            None => body.operands(self.user),
        }
    }

    fn value_mut(self, body: &mut Body) -> &mut InstId {
        let inst = &body.insts[self.user.index()];
        let list = match self.edge_id() {
            Some(edge) => edge.get(body).args,
            None if Form::of(inst.op) == Form::List => inst.list(),
            None => return &mut body.insts[self.user.index()].words[self.index],
        };
        &mut body.pool[list.range()][self.index]
    }
}

impl EdgeId {
    pub fn all(body: &Body, terminator: InstId) -> impl ExactSizeIterator<Item = EdgeId> + use<> {
        (0..body.edges(terminator).len() as u32).map(move |index| EdgeId { terminator, index })
    }

    pub fn get(self, body: &Body) -> Edge {
        body.edges(self.terminator)[self.index as usize]
    }

    pub fn get_mut(self, body: &mut Body) -> &mut Edge {
        let inst = &body.insts[self.terminator.index()];
        let (at, index) = (inst.immediate() as usize, self.index as usize);
        match inst.op {
            Op::Switch => &mut body.switches[at].edges[index],
            op if op.is_try_call() => {
                let first = body.first_try_edge(inst);
                &mut body.edges[first + index]
            }
            _ => &mut body.edges[at + index],
        }
    }
}

/// Every slot of `user`, with the value in it.
pub(super) fn slots(body: &Body, user: InstId) -> impl Iterator<Item = (Slot, InstId)> {
    let edges = EdgeId::all(body, user).map(|edge| Some(edge.index));
    [None].into_iter().chain(edges).flat_map(move |edge| {
        let values = Slot { user, edge, index: 0 }.siblings(body).iter().enumerate();
        values.map(move |(index, &value)| (Slot { user, edge, index }, value))
    })
}

/// `list` with `value` at its end. Room for as many again is left behind a list that has to move,
/// and is marked with `NONE`, so that many pushes take constant time each.
pub(super) fn push(pool: &mut Vec<InstId>, mut list: List, value: InstId) -> List {
    if list.len == 0 || pool.get(list.range().end) != Some(&InstId::NONE) {
        let start = pool.len();
        pool.extend_from_within(list.range());
        pool.resize(start + 2 * list.len as usize + 1, InstId::NONE);
        list.start = start as u32;
    }
    pool[list.range().end] = value;
    List { len: list.len + 1, ..list }
}

#[derive(Debug, Default)]
pub(super) struct Uses {
    by_value: Vec<Vec<Slot>>,
    by_target: Vec<Vec<EdgeId>>,
    /// The instructions below this have been indexed.
    seen: usize,
}

fn entry<T>(lists: &mut Vec<Vec<T>>, index: usize) -> &mut Vec<T> {
    if lists.len() <= index {
        lists.resize_with(index + 1, Vec::new);
    }
    &mut lists[index]
}

fn tidy<T: Ord>(list: &mut Vec<T>, holds: impl FnMut(&T) -> bool) -> &[T] {
    list.retain(holds);
    list.sort_unstable();
    list.dedup();
    list
}

impl Uses {
    /// The slots that hold `value`, in the order in which their users were made.
    pub fn of(&mut self, body: &Body, layout: &Layout, value: InstId) -> &[Slot] {
        self.catch_up(body, layout);
        tidy(entry(&mut self.by_value, value.index()), |slot| {
            layout.anchor(slot.user).is_some()
                && slot.siblings(body).get(slot.index) == Some(&value)
        })
    }

    /// The edges that lead to `block`.
    pub fn incoming(&mut self, body: &Body, layout: &Layout, block: BlockId) -> &[EdgeId] {
        self.catch_up(body, layout);
        tidy(entry(&mut self.by_target, block.index()), |edge| edge.get(body).target == block)
    }

    pub fn set(&mut self, body: &mut Body, slot: Slot, value: InstId) {
        *slot.value_mut(body) = value;
        entry(&mut self.by_value, value.index()).push(slot);
    }

    /// Indexes an edge whose target or arguments have changed.
    pub fn note_edge(&mut self, body: &Body, id: EdgeId) {
        let edge = id.get(body);
        entry(&mut self.by_target, edge.target.index()).push(id);
        for (index, value) in body.pool[edge.args.range()].iter().enumerate() {
            entry(&mut self.by_value, value.index()).push(Slot::of_edge(id, index));
        }
    }

    fn catch_up(&mut self, body: &Body, layout: &Layout) {
        let new = (self.seen..body.insts.len()).map(InstId::new);
        for user in new.filter(|&user| layout.anchor(user) == Some(user)) {
            for (index, value) in body.operands(user).iter().enumerate() {
                entry(&mut self.by_value, value.index()).push(Slot { user, edge: None, index });
            }
            EdgeId::all(body, user).for_each(|edge| self.note_edge(body, edge));
        }
        self.seen = body.insts.len();
    }
}
