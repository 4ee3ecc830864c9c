//! The instructions that more than one part of the encoder writes. None changes the flags unless it
//! says so.

use super::Assembler;
use crate::pipeline::emit::{Label, Search};
use crate::repr::*;
use crate::target::aarch64::registers::{SCRATCH, SP, SPARE, ZERO, is_float};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Cond, Short, neon};

impl Assembler {
    #[inline(always)]
    pub(in crate::target::aarch64) fn word(&mut self, word: Word) {
        self.raw(&word.0.to_le_bytes());
    }

    /// Copies all that a value can have, between registers of any class.
    pub(super) fn copy(&mut self, to: Reg, from: Reg) {
        let word = match (is_float(to), is_float(from)) {
            _ if to == from => return,
            (false, false) => ORR.wide().n(ZERO).m(from),
            (true, true) => neon::ORR.n(from).m(from),
            (true, false) => FMOV_FROM_INT.wide().float(Width::F64).n(from),
            (false, true) => FMOV_TO_INT.wide().float(Width::F64).n(from),
        };
        self.word(word.d(to));
    }

    /// It starts from zeros or from ones, and then sets each 16 bits that differ.
    pub(in crate::target::aarch64) fn constant(&mut self, to: Reg, bits: u64) {
        let width = if bits >> 32 == 0 { Width::I32 } else { Width::I64 };
        let pieces = (0..u32::from(width.bits()) / 16).map(|at| (at, (bits >> (16 * at)) as u16));
        let unlike = |filler| pieces.clone().filter(move |piece| piece.1 != filler);
        let (from_zeros, from_ones) = (unlike(0).count(), unlike(!0).count());
        if from_zeros.min(from_ones) > 1
            && let Some(word) = ORR.with_mask(width, bits)
        {
            return self.word(word.d(to).n(ZERO));
        }
        let (first, filler) = if from_ones < from_zeros { (MOVN, !0) } else { (MOVZ, 0) };
        let mut put = |word: Word, (at, piece): (u32, u16)| {
            self.word(word.sized(width).d(to).with(21, at).with(5, piece.into()));
        };
        let mut rest = unlike(filler);
        let (at, piece) = rest.next().unwrap_or((0, filler));
        put(first, (at, piece ^ filler));
        rest.for_each(|piece| put(MOVK, piece));
    }

    /// `word` is a sum or a difference of 64 bits, whose first operand may be `sp`. A `value` that it
    /// cannot hold goes to the scratch register.
    pub(super) fn with_constant(&mut self, word: Word, to: Reg, from: Reg, value: i64) {
        let word = word.wide().with_addend(value).unwrap_or_else(|| {
            self.constant(SCRATCH, value as u64);
            word.wide().extended(Sign::Unsigned, Size::B64, 0).m(SCRATCH)
        });
        self.word(word.d(to).n(from));
    }

    /// Either register may be `sp`.
    pub(super) fn offset_by(&mut self, to: Reg, from: Reg, offset: i64) {
        if (to, offset) != (from, 0) {
            self.with_constant(ADD, to, from, offset);
        }
    }

    pub(super) fn move_stack(&mut self, bytes: i64) {
        self.offset_by(SP, SP, bytes);
    }

    /// Sets the flags.
    pub(in crate::target::aarch64) fn compare(&mut self, reg: Reg, value: u64) {
        self.with_constant(SUBS, ZERO, reg, value as i64);
    }

    pub(super) fn jump_if(&mut self, cond: Cond, to: Label) {
        self.jump(Some(Short::If(cond)), to);
    }

    /// A pair of instructions, which `resolve` completes. A far symbol's is a load.
    pub(super) fn address(&mut self, to: Reg, symbol: Symbol) {
        let low = match symbol.is_near() {
            true => ADD.wide().with_addend(0),
            false => Access::int(AccessKind::Load, Size::B64).at(0),
        };
        self.refer_to_symbol(symbol);
        self.word(ADRP.d(to));
        self.word(low.expect("each takes a zero").d(to).n(to));
    }

    pub(super) fn call(&mut self, symbol: Symbol) {
        self.go_to(symbol, [BL, BLR]);
    }

    /// With the first of `words` if that is sure to reach, and otherwise with the second, by a register.
    pub(super) fn go_to(&mut self, symbol: Symbol, [direct, indirect]: [Word; 2]) {
        if symbol.is_near() && self.encoding.has_near_calls {
            self.refer_to_symbol(symbol);
            return self.word(direct);
        }
        self.address(SCRATCH, symbol);
        self.word(indirect.n(SCRATCH));
    }

    pub(in crate::target::aarch64) fn jump_by_table(
        &mut self,
        search: Search,
        table: Label,
        [lowest, last]: [u64; 2],
    ) {
        let index = if lowest == 0 { search.key } else { search.scratch[0] };
        if lowest != 0 {
            self.with_constant(SUB, index, search.key, lowest as i64);
        }
        self.compare(index, last - lowest);
        self.jump_if(Cond::HI, search.default);
        self.jump(Some(Short::Address(SCRATCH)), table);
        let entry = Access::int(AccessKind::LoadSigned64, Size::B32);
        self.word(entry.indexed(Sign::Unsigned, Size::B64, true).d(SPARE).n(SCRATCH).m(index));
        self.word(ADD.wide().d(SCRATCH).n(SCRATCH).m(SPARE));
        self.word(BR.n(SCRATCH));
    }
}
