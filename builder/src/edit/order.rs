//! A list of instructions that says in constant time which of two comes first.
//!
//! Each member has a label, and labels rise around a ring. Where two neighbours leave no room, the
//! shortest run after them that is sparse enough is spread out, as Dietz and Sleator describe. An
//! insertion takes amortised logarithmic time, wherever the insertions fall.

use crate::graphs::reset;
use crate::ir::InstId;

/// The largest gap between a new label and the one before it. It leaves so much room after the last
/// member that appending never relabels.
const STRIDE: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
struct Link {
    prev: InstId,
    next: InstId,
    label: u64,
}

#[derive(Debug)]
pub(super) struct Order {
    links: Vec<Link>,
    /// It is never removed.
    first: InstId,
}

impl Default for Order {
    fn default() -> Order {
        Order { links: Vec::new(), first: InstId::NONE }
    }
}

impl Order {
    /// Makes `first` the only member.
    pub fn restart(&mut self, first: InstId) {
        reset(&mut self.links, first.index() + 1, Link { prev: first, next: first, label: 0 });
        self.first = first;
    }

    pub fn first(&self) -> InstId {
        self.first
    }

    pub fn prev(&self, member: InstId) -> InstId {
        self.links[member.index()].prev
    }

    pub fn iter(&self) -> impl Iterator<Item = InstId> {
        std::iter::successors(Some(self.first), |member| {
            Some(self.links[member.index()].next).filter(|&next| next != self.first)
        })
    }

    /// Whether `early` is `late` or comes before it.
    pub fn reaches(&self, early: InstId, late: InstId) -> bool {
        self.distance(self.first, early) <= self.distance(self.first, late)
    }

    pub fn insert_after(&mut self, prev: InstId, new: InstId) {
        let label = self.links[prev.index()].label.wrapping_add(STRIDE.min(self.room(prev) / 2));
        let link = Link { prev, next: self.links[prev.index()].next, label };
        if self.links.len() <= new.index() {
            self.links.resize(new.index() + 1, link);
        }
        self.links[new.index()] = link;
        self.links[prev.index()].next = new;
        self.links[link.next.index()].prev = new;
    }

    pub fn remove(&mut self, member: InstId) {
        let Link { prev, next, .. } = self.links[member.index()];
        self.links[prev.index()].next = next;
        self.links[next.index()].prev = prev;
    }

    fn distance(&self, from: InstId, to: InstId) -> u64 {
        self.links[to.index()].label.wrapping_sub(self.links[from.index()].label)
    }

    /// The distance from `start` to the next member, which this makes at least 2.
    fn room(&mut self, start: InstId) -> u64 {
        let (mut end, mut steps) = (start, 0);
        let width = loop {
            (end, steps) = (self.links[end.index()].next, steps + 1);
            let width = if end == start { u64::MAX } else { self.distance(start, end) };
            if width > steps * steps {
                break width;
            }
        };
        let (gap, mut member) = (width / steps, start);
        for _ in 1..steps {
            let Link { next, label, .. } = self.links[member.index()];
            self.links[next.index()].label = label.wrapping_add(gap);
            member = next;
        }
        gap
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparisons_follow_the_list_wherever_insertions_crowd() {
        let crowds: [fn(u32) -> u32; 4] =
            [|_| 0, |new| new - 1, |new| new / 2, |new| (new - 1) & !1];
        for crowd in crowds {
            let mut order = Order::default();
            order.restart(InstId(0));
            let mut expected = vec![InstId(0)];
            for new in 1..1500 {
                let prev = InstId(crowd(new));
                order.insert_after(prev, InstId(new));
                let at = expected.iter().position(|&member| member == prev).unwrap();
                expected.insert(at + 1, InstId(new));
            }
            assert_eq!(order.iter().collect::<Vec<_>>(), expected);
            for pair in expected.windows(2) {
                assert!(order.reaches(pair[0], pair[1]) && !order.reaches(pair[1], pair[0]));
            }
        }
    }
}
