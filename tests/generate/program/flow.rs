//! Control flow: a graph of any shape, with diamonds and counted loops nested inside its blocks.

use super::body::{Body, Scope, Value};
use super::calls::MAX_COST;
use super::raw::Region;
use idom::{Block, Const, Label, Op, Row, TrapKind, Ty, Var};
use std::collections::BTreeSet;
use std::mem;

/// How many times one call may leave a block of the graph that has an edge backwards.
const BACK_EDGES: usize = 6;
pub const MAX_DEPTH: usize = 4;
const MAX_TRIPS: usize = 8;

type Condition<'f> = idom::Value<'f, 'f, bool>;

/// A block to jump to.
#[derive(Clone)]
struct Target<'f> {
    label: Label<'f, 'f, Row>,
    params: Vec<Value<'f>>,
}

/// For each block, the set of blocks that every path to it passes, as bits.
fn dominators(successors: &[Vec<usize>]) -> Vec<u64> {
    let mut sets = vec![u64::MAX; successors.len()];
    sets[0] = 1;
    for _ in successors {
        for (from, targets) in successors.iter().enumerate() {
            for &to in targets.iter().filter(|&&to| to < successors.len()) {
                sets[to] &= sets[from] | 1 << to;
            }
        }
    }
    sets
}

impl<'f> Body<'f, '_, '_> {
    /// Fills the whole function.
    pub fn control_flow_graph(&mut self) {
        let successors = self.plan_edges();
        let (count, dominators) = (successors.len(), dominators(&successors));
        let (targets, blocks): (Vec<_>, Vec<_>) = (0..count).map(|_| self.block()).unzip();
        let budget = self.b.var(BACK_EDGES as i32);
        let args = self.args_for(&targets[0]);
        self.b.take().jump(targets[0].label, args);

        let goes_back = |from: usize| successors[from].iter().any(|&to| to <= from);
        self.trips = if (0..count).any(goes_back) { BACK_EDGES } else { 1 };
        let (reserved, mut scopes) = (self.reserved, Vec::<Scope<'f>>::new());
        for (index, block) in blocks.into_iter().enumerate() {
            // A block's dominators all come before it, so the last of them is the nearest.
            if let Some(nearest) = (dominators[index] & !(1 << index)).checked_ilog2() {
                self.scope = scopes[nearest as usize].clone();
            }
            let own = self.dice.bytes_left().saturating_sub(reserved);
            self.reserved = reserved + own * (count - index - 1) / (count - index);
            let start = self.enter(block, &targets[index]);
            // Some blocks are empty, and only pass values on.
            if count == 1 || !self.dice.one_in(6) {
                self.statements(60);
                self.observe_from(start);
            }
            scopes.push(self.scope.clone());
            let edges = successors[index].iter().map(|&to| targets.get(to).cloned()).collect();
            self.terminate(edges, goes_back(index).then_some(budget));
        }
    }

    /// The successors of each block, where one past the last block stands for leaving the function.
    /// An earlier block leads to each one, and each block's first edge goes forwards.
    fn plan_edges(&mut self) -> Vec<Vec<usize>> {
        let count = 1 + self.dice.count(6, 24).min(self.dice.bytes_left() / 40);
        let mut successors = vec![Vec::new(); count];
        for to in 1..count {
            successors[to - 1 - self.dice.count(1, to - 1).min(to - 1)].push(to);
        }
        for (from, edges) in successors.iter_mut().enumerate() {
            if edges.is_empty() {
                edges.push(count.min(from + 1 + self.dice.below(3)));
            }
            for _ in 0..self.dice.count(1, 4) {
                edges.push(self.dice.range(from.saturating_sub(5)..=count.min(from + 3)));
            }
        }
        successors
    }

    fn terminate(&mut self, edges: Vec<Option<Target<'f>>>, budget: Option<Var<'f, 'f, i32>>) {
        self.next_line();
        if matches!(edges[..], [None]) && self.style.takes_risks && self.dice.one_in(4) {
            return self.b.take().trap(TrapKind::Unreachable);
        }
        if matches!(edges[..], [None]) && self.tail_call() {
            return;
        }
        let mut edges: Vec<_> = edges.iter().map(|target| self.edge(target.as_ref())).collect();
        if let Some(budget) = budget {
            self.b.set(budget, self.b.sub(budget, 1));
            self.b.jump_if(self.b.le(budget, 0), edges[0].0, &edges[0].1);
        }
        let first = self.dice.below(edges.len());
        edges.rotate_left(first);
        match &edges[..] {
            [(to, args)] if !self.dice.one_in(16) => self.b.take().jump(*to, args),
            [(yes, yes_args), (no, no_args)] if !self.dice.one_in(6) => {
                let condition = self.condition();
                self.b.take().branch(condition, (*yes, yes_args), (*no, no_args));
            }
            _ => self.switch(&edges),
        }
    }

    /// A switch whose keys lie close together or far apart, and which some operands match.
    fn switch(&mut self, edges: &[(Label<'f, 'f, Row>, Vec<Value<'f>>)]) {
        let per_case = 1 + self.dice.count(1, 6);
        let (small, any) = (self.at_most((edges.len() * per_case) as u64), self.any_int());
        let is_wide = self.style.scalar_ty(self.dice) == Ty::I128;
        let small = if is_wide { self.b.convert(Op::ZeroExtend, small, Ty::I128) } else { small };
        let (ty, any) = (small.ty(), if is_wide { self.exact(Ty::I128) } else { any });
        let base = if self.dice.one_in(2) { self.dice.scalar(ty).to_bits() } else { 0 };
        let stride =
            self.dice.pick(&[1, 1, 3, if is_wide { 1 << 64 } else { 0x0101_0101_0101_0101 }]);
        let bits = |bits| Const::from_bits(ty, bits).unwrap();
        let scaled = self.b.mul(small, self.b.constant(bits(stride)));
        let mut on = self.b.add(scaled, self.b.constant(bits(base)));
        if any.ty() == ty && self.dice.one_in(2) {
            on = any;
        }
        let key = |n: usize| bits(base.wrapping_add(stride * n as u128)).to_bits().cast_signed();
        let mut taken = BTreeSet::new();
        let mut cases = self.b.take().switch_to(on, edges[0].0, &edges[0].1);
        for (index, (to, args)) in edges[1..].iter().enumerate() {
            let keys = (0..per_case).map(|n| key(index + n * edges.len()));
            cases.case_dyn(keys.filter(|&key| taken.insert(key)), *to, args);
        }
    }

    fn edge(&mut self, target: Option<&Target<'f>>) -> (Label<'f, 'f, Row>, Vec<Value<'f>>) {
        if let Some(target) = target {
            return (target.label, self.args_for(target));
        }
        let results = self.exact_list(&self.results.clone()[1..]);
        (self.ret, [vec![self.b.value(self.checksum)], results].concat())
    }

    /// `if` and `else`, with results.
    pub fn diamond(&mut self) {
        if self.depth == MAX_DEPTH {
            return;
        }
        let (condition, (join, after)) = (self.condition(), self.block());
        let (no, otherwise, _) = self.graph.block(&[]);
        self.b.jump_unless(condition, no, []);
        for next in [otherwise, after] {
            if self.dice.one_in(6) {
                self.b.mark_cold();
            }
            let args = self.nested(|body| {
                let most = body.dice.count(2, 6);
                body.statements(most);
                body.args_for(&join)
            });
            mem::replace(&mut self.b, next).jump(join.label, args);
        }
        self.keep_all(&join.params);
    }

    /// Emits `then` so that it runs only if `condition` fails.
    pub fn unless(&mut self, condition: Condition<'f>, then: impl FnOnce(&mut Self)) {
        let (join, after, _) = self.graph.block(&[]);
        self.b.jump_if(condition, join, []);
        self.nested(then);
        mem::replace(&mut self.b, after).jump(join, []);
    }

    /// A loop that counts, carries values and walks a pointer. It tests at its top or its bottom.
    pub fn counted_loop(&mut self) {
        if self.depth == MAX_DEPTH || self.cost + self.trips * MAX_TRIPS * 4 > MAX_COST {
            return;
        }
        let slice = Some(self.any_borrow()).filter(|it| it.ty().is_slice() && self.dice.one_in(2));
        let most = self.dice.range(1..=MAX_TRIPS);
        let limit = match slice {
            Some(slice) => self.with(Op::UMin, self.b.len(slice).into_dyn(), most as u64),
            None if self.dice.one_in(2) => self.int(Ty::I32, most as u64),
            None => self.at_most(most as u64),
        };
        let region = self.region(false);
        let stride = self.dice.pick(&[8, 4, 1]).min((region.len - 8) / most);

        let carried = self.param_types();
        let (label, header, params) =
            self.graph.block(&[&[limit.ty(), Ty::Ptr], &carried[..]].concat());
        let (index, pointer) = (params[0], params[1]);
        let head = Target { label, params: params[2..].to_vec() };
        let first = [vec![self.int(limit.ty(), 0), region.start], self.args_for(&head)].concat();
        mem::replace(&mut self.b, header).jump(label, first);
        self.keep_all(&[&[index], &head.params[..]].concat());

        let (exit, after, _) = self.graph.block(&[]);
        let (tests_first, below) = (!self.dice.one_in(3), self.dice.pick(&[Op::ULt, Op::SLt]));
        if tests_first {
            let goes_on = self.dice.pick(&[below, Op::Ne]);
            self.b.jump_unless(self.test(goes_on, index, limit), exit, []);
        }
        self.trips *= most;
        let carried = self.nested(|body| {
            let len = region.len - stride * most;
            body.scope.regions.push(Region {
                start: pointer,
                len,
                is_always_valid: false,
                ..region
            });
            if let Some(slice) = slice {
                body.access_through(body.b.element(slice, index.typed().unwrap()));
            }
            let most = body.dice.count(4, 12);
            body.statements(most);
            if body.dice.one_in(4) {
                let leaves = body.condition();
                body.b.jump_if(leaves, exit, []);
                body.statements(2);
            }
            body.args_for(&head)
        });
        self.trips /= most;

        let next = self.with(Op::Add, index, 1);
        let again = [vec![next, self.b.byte_offset(pointer, stride)], carried].concat();
        let goes_on = (!tests_first).then(|| self.test(below, next, limit));
        let latch = mem::replace(&mut self.b, after);
        match goes_on {
            Some(goes_on) => latch.branch(goes_on, (label, again), (exit, [])),
            None => latch.jump(label, again),
        }
    }

    /// Runs `fill` in a scope of its own.
    pub fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.depth += 1;
        let result = fill(self);
        self.observe_from(outer.values.len());
        self.depth -= 1;
        self.scope = outer;
        result
    }

    fn param_types(&mut self) -> Vec<Ty> {
        (0..self.dice.count(2, 18)).map(|_| self.style.any_ty(self.dice)).collect()
    }

    fn block(&mut self) -> (Target<'f>, Block<'f, 'f>) {
        let (label, block, params) = self.graph.block(&self.param_types());
        if self.dice.one_in(8) {
            block.mark_cold();
        }
        (Target { label, params }, block)
    }

    /// Goes on in `block`, and gives the index in the scope of its first value.
    fn enter(&mut self, block: Block<'f, 'f>, target: &Target<'f>) -> usize {
        let start = self.scope.values.len();
        self.b = block;
        self.keep_all(&target.params);
        start
    }

    fn args_for(&mut self, target: &Target<'f>) -> Vec<Value<'f>> {
        target.params.iter().map(|param| self.exact(param.ty())).collect()
    }
}
