//! Runs the small arms of a branch in a loop whether or not they are taken, and selects the result.
//!
//! A *region* starts with a branch, and takes in each cheap block that only the region leads to. If
//! one target is left it ends in a jump. If two are, after tests of one value such as
//! `x >= 0 && x < 10`, it ends in one branch.
//!
//! ```text
//! head:  branch %c, arm, join(%sum)         head:  %more = add %sum, %x
//! arm:   %more = add %sum, %x                      %next = select %c, %more, %sum
//!        jump join(%more)                          jump join(%next)
//! ```

use super::{Context, Copier, RemarkKind, Source};
use crate::ir::{BlockId, Edge, Effect, Form, Function, InstId, List, Op, Ty};

/// The most work and selects that a region may do, in simple instructions. A branch that is hard to
/// predict costs about twice as much.
const MAX_COST: usize = 9;
/// The same after a test for one value, which is mostly easy to predict.
const MAX_BIASED_COST: usize = 5;
/// The same where a branch remains.
const MAX_MERGED_COST: usize = 3;
/// How many instructions back, and how many dominators up, an equal check is searched for.
const SEARCH: (usize, usize) = (32, 3);

pub(super) struct Region {
    pub head: BlockId,
    /// Each comes after those that lead to it.
    pub arms: Vec<BlockId>,
}

/// Whether two values are made by the same pure operations, to a small depth.
fn is_same(function: &Function, a: InstId, b: InstId, depth: usize) -> bool {
    let (first, second) = (function.inst(a), function.inst(b));
    let arity = first.op.arity().unwrap_or(0);
    let is_plain = first.op == Op::Element
        || (first.op.effect() == Effect::Pure && !matches!(first.op, Op::Param | Op::Result));
    a == b
        || (depth > 0
            && is_plain
            && (first.op, first.ty) == (second.op, second.ty)
            && first.words[arity..] == second.words[arity..])
            && (0..arity).all(|at| is_same(function, first.words[at], second.words[at], depth - 1))
}

/// What it costs to run `id` at the end of `head` too, if that is harmless.
fn cost(function: &Function, head: BlockId, id: InstId) -> Option<usize> {
    let inst = function.inst(id);
    let each = match inst.op {
        Op::Const
        | Op::Len
        | Op::Field
        | Op::AsSlice
        | Op::FromRef
        | Op::EmptySlice
        | Op::AsShared
        | Op::Data
        | Op::ZeroExtend => return Some(0),
        Op::Element => {
            let above =
                std::iter::successors(Some(head), |&block| function.idom(block)).take(SEARCH.1);
            let mut earlier = above.flat_map(|block| function.body_of(block).rev()).take(SEARCH.0);
            return earlier.any(|other| is_same(function, id, other, 3)).then_some(0);
        }
        // Every reference that exists can be read.
        Op::Read | Op::ReadTag => 1,
        Op::FDiv
        | Op::Sqrt
        | Op::MulAdd
        | Op::FloatToSigned
        | Op::FloatToUnsigned
        | Op::AsAtomic => return None,
        Op::Mul | Op::FMul | Op::FAdd | Op::FSub | Op::SMulHigh | Op::UMulHigh => 2,
        op if op.effect() == Effect::Pure => 1,
        _ => return None,
    };
    Some(if inst.ty.is_wide() { 3 * each } else { each })
}

/// What the branch at the end of `block` compares with a constant, and how.
fn tested(function: &Function, block: BlockId) -> Option<(Op, InstId)> {
    let test = function.inst(*function.operands(function.terminator(block)).first()?);
    let is_comparison = matches!(Form::of(test.op), Form::Test(_));
    (is_comparison && function.inst(test.words[1]).op == Op::Const)
        .then(|| (test.op, test.words[0]))
}

fn targets(edges: &[Edge]) -> usize {
    let is_first = |&at: &usize| edges[..at].iter().all(|other| other.target != edges[at].target);
    (0..edges.len()).filter(is_first).count()
}

/// Finds what the ways through a region bring to one place, as selects on the region's branches.
trait Chooser {
    type Value: Copy;

    /// What `edge` brings, if it is a way to that place.
    fn leaf(&mut self, edge: Edge) -> Option<Self::Value>;
    fn select(&mut self, test: InstId, yes: Self::Value, no: Self::Value) -> Self::Value;

    /// It works from the last arm to the head, and ignores the ways that lead elsewhere.
    fn choose(
        &mut self,
        function: &Function,
        head: BlockId,
        arms: &[BlockId],
    ) -> Option<Self::Value> {
        let mut found = [None; MAX_COST + 1];
        for (at, &block) in arms.iter().enumerate().rev().chain([(arms.len(), &head)]) {
            let [yes, no] = [0, 1].map(|index| {
                let edge = *function.edges(block).get(index)?;
                self.leaf(edge)
                    .or_else(|| found[arms.iter().position(|&arm| arm == edge.target)?])
            });
            let test = || function.operands(function.terminator(block))[0];
            found[at] = yes.zip(no).map(|(yes, no)| self.select(test(), yes, no)).or(yes).or(no);
        }
        found[arms.len()]
    }
}

/// Counts the selects for one parameter. `None` stands for the result of one.
struct Counter<'a> {
    function: &'a Function,
    param: (BlockId, usize),
    cost: usize,
}

impl Chooser for Counter<'_> {
    type Value = Option<InstId>;

    fn leaf(&mut self, edge: Edge) -> Option<Self::Value> {
        (edge.target == self.param.0).then(|| Some(self.function.args(edge)[self.param.1]))
    }

    fn select(&mut self, _: InstId, yes: Self::Value, no: Self::Value) -> Self::Value {
        let same = yes.zip(no).filter(|&(yes, no)| is_same(self.function, yes, no, 1));
        self.cost += usize::from(same.is_none());
        same.map(|pair| pair.0)
    }
}

/// What it costs to select the parameters of `block`.
fn selects(function: &Function, head: BlockId, arms: &[BlockId], block: BlockId) -> usize {
    let each = |(index, param)| {
        let mut counter = Counter { function, param: (block, index), cost: 0 };
        counter.choose(function, head, arms);
        counter.cost * function.ty(param).words()
    };
    function.params(block).enumerate().map(each).sum()
}

/// The arms of the best region that starts at `head`. `open` is room for the edges that leave it.
fn grow(source: Source<'_>, head: BlockId, open: &mut Vec<Edge>) -> Option<Vec<BlockId>> {
    let Source { function, outline, .. } = source;
    let stays = |edge: &Edge| {
        outline.loop_of(edge.target) == outline.loop_of(head)
            && !outline.is_cold(function, edge.target)
    };
    let is_simple = |block| {
        matches!(function.inst(function.terminator(block)).op, Op::Jump | Op::Branch)
            && function.edges(block).iter().all(stays)
    };
    if function.edges(head).len() != 2 || !is_simple(head) {
        return None;
    }
    open.clear();
    open.extend(function.edges(head));
    let (mut arms, mut work, mut merged, first) = (Vec::new(), 0, 0, tested(function, head));
    let is_bits = |value| matches!(function.inst(value).op, Op::And | Op::URem | Op::SRem);
    let is_biased =
        first.is_some_and(|(op, value)| matches!(op, Op::Eq | Op::Ne) && !is_bits(value));
    let most = if is_biased { MAX_BIASED_COST } else { MAX_COST };
    while targets(open) > 1 && arms.len() < MAX_COST {
        let price = |&Edge { target: block, .. }: &Edge| {
            let entries = open.iter().filter(|other| other.target == block).count();
            let is_own = !outline.is_header(block) && entries == outline.entries(block).len();
            (is_own && function.body_of(block).len() <= 3 * MAX_COST && is_simple(block))
                .then_some(())?;
            let own = function
                .body_of(block)
                .try_fold(work, |sum, id| Some(sum + cost(function, head, id)?))?;
            Some((block, own + if entries > 1 { selects(function, head, &arms, block) } else { 0 }))
        };
        let Some((arm, total)) = open.iter().filter_map(price).find(|it| it.1 <= most) else {
            break;
        };
        open.retain(|edge| edge.target != arm);
        open.extend(function.edges(arm));
        arms.push(arm);
        work = total;
        // Only a chain of tests is merged, such as `&&` makes, and only if that needs no select.
        let is_alike = |&arm: &BlockId| {
            let both = first.zip(tested(function, arm));
            both.is_some_and(|(a, b)| is_same(function, a.1, b.1, 1))
        };
        let is_chain = open.len() == arms.len() + 2
            && targets(open) == 2
            && work <= MAX_MERGED_COST
            && arms.iter().all(is_alike);
        let has_single = || {
            open.iter()
                .any(|edge| open.iter().filter(|other| other.target == edge.target).count() == 1)
        };
        if is_chain
            && has_single()
            && open.iter().all(|edge| selects(function, head, &arms, edge.target) == 0)
        {
            merged = arms.len();
        }
    }
    if targets(open) == 1 && work + selects(function, head, &arms, open[0].target) <= most {
        return Some(arms);
    }
    arms.truncate(merged);
    (merged > 0).then_some(arms)
}

/// The regions, in the order of their heads.
pub(super) fn plan(context: &mut Context<'_>, source: Source<'_>) -> Vec<Region> {
    let (mut regions, mut open, mut is_taken) = (Vec::new(), Vec::new(), Vec::new());
    for head in source.outline.blocks().filter(|&block| source.outline.loop_of(block).is_some()) {
        if is_taken.get(head.index()) != Some(&true)
            && let Some(arms) = grow(source, head, &mut open)
        {
            is_taken.resize(source.function.blocks.len(), false);
            arms.iter().for_each(|arm| is_taken[arm.index()] = true);
            let at = source.function.terminator(head);
            context.remark(
                source,
                at,
                RemarkKind::Flattened,
                format_args!("the branch is flattened"),
            );
            regions.push(Region { head, arms });
        }
    }
    regions
}

/// What is selected: a parameter of `block`, or without one whether a way leads there.
struct Selection<'a, 'c> {
    copier: &'a mut Copier<'c>,
    arms: &'a [BlockId],
    block: BlockId,
    param: Option<usize>,
}

impl Chooser for Selection<'_, '_> {
    type Value = InstId;

    fn leaf(&mut self, edge: Edge) -> Option<InstId> {
        let (function, is_there) = (self.copier.source.function, edge.target == self.block);
        match self.param {
            Some(index) => is_there.then(|| self.copier.value(function.args(edge)[index])),
            None => (!self.arms.contains(&edge.target))
                .then(|| self.copier.out.constant(Ty::Bool, is_there.into())),
        }
    }

    fn select(&mut self, test: InstId, yes: InstId, no: InstId) -> InstId {
        let test = self.copier.value(test);
        self.copier.out.select(test, yes, no)
    }
}

impl Region {
    /// Writes all that follows the body of the head.
    pub fn write(&self, copier: &mut Copier<'_>) {
        let function = copier.source.function;
        for (at, &arm) in self.arms.iter().enumerate() {
            let args = self.args(copier, &self.arms[..at], arm);
            copier.bind(arm, args);
            copier.body(arm);
        }
        let edges = [self.head]
            .into_iter()
            .chain(self.arms.iter().copied())
            .flat_map(|block| function.edges(block));
        let mut targets: Vec<_> =
            edges.map(|edge| edge.target).filter(|to| !self.arms.contains(to)).collect();
        targets.iter().for_each(|to| copier.blocks[to.index()].entries -= 1);
        targets.sort_unstable();
        targets.dedup();
        targets.iter().for_each(|to| copier.blocks[to.index()].entries += 1);
        copier.out.set_origin(copier.source.origin(function.terminator(self.head)));
        let (block, args) = (targets[0], self.args(copier, &self.arms, targets[0]));
        let Some(&other) = targets.get(1) else { return copier.jump_to(block, args) };
        let test = self.choose(copier, &self.arms, block, None);
        let (yes, others) = (copier.edge_to(block, args), self.args(copier, &self.arms, other));
        let no = copier.edge_to(other, others);
        copier.out.branch(test, yes, no);
    }

    fn choose(
        &self,
        copier: &mut Copier<'_>,
        arms: &[BlockId],
        block: BlockId,
        param: Option<usize>,
    ) -> InstId {
        let function = copier.source.function;
        let chosen = Selection { copier, arms, block, param }.choose(function, self.head, arms);
        chosen.expect("the plan found a way to it")
    }

    /// What the head and `arms` pass to `block`.
    fn args(&self, copier: &mut Copier<'_>, arms: &[BlockId], block: BlockId) -> List {
        let params = 0..copier.source.function.params(block).len();
        let args: Vec<_> =
            params.map(|index| self.choose(copier, arms, block, Some(index))).collect();
        copier.out.draft.body.list_of(args)
    }
}
