//! Enums and `char`s in memory.
//!
//! Nothing here branches. A field is loaded whichever variant the enum holds, which is harmless since
//! the bytes lie within it, and a select on the tag then drops what another variant left there.

use super::memory::Access;
use super::typed::{Typed, is_wide};
use super::{NO_PARTS, Optimiser, Parts, Source};
use crate::repr::*;
use idom_builder::engine::{Initialise, initialise, is_valid, valid_ranges};
use idom_builder::ir::{self, InstId};
use idom_builder::{Layout, LayoutKind, TrapKind, Ty, Variant};
use std::iter::successors;

/// How many edges back a test of a tag is searched for.
const SEARCHED_EDGES: usize = 8;
/// How many nodes back in its own block such a test is searched for.
const SEARCHED_NODES: usize = 16;
/// Each other variant has to be ruled out, so the search is made only for enums up to this size.
const MAX_VARIANTS: usize = 256;

impl Optimiser<'_> {
    /// Lowers a `read_tag`, `read_payload`, `copy_payload` or `write_variant`.
    #[inline(never)]
    pub(super) fn lower_enum(&mut self, source: Source<'_>, id: InstId) -> Parts {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let reference = operands[usize::from(inst.op() == ir::Op::CopyPayload)];
        let kind = source.function.ty(reference).pointee().map(Layout::kind);
        let Some(LayoutKind::Enum { tag: tag_ty, variants, .. }) = kind else {
            unreachable!("the seal checked that this is a reference to an enum")
        };
        let variant = &variants[inst.variant().unwrap_or(0) as usize];
        let ([start, _], bits) = (self.parts(source, reference), variant.discriminant() as u128);
        if inst.op() == ir::Op::WriteVariant {
            self.write_fields(source, start, variant, &operands[1..]);
            self.store_tag(start, tag_ty, bits);
            return NO_PARTS;
        }
        let valid_from = source.valid_from(reference);
        let mut value = self.load_typed(tag_ty, Access::of(tag_ty, start), valid_from);
        if let Some(index) = inst.index() {
            let (offset, field) = variant.fields()[index as usize];
            let holds = match self.is_known_to_hold(value, variants, variant) {
                true => Typed::Word(Ty::Bool, self.int(1)),
                false => self.by(ir::Op::Eq, value, bits),
            };
            let address = self.offset(start, offset);
            if inst.op() == ir::Op::CopyPayload {
                // If it holds another variant, the target is copied to itself.
                let [to, _] = self.parts(source, operands[0]);
                let from = self.select(Width::I64, holds.word(), address, to);
                self.copy_bytes(to, from, field.size());
                return NO_PARTS;
            }
            value = self.load_typed(inst.ty(), Access::of(inst.ty(), address), valid_from);
            if self.lir.constant(holds.word()) != Some(1) {
                let zero = self.uniform(value, 0);
                value = self.pick(holds, value, zero);
            }
        }
        if is_wide(inst.ty()) { self.parts_of(value) } else { [value.word(), Value::NONE] }
    }

    /// Every check comes before the first store, so a trap leaves the enum as it was.
    fn write_fields(
        &mut self,
        source: Source<'_>,
        start: Value,
        variant: &Variant,
        values: &[InstId],
    ) {
        let fields = variant.fields().iter().zip(values);
        for (&(_, field), &value) in fields.clone().filter(|it| it.0.1.as_value().is_some()) {
            self.check_valid(field, self.typed(source, value));
        }
        for (&(offset, field), &value) in fields {
            let (address, value) = (self.offset(start, offset), self.typed(source, value));
            match field.as_value() {
                Some(ty) => self.store_typed(Access::of(ty, address), value),
                None => self.copy_bytes(address, value.word(), field.size()),
            }
        }
    }

    fn store_tag(&mut self, address: Value, ty: Ty, bits: u128) {
        let like =
            if ty == Ty::I128 { Typed::Wide(NO_PARTS) } else { Typed::Word(ty, Value::NONE) };
        let tag = self.uniform(like, bits);
        self.store_typed(Access::of(ty, address), tag);
    }

    /// Traps unless memory with this layout may hold `value`.
    pub(super) fn check_valid(&mut self, layout: Layout, value: Typed) {
        let Some(ranges) = valid_ranges(layout) else { return };
        if self.uniform_bits(value).is_some_and(|bits| is_valid(layout, bits)) {
            return;
        }
        let mut is_invalid = self.int(1);
        for range in ranges {
            let above = self.by(ir::Op::Sub, value, *range.start());
            let is_outside = self.by(ir::Op::UGt, above, range.end() - range.start());
            is_invalid = self.binary(Op::And, Width::I32, is_invalid, is_outside.word());
        }
        self.trap_if(is_invalid, TrapKind::InvalidValue);
    }

    /// Turns `len` zeroed elements at `start` into valid ones.
    pub(super) fn make_valid(&mut self, start: Value, element: Layout, len: u32) {
        initialise(element, len, 0, &mut |step| match step {
            Initialise::Tag { offset, ty, bits } => {
                let address = self.offset(start, offset);
                self.store_tag(address, ty, bits);
            }
            Initialise::Copy { to, from, bytes } => {
                let (to, from) = (self.offset(start, to), self.offset(start, from));
                self.copy_bytes(to, from, bytes);
            }
        });
    }

    /// Whether the tests of `tag` that lead straight here rule out every variant but `own`.
    fn is_known_to_hold(&self, tag: Typed, variants: &[Variant], own: &Variant) -> bool {
        let Typed::Word(_, tag) = tag else { return false };
        let only_entry = |block: BlockId| {
            let (edge, info) = (self.lir.blocks[block].first_entry, &self.flow.blocks[block]);
            let is_merge = self.lir.edges.get(edge)?.next_entry.is_some() || info.is_reentered;
            (!is_merge && info.role != Role::Header).then_some(edge)
        };
        let edges =
            || successors(only_entry(self.block), |&edge| only_entry(self.flow.edges[edge].from));
        let last = self.lir.nodes.get(self.lir.blocks[self.block].last);
        let nodes =
            || successors(last, |node| self.lir.nodes.get(node.previous)).take(SEARCHED_NODES);
        let is_ruled_out = |bits: u64| {
            edges().take(SEARCHED_EDGES).any(|edge| self.avoids(edge, tag, bits))
                || nodes().any(|it| {
                    it.op == Op::TrapIf && self.outcome(it.args[0], tag, bits) == Some(true)
                })
        };
        let mut others =
            variants.iter().map(Variant::discriminant).filter(|&it| it != own.discriminant());
        variants.len() <= MAX_VARIANTS && others.all(|other| is_ruled_out(other as u64))
    }

    /// Whether `edge` is not taken when `tag` is `bits`.
    fn avoids(&self, edge: EdgeId, tag: Value, bits: u64) -> bool {
        let from = self.flow.edges[edge].from;
        let first = self.flow.blocks[from].edges.start;
        match self.lir.blocks[from].exit {
            Exit::Branch(test) => self.outcome(test, tag, bits) == Some(edge != first),
            Exit::Switch([on, Value::NONE], cases) if on == tag => {
                let cases = &self.lir.cases[cases];
                let found = cases.binary_search_by_key(&bits, |case| case.key);
                edge != found.map_or(first, |at| cases[at].edge)
            }
            _ => false,
        }
    }

    /// What `test` gives when `tag` is `bits`, if it asks whether that equals a constant.
    fn outcome(&self, test: Value, tag: Value, bits: u64) -> Option<bool> {
        let Node { op: Op::Compare(cond), width, args: [a, b, _], .. } = self.lir[test] else {
            return None;
        };
        let is_equal = (self.lir.constant(b)? ^ bits) & width.size().mask() == 0;
        (a == tag && cond.is_equality()).then_some(is_equal == (cond == Cond::Equal))
    }
}
