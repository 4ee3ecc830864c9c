//! Runs the small arms of a branch in a loop whether or not they are taken, and selects the result.
//!
//! A *region* starts with a branch, and takes in each cheap block that only the region leads to. If
//! one target is left it ends in a jump. If two are, as after `a && b`, it ends in one branch.
//!
//! ```text
//! head:  branch %c, arm, join(%sum)         head:  %more = add %sum, %x
//! arm:   %more = add %sum, %x                      %next = select %c, %more, %sum
//!        jump join(%more)                          jump join(%next)
//! ```

use super::{Context, Copier, RemarkKind, Source};
use crate::ir::{BlockId, Edge, Effect, Function, InstId, List, Op};

/// The most work and selects that a region may do, in simple instructions. A branch that is hard to
/// predict costs about twice as much.
const MAX_COST: usize = 9;
/// The same where a branch remains.
const MAX_MERGED_COST: usize = 4;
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
        Op::Read => 1,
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

/// How many selects it takes to make one edge of each group that has the same target.
fn selects(function: &Function, edges: &[Edge]) -> usize {
    let differences = |(at, &edge): (usize, &Edge)| {
        let earlier = edges[..at].iter().rfind(|other| other.target == edge.target)?;
        let pairs = function
            .args(*earlier)
            .iter()
            .zip(function.args(edge))
            .filter(|(a, b)| !is_same(function, **a, **b, 1));
        Some(pairs.map(|(&arg, _)| function.ty(arg).words()).sum::<usize>())
    };
    edges.iter().enumerate().filter_map(differences).sum()
}

fn targets(edges: &[Edge]) -> usize {
    (0..edges.len())
        .filter(|&at| edges[..at].iter().all(|other| other.target != edges[at].target))
        .count()
}

/// The arms of the best region that starts at `head`. `open` is room for the edges that leave it.
fn grow(source: Source<'_>, head: BlockId, open: &mut Vec<Edge>) -> Option<Vec<BlockId>> {
    let Source { function, outline, .. } = source;
    let stays = |edge: &Edge| {
        outline.loop_of(edge.target) == outline.loop_of(head) && !function.is_cold(edge.target)
    };
    let is_simple = |block| {
        function.inst(function.terminator(block)).op != Op::Switch
            && function.edges(block).iter().all(stays)
    };
    if function.edges(head).len() != 2 || !is_simple(head) {
        return None;
    }
    open.clear();
    open.extend(function.edges(head));
    let (mut arms, mut work, mut merged) = (Vec::new(), 0, 0);
    while targets(open) > 1 {
        let price = |edge: &Edge| {
            let (block, entries) =
                (edge.target, open.iter().filter(|other| other.target == edge.target));
            let is_own =
                !outline.is_header(block) && entries.count() == outline.entries(block).len();
            let mut insts = Some(function.body_of(block))
                .filter(|insts| is_own && insts.len() <= 3 * MAX_COST && is_simple(block))?;
            let own = function.edges(block).len() - 1
                + function.params(block).len() * (outline.entries(block).len() - 1);
            Some((
                block,
                insts.try_fold(work + own, |sum, id| Some(sum + cost(function, head, id)?))?,
            ))
        };
        let affordable = open.iter().filter_map(price).find(|&(_, total)| total <= MAX_COST);
        let Some((arm, total)) = affordable.filter(|_| arms.len() < MAX_COST) else { break };
        open.retain(|edge| edge.target != arm);
        open.extend(function.edges(arm));
        arms.push(arm);
        work = total;
        if open.len() > 2 && targets(open) == 2 && work + selects(function, open) <= MAX_MERGED_COST
        {
            merged = arms.len();
        }
    }
    if targets(open) == 1 && work + selects(function, open) <= MAX_COST {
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

/// One way out of what is written so far. `None` is a condition that always holds.
struct Way {
    target: BlockId,
    condition: Option<InstId>,
    args: List,
}

impl Region {
    /// Writes all that follows the body of the head.
    pub fn write(&self, copier: &mut Copier<'_>) {
        let mut ways = Vec::new();
        add_ways(copier, self.head, None, &mut ways);
        for &arm in &self.arms {
            let Way { condition, args, .. } = join(copier, arm, &mut ways);
            copier.bind(arm, args);
            copier.body(arm);
            add_ways(copier, arm, condition, &mut ways);
        }
        // The test of a branch that remains is simplest for the target with one way to it.
        let entries = |target| ways.iter().filter(|way| way.target == target).count();
        let target = ways.iter().map(|way| way.target).min_by_key(|&target| entries(target));
        let first = join(copier, target.unwrap_or(self.head), &mut ways);
        let Some((test, other)) = first.condition.zip(ways.first().map(|way| way.target)) else {
            return copier.jump_to(first.target, first.args);
        };
        let second = join(copier, other, &mut ways);
        let (yes, no) =
            (copier.edge_to(first.target, first.args), copier.edge_to(other, second.args));
        copier.out.branch(test, yes, no);
    }
}

/// Adds the edges of `block`, which runs if `condition` holds.
fn add_ways(
    copier: &mut Copier<'_>,
    block: BlockId,
    condition: Option<InstId>,
    ways: &mut Vec<Way>,
) {
    let function = copier.source.function;
    let end = function.terminator(block);
    copier.out.come_from(copier.source.origin(end));
    let test = function.operands(end).first().map(|&test| copier.value(test));
    for (at, &edge) in function.edges(block).iter().enumerate() {
        let own = test.map(|test| if at == 0 { test } else { copier.out.op(Op::Not, &[test]) });
        let both = condition.zip(own).map(|(outer, own)| copier.out.op(Op::And, &[outer, own]));
        let args = copier.list(function.args(edge));
        ways.push(Way { target: edge.target, condition: both.or(own).or(condition), args });
    }
}

/// Removes the ways to `target`, and gives one that stands for them all.
fn join(copier: &mut Copier<'_>, target: BlockId, ways: &mut Vec<Way>) -> Way {
    let (out, entries) = (&mut *copier.out, &mut copier.blocks[target.index()].entries);
    let joined = ways.extract_if(.., |way| way.target == target).reduce(|earlier, later| {
        let (Some(first), Some(second)) = (earlier.condition, later.condition) else {
            return earlier;
        };
        *entries -= 1;
        let args: Vec<_> = (earlier.args.range().zip(later.args.range()))
            .map(|(a, b)| out.select(first, out.draft.body.pool[a], out.draft.body.pool[b]))
            .collect();
        Way {
            target,
            condition: Some(out.op(Op::Or, &[first, second])),
            args: out.draft.body.list_of(args),
        }
    });
    joined.expect("the plan found a way to it")
}
