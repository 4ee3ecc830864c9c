//! Stack frames. Every part is at a fixed distance from `sp`, which is always a multiple of 16.
//!
//! ```text
//! incoming results                    higher addresses
//! incoming arguments
//! growth                              only where a tail call passes more on the stack
//! arrays and roots
//! slots
//! words for Rust
//! saved registers
//! frame record                        x29 and x30. x29 points here, but no code of ours reads it.
//! outgoing arguments and results      sp
//! ```
//!
//! One `stp` opens a small frame that passes nothing on the stack. A function that calls nothing and
//! needs no room has no frame, and pushes a record only on its way to a trap. A generated function
//! pops its arguments, and its caller then moves `sp` back.

use super::memory::{Address, context};
use super::{Assembler, Emitter};
use crate::repr::*;
use crate::target::aarch64::registers::{
    CALLEE, CONTEXT, FP, LR, REGISTERS, SCRATCH, SP, SPARE, ZERO,
};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Cond, Short};

const PAGE: i64 = 4096;
/// The stack limit leaves room for a frame this small, so it can be checked once it is open, and a
/// function that calls nothing need not check at all.
const SMALL_FRAME: i64 = 1024;
const RECORD: i64 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    /// Apart from those of the record.
    saved: RegSet,
    /// These are distances from `sp`. The last is 0 if there is no frame.
    record: i64,
    words: i64,
    slots: i64,
    arrays: i64,
    pub(super) size: i64,
    /// The bytes of arguments that the function pops.
    params: i64,
    /// Whether the prologue compares it with the stack limit.
    is_checked: bool,
}

impl Emitter<'_> {
    pub(in crate::target::aarch64) fn begin(
        &mut self,
        convention: &Convention,
        checks_stack: bool,
    ) {
        let (lir, areas) = (self.lir, self.lir.areas);
        let calls = lir.makes_calls();
        // The frames that a trap skips on its way to a handler do not restore what they saved.
        let written =
            if lir.has_handlers { RegSet::ALL - REGISTERS.reserved } else { self.machine.used };
        let params = lir.transfers[TransferId::FIRST].popped.into();
        let sizes =
            [areas.outgoing, areas.words, self.machine.slot_bytes, areas.arrays, areas.growth];
        let saved = written & convention.callee_saved;
        let is_needed = calls || !saved.is_empty() || sizes != [0; 5];
        let frame = if is_needed { Frame::new(saved, sizes) } else { Frame::default() };
        // Each of a chain of tail calls may add a little, so the check looks at what all have added.
        let grown = if areas.growth > 0 { params } else { 0 };
        let is_checked = checks_stack && (calls || frame.size + grown > SMALL_FRAME);
        self.frame = Frame { params, is_checked, ..frame };
        if params > 0 {
            self.asm.note(Note::Pops(params as i32));
            self.asm.note(Note::Depth(0));
        }
        self.asm.encoding.has_near_calls = !self.features.far_calls;
    }

    pub(in crate::target::aarch64) fn prologue(&mut self) {
        let frame = self.frame;
        let is_large = frame.size > SMALL_FRAME;
        if frame.is_checked && is_large {
            let overflows = check_stack(self.asm, frame.size);
            self.raise(Some(overflows), TrapId::FIRST);
        }
        frame.open(self.asm);
        self.is_open = true;
        if frame.is_checked && !is_large {
            let overflows = check_stack(self.asm, 0);
            self.raise(Some(overflows), TrapId::FIRST);
        }
    }

    /// The frame as it is here, which before the prologue is empty.
    pub(super) fn current_frame(&self) -> Frame {
        if self.is_open {
            self.frame
        } else {
            Frame { params: self.frame.params, ..Frame::default() }
        }
    }

    /// The frame from which a call is made here.
    fn calling_frame(&self) -> Frame {
        let frame = self.current_frame();
        Frame { size: frame.size.max(RECORD), ..frame }
    }

    pub(in crate::target::aarch64) fn frame_shape(&self, popped: u32) -> FrameShape {
        let frame = self.calling_frame();
        let mut roots = if self.is_open { self.lir.areas.roots } else { RootSlots::default() };
        roots.offset += frame.arrays as u32;
        let (return_address, caller) = (frame.record + 8, frame.size + frame.params);
        FrameShape {
            popped,
            return_address: return_address as u32 - popped,
            caller: caller as u32 - popped,
            roots,
        }
    }

    pub(in crate::target::aarch64) fn note_frame(&mut self) {
        if self.is_open {
            self.frame.note_open(self.asm)
        } else {
            self.frame.note_closed(self.asm, 0)
        }
    }

    pub(in crate::target::aarch64) fn call_trap_exit(&mut self) {
        if self.current_frame().size > 0 {
            return self.asm.call(Symbol::TrapExit);
        }
        let frame = self.calling_frame();
        frame.save(self.asm);
        self.asm.call(Symbol::TrapExit);
        frame.note_closed(self.asm, 0);
    }

    /// Calls `routine` from code that may have no frame.
    pub(super) fn call_and_return(&mut self, routine: Symbol) {
        let frame =
            if self.current_frame().size > 0 { Frame::default() } else { self.calling_frame() };
        frame.open(self.asm);
        self.asm.call(routine);
        frame.close(self.asm, 0);
    }

    /// Returns, or makes a tail call, whose arguments end where the function's own did.
    pub(super) fn leave(&mut self, exit: &Transfer) {
        let frame = self.current_frame();
        frame.close(self.asm, frame.params - i64::from(exit.popped));
        match exit.kind.callee() {
            Some(Callee::Named(symbol)) => self.asm.go_to(symbol, [B, BR]),
            Some(Callee::At(_)) => self.asm.word(BR.n(CALLEE)),
            None => self.asm.word(RET),
        }
        frame.note_open(self.asm);
    }
}

impl Frame {
    /// One with a record, and with these bytes of outgoing words, words, slots, arrays and growth.
    pub(super) fn new(saved: RegSet, sizes: [u32; 5]) -> Frame {
        let [record, words, slots, arrays, growth] = sizes.map(|it| it.next_multiple_of(16).into());
        let start: i64 = record + RECORD + 8 * saved.len().next_multiple_of(2) as i64;
        let (words, slots, arrays, size) =
            (start, start + words, start + words + slots, start + words + slots + arrays + growth);
        Frame { saved, record, words, slots, arrays, size, params: 0, is_checked: false }
    }

    /// The same with `bytes` more of outgoing words.
    pub(super) fn deeper(self, bytes: i64) -> Frame {
        Frame { record: self.record + bytes, size: self.size + bytes, ..self }
    }

    pub(super) fn slot(&self, slot: Slot) -> Address {
        (SP, self.slots + 8 * i64::from(slot.0))
    }

    pub(super) fn area(&self, area: Area) -> Address {
        match area {
            Area::Outgoing => (SP, 0),
            Area::Words => (SP, self.words),
            Area::Arrays => (SP, self.arrays),
            Area::Incoming => (SP, self.size),
            Area::Context => (CONTEXT, 0),
        }
    }

    /// Each register that it keeps and its distance from `sp`, those of the record first.
    fn saves(&self) -> impl Iterator<Item = (Reg, i64)> + use<> {
        let record = [FP, LR].into_iter().take(if self.size > 0 { 2 } else { 0 });
        record.chain(self.saved.iter()).zip((self.record..).step_by(8))
    }

    /// The access of the record that also moves `sp` by `bytes`, if one can.
    fn indexed_record(&self, kind: AccessKind, bytes: i64, indexing: Indexing) -> Option<Word> {
        let pair = Access::int(kind, Size::B64).pair(bytes, indexing);
        Some(pair.filter(|_| self.record == 0 && self.size > 0)?.d(FP).a(LR).n(SP))
    }

    fn save(&self, asm: &mut Assembler) {
        let push = self.indexed_record(AccessKind::Store, -self.size, Indexing::Before);
        match push {
            Some(word) => asm.word(word),
            None => descend(asm, self.size, self.size),
        }
        asm.note(Note::Depth(self.size as i32));
        for (reg, offset) in self.saves() {
            if push.is_none() || offset >= RECORD {
                asm.store((SP, offset), reg);
            }
            asm.note(Note::SavedBelow(reg, (self.size - offset) as i32));
        }
    }

    pub(super) fn open(&self, asm: &mut Assembler) {
        if self.size > 0 {
            self.save(asm);
            self.point_at_record(asm);
        }
    }

    pub(super) fn point_at_record(&self, asm: &mut Assembler) {
        asm.offset_by(FP, SP, self.record);
    }

    /// Restores the registers, and leaves `sp` `beyond` bytes above where it was before the call.
    pub(super) fn close(&self, asm: &mut Assembler, beyond: i64) {
        let pop = self.indexed_record(AccessKind::Load, self.size + beyond, Indexing::After);
        let loaded = self.saves().skip(if pop.is_some() { 2 } else { 0 });
        loaded.for_each(|(reg, offset)| asm.load(reg, (SP, offset)));
        match pop {
            Some(word) => asm.word(word),
            None => asm.move_stack(self.size + beyond),
        }
        if (self.size, beyond) != (0, 0) {
            self.note_closed(asm, beyond);
        }
    }

    /// Moves `sp` back over the bytes that a callee has `popped`.
    pub(super) fn after_call(&self, asm: &mut Assembler, popped: u32) {
        if popped > 0 {
            asm.note(Note::Popped(popped as i32));
            asm.move_stack(-i64::from(popped));
            asm.note(Note::Depth(self.size as i32));
        }
    }

    pub(super) fn note_open(&self, asm: &mut Assembler) {
        if asm.takes_notes() {
            asm.note(Note::Depth(self.size as i32));
            self.saves()
                .for_each(|(reg, at)| asm.note(Note::SavedBelow(reg, (self.size - at) as i32)));
        }
    }

    fn note_closed(&self, asm: &mut Assembler, beyond: i64) {
        if asm.takes_notes() {
            asm.note(Note::Depth(-beyond as i32));
            self.saves().for_each(|(reg, _)| asm.note(Note::Unsaved(reg)));
        }
    }
}

/// Gives the jump that is then taken if `bytes` more would pass the stack limit.
pub(super) fn check_stack(asm: &mut Assembler, bytes: i64) -> Short {
    let bottom = if bytes == 0 { SP } else { SPARE };
    asm.offset_by(bottom, SP, -bytes);
    asm.load(SCRATCH, context(ContextField::StackLimit));
    asm.word(SUBS.wide().extended(Sign::Unsigned, Size::B64, 0).d(ZERO).n(bottom).m(SCRATCH));
    Short::If(Cond::LT)
}

/// Moves `sp` down by `bytes`, to `depth`. Where the limit is unknown a guard page must stop it, so
/// it goes a page at a time and touches each.
pub(super) fn descend(asm: &mut Assembler, bytes: i64, depth: i64) {
    let rest = bytes % PAGE;
    if bytes >= PAGE {
        let again = asm.label();
        asm.offset_by(SPARE, SP, rest - bytes);
        asm.note(Note::DepthFrom(SPARE));
        asm.note(Note::Depth((depth - rest) as i32));
        asm.bind(again);
        asm.move_stack(-PAGE);
        asm.access(Access::int(AccessKind::Store, Size::B8), ZERO, (SP, 0));
        asm.word(SUBS.wide().extended(Sign::Unsigned, Size::B64, 0).d(ZERO).n(SP).m(SPARE));
        asm.jump_if(Cond::NE, again);
        asm.note(Note::DepthFrom(SP));
    }
    asm.move_stack(-rest);
    asm.note(Note::Depth(depth as i32));
}
