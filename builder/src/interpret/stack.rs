//! The interpreter's stack: one slot for each instruction of each running function.
//!
//! A vector or a mask gets further slots above those when it is first computed in a frame, and its
//! own slot says where they are. Arrays are allocated one by one, so that their addresses do not
//! change when the stack grows. If there is no memory for more stack, the call traps with a stack
//! overflow.

use super::memory;
use crate::ir::{BlockId, FuncId, Function, InstId, Layout, TrapKind};
use crate::program::Storage;
use crate::run::{Roots, with_roots};
use std::cell::Cell;

const MAX_FRAMES: usize = 250_000;
/// For all the stacks of one thread together, since an import may call back in.
const MAX_BYTES: usize = 512 << 20;

/// One value, or two words of a vector. An `i128` has its high half where a slice has its length.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub bits: u64,
    pub len: u64,
}

impl Slot {
    #[inline]
    pub fn wide(bits: u128) -> Slot {
        Slot { bits: bits as u64, len: (bits >> 64) as u64 }
    }

    /// The slot of one word or two.
    #[inline]
    pub fn of_words(words: &[u64]) -> Slot {
        Slot { bits: words[0], len: words.get(1).copied().unwrap_or(0) }
    }

    #[inline]
    pub fn words(self) -> [u64; 2] {
        [self.bits, self.len]
    }

    #[inline]
    pub fn wide_bits(self) -> u128 {
        u128::from(self.len) << 64 | u128::from(self.bits)
    }
}

impl From<u64> for Slot {
    fn from(bits: u64) -> Slot {
        Slot { bits, len: 0 }
    }
}

/// One running function.
#[derive(Clone, Copy)]
pub(super) struct Frame<'p> {
    pub func: FuncId,
    pub function: &'p Function,
    pub block: BlockId,
    /// The instruction that is running.
    pub inst: InstId,
    /// How much of the stack its callers hold.
    below: Height,
}

impl Frame<'_> {
    /// Whether it stands at a `try_call`.
    pub fn has_handler(&self) -> bool {
        self.function.inst(self.inst).op.is_try_call()
    }

    /// Moves to the parameters of `block`.
    #[inline]
    pub fn enter(&mut self, block: BlockId) {
        (self.block, self.inst) = (block, InstId(self.function.blocks[block.index()].insts.start));
    }
}

#[derive(Clone, Copy)]
struct Height {
    slots: usize,
    arrays: usize,
    roots: usize,
    bytes: usize,
}

pub(super) struct Stack<'p> {
    /// The frames that wait for a call to return.
    /// There is always room for the running one to join them.
    pub callers: Vec<Frame<'p>>,
    slots: Vec<Slot>,
    arrays: Vec<Storage>,
    roots: Vec<Cell<u64>>,
    bytes: usize,
    /// What the stacks that were waiting held when this one began.
    others: usize,
}

thread_local! {
    /// The bytes of the stacks that wait for an import to return.
    static WAITING: Cell<usize> = const { Cell::new(0) };
}

/// Makes room for `more` entries in a table that grows while code runs.
#[inline]
pub(super) fn reserve<T>(table: &mut Vec<T>, more: usize) -> Result<(), TrapKind> {
    table.try_reserve(more).map_err(|_| TrapKind::StackOverflow)
}

impl<'p> Stack<'p> {
    pub fn new() -> Self {
        Stack {
            callers: Vec::new(),
            slots: Vec::new(),
            arrays: Vec::new(),
            roots: Vec::new(),
            bytes: 0,
            others: WAITING.get(),
        }
    }

    /// Runs `import`, and counts this stack towards the limit of any that it makes.
    pub fn wait_for<T>(&self, import: impl FnOnce() -> T) -> T {
        struct Waiting(usize);
        impl Drop for Waiting {
            fn drop(&mut self) {
                WAITING.set(WAITING.get().saturating_sub(self.0));
            }
        }
        WAITING.set(WAITING.get().saturating_add(self.bytes));
        let _waiting = Waiting(self.bytes);
        import()
    }

    /// Makes a frame whose slots are all zero.
    pub fn push(&mut self, func: FuncId, function: &'p Function) -> Result<Frame<'p>, TrapKind> {
        let below = Height {
            slots: self.slots.len(),
            arrays: self.arrays.len(),
            roots: self.roots.len(),
            bytes: self.bytes,
        };
        if self.callers.len() >= MAX_FRAMES {
            return Err(TrapKind::StackOverflow);
        }
        self.claim(
            (function.inst_count() + function.root_count()).saturating_mul(size_of::<Slot>()),
        )?;
        reserve(&mut self.slots, function.inst_count())?;
        reserve(&mut self.callers, 1)?;
        reserve(&mut self.roots, function.root_count())?;
        self.roots.resize(below.roots + function.root_count(), Cell::new(0));
        self.slots.resize(below.slots + function.inst_count(), Slot::default());
        Ok(Frame { func, function, block: BlockId::ENTRY, inst: InstId(0), below })
    }

    /// Frees all but the list of frames, unless a handler may need it. Nothing can run after that.
    pub fn free_values(&mut self) {
        if !self.callers.iter().rev().any(Frame::has_handler) {
            (self.slots, self.arrays) = Default::default();
        }
    }

    /// Frees the frames from `frame` down to the innermost one that stands at a `try_call`, and makes
    /// that `frame`. Gives whether there is one.
    pub fn unwind(&mut self, frame: &mut Frame<'p>) -> bool {
        while !frame.has_handler() {
            let Some(caller) = self.callers.pop() else { return false };
            self.pop(&std::mem::replace(frame, caller));
        }
        !self.slots.is_empty()
    }

    /// Frees the newest frame.
    pub fn pop(&mut self, frame: &Frame) {
        self.slots.truncate(frame.below.slots);
        self.arrays.truncate(frame.below.arrays);
        self.end_roots(frame);
        self.bytes = frame.below.bytes;
    }

    /// Frees the roots of the newest frame.
    pub fn end_roots(&mut self, frame: &Frame) {
        self.roots.truncate(frame.below.roots);
    }

    pub fn root(&self, frame: &Frame, root: u32) -> &Cell<u64> {
        &self.roots[frame.below.roots + root as usize]
    }

    /// Runs `import` with the roots of this stack, and then those of `outer`.
    pub fn lend_roots<T>(&self, outer: Roots<'_>, import: impl FnOnce(Roots<'_>) -> T) -> T {
        with_roots(&|visit| self.roots.iter().rev().for_each(visit), outer, import)
    }

    #[inline]
    pub fn get(&self, frame: &Frame, value: InstId) -> Slot {
        self.slots[frame.below.slots + value.index()]
    }

    #[inline]
    pub fn set(&mut self, frame: &Frame, value: InstId, slot: Slot) {
        self.slots[frame.below.slots + value.index()] = slot;
    }

    /// The slots that hold the words of a vector or a mask.
    pub fn vector(&self, frame: &Frame, value: InstId) -> &[Slot] {
        let Slot { bits: start, len } = self.get(frame, value);
        &self.slots[start as usize..][..len as usize]
    }

    /// Makes `parts` the vector of the instruction that the newest frame stands at, and gives that
    /// instruction's own slot.
    pub fn set_vector(
        &mut self,
        frame: &Frame,
        parts: impl ExactSizeIterator<Item = Slot>,
    ) -> Result<Slot, TrapKind> {
        let mut place = self.get(frame, frame.inst);
        if place.len == 0 {
            self.claim(parts.len() * size_of::<Slot>())?;
            reserve(&mut self.slots, parts.len())?;
            place = Slot { bits: self.slots.len() as u64, len: parts.len() as u64 };
            self.slots.extend(parts);
        } else {
            let slots = self.slots[place.bits as usize..].iter_mut();
            slots.zip(parts).for_each(|(slot, part)| *slot = part);
        }
        Ok(place)
    }

    /// The zeroed memory of the `array` that is running. Each run in one frame gives the same.
    pub fn array(&mut self, frame: &Frame, element: Layout, len: u32) -> Result<Slot, TrapKind> {
        let size = (element.size() as usize).saturating_mul(len as usize);
        let earlier = self.get(frame, frame.inst);
        if earlier.bits != 0 {
            // SAFETY: the slot holds the array of this size that this frame allocated.
            unsafe { memory::fill(earlier.bits, 0, size as u64) };
            return Ok(earlier);
        }
        self.claim(size)?;
        reserve(&mut self.arrays, 1)?;
        let array = Storage::zeroed(size, element.align() as usize);
        let array = array.ok_or(TrapKind::StackOverflow)?;
        let slot = Slot { bits: array.address(), len: len.into() };
        self.arrays.push(array);
        Ok(slot)
    }

    fn claim(&mut self, bytes: usize) -> Result<(), TrapKind> {
        let total = self.bytes.saturating_add(bytes);
        if total.saturating_add(self.others) > MAX_BYTES {
            return Err(TrapKind::StackOverflow);
        }
        self.bytes = total;
        Ok(())
    }
}
