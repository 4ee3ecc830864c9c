//! Stack frames. Every part is at a fixed distance from `rsp`.
//!
//! ```text
//! incoming results                    higher addresses
//! incoming arguments
//! growth                              only where a tail call passes more on the stack
//! return address
//! saved registers                     general ones, and then `xmm` ones
//! arrays and roots                    aligned to 16
//! slots
//! words for Rust
//! outgoing arguments and results      rsp, aligned to 16 at each call
//! ```
//!
//! A generated function pops its arguments, and its caller then moves `rsp` back. One that needs
//! growth moves its return address down in its prologue, and is from then on as if it had been given
//! that many more bytes of arguments.
//!
//! Only Windows has a frame pointer, and only for its unwinder. That cannot tell how much a callee pops,
//! so a function that calls points `rbp` at its saved registers, and leaves by way of that.

use super::format::{Opcode, Rm};
use super::{Assembler, Emitter, Encoding, Flags};
use crate::repr::*;
use crate::target::x64::registers::{
    CALLEE, CONTEXT, FLOATS, INTS, R10, RAX, REGISTERS, RSP, SCRATCH, number,
};
use crate::target::x64::{Alu, Cond};

const MOVUPS_LOAD: u32 = 0x0f10;
const MOVUPS_STORE: u32 = 0x0f11;

const PAGE: i32 = 4096;
/// The stack limit leaves room for a frame this small, so its check need not count it, and a
/// function that calls nothing need not check at all.
const SMALL_FRAME: i32 = 1024;
/// The bytes of an `xmm` register.
const SAVED_FLOAT: i32 = 16;
/// All the registers that a function's own code may write.
const ALLOCATED: RegSet = RegSet(REGISTERS.allowed.0[Class::Int as usize].0 | FLOATS.0);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    pushed: RegSet,
    saved_floats: RegSet,
    /// The bytes that those take, with any that align them.
    float_block: i32,
    /// Whether each change to it is marked, for Windows.
    is_marked: bool,
    pointer: Option<Reg>,
    /// The bytes below the saved registers.
    size: i32,
    words: i32,
    slots: i32,
    arrays: i32,
    /// The bytes of arguments that the function pops, and those that its prologue adds to them.
    params: i32,
    growth: i32,
    calls: bool,
    /// Whether the prologue compares it with the stack limit.
    is_checked: bool,
}

pub(super) fn context(field: ContextField) -> Rm {
    Rm::at(CONTEXT, field as i32)
}

/// Any register that is never all ones will do. Unlike an immediate, it lets the jump fuse with this.
pub(super) fn test_interrupt(asm: &mut Assembler) {
    asm.alu(Alu::Cmp, Size::B64, CONTEXT, context(ContextField::Interrupted));
}

impl Emitter<'_> {
    pub(crate) fn begin(&mut self, convention: &Convention, checks_stack: bool) {
        let frame = Frame::of(self.lir, self.machine, convention);
        // Each of a chain of tail calls may add a little, so the check looks at what all have added.
        let grown = if frame.growth > 0 { frame.params + frame.growth } else { 0 };
        let is_checked = checks_stack && (frame.calls || frame.size + grown > SMALL_FRAME);
        self.frame = Frame { is_checked, ..frame };
        frame.mark(self.asm, FrameState::default());
        if frame.params > 0 {
            self.asm.note(Note::Pops(frame.params));
            self.asm.note(Note::Depth(8));
            self.asm.note(Note::ReturnAddress);
        }
        self.asm.encoding = Encoding::of(self.lir, self.machine);
    }

    pub(crate) fn prologue(&mut self) {
        self.frame.mark(self.asm, FrameState::default());
        // A large frame takes `rax` to open, and after the function's start that may hold a value.
        let keeps_rax = self.frame.is_large() && self.starts_early();
        if keeps_rax {
            self.asm.copy(SCRATCH, RAX);
        }
        if self.frame.is_checked {
            let overflows = self.frame.check(self.asm);
            self.raise(Some(overflows), TrapId::FIRST);
        }
        self.frame.grow(self.asm);
        self.frame.save(self.asm);
        self.frame.open(self.asm);
        if keeps_rax {
            self.asm.copy(RAX, SCRATCH);
        }
    }

    /// The frame as it is here, which before the prologue is empty.
    pub(super) fn current_frame(&self) -> Frame {
        if self.is_open {
            self.frame
        } else {
            let Frame { params, is_marked, .. } = self.frame;
            Frame { params, is_marked, ..Frame::default() }
        }
    }

    pub(crate) fn frame_shape(&self, popped: u32) -> FrameShape {
        let frame = self.current_frame();
        let top = (frame.size + frame.saved_depth()) as u32 - popped;
        let (return_address, caller) = (top - frame.growth as u32 - 8, top + frame.params as u32);
        let mut roots = if self.is_open { self.lir.areas.roots } else { RootSlots::default() };
        roots.offset += frame.arrays as u32;
        FrameShape { popped, return_address, caller, roots }
    }

    pub(crate) fn note_frame(&mut self) {
        let frame = self.current_frame();
        frame.mark(self.asm, frame.state());
        if self.frame.growth > 0 {
            frame.note_return_address(self.asm);
        }
        for (reg, words) in self.frame.pushed.iter().zip(2..) {
            self.asm.note(Note::Depth(self.frame.growth + 8 * words));
            self.asm.note(if self.is_open { Note::Saved(reg) } else { Note::Unsaved(reg) });
        }
        self.asm.note(Note::Depth(frame.size + frame.saved_depth()));
    }
}

impl Frame {
    fn of(lir: &Lir, machine: &Machine, convention: &Convention) -> Frame {
        // Any instruction may use the reserved `xmm` registers.
        let (mut written, mut calls) = (machine.used | (REGISTERS.reserved & FLOATS), false);
        // The frames that a trap skips on its way to a handler do not restore what they saved.
        if lir.has_handlers {
            written = written | ALLOCATED;
        }
        for transfer in lir.transfers.iter() {
            written = written | transfer.clobbers;
            calls |= matches!(transfer.kind, TransferKind::Call(..));
        }
        let words = lir.areas.outgoing.next_multiple_of(8);
        let slots =
            (words + lir.areas.words).next_multiple_of(lir.vector_bytes.clamp(8, 16) as u32);
        let arrays = (slots + machine.slot_bytes).next_multiple_of(16);
        let frame = Frame::new(written, convention, arrays + lir.areas.arrays, calls);
        let params = lir.transfers.get(TransferId::FIRST).map_or(0, |entry| entry.popped);
        let [words, slots, arrays, params, growth] =
            [words, slots, arrays, params, lir.areas.growth].map(u32::cast_signed);
        Frame { words, slots, arrays, params, growth, ..frame }
    }

    /// A frame of at least `bytes`, for code that writes the registers `written`.
    pub(super) fn new(written: RegSet, convention: &Convention, bytes: u32, calls: bool) -> Frame {
        let pointer = convention.frame_pointer.filter(|_| calls);
        let written = written | RegSet::of(pointer.as_slice());
        let saved = (written & convention.callee_saved) - RegSet::of(&[RSP]);
        let (pushed, saved_floats) = (saved & INTS, saved & FLOATS);
        let misaligned = pushed.len().is_multiple_of(2) && (calls || bytes > 0);
        let (mut size, mut float_block) =
            (bytes.next_multiple_of(16) as i32, SAVED_FLOAT * saved_floats.len() as i32);
        *(if float_block > 0 { &mut float_block } else { &mut size }) += 8 * i32::from(misaligned);
        let is_marked = convention.frame_pointer.is_some();
        Frame {
            pushed,
            saved_floats,
            float_block,
            is_marked,
            pointer,
            size,
            calls,
            ..Frame::default()
        }
    }

    /// That of a function with handlers, as far as its saved registers.
    pub(super) fn with_handlers(convention: &Convention) -> Frame {
        Frame::new(ALLOCATED, convention, 0, true)
    }

    /// How it is once it is open.
    pub(super) fn state(&self) -> FrameState {
        let room = self.float_block + if self.pointer.is_some() { 0 } else { self.size };
        let Frame { pushed, pointer, saved_floats: stored, .. } = *self;
        FrameState { pushed, room: room as u32, pointer, stored }
    }

    pub(super) fn mark(&self, asm: &mut Assembler, state: FrameState) {
        if self.is_marked {
            asm.mark_frame(FrameMark::Is(state));
        }
    }

    fn mark_step(&self, asm: &mut Assembler, state: FrameState) {
        if self.is_marked {
            asm.mark_frame(FrameMark::Becomes(state));
        }
    }

    pub(super) fn slot(&self, slot: Slot) -> Rm {
        Rm::at(RSP, self.slots + 8 * slot.0 as i32)
    }

    /// The register that an area is reached from, and its distance.
    pub(super) fn area(&self, area: Area) -> (Reg, i32) {
        match area {
            Area::Outgoing => (RSP, 0),
            Area::Words => (RSP, self.words),
            Area::Arrays => (RSP, self.arrays),
            Area::Incoming => (RSP, self.size + self.saved_depth()),
            Area::Context => (CONTEXT, 0),
        }
    }

    fn is_large(&self) -> bool {
        self.size + self.growth > SMALL_FRAME
    }

    /// The bytes of the growth, the return address and the saved registers.
    fn saved_depth(&self) -> i32 {
        self.growth + 8 * (self.pushed.len() as i32 + 1) + self.float_block
    }

    /// Each saved `xmm` register and where it is, while `rsp` is just below them.
    fn float_places(&self) -> impl Iterator<Item = (Reg, Rm)> + use<> {
        self.saved_floats.iter().zip((0..).map(|index| Rm::at(RSP, SAVED_FLOAT * index)))
    }

    /// Gives the condition that then says whether the frame would pass the stack limit. It uses `rax`.
    pub(super) fn check(&self, asm: &mut Assembler) -> Cond {
        let mut bottom = RSP;
        if self.is_large() {
            bottom = RAX;
            asm.lea(Size::B64, bottom, Rm::at(RSP, -self.size - self.growth));
        }
        asm.alu(Alu::Cmp, Size::B64, bottom, context(ContextField::StackLimit));
        Cond::Less
    }

    fn note_return_address(&self, asm: &mut Assembler) {
        asm.note(Note::Depth(self.growth + 8));
        asm.note(Note::ReturnAddress);
    }

    /// Moves the return address down by the growth.
    fn grow(&self, asm: &mut Assembler) {
        if self.growth > 0 {
            self.descend(asm, self.growth - 8, self.growth);
            self.mark(asm, FrameState { room: self.growth as u32 - 8, ..FrameState::default() });
            let (push, field) = (Opcode::plain(0xff), 6);
            asm.op(push, field, Rm::at(RSP, self.growth - 8));
            self.note_return_address(asm);
            self.mark(asm, FrameState::default());
        }
    }

    pub(super) fn save(&self, asm: &mut Assembler) {
        let mut state = FrameState::default();
        for (reg, words) in self.pushed.iter().zip(2..) {
            asm.push(reg);
            asm.note(Note::Depth(self.growth + 8 * words));
            asm.note(Note::Saved(reg));
            state.pushed.add(reg);
            self.mark_step(asm, state);
        }
        if !self.saved_floats.is_empty() {
            asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), self.float_block);
            asm.note(Note::Depth(self.saved_depth()));
            state.room = self.float_block as u32;
            self.mark_step(asm, state);
        }
        if let Some(pointer) = self.pointer {
            asm.copy(pointer, RSP);
            state.pointer = self.pointer;
            self.mark_step(asm, state);
        }
        for (reg, place) in self.float_places() {
            asm.op(Opcode::plain(MOVUPS_STORE), number(reg), place);
            state.stored.add(reg);
            self.mark_step(asm, state);
        }
    }

    /// Makes the room below the saved registers. It uses `rax`.
    pub(super) fn open(&self, asm: &mut Assembler) {
        self.descend(asm, self.size, self.size + self.saved_depth());
        if self.size > 0 && self.pointer.is_none() {
            self.mark_step(asm, self.state());
        }
    }

    /// Moves `rsp` back over the bytes that a callee has `popped`.
    pub(super) fn after_call(&self, asm: &mut Assembler, popped: u32) {
        if popped > 0 {
            asm.note(Note::Popped(popped as i32));
            asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), popped as i32);
            asm.note(Note::Depth(self.size + self.saved_depth()));
        }
    }

    pub(super) fn leave(&self, asm: &mut Assembler) {
        self.close(asm);
        self.restore_and_return(asm);
    }

    pub(super) fn restore_and_return(&self, asm: &mut Assembler) {
        // Windows reads an epilogue from the code itself, if it ends in a plain `ret`.
        let frame = Frame { is_marked: self.is_marked && self.params + self.growth > 0, ..*self };
        frame.restore(asm);
        match u16::try_from(self.params + self.growth) {
            Ok(bytes @ 1..) => asm.ret_popping(bytes),
            _ => {
                self.keep_args(asm, 0);
                asm.ret();
            }
        }
        frame.note_after_exit(asm);
    }

    /// Leaves for `callee`, whose `popped` bytes of arguments end where the function's own did.
    pub(super) fn tail_call(&self, asm: &mut Assembler, callee: Callee, popped: u32) {
        self.close(asm);
        self.restore(asm);
        self.keep_args(asm, popped as i32);
        match callee {
            Callee::Named(symbol) => asm.jump_to(symbol),
            Callee::At(_) => asm.jump_at(Rm::Reg(CALLEE)),
        }
        self.note_after_exit(asm);
    }

    fn close(&self, asm: &mut Assembler) {
        if let Some(pointer) = self.pointer {
            // Even if the two are equal. Pops straight after a call would be unwound from `rsp`.
            asm.copy(RSP, pointer);
        } else if self.size > 0 {
            asm.alu_immediate(Alu::Add, Size::B64, Rm::Reg(RSP), self.size);
        }
    }

    fn restore(&self, asm: &mut Assembler) {
        if !self.saved_floats.is_empty() {
            asm.note(Note::Depth(self.saved_depth()));
            for (reg, place) in self.float_places() {
                asm.op(Opcode::plain(MOVUPS_LOAD), number(reg), place);
            }
            asm.alu_immediate(Alu::Add, Size::B64, Rm::Reg(RSP), self.float_block);
        }
        let mut left = self.pushed;
        while let Some(reg) = left.last() {
            asm.note(Note::Depth(self.growth + 8 * (left.len() as i32 + 1)));
            self.mark(asm, FrameState { pushed: left, ..FrameState::default() });
            asm.pop(reg);
            left.remove(reg);
        }
        asm.note(Note::Depth(self.growth + 8));
        self.mark(asm, FrameState::default());
    }

    /// Moves the return address up from `rsp`, so that only the last `bytes` of the arguments are
    /// left above it. It uses `r10`, which holds no argument and no result.
    fn keep_args(&self, asm: &mut Assembler, bytes: i32) {
        let dropped = self.params + self.growth - bytes;
        if dropped > 0 {
            asm.load(R10, Rm::at(RSP, 0));
            asm.store(Rm::at(RSP, dropped), R10);
            asm.alu_immediate(Alu::Add, Size::B64, Rm::Reg(RSP), dropped);
            asm.note(Note::Depth(self.growth + 8 - dropped));
            asm.note(Note::ReturnAddress);
        }
    }

    /// The code after an exit has the frame that there was before it.
    fn note_after_exit(&self, asm: &mut Assembler) {
        if self.params + self.growth > 0 {
            self.note_return_address(asm);
        }
        asm.note(Note::Depth(self.size + self.saved_depth()));
        self.mark(asm, self.state());
    }

    /// Moves `rsp` down by `bytes`, to `depth`. It uses `rax`.
    fn descend(&self, asm: &mut Assembler, bytes: i32, depth: i32) {
        if !self.is_marked || bytes < PAGE {
            return descend_by_pages(asm, bytes, depth);
        }
        // Windows grows a stack only into the next page, and its prologues move `rsp` in one step.
        let again = asm.label();
        asm.constant(RAX, 0, Flags::Free);
        asm.bind(again);
        asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RAX), PAGE);
        asm.store_immediate(Size::B8, Rm::indexed(RSP, RAX, 0, 0), 0);
        asm.alu_immediate(Alu::Cmp, Size::B64, Rm::Reg(RAX), bytes % PAGE - bytes);
        asm.jump(Some(Cond::Ne), again);
        asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), bytes);
        asm.note(Note::Depth(depth));
    }
}

/// Moves `rsp` down by `bytes`, to `depth`. Where the limit is unknown a guard page must stop it, so
/// it goes a page at a time and touches each. It uses `rax`.
fn descend_by_pages(asm: &mut Assembler, bytes: i32, depth: i32) {
    let rest = bytes % PAGE;
    if bytes >= PAGE {
        let again = asm.label();
        asm.lea(Size::B64, RAX, Rm::at(RSP, rest - bytes));
        asm.note(Note::DepthFrom(RAX));
        asm.note(Note::Depth(depth - rest));
        asm.bind(again);
        asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), PAGE);
        asm.store_immediate(Size::B8, Rm::at(RSP, 0), 0);
        asm.alu(Alu::Cmp, Size::B64, RSP, Rm::Reg(RAX));
        asm.jump(Some(Cond::Ne), again);
        asm.note(Note::DepthFrom(RSP));
    }
    if rest > 0 {
        asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), rest);
        asm.note(Note::Depth(depth));
    }
}
