//! Columns of IR text: the user's own, and what each pass of the transform stage makes of it.

use super::column::{Column, GraphBlock, Key, MAX_KEYS, Row, RowKind, clipped};
use idom_builder::Op;
use idom_builder::Ty;
use idom_builder::engine::{FuncKind, Line, Listing, Program, Symbols};
use idom_builder::ir::{BlockId, FuncId, Function, InstId};
use idom_builder::transform::Transformed;

/// The body of a function that is explained, or that one of its instructions came from.
pub(super) fn body_of(program: &Program, func: FuncId) -> &Function {
    match &program.func(func).kind {
        FuncKind::Defined(function) => function,
        _ => unreachable!("only a definition has instructions"),
    }
}

/// The parameters and the instructions of `block`.
pub(super) fn contents(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
    function.params(block).chain(function.insts(block))
}

/// For each value of some form of a function, the user's values that it holds.
#[derive(Default)]
pub(super) struct Holdings(Vec<Vec<Key>>);

impl Holdings {
    /// In the user's own function, each value holds itself.
    pub fn of_own(func: FuncId, function: &Function) -> Holdings {
        let insts = function.blocks().flat_map(|block| contents(function, block));
        Holdings(insts.map(|inst| vec![Key { func, inst }]).collect())
    }

    /// A value holds its origin if it is a copy of that, or the same on vectors or without a check.
    /// The origin of a block's parameter means nothing, so that is known by the copies that use it.
    pub fn of_transformed(program: &Program, func: FuncId, new: &Transformed) -> Holdings {
        let (function, mut holdings) = (&*new.function, Holdings::default());
        for inst in function.params(BlockId::ENTRY) {
            holdings.add(inst.index(), Key { func, inst });
        }
        for inst in function.blocks().flat_map(|block| function.insts(block)) {
            let origin = new.origins[inst.index()];
            let original = body_of(program, origin.func);
            let mut pair = |new: InstId, old: InstId| {
                let lane = function.ty(new).lane();
                if lane != Ty::Never && lane == original.ty(old).lane() {
                    holdings.add(new.index(), Key { func: origin.func, inst: old });
                }
            };
            let ops = (function.inst(inst).op(), original.inst(origin.inst).op());
            if ops.0 == ops.1 || ops == (Op::Load, Op::Read) {
                pair(inst, origin.inst);
            }
            function.results(inst).zip(original.results(origin.inst)).for_each(|(a, b)| pair(a, b));
            if ops.0 == ops.1 {
                let operands = function.operands(inst).iter().zip(original.operands(origin.inst));
                let params = operands.filter(|&(_, &old)| original.inst(old).op() == Op::Param);
                params.for_each(|(&new, &old)| pair(new, old));
            }
        }
        holdings
    }

    pub fn add(&mut self, value: usize, key: Key) {
        self.0.resize_with(self.0.len().max(value + 1), Vec::new);
        let keys = &mut self.0[value];
        if keys.len() < MAX_KEYS && !keys.contains(&key) {
            keys.push(key);
        }
    }

    pub fn of(&self, value: usize) -> Vec<Key> {
        self.0.get(value).cloned().unwrap_or_default()
    }
}

/// The text of the user's `func`, and then that of each function that was inlined into it.
pub(super) fn list_own(column: &mut Column, program: &Program, func: FuncId, inlined: &[FuncId]) {
    let symbols = Symbols::new(program);
    for &each in [func].iter().chain(inlined) {
        let function = body_of(program, each);
        let listing = Listing::new(&symbols, each, function);
        if each == func {
            draw(column, &listing, function);
        } else {
            let name = listing.spell_name();
            column.add(|| Row::new(RowKind::Heading, format_args!("inlined from {name}")));
        }
        let keys = |inst| vec![Key { func: each, inst }];
        list(column, &listing, function, keys, keys);
    }
}

/// The text of what a pass has made of `func`.
pub(super) fn list_transformed(
    column: &mut Column,
    program: &Program,
    func: FuncId,
    new: &Transformed,
    holdings: &Holdings,
) {
    let symbols = Symbols::new(program);
    let listing = Listing::new(&symbols, func, &new.function);
    let call = |call: idom_builder::transform::InlinedCall| new.inlined[call.index()].into();
    let keys = |inst: InstId| Key::chain(Some(new.origins[inst.index()].into()), call);
    draw(column, &listing, &new.function);
    list(column, &listing, &new.function, keys, |value| holdings.of(value.index()));
}

fn list(
    column: &mut Column,
    listing: &Listing<'_>,
    function: &Function,
    came_from: impl Fn(InstId) -> Vec<Key>,
    holds: impl Fn(InstId) -> Vec<Key>,
) {
    let value = |value| (listing.spell_value(value), holds(value));
    for line in listing.lines() {
        let text = listing.line(line);
        match line {
            Line::Header => column.add(|| {
                Row::new(RowKind::Code, text).defining(function.params(BlockId::ENTRY).map(value))
            }),
            Line::Label(block) => column.add(|| {
                let params = function.params(block).filter(|_| block != BlockId::ENTRY);
                Row::new(RowKind::Label, text).defining(params.map(value))
            }),
            Line::Inst(inst) if function.inst(inst).op() == Op::Switch => {
                for case in text.to_string().lines() {
                    column.add(|| Row::code(case, came_from(inst)));
                }
            }
            Line::Inst(inst) => column.add(|| {
                let own = (function.ty(inst) != Ty::Never).then_some(inst);
                let values = function.results(inst).chain(own).map(value);
                Row::code(text, came_from(inst)).defining(values)
            }),
            Line::Variable(_) | Line::End => column.add(|| Row::new(RowKind::Code, text)),
        }
    }
}

fn draw(column: &mut Column, listing: &Listing<'_>, function: &Function) {
    for block in function.blocks() {
        column.add_block(|| GraphBlock {
            id: block.index(),
            name: clipped(listing.spell_block(block)),
            is_cold: function.is_cold(block),
            branches: function.inst(function.terminator(block)).op() == Op::Branch,
            targets: function.edges(block).iter().map(|edge| edge.target().index()).collect(),
        });
    }
}
