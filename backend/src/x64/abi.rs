//! The convention between generated functions, which is System V's with three additions.
//!
//! - `r15` points at the context of the current entry from outside.
//! - An integer narrower than 64 bits is extended with zeros to all 64.
//! - There may be many results. Those that find no register follow the arguments on the stack.

use super::{Reg, RegSet};
use idom_builder::{Signature, Ty};

pub(crate) const CONTEXT: Reg = Reg::R15;
/// Holds the callee of an indirect call.
pub(crate) const CALLEE: Reg = Reg::R11;
/// Never allocated: one breaks cycles of moves, and the other serves within one instruction.
pub(crate) const CYCLE_SCRATCH: Reg = Reg::xmm(14);
pub(crate) const SCRATCH: Reg = Reg::xmm(15);
pub(crate) const RESERVED: RegSet = RegSet::of(&[Reg::RSP, CONTEXT, CYCLE_SCRATCH, SCRATCH]);
pub(crate) const CALLEE_SAVED: RegSet =
    RegSet::of(&[Reg::RBX, Reg::RBP, Reg::R12, Reg::R13, Reg::R14]);

const INT_ARGS: &[Reg] = &[Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9];
const INT_RESULTS: &[Reg] = &[Reg::RAX, Reg::RDX, Reg::RCX, Reg::RSI, Reg::RDI, Reg::R8];
const FLOAT_REGS: u8 = 8;

/// The words of the context that generated code uses, by their offset.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ContextField {
    /// No frame may start below this address.
    StackLimit = 0,
    Fuel = 8,
    /// Where a trap resumes.
    SavedStack = 16,
    /// The return address of the trap's stub, and the image that holds it.
    TrapAddress = 24,
    TrapImage = 32,
}

/// Where one word of an argument or a result travels.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Carrier {
    Reg(Reg),
    /// An offset from the stack pointer at the call.
    Stack(u32),
}

/// Hands out carriers in order.
#[derive(Clone, Debug)]
pub(crate) struct Carriers {
    ints: &'static [Reg],
    pub floats_used: u8,
    /// The bytes of stack that are taken.
    pub stack: u32,
}

impl Carriers {
    pub fn for_args() -> Carriers {
        Carriers { ints: INT_ARGS, floats_used: 0, stack: 0 }
    }

    /// For the results of a call whose arguments take `stack` bytes.
    pub fn for_results(stack: u32) -> Carriers {
        Carriers { ints: INT_RESULTS, floats_used: 0, stack }
    }

    #[inline]
    pub fn next(&mut self, is_float: bool) -> Carrier {
        if is_float && self.floats_used < FLOAT_REGS {
            self.floats_used += 1;
            Carrier::Reg(Reg::xmm(self.floats_used - 1))
        } else if !is_float && let Some(&reg) = self.ints.split_off_first() {
            Carrier::Reg(reg)
        } else {
            Carrier::Stack(self.reserve(8, 8))
        }
    }

    pub fn next_int(&mut self) -> Carrier {
        self.next(false)
    }

    /// The type and the carrier of each word of `types`. A slice is two words.
    #[inline]
    pub fn assign(&mut self, types: &[Ty]) -> impl Iterator<Item = (Ty, Carrier)> {
        let (mut types, mut length) = (types.iter().copied(), None);
        std::iter::from_fn(move || {
            let ty = length
                .take()
                .or_else(|| types.next().inspect(|&ty| length = ty.is_slice().then_some(ty)))?;
            Some((ty, self.next(ty.is_float())))
        })
    }

    /// Whether there are registers for this many more words of each kind.
    pub fn has_room(&self, ints: usize, floats: usize) -> bool {
        ints <= self.ints.len() && floats <= usize::from(FLOAT_REGS - self.floats_used)
    }

    /// Takes some stack, and gives its offset.
    pub fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size.next_multiple_of(8);
        offset
    }
}

/// The bytes of stack that the arguments of `signature` take, and those that its results add.
pub(crate) fn stack_bytes(signature: &Signature) -> (u32, u32) {
    let taken = |mut carriers: Carriers, types| {
        carriers.assign(types).for_each(drop);
        carriers.stack
    };
    (
        taken(Carriers::for_args(), signature.params()),
        taken(Carriers::for_results(0), signature.results()),
    )
}
