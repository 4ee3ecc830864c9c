//! Drops the unused calls of pure imports, and makes an invariant one only once for its loop.
//!
//! No call is moved. An import may trap, panic or trust its arguments, so it must not run before the
//! tests that guard it. Instead the first trip that reaches the call keeps the results:
//!
//! ```text
//! before the loop:  known = false
//! in the loop:      if !known { result = f(x); known = true }
//! ```
//!
//! If every trip of a short innermost loop makes only such calls, its first trip is peeled off. The
//! rest of it then has no call, and may become a fast loop. The backend merges equal calls.

use super::copy::Placed;
use super::outline::Body;
use super::{Context, Copier, RemarkKind, Source, Writer};
use crate::draft::VarId;
use crate::graphs::Adjacency;
use crate::ir::{BlockId, Effect, Function, InstId, Op, Ty};
use crate::program::Program;
use std::collections::{BTreeMap, HashMap};
use std::iter::successors;

/// The most loops that one call is taken out of, so that placing it takes constant time.
const MAX_HOIST: usize = 8;
/// The most instructions of a loop whose first trip is peeled off.
const MAX_PEELED: usize = 120;
/// About what keeping the results of one call adds, besides three instructions for each.
const KEEPING_SIZE: usize = 8;

#[derive(Clone, Copy)]
enum Fate {
    Unused,
    /// Its results stay the same during each run of the loop with this header.
    Invariant(BlockId),
}

/// Whether each instruction is needed for an effect, where a pure call has none. An unused read is
/// needed too, since it stays in the function and its address must stay valid.
fn needed(program: &Program, function: &Function) -> Vec<bool> {
    let edges = function.blocks().flat_map(|block| function.edges(block));
    let bindings = edges.flat_map(|&edge| function.params(edge.target).zip(function.args(edge)));
    let mut args = Adjacency::default();
    args.group(function.inst_count(), bindings.map(|(param, arg)| (param.0, arg.0)));
    let has_effect = |&id: &InstId| {
        let inst = function.inst(id);
        inst.op.effect() != Effect::Pure && !program.is_pure_call(inst)
    };
    let mut pending: Vec<_> =
        (0..function.inst_count()).map(InstId::new).filter(has_effect).collect();
    let mut is_needed = vec![false; function.inst_count()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_needed[value.index()], true) {
            pending.extend(function.operands(value));
            pending.extend(args.of(value.0).iter().copied().map(InstId));
        }
    }
    is_needed
}

/// For each loop, the header of the innermost loop that may write memory and is or holds it.
fn writers(program: &Program, Source { function, outline, .. }: Source<'_>) -> Vec<Option<u32>> {
    let loops = outline.loops.all();
    let mut writers = vec![None; loops.len()];
    for block in function.blocks() {
        if let Some(number) = outline.loop_of(block)
            && function.insts(block).any(|id| program.may_write(function.inst(id)))
        {
            writers[number as usize] = Some(loops[number as usize].header);
        }
    }
    // A loop has a lower number than those around it.
    let nested = || (0..loops.len()).filter_map(|at| Some((at, loops[at].parent? as usize)));
    for (inner, outer) in nested() {
        writers[outer] = writers[outer].or(writers[inner].map(|_| loops[outer].header));
    }
    for (inner, outer) in nested().rev() {
        writers[inner] = writers[inner].or(writers[outer]);
    }
    writers
}

fn plan(context: &mut Context<'_>, source: Source<'_>) -> BTreeMap<InstId, Fate> {
    let (program, Source { function, outline, .. }) = (context.program, source);
    let (is_needed, writers) = (needed(program, function), writers(program, source));
    let (loops, mut fates) = (outline.loops.all(), BTreeMap::new());
    // For each value, the latest block in which it may change. The blocks that it depends on all
    // dominate it, so their numbers rise with their depth in the dominator tree.
    let mut changes_in = vec![0; function.inst_count()];
    for block in function.blocks() {
        let innermost = outline.loop_of(block);
        let memory = innermost.and_then(|number| writers[number as usize]).unwrap_or(0);
        for id in function.params(block).chain(function.body_of(block)) {
            let (inst, is_pure) = (function.inst(id), program.is_pure_call(function.inst(id)));
            let own = match inst.op.effect() {
                _ if matches!(inst.op, Op::Param | Op::GetRoot) || inst.flags.is_volatile() => {
                    block.0
                }
                _ if is_pure && inst.callee().is_some_and(|it| program.func(it).reads_memory()) => {
                    memory
                }
                Effect::Reads => memory,
                Effect::Writes if !is_pure => block.0,
                _ => 0,
            };
            let operands = function.operands(id).iter().map(|operand| changes_in[operand.index()]);
            let latest = operands.fold(own, u32::max);
            changes_in[id.index()] = latest;
            if is_pure && !is_needed[id.index()] {
                fates.insert(id, Fate::Unused);
            } else if is_pure {
                let around = successors(innermost, |&number| loops[number as usize].parent);
                let headers = around.take(MAX_HOIST).map(|number| loops[number as usize].header);
                if let Some(header) = headers.take_while(|&header| header > latest).last()
                    && context.afford(KEEPING_SIZE + 3 * function.results(id).len())
                {
                    let message = format_args!("the call is made at most once for its loop");
                    context.remark(source, id, RemarkKind::Hoisted, message);
                    fates.insert(id, Fate::Invariant(BlockId(header)));
                }
            }
        }
    }
    fates
}

/// Whether the loop has invariant calls, no others, and makes them in each trip that goes on.
fn gains_from_peeling(source: Source<'_>, body: Body<'_>, fates: &BTreeMap<InstId, Fate>) -> bool {
    let (function, mut has_invariant) = (source.function, false);

    let latches = source.outline.entries(body.header()).filter(|&from| body.holds(from));
    for block in body.blocks() {
        for call in
            function.insts(block).filter(|&id| function.inst(id).op.as_plain_call().is_call())
        {
            match fates.get(&call) {
                Some(Fate::Unused) => {}
                Some(_) if latches.clone().all(|latch| function.dominates(block, latch)) => {
                    has_invariant = true;
                }
                _ => return false,
            }
        }
        if function.insts(block).any(|id| function.inst(id).op == Op::Array) {
            return false;
        }
    }
    has_invariant
}

/// The variables that keep the results of one call.
struct Kept {
    is_known: VarId,
    results: Vec<VarId>,
}

struct Rewriter<'a> {
    copier: Copier<'a>,
    fates: BTreeMap<InstId, Fate>,
    kept: HashMap<InstId, Kept>,
    /// The calls whose results each block forgets, since it leads to their loop.
    forgotten: HashMap<BlockId, Vec<InstId>>,
    /// The results that the latest copy of each invariant call gave.
    latest: HashMap<InstId, Vec<InstId>>,
}

impl Rewriter<'_> {
    fn keep(&mut self, call: InstId, header: BlockId) {
        let (function, out) = (self.copier.source.function, &mut *self.copier.out);
        let results = function.results(call).map(|it| out.variable(function.ty(it))).collect();
        self.kept.insert(call, Kept { is_known: out.variable(Ty::Bool), results });
        // Each run of the loop comes after a run of the block that dominates it.
        let before = function.idom(header).unwrap_or(BlockId::ENTRY);
        self.forgotten.entry(before).or_default().push(call);
    }

    /// Copies `block`, which has been entered. After a peeled trip, it makes no call.
    fn block(&mut self, block: BlockId, is_after_peeled: bool) {
        let function = self.copier.source.function;
        for id in function.body_of(block) {
            let results = match self.fates.get(&id) {
                None => {
                    self.copier.inst(id);
                    continue;
                }
                Some(Fate::Unused) => {
                    function.results(id).map(|it| self.copier.out.zero(function.ty(it))).collect()
                }
                Some(_) if is_after_peeled => self.latest[&id].clone(),
                Some(_) => self.call_once(id),
            };
            function.results(id).zip(&results).for_each(|(old, &new)| self.copier.define(old, new));
            self.latest.insert(id, results);
        }
        for &call in self.forgotten.get(&block).into_iter().flatten() {
            let (kept, out) = (&self.kept[&call], &mut *self.copier.out);
            let types = function.results(call).map(|result| function.ty(result));
            for (&var, ty) in kept.results.iter().zip(types).chain([(&kept.is_known, Ty::Bool)]) {
                let nothing = out.zero(ty);
                out.set(var, nothing);
            }
        }
        self.copier.terminator(block);
    }

    /// Makes `call`, unless its results are kept and known, and gives them.
    fn call_once(&mut self, call: InstId) -> Vec<InstId> {
        let make = |copier: &mut Copier<'_>| {
            copier.inst(call);
            let results = copier.source.function.results(call);
            results.map(|result| copier.value(result)).collect::<Vec<_>>()
        };
        let Some(kept) = self.kept.get(&call) else { return make(&mut self.copier) };
        let out = &mut *self.copier.out;
        let (is_known, after) = (out.get(kept.is_known), out.new_block([]));
        out.require(is_known, false, after);
        out.make_cold(out.block);
        let (results, out) = (make(&mut self.copier), &mut *self.copier.out);
        kept.results.iter().zip(results).for_each(|(&var, result)| out.set(var, result));
        let (yes, edge) = (out.constant(Ty::Bool, 1), out.edge(after, &[]));
        out.set(kept.is_known, yes);
        out.jump(edge);
        out.block = after;
        kept.results.iter().map(|&var| out.get(var)).collect()
    }

    fn peel(&mut self, body: Body<'_>) {
        self.copier.repeat_loop(body);
        for is_after_peeled in [false, true] {
            for block in body.blocks() {
                let is_reached = self.copier.enter(block);
                if !is_after_peeled || block != body.header() {
                    self.copier.blocks[block.index()].copy = Placed::Unreached;
                }
                if is_reached {
                    self.block(block, is_after_peeled);
                }
            }
        }
        body.blocks().for_each(|block| self.copier.forget(block));
    }
}

pub(super) fn run(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    let Source { function, outline, .. } = source;
    let fates = if outline.calls_pure { plan(context, source) } else { BTreeMap::new() };
    if fates.is_empty() {
        return false;
    }
    let mut peeled = HashMap::new();
    for (body, is_innermost) in outline.each_loop() {
        let size = body.size(function);
        let is_short = is_innermost && size <= MAX_PEELED;
        if is_short && gains_from_peeling(source, body, &fates) && context.afford(size) {
            peeled.insert(body.header(), body);
        }
    }
    let copier = Copier::start(source, context.program, writer);
    let (kept, forgotten, latest) = Default::default();
    let mut rewriter = Rewriter { copier, fates: fates.clone(), kept, forgotten, latest };
    for (call, fate) in fates {
        match fate {
            Fate::Invariant(header) if !peeled.contains_key(&header) => rewriter.keep(call, header),
            _ => {}
        }
    }
    for block in outline.blocks() {
        if let Some(&body) = peeled.get(&block) {
            rewriter.peel(body);
        } else if rewriter.copier.enter(block) {
            rewriter.block(block, false);
        }
    }
    true
}
