//! Chooses the guest code that becomes one function: what branches lead to from its first instruction.
//!
//! So a region is mostly one function of the guest, with its loops whole. It continues after each
//! call, and has a copy of each small function that it calls.

use crate::decode::{INST_BYTES, Inst, Target};
use crate::register::{Register, Registers};
use crate::text::Text;
use std::collections::{HashMap, HashSet, VecDeque};

/// A region stops growing here. That bounds the time spent on code that never runs.
const MAX_INSTS: usize = 2000;
/// How much of earlier regions it may repeat, as each case of a `switch` does the loop around it.
const MAX_COPIED_INSTS: usize = 100;
/// The size of the largest function that is inlined.
const MAX_INLINED_INSTS: usize = 40;

#[derive(Clone, Copy)]
pub struct Step {
    pub pc: u64,
    /// A `Jump` that is left is a call if it writes a link register, and otherwise ends the region.
    pub inst: Inst,
}

#[derive(Default)]
pub struct BasicBlock {
    pub steps: Vec<Step>,
    /// There are two after a branch, with its target first.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
}

/// An instruction, or one copy of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    pc: u64,
    /// In a function that is inlined, where that returns to.
    returns_to: Option<u64>,
}

struct Node {
    inst: Inst,
    next: [Option<Place>; 2],
    /// Whether a block starts here.
    is_leader: bool,
}

#[derive(Default)]
pub struct Finder {
    /// The instructions that earlier regions have.
    covered: HashSet<Place>,
}

impl Finder {
    /// The blocks of the region at `pc`, in reverse postorder, if there is code there.
    pub fn find(&mut self, text: &Text, pc: u64) -> Option<Vec<BasicBlock>> {
        let entry = Place { pc, returns_to: None };
        text.word(pc).map(|_| into_blocks(&self.explore(text, entry), entry))
    }

    /// Finds the instructions, nearest first.
    fn explore(&mut self, text: &Text, entry: Place) -> HashMap<Place, Node> {
        let (mut nodes, mut copies) = (HashMap::<Place, Node>::new(), 0);
        let mut queue = VecDeque::from([(entry, true)]);
        while let Some((place, is_leader)) = queue.pop_front() {
            if let Some(merge) = nodes.get_mut(&place) {
                merge.is_leader = true;
                continue;
            }
            let is_copy = self.covered.contains(&place);
            let has_room = nodes.len() < MAX_INSTS && !(is_copy && copies >= MAX_COPIED_INSTS);
            // An inlined function is never cut short, since it has no call to return from.
            let (inst, next) = match text.inst(place.pc) {
                Some(inst) if has_room || place.returns_to.is_some() => {
                    self.covered.insert(place);
                    copies += usize::from(is_copy);
                    follow(text, place, inst)
                }
                _ => {
                    (Inst::Jump { rd: Register::ZERO, target: Target::Direct(place.pc) }, [None; 2])
                }
            };
            match next {
                [Some(taken), Some(other)] => queue.extend([(other, true), (taken, true)]),
                [Some(only), None] => queue.push_front((only, false)),
                _ => {}
            }
            nodes.insert(place, Node { inst, next, is_leader });
        }
        nodes
    }
}

fn into_blocks(nodes: &HashMap<Place, Node>, entry: Place) -> Vec<BasicBlock> {
    // A depth-first search, where `pending` has each open block and its unvisited successors.
    let (mut postorder, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut pending = vec![(entry, straight_run(nodes, entry))];
    while let Some((_, (_, next))) = pending.last() {
        match next.iter().find(|&&place| seen.insert(place)) {
            Some(&place) => pending.push((place, straight_run(nodes, place))),
            None => postorder.extend(pending.pop()),
        }
    }

    let numbers: HashMap<Place, usize> = postorder.iter().rev().map(|it| it.0).zip(0..).collect();
    let mut blocks: Vec<BasicBlock> = postorder.iter().map(|_| BasicBlock::default()).collect();
    for (number, (_, (steps, next))) in postorder.into_iter().rev().enumerate() {
        blocks[number].steps = steps;
        for successor in next.iter().map(|place| numbers[place]) {
            blocks[number].successors.push(successor);
            blocks[successor].predecessors.push(number);
        }
    }
    blocks
}

/// Where `inst` leads within the region. All that is left of a jump which stays there is its link.
fn follow(text: &Text, place: Place, inst: Inst) -> (Inst, [Option<Place>; 2]) {
    let (after, at) = (place.pc + INST_BYTES, |pc| Some(Place { pc, ..place }));
    let link = |rd| Inst::Constant { rd, value: after };
    match (inst, place.returns_to) {
        (Inst::Branch { target, .. }, _) => (inst, [at(target), at(after)]),
        (Inst::Jump { rd, target: Target::Direct(pc) }, _) if !rd.is_link() => {
            (link(rd), [at(pc), None])
        }
        (Inst::Jump { rd, target: Target::Direct(pc) }, None) if can_inline(text, pc, rd) => {
            (link(rd), [Some(Place { pc, returns_to: Some(after) }), None])
        }
        (Inst::Jump { .. }, Some(pc)) => (Inst::NOP, [Some(Place { pc, returns_to: None }), None]),
        (Inst::Jump { rd, .. }, None) if !rd.is_link() => (inst, [None; 2]),
        (Inst::FenceI | Inst::Illegal, _) => (inst, [None; 2]),
        _ => (inst, [at(after), None]),
    }
}

/// Whether the function at `start` is small, calls nothing, and is sure to return to what `link` held.
fn can_inline(text: &Text, start: u64, link: Register) -> bool {
    let (mut seen, mut pending) = (Vec::new(), vec![start]);
    while let Some(pc) = pending.pop() {
        if seen.contains(&pc) {
            continue;
        }
        seen.push(pc);
        let Some(inst) = text.inst(pc).filter(|_| seen.len() <= MAX_INLINED_INSTS) else {
            return false;
        };
        match inst {
            Inst::Jump { rd: Register::ZERO, target: Target::Direct(to) } => pending.push(to),
            Inst::Jump { rd: Register::ZERO, target: Target::Indirect { rs1, offset: 0 } }
                if rs1 == link => {}
            Inst::Branch { target, .. } => pending.extend([target, pc + INST_BYTES]),
            Inst::Jump { .. } | Inst::FenceI | Inst::Ecall | Inst::Illegal => return false,
            _ if inst.writes() == Registers::of(link) => return false,
            _ => pending.push(pc + INST_BYTES),
        }
    }
    true
}

/// The steps of the block that starts at `place`, and its successors.
fn straight_run(nodes: &HashMap<Place, Node>, mut place: Place) -> (Vec<Step>, Vec<Place>) {
    let mut steps = Vec::new();
    loop {
        let node = &nodes[&place];
        steps.push(Step { pc: place.pc, inst: node.inst });
        match node.next {
            [Some(only), None] if !nodes[&only].is_leader => place = only,
            next => return (steps, next.into_iter().flatten().collect()),
        }
    }
}
