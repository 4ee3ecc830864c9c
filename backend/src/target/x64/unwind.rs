//! Windows' unwind information, from an image's frame marks. Time is linear in the marks.
//!
//! An entry of the table describes a range of code that starts with at most one prologue. A routine is
//! cut into such ranges wherever its frame changes in any other way:
//!
//! | Range | Its information |
//! |---|---|
//! | From the first prologue on | That prologue. This is the routine's *primary* entry. |
//! | Any other with the whole frame | Only a link to the primary entry |
//! | Another copy of the prologue | That prologue |
//! | Code with no frame, or one instruction of an unusual epilogue | What is left of the frame, as if a prologue of no bytes had made it |
//!
//! The links matter, because Windows takes a jump for the end of an epilogue unless both ends lead to
//! the same primary entry.

use super::registers::number;
use crate::repr::{FrameMark, FrameState, Image, Symbol};

const VERSION: u8 = 1;
const IS_CHAINED: u8 = 4 << 3;

/// The operations of unwind codes.
const PUSH: u8 = 0;
const ALLOCATE_LARGE: u8 = 1;
const ALLOCATE_SMALL: u8 = 2;
const SET_FRAME_POINTER: u8 = 3;
const SAVE_XMM: u8 = 8;

/// An entry of the table. Each field is an offset in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct RuntimeFunction {
    pub start: u32,
    pub end: u32,
    pub info: u32,
}

/// One step of a prologue: its operation, that one's four bits, and up to two more slots.
type Code = (u8, u8, Option<u32>);

/// Some marks that are read as one: a state, and the steps of any prologue that starts there.
struct Range<'a> {
    start: u32,
    end: u32,
    steps: &'a [(u32, FrameMark)],
    /// As it is after those steps.
    state: FrameState,
}

/// Appends the unwind information to the code, and gives the table. That is empty if nothing needs it:
/// Windows takes code without an entry to have no frame, but backtraces stop there.
pub(crate) fn describe(image: &mut Image) -> Vec<RuntimeFunction> {
    let has_prologue = image.frames.iter().any(|mark| matches!(mark.1, FrameMark::Becomes(_)));
    let moves_return =
        image.frames.iter().any(|mark| matches!(mark.1, FrameMark::Is(it) if it.room > 0));
    let fills_entry = image.references.iter().any(|to| matches!(to.symbol, Symbol::FillEntry(_)));
    if !(has_prologue || moves_return || fills_entry) {
        return Vec::new();
    }
    let (mut table, code) = (Vec::new(), &mut image.code);
    let frameless = write_info(FrameState::default(), std::iter::empty(), code);
    for marks in image.frames.split_inclusive(|mark| mark.1 == FrameMark::End) {
        describe_routine(marks, frameless, code, &mut table);
    }
    table
}

fn describe_routine(
    marks: &[(u32, FrameMark)],
    frameless: u32,
    code: &mut Vec<u8>,
    table: &mut Vec<RuntimeFunction>,
) {
    let write_own = |range: &Range, code: &mut _| {
        write_info(range.state, range.steps.iter().map(|step| step.0 - range.start), code)
    };
    let primary = ranges(marks).find(|range| !range.steps.is_empty()).map(|range| {
        let info = write_own(&range, code);
        (RuntimeFunction { start: range.start, end: range.end, info }, range.state)
    });
    let mut link = None;
    let mut add = |start, end, info| match table.last_mut() {
        _ if start == end => {}
        Some(last) if (last.end, last.info) == (start, info) => last.end = end,
        _ => table.push(RuntimeFunction { start, end, info }),
    };
    for range in ranges(marks) {
        let Range { start, end, steps, state } = range;
        match primary {
            Some((entry, _)) if entry.start == start => add(start, end, entry.info),
            Some((entry, whole)) if whole == state => {
                let body = steps.last().map_or(start, |step| step.0);
                if body > start {
                    add(start, body, write_own(&range, code));
                }
                add(body, end, *link.get_or_insert_with(|| write_link(entry, whole, code)));
            }
            _ if state == FrameState::default() => add(start, end, frameless),
            _ => add(start, end, write_own(&range, code)),
        }
    }
}

/// Those of one routine that are not empty.
fn ranges(marks: &[(u32, FrameMark)]) -> impl Iterator<Item = Range<'_>> {
    let groups = marks.chunk_by(|_, next| matches!(next.1, FrameMark::Becomes(_)));
    groups.clone().zip(groups.skip(1)).filter_map(|(group, next)| {
        let (FrameMark::Is(state) | FrameMark::Becomes(state)) = group.last()?.1 else {
            return None;
        };
        let (start, end) = (group[0].0, next[0].0);
        (start < end).then_some(Range { start, end, steps: &group[1..], state })
    })
}

/// The steps that make `state`, in order.
fn codes(state: FrameState) -> impl Iterator<Item = Code> {
    let room = match state.room / 8 {
        0 => None,
        words @ ..=16 => Some((ALLOCATE_SMALL, words as u8 - 1, None)),
        words @ ..=0xffff => Some((ALLOCATE_LARGE, 0, Some(words))),
        _ => Some((ALLOCATE_LARGE, 1, Some(state.room))),
    };
    let pushes = state.pushed.iter().map(|reg| (PUSH, number(reg), None));
    let stores = state.stored.iter().zip(0..).map(|(reg, at)| (SAVE_XMM, number(reg), Some(at)));
    pushes.chain(room).chain(state.pointer.map(|_| (SET_FRAME_POINTER, 0, None))).chain(stores)
}

/// Appends the first four bytes of some information, with no prologue and no codes, and gives their offset.
fn write_header(flags: u8, state: FrameState, code: &mut Vec<u8>) -> usize {
    let start = code.len().next_multiple_of(4);
    code.resize(start, 0);
    code.extend([VERSION | flags, 0, 0, state.pointer.map_or(0, number)]);
    start
}

/// Appends the information for a prologue whose steps end at `offsets`, or at 0 where those run out.
fn write_info(state: FrameState, offsets: impl Iterator<Item = u32>, code: &mut Vec<u8>) -> u32 {
    let start = write_header(0, state, code);
    let offsets = offsets.map(|at| u8::try_from(at).expect("a prologue is short"));
    for ((operation, bits, operand), offset) in
        codes(state).zip(offsets.chain(std::iter::repeat(0)))
    {
        let is_long = (operation, bits) == (ALLOCATE_LARGE, 1);
        let operand = operand.iter().flat_map(|it| it.to_le_bytes()).take(2 << u8::from(is_long));
        // The last step comes first.
        code.splice(
            start + 4..start + 4,
            [offset, operation | bits << 4].into_iter().chain(operand),
        );
        code[start + 1] = offset;
    }
    code[start + 2] = ((code.len() - start - 4) / 2) as u8;
    code.resize(code.len().next_multiple_of(4), 0);
    start as u32
}

/// Appends information that only leads to `primary`, whose frame has the `state`.
fn write_link(primary: RuntimeFunction, state: FrameState, code: &mut Vec<u8>) -> u32 {
    let start = write_header(IS_CHAINED, state, code);
    code.extend([primary.start, primary.end, primary.info].into_iter().flat_map(u32::to_le_bytes));
    start as u32
}

#[cfg(test)]
mod tests;
