//! What the macros' expansion needs of a draft, besides the builder's public methods.

use super::Block;
use crate::draft::VarId;
use crate::error::ErrorKind;
use crate::ir::{Const, InstId, LayoutKind, Op, Ty};
use crate::types::{Label, Raw, Row, Value, Var};

/// The same value under another Rust type. The seal checks its uses by its real one.
pub fn retype<'f, 's, U, T>(value: Value<'f, 's, T>) -> Value<'f, 's, U> {
    Value::new(value.0)
}

/// Records a mistake at the caller, which the seal will report.
#[track_caller]
pub fn refuse(block: &Block<'_, '_>, kind: ErrorKind, message: String, help: &str) {
    block.state().mistake(kind, message, help);
}

/// Notes that a new `array` is a copy, which stands in for what a reference of the source leads to.
pub fn stands_in<'f>(block: &Block<'f, '_>, array: Value<'f, '_>) {
    if array.ty() != Ty::Never {
        block.state().draft.copies.push(array.0.id);
    }
}

/// The length of `slice`, if the instructions that made it say what that is.
pub fn known_len<'f>(block: &Block<'f, '_>, slice: Value<'f, '_>) -> Option<u64> {
    let (state, mut slice) = (block.state(), slice.0.id);
    let body = &state.draft.body;
    let constant = |id: InstId| Some(body.scalar_constant(body.insts.get(id.index())?)?.to_word());
    loop {
        let inst = body.insts.get(slice.index())?;
        let [first, start, end] = inst.words;
        return match inst.op {
            Op::AsShared => {
                slice = first;
                continue;
            }
            Op::Array => inst.array_len().map(u64::from),
            Op::Data => Some(block.module().read().data(inst.data()?).len.into()),
            Op::AsSlice => match state.draft.ty(first).pointee()?.kind() {
                LayoutKind::Array(_, len) => Some(len.into()),
                _ => None,
            },
            Op::Subslice => match body.insts[end.index()] {
                sum if sum.op == Op::Add && sum.words[0] == start => constant(sum.words[1]),
                _ => constant(end)?.checked_sub(constant(start)?),
            },
            _ => None,
        };
    }
}

/// The scalar that `value` is, if that is a constant.
pub fn constant_of<'f>(block: &Block<'f, '_>, value: Value<'f, '_>) -> Option<Const> {
    let body = &block.state().draft.body;
    body.scalar_constant(body.insts.get(value.0.id.index())?)
}

/// The slice and the index of `reference`, if `element` made it.
pub fn element_of<'f, 's>(
    block: &Block<'f, 's>,
    reference: Value<'f, '_>,
) -> Option<(Value<'f, 's>, Value<'f, 's>)> {
    let state = block.state();
    let inst = state.draft.body.insts.get(reference.0.id.index())?;
    let [slice, index, _] = inst.words;
    (inst.op == Op::Element).then(|| (Value::new(state.raw(slice)), Value::new(state.raw(index))))
}

impl Raw {
    /// The handle with no brand, scope or type.
    pub fn of<T>(value: Value<'_, '_, T>) -> Raw {
        value.0
    }

    /// A handle with any brand, scope and type. The seal checks its uses.
    pub fn value<'f, 's, T>(self) -> Value<'f, 's, T> {
        Value::new(self)
    }

    /// Whether both are one handle.
    pub fn is(self, other: Raw) -> bool {
        self.id == other.id
    }
}

impl VarId {
    /// The variable of `var`.
    pub fn of<T>(var: Var<'_, '_, T>) -> VarId {
        var.0
    }

    /// A handle with any brand, scope and type. The seal checks its uses.
    pub fn var<'f, 's, T>(self) -> Var<'f, 's, T> {
        Var::new(self)
    }
}

/// The same label with any scope and shape. The seal checks its uses.
pub fn relabel<'f, 's, U, S>(label: Label<'f, '_, S>) -> Label<'f, 's, U> {
    Label::new(label.0)
}

/// The same block in the function's outermost scope, which leaves dominance to the seal.
pub fn unscoped<'b, 'f>(block: &'b mut Block<'f, '_>) -> &'b mut Block<'f, 'f> {
    // SAFETY: the two types differ only in a lifetime that no field but a `PhantomData` has.
    unsafe { &mut *std::ptr::from_mut(block).cast() }
}

/// A variable of type `ty` with no value yet. With `Never` it takes the type of its first.
#[track_caller]
pub fn variable(block: &Block<'_, '_>, ty: Ty) -> VarId {
    block.state().variable(ty)
}

/// The type of a variable that is not a group.
pub fn variable_ty(block: &Block<'_, '_>, var: VarId) -> Ty {
    block.state().draft.variables[var.0 as usize].ty
}

/// A block whose parameters are what the first jump to it passes.
#[track_caller]
pub fn new_label<'f>(block: &Block<'f, '_>, name: &'static str) -> Label<'f, 'f, Row> {
    Label::new(block.target::<Row>(name))
}

/// A second handle of the open block, with which to end it.
pub fn duplicate<'f>(block: &Block<'f, '_>) -> Block<'f, 'f> {
    block.open(block.id)
}

/// Goes on in the block of `label`, and gives its parameters. The open block must have been ended.
pub fn go_on<'f, 's>(block: &mut Block<'f, 's>, label: Label<'f, '_, Row>) -> Vec<Value<'f, 's>> {
    block.id = label.0;
    block.params_of::<Row>(label.0)
}

/// Has the function's further instructions report `at` as the Rust call that made them, or with
/// `None` their own. Gives what was set before.
pub fn pin_caller(
    block: &Block<'_, '_>,
    at: Option<&'static std::panic::Location<'static>>,
) -> Option<&'static std::panic::Location<'static>> {
    std::mem::replace(&mut block.state().pinned, at)
}
