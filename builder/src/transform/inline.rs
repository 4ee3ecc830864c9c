//! Inlines hot calls, and turns a function's tail calls of itself into a loop.
//!
//! A call is hot if it is in a loop, or in a function that calls itself. Short straight callees
//! elsewhere are left to the backend, which needs no copy of the caller for them. A call with a
//! handler stays a call, since a trap in the function's own code has no way to a handler.

use super::outline::weight;
use super::{Context, Copier, InlinedCall, Outline, RemarkKind, Source, Writer};
use crate::ir::{BlockId, Edge, FuncId, Function, InstId, MemFlags, Op, Ty};
use crate::program::FuncKind;

/// The most instructions of a callee, of one that has a loop of its own, and of a function that is
/// inlined into itself.
const MAX_CALLEE: usize = 250;
const MAX_LOOPING_CALLEE: usize = 150;
const MAX_RECURSIVE: usize = 80;
/// The most bytes that the arrays of a callee may add to its caller's frame.
const MAX_ARRAY_BYTES: u64 = 256;
/// Where a `call` and a `return` have become a jump, one in this many is still a real call. So endless
/// recursion overflows the stack, as it does in the interpreter. A `tail_call` is always a jump.
const TAIL_CALLS_PER_FRAME: u64 = 64;
/// How many empty blocks may lie between such a call and its `return`.
const MAX_TAIL_BLOCKS: usize = 6;

fn calls(function: &Function) -> impl Iterator<Item = (InstId, FuncId)> {
    let references = function.references.iter().map(|&id| (id, function.inst(id)));
    references
        .filter(|(_, inst)| inst.op == Op::Call)
        .filter_map(|(id, inst)| Some((id, inst.func()?)))
}

pub(super) fn calls_itself(func: FuncId, function: &Function) -> bool {
    function.references.iter().any(|&id| function.inst(id).callee() == Some(func))
}

/// Whether an access has flags that hold only for one run of `function`.
fn has_promises(function: &Function) -> bool {
    let promises = |flags: MemFlags| flags.public() != flags.without_promises().public();
    function.first_raw.is_some_and(|first| {
        function.body.insts[first.index()..].iter().any(|inst| promises(inst.flags))
    })
}

fn array_bytes(function: &Function) -> u64 {
    let arrays =
        function.body.insts.iter().filter_map(|inst| inst.array_len().zip(inst.ty.pointee()));
    arrays
        .map(|(len, element)| u64::from(len) * u64::from(element.size().max(element.align())))
        .sum()
}

/// A callee that makes promises is left alone, since it would lose them. So is one that has roots.
pub(super) fn run(
    context: &mut Context<'_>,
    source: Source<'_>,
    writer: &mut Writer,
    recurses: bool,
) -> bool {
    let (program, function) = (context.program, source.function);
    let is_recursive = calls_itself(source.func, function);
    let (mut chosen, mut outline, remark_count) =
        (Vec::new(), Outline::default(), context.remark_count());
    for (call, func) in calls(function) {
        let FuncKind::Defined(callee) = &program.func(func).kind else { continue };
        if callee.inst_count() > MAX_CALLEE || has_promises(callee) || callee.root_count() > 0 {
            continue;
        }
        let size = callee.blocks().map(|block| weight(callee, block)).sum();
        let block = function.block_of(call);
        let is_hot = (is_recursive || source.outline.loop_of(block).is_some())
            && !source.outline.is_cold(function, block);
        let fits = match calls_itself(func, callee) {
            true => recurses && func == source.func && size <= MAX_RECURSIVE && !callee.has_arrays,
            false => {
                !callee.has_arrays || (!is_recursive && array_bytes(callee) <= MAX_ARRAY_BYTES)
            }
        };
        if !is_hot || !fits || size > MAX_CALLEE {
            continue;
        }
        outline.find(program, callee);
        let is_too_long = size > MAX_LOOPING_CALLEE && !outline.loops.all().is_empty();
        if !outline.loops.is_irreducible() && !is_too_long && context.afford(size) {
            let name = program.func(func).name.escape_debug();
            context.remark(
                source,
                call,
                RemarkKind::Inlined,
                format_args!("the call of `{name}` is inlined"),
            );
            chosen.push((call, func, &**callee));
        }
    }
    if !context.is_worth_copying(source, chosen.len(), remark_count) {
        return false;
    }
    let mut copier = Copier::start(source, program, writer);
    for block in source.outline.blocks() {
        if !copier.enter(block) {
            continue;
        }
        for inst in function.body_of(block) {
            let Ok(at) = chosen.binary_search_by_key(&inst, |call| call.0) else {
                copier.inst(inst);
                continue;
            };
            let (_, func, function) = chosen[at];
            outline.find(program, function);
            let call = Some(InlinedCall::add(&mut copier.out.inlined, source.origin(inst)));
            paste(
                &mut copier,
                inst,
                Source { func, function, origins: &[], call, outline: &outline },
            );
        }
        copier.terminator(block);
    }
    true
}

fn paste(caller: &mut Copier<'_>, call: InstId, callee: Source<'_>) {
    let function = caller.source.function;
    let args = caller.list(function.operands(call));
    let exit = caller.out.new_block(callee.function.signature().results().iter().copied());
    let mut copier = Copier::at_current_block(callee, caller.program, caller.out, args);
    copier.exit = Some(exit);
    callee.outline.blocks().for_each(|block| copier.block(block));
    caller.out.block = exit;
    for (index, result) in function.results(call).enumerate() {
        caller.define(result, caller.out.draft.params(exit)[index]);
    }
}

/// Whether nothing follows `call` but a return of its results.
fn is_in_tail_position(function: &Function, call: InstId) -> bool {
    let (mut block, mut results) =
        (function.block_of(call), Vec::from_iter(function.results(call)));
    if function.terminator(block).index() != call.index() + results.len() + 1 {
        return false;
    }
    for _ in 0..MAX_TAIL_BLOCKS {
        let end = function.terminator(block);
        let (Op::Jump, &[edge]) = (function.inst(end).op, function.edges(block)) else {
            return function.inst(end).op == Op::Return && function.operands(end) == results;
        };
        block = edge.target;
        for result in &mut results {
            let passed =
                function.params(block).zip(function.args(edge)).find(|pair| pair.1 == result);
            *result = passed.map_or(*result, |pair| pair.0);
        }
        if function.body_of(block).next().is_some() {
            return false;
        }
    }
    false
}

/// Whether `function`, the body of `func`, may have no frame while its instruction `id` runs.
#[inline]
pub(crate) fn may_lose_frame(func: FuncId, function: &Function, id: InstId) -> bool {
    let inst = function.inst(id);
    inst.op.is_tail_call()
        || (inst.op == Op::Call && inst.func() == Some(func) && is_in_tail_position(function, id))
}

/// An argument of a `call` might point into an array of the frame, so it stays a call in a function
/// that has one. A function with promises or roots is left alone, since a loop would join its runs.
pub(super) fn loop_tail_calls(
    context: &mut Context<'_>,
    source: Source<'_>,
    writer: &mut Writer,
) -> bool {
    let function = source.function;
    let becomes_jump = |&id: &InstId| {
        let inst = function.inst(id);
        inst.callee() == Some(source.func)
            && (inst.op == Op::TailCall
                || !function.has_arrays && is_in_tail_position(function, id))
    };
    let tails: Vec<_> = function.references.iter().copied().filter(becomes_jump).collect();
    if tails.is_empty() || has_promises(function) || function.root_count() > 0 {
        return false;
    }
    for &call in &tails {
        let message = format_args!("this tail call is a jump");
        context.remark(source, call, RemarkKind::TailCallLoop, message);
    }
    let mut copier = Copier::start(source, context.program, writer);
    let (left, all) =
        (copier.out.variable(Ty::I32), copier.out.constant(Ty::I32, TAIL_CALLS_PER_FRAME));
    copier.out.set(left, all);
    let args = copier.out.draft.blocks[0].params;
    let header = copier.new_copy(BlockId::ENTRY);
    copier.out.jump(Edge { target: header, args });
    for block in source.outline.blocks() {
        if !copier.enter(block) {
            continue;
        }
        for inst in function.body_of(block) {
            if tails.binary_search(&inst).is_ok() {
                let (args, out) = (copier.list(function.operands(inst)), &mut *copier.out);
                let (before, call) = (out.get(left), out.new_block([]));
                let after = out.by(Op::Sub, before, 1);
                let (is_due, real) = (out.by(Op::Eq, after, 0), out.edge(call, &[]));
                out.set(left, after);
                out.branch(is_due, real, Edge { target: header, args });
                out.make_cold(call);
                out.block = call;
            }
            copier.inst(inst);
        }
        let end = function.terminator(block);
        if tails.binary_search(&end).is_ok() {
            copier.out.set_origin(source.origin(end));
            let args = copier.list(function.operands(end));
            copier.out.jump(Edge { target: header, args });
        } else {
            copier.terminator(block);
        }
    }
    true
}
