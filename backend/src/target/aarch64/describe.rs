//! A selected instruction as text, for `explain`.
//!
//! Most are a word that lacks only its registers. Each operand is given the register whose number is
//! one more than its place, the word is disassembled, and the operands then replace those registers.

use super::decode::Decoder;
use super::inst::Test;
use super::registers::x;
use super::word::{AccessKind, B_COND, Word};
use super::{Cond, Inst, Op};
use crate::disassemble::Printer;
use crate::explain::{Operands, lower_case};
use crate::repr::*;

pub(super) fn describe(inst: &Inst, operands: &Operands) -> String {
    let reg = |place: usize| x(if operands[place].is_some() { place as u8 + 1 } else { 0 });
    let ([to, a, b, c], word) = ([RESULT, FIRST, SECOND, THIRD].map(reg), inst.word);
    let inputs = INPUTS.into_iter().filter_map(|place| operands[place].as_deref());
    let inputs = inputs.collect::<Vec<_>>().join(", ");
    let test = |test| match test {
        Test::Flags(cond) => condition(cond),
        Test::Register => {
            let text = with_operands(word.d(a), operands);
            text.rsplit_once(", ").map_or(&*text, |(test, _target)| test).to_owned()
        }
    };
    match inst.op {
        Op::Plain => with_operands(word.d(to).n(a).m(b).a(c), operands),
        Op::InPlace => with_operands(word.d(a).n(b).m(c), operands),
        Op::Store => with_operands(word.d(c).n(a).m(b), operands),
        Op::CompareAndSwap => with_operands(word.m(a).n(b).d(c), operands),
        Op::Access { access, area, .. } => {
            let base = area.map(lower_case).or(operands[FIRST].clone()).unwrap_or_default();
            let (kind, size) = (lower_case(access.kind), lower_case(access.size));
            let text = format!("{kind}.{size} [{base}, #{}]", inst.immediate);
            let stored = operands[THIRD].as_deref().unwrap_or("0");
            if access.kind == AccessKind::Store { format!("{text}, {stored}") } else { text }
        }
        Op::SelectVector(cond) => format!("select.{} {inputs}", condition(cond)),
        Op::TrapIf(on) => format!("trap_if.{}", test(on)),
        Op::Branch(on) => format!("branch.{}", test(on)),
        op => format!("{} {inputs}", lower_case(op)),
    }
}

fn disassembled(word: Word) -> String {
    Decoder::new(Default::default()).instructions(&word.0.to_le_bytes(), 0).swap_remove(0).1
}

fn condition(cond: Cond) -> String {
    let jump = disassembled(B_COND.with(0, cond.number()));
    jump.split(['.', ' ']).nth(1).unwrap_or_default().to_owned()
}

/// The text of `word` without its result. The size of the first register goes after the mnemonic.
fn with_operands(word: Word, operands: &Operands) -> String {
    let text = disassembled(word);
    let (mnemonic, mut rest) = text.split_once(' ').unwrap_or((&text, ""));
    let (first, others) = rest.split_once(", ").unwrap_or((rest, ""));
    let (register, lanes) = first.split_once('.').unwrap_or((first, ""));
    let size = match place_of(register) {
        Some(_) if lanes.is_empty() => format!(".{}", &register[..1]),
        Some(RESULT) => format!(".{lanes}"),
        _ => String::new(),
    };
    if place_of(register) == Some(RESULT) {
        rest = others;
    }
    let is_mark = |c: char| !c.is_ascii_alphanumeric();
    let pieces = rest.split_inclusive(is_mark).map(|piece| {
        let word = piece.trim_end_matches(is_mark);
        let operand = place_of(word).and_then(|place| operands[place].as_deref());
        format!("{}{}", operand.unwrap_or(word), &piece[word.len()..])
    });
    format!("{mnemonic}{size} {}", pieces.collect::<String>())
}

/// The place of the operand that the register `word` stands for.
fn place_of(word: &str) -> Option<usize> {
    match word.as_bytes() {
        [b'x' | b'w' | b'b' | b'h' | b's' | b'd' | b'q' | b'v', digit @ b'1'..=b'4'] => {
            Some(usize::from(digit - b'1'))
        }
        _ => None,
    }
}
