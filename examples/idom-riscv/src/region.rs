//! Chooses the guest code that becomes one function: what branches lead to from its first instruction.
//!
//! A region continues after each call, so it is mostly one function of the guest, with its loops whole.
//! Each case of a jump table starts another.

use crate::decode::{INST_BYTES, Inst, Target};
use crate::register::Register;
use crate::text::Text;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A region stops growing here. That bounds the time spent on code that never runs.
const MAX_INSTS: usize = 8000;
/// Regions repeat each other's code, as each case does the loop around its `switch`. Together they may
/// repeat this much, and half of all that they cover, so that their cost stays linear.
const SHARED_COPIES: usize = 10_000;
/// After that, each may still repeat this much.
const OWN_COPIES: usize = 40;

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

struct Node {
    inst: Inst,
    next: [Option<u64>; 2],
    starts_block: bool,
}

#[derive(Default)]
pub struct Finder {
    /// The instructions that earlier regions have, and how many more copies of them there are.
    covered: FxHashSet<u64>,
    copies: usize,
}

impl Finder {
    /// The blocks of the region at `pc`, in reverse postorder, if there is code there.
    pub fn find(&mut self, text: &Text, pc: u64) -> Option<Vec<BasicBlock>> {
        text.word(pc).map(|_| into_blocks(&self.explore(text, pc), pc))
    }

    /// Finds the instructions, nearest first.
    fn explore(&mut self, text: &Text, entry: u64) -> FxHashMap<u64, Node> {
        let max_copies = (SHARED_COPIES + self.covered.len() / 2).max(self.copies + OWN_COPIES);
        let mut nodes = FxHashMap::<u64, Node>::default();
        let mut queue = VecDeque::from([(entry, true)]);
        while let Some((pc, starts_block)) = queue.pop_front() {
            if let Some(merge) = nodes.get_mut(&pc) {
                merge.starts_block = true;
                continue;
            }
            let may_add = || self.copies < max_copies || !self.covered.contains(&pc);
            let (inst, next) = match text.inst(pc) {
                Some(inst) if nodes.len() < MAX_INSTS && may_add() => {
                    self.copies += usize::from(!self.covered.insert(pc));
                    follow(inst, pc + INST_BYTES)
                }
                _ => (Inst::Jump { rd: Register::ZERO, target: Target::Direct(pc) }, [None; 2]),
            };
            match next {
                [Some(taken), Some(other)] => queue.extend([(other, true), (taken, true)]),
                [Some(only), None] => queue.push_front((only, false)),
                _ => {}
            }
            nodes.insert(pc, Node { inst, next, starts_block });
        }
        nodes
    }
}

/// Where `inst` leads within the region. All that is left of a jump which stays there is its link.
fn follow(inst: Inst, after: u64) -> (Inst, [Option<u64>; 2]) {
    match inst {
        Inst::Branch { target, .. } => (inst, [Some(target), Some(after)]),
        Inst::Jump { rd, .. } if rd.is_link() => (inst, [Some(after), None]),
        Inst::Jump { rd, target: Target::Direct(target) } => {
            (Inst::Constant { rd, value: after }, [Some(target), None])
        }
        Inst::Jump { .. } | Inst::FenceI | Inst::Illegal => (inst, [None; 2]),
        _ => (inst, [Some(after), None]),
    }
}

fn into_blocks(nodes: &FxHashMap<u64, Node>, entry: u64) -> Vec<BasicBlock> {
    // A depth-first search, where `open` has the blocks on the current path.
    let (mut postorder, mut seen) = (Vec::new(), FxHashSet::from_iter([entry]));
    let mut open = vec![straight_run(nodes, entry)];
    while let Some((_, next)) = open.last() {
        match next.iter().find(|&&pc| seen.insert(pc)) {
            Some(&pc) => open.push(straight_run(nodes, pc)),
            None => postorder.extend(open.pop()),
        }
    }

    let starts = postorder.iter().rev().map(|(steps, _)| steps[0].pc);
    let numbers: FxHashMap<u64, usize> = starts.zip(0..).collect();
    let mut blocks: Vec<BasicBlock> = postorder.iter().map(|_| BasicBlock::default()).collect();
    for (number, (steps, next)) in postorder.into_iter().rev().enumerate() {
        blocks[number].steps = steps;
        for successor in next.iter().map(|pc| numbers[pc]) {
            blocks[number].successors.push(successor);
            blocks[successor].predecessors.push(number);
        }
    }
    blocks
}

/// The steps of the block that starts at `pc`, and the addresses of its successors.
fn straight_run(nodes: &FxHashMap<u64, Node>, mut pc: u64) -> (Vec<Step>, Vec<u64>) {
    let mut steps = Vec::new();
    loop {
        let node = &nodes[&pc];
        steps.push(Step { pc, inst: node.inst });
        match node.next {
            [Some(only), None] if !nodes[&only].starts_block => pc = only,
            next => return (steps, next.into_iter().flatten().collect()),
        }
    }
}
