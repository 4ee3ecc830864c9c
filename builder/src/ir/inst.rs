//! One instruction, and the edges that a terminator has.

use super::{BlockId, Const, DataId, FuncId, InstId, Layout, MemFlags, Op, TrapKind, Ty};
use std::sync::atomic::Ordering;

/// A run of values in a function's pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

impl List {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl From<std::ops::Range<usize>> for List {
    #[inline]
    fn from(range: std::ops::Range<usize>) -> List {
        List { start: range.start as u32, len: (range.end - range.start) as u32 }
    }
}

/// A variant of an enum and one of its fields, which share an immediate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub variant: u16,
    pub field: u16,
}

impl Member {
    /// A number that is too large becomes one that no layout has.
    pub fn new(variant: u32, field: u32) -> Member {
        let [variant, field] = [variant, field].map(|it| it.try_into().unwrap_or(u16::MAX));
        Member { variant, field }
    }

    #[inline]
    pub fn of(immediate: u32) -> Member {
        Member { variant: (immediate >> 16) as u16, field: immediate as u16 }
    }

    pub fn immediate(self) -> u32 {
        u32::from(self.variant) << 16 | u32::from(self.field)
    }

    /// The field's layout, if `reference` points at an enum that has it.
    pub fn behind(self, reference: Ty) -> Option<Layout> {
        let (_, variant) = reference.referent()?.variant(self.variant.into())?;
        Some(variant.fields().get(usize::from(self.field))?.1)
    }
}

/// An edge of the control-flow graph, with the arguments that it passes to its target.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub(crate) target: BlockId,
    pub(crate) args: List,
}

impl Edge {
    /// The block that the edge leads to.
    #[inline]
    pub fn target(self) -> BlockId {
        self.target
    }
}

/// An operation, its type and its immediates, in 20 bytes.
///
/// [`Function::operands`](super::Function::operands) gives the operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub(crate) op: Op,
    pub(crate) flags: MemFlags,
    pub(crate) ty: Ty,
    /// The index of its source location within a page of its function's [`Sites`](super::Sites).
    pub(crate) site_place: u8,
    /// Operands come first; a list's are `[start, len]` in the pool. The last word is the
    /// immediate: an offset, index, length, trap kind, variable, callee, data item, signature, first
    /// edge or switch table. A constant's bits fill the first two words, except that a wide one's
    /// immediate is where they start in `Body::wide`. A `try_call` has no word left for its first
    /// edge, so that follows its operands in the pool.
    pub(crate) words: [InstId; 3],
}

impl Inst {
    #[inline]
    pub(crate) fn new(op: Op, ty: Ty, operands: &[InstId]) -> Inst {
        let mut words = [InstId(0); 3];
        words[..operands.len()].copy_from_slice(operands);
        Inst { op, flags: MemFlags::new(), ty, site_place: 0, words }
    }

    #[inline]
    pub(crate) fn of_bits(ty: Ty, bits: u64) -> Inst {
        Inst::new(Op::Const, ty, &[InstId(bits as u32), InstId((bits >> 32) as u32)])
    }

    #[inline]
    pub(crate) fn listing(op: Op, list: List) -> Inst {
        Inst::new(op, Ty::Never, &[InstId(list.start), InstId(list.len)])
    }

    #[inline]
    pub(crate) fn with_immediate(mut self, immediate: u32) -> Inst {
        self.words[2] = InstId(immediate);
        self
    }

    #[inline]
    pub(crate) fn immediate(&self) -> u32 {
        self.words[2].0
    }

    #[inline]
    pub(crate) fn list(&self) -> List {
        List { start: self.words[0].0, len: self.words[1].0 }
    }

    #[inline]
    pub(crate) fn bits(&self) -> u64 {
        u64::from(self.words[0].0) | u64::from(self.words[1].0) << 32
    }

    /// The operation.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
    }

    /// The type of the result, or [`Ty::Never`] if there is none. A call's results are
    /// instructions of their own.
    #[inline]
    pub fn ty(&self) -> Ty {
        self.ty
    }

    /// The flags of a `load` or `store`.
    #[inline]
    pub fn flags(&self) -> MemFlags {
        self.flags.public()
    }

    /// The ordering of an atomic operation or a fence. For a `compare_exchange` it is that of success.
    #[inline]
    pub fn ordering(&self) -> Option<Ordering> {
        self.flags.orderings().map(|(ordering, _)| ordering)
    }

    /// The ordering of a `compare_exchange` that finds another value.
    #[inline]
    pub fn failure_ordering(&self) -> Option<Ordering> {
        self.flags.orderings().filter(|_| self.op == Op::CompareExchange).map(|pair| pair.1)
    }

    /// The value of a `const` that is a scalar of up to 64 bits. For the others, see
    /// [`Function::constant`](super::Function::constant) and
    /// [`Function::constant_lanes`](super::Function::constant_lanes).
    #[inline]
    pub fn constant(&self) -> Option<Const> {
        Const::from_word(self.ty, self.bits())
            .filter(|_| self.op == Op::Const && !self.ty.is_wide())
    }

    /// The byte offset of a `load` or `store`.
    #[inline]
    pub fn offset(&self) -> Option<i32> {
        matches!(self.op, Op::Load | Op::Store).then_some(self.immediate() as i32)
    }

    /// Which `field`, `param` or `result` this is, or which field of its variant a `read_payload` or
    /// `copy_payload` names, counting from 0.
    #[inline]
    pub fn index(&self) -> Option<u32> {
        match self.op {
            Op::Field | Op::Param | Op::Result => Some(self.immediate()),
            Op::ReadPayload | Op::CopyPayload => Some(Member::of(self.immediate()).field.into()),
            _ => None,
        }
    }

    /// Which variant a `read_payload`, `copy_payload` or `write_variant` names, counting from 0.
    #[inline]
    pub fn variant(&self) -> Option<u32> {
        matches!(self.op, Op::ReadPayload | Op::CopyPayload | Op::WriteVariant)
            .then(|| Member::of(self.immediate()).variant.into())
    }

    /// The number of elements of an `array`.
    #[inline]
    pub fn array_len(&self) -> Option<u32> {
        (self.op == Op::Array).then_some(self.immediate())
    }

    /// Which of its function's roots a `get_root` or `set_root` names, counting from 0.
    #[inline]
    pub fn root(&self) -> Option<u32> {
        matches!(self.op, Op::GetRoot | Op::SetRoot).then_some(self.immediate())
    }

    /// The function that a `call`, `tail_call`, `try_call` or `func_address` names.
    #[inline]
    pub fn func(&self) -> Option<FuncId> {
        matches!(self.op, Op::Call | Op::TailCall | Op::TryCall | Op::FuncAddress)
            .then_some(FuncId(self.immediate()))
    }

    /// The function that a `call`, `tail_call` or `try_call` runs.
    #[inline]
    pub(crate) fn callee(&self) -> Option<FuncId> {
        self.func().filter(|_| self.op != Op::FuncAddress)
    }

    /// The data item that a `data` or `data_address` names.
    #[inline]
    pub fn data(&self) -> Option<DataId> {
        matches!(self.op, Op::Data | Op::DataAddress).then_some(DataId(self.immediate()))
    }

    /// The kind that a `trap`, `trap_if` or `trap_with` raises.
    #[inline]
    pub fn trap_kind(&self) -> Option<TrapKind> {
        matches!(self.op, Op::Trap | Op::TrapIf | Op::TrapWith)
            .then(|| TrapKind::from_code(self.immediate()))?
    }
}
