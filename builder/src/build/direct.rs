//! What the macros' expansion needs of a draft, besides the builder's public methods.

use super::Block;
use crate::error::ErrorKind;
use crate::ir::Op;
use crate::types::Value;

/// The same value under another Rust type. The seal checks its uses by its real one.
pub fn retype<'f, 's, U, T>(value: Value<'f, 's, T>) -> Value<'f, 's, U> {
    Value::new(value.0)
}

/// Records a mistake at the caller, which the seal will report.
#[track_caller]
pub fn refuse(block: &Block<'_, '_>, kind: ErrorKind, message: String, help: &str) {
    block.state().mistake(kind, message, help);
}

/// The length of `slice`, if that is the whole of an array in the stack frame.
pub fn local_array_len<'f, T>(block: &Block<'f, '_>, slice: Value<'f, '_, T>) -> Option<u32> {
    let insts = &block.state().draft.body.insts;
    let inst = insts.get(slice.0.id.index())?;
    let array = if inst.op == Op::AsShared { &insts[inst.words[0].index()] } else { inst };
    array.array_len()
}
