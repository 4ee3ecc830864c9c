//! What a backend reads from a sealed function without the checks of the public methods.

use super::{BlockId, Function, Inst, InstId, MemFlags, Signature, Ty};
use crate::graphs::Subtree;

/// The operands of an instruction that has a fixed number. The entries after those mean nothing.
#[inline(always)]
pub fn fixed_operands(inst: &Inst) -> [InstId; 3] {
    inst.words
}

/// The words of a `const` that is an `i128`, a vector or a mask.
#[inline]
pub fn wide_constant<'a>(function: &'a Function, inst: &Inst) -> &'a [u64] {
    function.body.wide_constant(inst)
}

/// How many words hold a `ty` in a call between Rust and an engine.
#[inline]
pub fn words_of(ty: Ty) -> usize {
    ty.words()
}

/// The bits of any other `const`, extended with zeros.
#[inline(always)]
pub fn constant_bits(inst: &Inst) -> u64 {
    inst.ty.wrap(inst.bits())
}

/// The signature of a `call_indirect`, a `tail_call_indirect` or a `try_call_indirect`.
#[inline]
pub fn indirect_signature(function: &Function, call: InstId) -> &Signature {
    &function.body.signatures[function.inst(call).immediate() as usize]
}

/// The flags of an access once it is inlined. A promise holds only for a run of its own function.
#[inline]
pub fn without_promises(flags: MemFlags) -> MemFlags {
    flags.without_promises()
}

/// What `block` dominates, in the tree that the seal found.
#[inline]
pub fn subtree(function: &Function, block: BlockId) -> Subtree {
    function.blocks[block.index()].subtree
}

/// Whether two instructions have the same [`location`](Function::location) and message.
#[inline]
pub fn same_location(function: &Function, a: InstId, b: InstId) -> bool {
    (function.site(a).identity() == function.site(b).identity()
        || function.location(a) == function.location(b))
        && (function.body.names.is_empty() || function.trap_message(a) == function.trap_message(b))
}
