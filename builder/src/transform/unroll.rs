//! Writes out every trip of a short loop whose count is a constant.
//!
//! The count is found by running the loop on what is known of its values, so any counter will do.

use super::copy::{Placed, fixed_length};
use super::effort::Worth;
use super::outline::Body;
use super::writer::{SITE, fold};
use super::{Context, Copier, RemarkKind, Source, Writer};
use crate::ir::{BlockId, Const, Function, Inst, InstId, Op, TrapKind, Ty, array_len};
use crate::program::Program;

const MAX_TRIPS: usize = 16;
/// The most instructions that the trips may have together.
const MAX_SIZE: usize = 480;
/// The most instructions of a body that counts as short.
const MAX_SHORT_BODY: usize = 24;
/// How far the operands of a value from outside a loop are followed, to find that it is a constant.
const MAX_DEPTH: usize = 4;

/// The constant that `value` is, whatever the function's arguments.
pub(super) fn constant(program: &Program, function: &Function, value: InstId) -> Option<Const> {
    constant_or_length(program, function, value).filter(|_| function.ty(value).is_scalar())
}

/// The same, or the constant length of a slice.
pub(super) fn constant_or_length(
    program: &Program,
    function: &Function,
    value: InstId,
) -> Option<Const> {
    fn within(
        program: &Program,
        function: &Function,
        value: InstId,
        depth: usize,
    ) -> Option<Const> {
        let (inst, depth) = (function.inst(value), depth.checked_sub(1)?);
        match inst.op {
            Op::Const => inst.constant(),
            Op::Len | Op::AsShared => within(program, function, inst.words[0], depth),
            Op::AsChunks | Op::AsFlattened => {
                let len = within(program, function, inst.words[0], depth)?.to_word();
                let len = match inst.op {
                    Op::AsChunks => len / array_len(inst.ty),
                    _ => len.checked_mul(array_len(function.ty(inst.words[0])))?,
                };
                Some(Const::I64(len.cast_signed()))
            }
            _ if inst.ty.is_slice() => fixed_length(inst, program, |value| function.ty(value))
                .map(|len| Const::I64(len.into())),
            _ => fold(inst.op, inst.ty, |at| within(program, function, inst.words[at], depth)),
        }
    }
    within(program, function, value, MAX_DEPTH)
}

/// What is known of a block's parameters.
type Known = Vec<Option<Const>>;

/// Merges the constants that one more edge passes into what is known of its target's parameters.
fn meet(known: &mut Option<Known>, args: impl Iterator<Item = Option<Const>>) {
    match known {
        Some(known) => known
            .iter_mut()
            .zip(args)
            .for_each(|(known, arg)| *known = known.filter(|_| *known == arg)),
        None => *known = Some(args.collect()),
    }
}

/// What the header's parameters are known to be each time that it runs, if the loop is sure to end soon.
fn simulate(
    program: &Program,
    source: Source<'_>,
    body: Body<'_>,
    values: &mut Known,
) -> Option<Vec<Known>> {
    let (function, header, mut next) = (source.function, body.header(), None);
    for from in source.outline.entries(header).filter(|&from| !body.holds(from)) {
        // A switch may lead here by many edges, and would be read once for each.
        for &edge in Some(function.edges(from))
            .filter(|edges| edges.len() <= 2)?
            .iter()
            .filter(|edge| edge.target == header)
        {
            let args = function.args(edge).iter().map(|&arg| constant(program, function, arg));
            args.clone().flatten().next()?;
            meet(&mut next, args);
        }
    }
    let (size, mut runs) = (body.size(function), Vec::new());
    let mut entered: Vec<Option<Known>> = Vec::new();
    while let Some(params) = next.take() {
        if params.iter().all(Option::is_none)
            || runs.len() > MAX_TRIPS
            || size * runs.len().max(1) > MAX_SIZE
        {
            return None;
        }
        values.resize(function.inst_count(), None);
        entered.resize(body.blocks().len(), None);
        entered[0] = Some(params.clone());
        runs.push(params);
        let mut decides = false;
        for (place, block) in body.blocks().enumerate() {
            let Some(params) = entered[place].take() else { continue };
            function
                .params(block)
                .zip(params)
                .for_each(|(param, known)| values[param.index()] = known);
            let known = |values: &Known, value: InstId| {
                values[value.index()].or_else(|| constant(program, function, value))
            };
            for id in function.body_of(block) {
                let inst = Some(function.inst(id))
                    .filter(|inst| inst.op != Op::Array && !inst.op.is_call())?;
                values[id.index()] = fold(inst.op, inst.ty, |at| known(values, inst.words[at]));
            }
            (!function.inst(function.terminator(block)).op.is_try_call()).then_some(())?;
            let key = function
                .operands(function.terminator(block))
                .first()
                .and_then(|&on| known(values, on));
            let taken = key.map(|key| [function.taken_edge(block, key.to_bits())]);
            decides |=
                key.is_some() && function.edges(block).iter().any(|edge| !body.holds(edge.target));
            for &edge in taken.as_ref().map_or(function.edges(block), |taken| taken) {
                let args = function.args(edge).iter().map(|&arg| known(values, arg));
                match body.blocks().position(|inside| inside == edge.target) {
                    Some(0) => meet(&mut next, args),
                    Some(place) => meet(&mut entered[place], args),
                    None => {}
                }
            }
        }
        decides.then_some(())?;
    }
    Some(runs)
}

/// Unrolling saves the loop's own test, which matters only beside a short body. It may also make an
/// index constant, or let the loop around it be vectorised.
fn gains(function: &Function, body: Body<'_>) -> bool {
    let ops =
        || body.blocks().flat_map(|block| function.insts(block)).map(|id| function.inst(id).op);
    let is_short =
        body.size(function) <= MAX_SHORT_BODY || (body.is_nested() && function.first_raw.is_none());
    ops().any(|op| op == Op::Element) || (is_short && !ops().any(|op| op.is_call()))
}

pub(super) fn run(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    let (function, mut values, mut chosen) = (source.function, Vec::new(), Vec::new());
    if !Worth::Search.pays(1, function) {
        return false;
    }
    let remark_count = context.remark_count();
    let gains = |&(body, is_innermost): &(Body<'_>, bool)| is_innermost && gains(function, body);
    for (body, _) in source.outline.each_loop().filter(gains) {
        let runs = simulate(context.program, source, body, &mut values);
        // What is known in this loop says nothing of the values that leave it.
        for insts in body.blocks().map(|block| &function.blocks[block.index()].insts) {
            values.get_mut(insts.start as usize..insts.end as usize).unwrap_or_default().fill(None);
        }
        if let Some(runs) = runs.filter(|runs| context.afford(runs.len() * body.size(function))) {
            let at = function.terminator(body.header());
            context.remark(
                source,
                at,
                RemarkKind::Unrolled,
                format_args!("the loop is unrolled completely"),
            );
            chosen.push((body, runs));
        }
    }
    if !context.is_worth_copying(source, chosen.len(), remark_count) {
        return false;
    }
    let (mut copier, mut chosen) =
        (Copier::start(source, context.program, writer), chosen.into_iter().peekable());
    for block in source.outline.blocks() {
        match chosen.next_if(|(body, _)| body.header() == block) {
            Some((body, runs)) => write(&mut copier, body, &runs),
            None => copier.block(block),
        }
    }
    true
}

fn write(copier: &mut Copier<'_>, body: Body<'_>, runs: &[Known]) {
    let (function, header) = (copier.source.function, body.header());
    let back_edges = copier.source.outline.entries(header).filter(|&from| body.holds(from)).count();
    copier.blocks[header.index()].entries = back_edges as u32;
    copier.repeat_loop(body);
    let take = |copier: &mut Copier<'_>, block: BlockId| {
        let is_reached = copier.enter(block);
        copier.blocks[block.index()].copy = Placed::Unreached;
        is_reached
    };
    for known in runs {
        for block in body.blocks() {
            if !take(copier, block) {
                continue;
            }
            for (param, known) in function.params(block).zip(known).filter(|_| block == header) {
                if let Some(known) = known {
                    let constant = copier.out.constant(known.ty(), known.to_word());
                    copier.define(param, constant);
                }
            }
            copier.body(block);
            copier.terminator(block);
        }
    }
    // The copy knows less than the simulation did, so it may have an edge that is never taken.
    if take(copier, header) {
        let trap = Inst::new(Op::Trap, Ty::Never, &[]).with_immediate(TrapKind::Unreachable.code());
        copier.out.draft.terminate(copier.out.block, trap, SITE);
    }
    body.blocks().for_each(|block| copier.forget(block));
}
