//! What the shared stages need from a machine, and one folder for each machine that provides it.

#[cfg(aarch64)]
pub(crate) mod aarch64;
#[cfg(test)]
mod filetests;
mod triple;
#[cfg(x64)]
pub(crate) mod x64;

pub use triple::Triple;
pub(crate) use triple::{Architecture, System};

#[cfg(feature = "explain")]
use crate::explain::Operands;
use crate::pipeline::emit::{Assembler, Emitter, Label, Search};
use crate::pipeline::select::Selector;
use crate::repr::*;
use idom_builder::Signature;
use std::fmt::Debug;

// The target whose code can run here, or x86-64 on a host that has no native code.
#[cfg(all(native, target_arch = "aarch64"))]
pub(crate) use aarch64::{self as host, Aarch64 as Host};
#[cfg(not(all(native, target_arch = "aarch64")))]
pub(crate) use x64::{self as host, X64 as Host};

pub(crate) const HOST_SYSTEM: System = Triple::HOST.system();

pub(crate) trait Target: Jumps + Default + 'static {
    /// The optional instruction sets. The default is none.
    type Features: Copy + Debug + Default + Send + Sync;
    /// What an instruction does, apart from its operands.
    type Inst: Copy + Debug + Send;

    type Frame: Default;
    /// How one routine's instructions are written, where there is a choice.
    type Encoding: Copy + Debug + Default + Send;
    #[cfg(any(test, feature = "disassemble"))]
    type Printer: crate::disassemble::Printer;

    const REGISTERS: Registers;
    /// The fewest registers that selection can do with. Tests allocate only these.
    const FEW_REGISTERS: RegSet;
    /// Holds the address in an indirect call.
    const CALLEE: Reg;
    /// The instruction that defines the function's parameters, and does nothing.
    const ENTRY: Self::Inst;

    #[cfg(feature = "object")]
    const ELF: crate::object::Elf<Self>;

    fn conventions(system: System) -> Conventions;

    /// Those of this CPU, if it can run our code at all.
    fn host_features() -> Option<Self::Features>;

    fn abilities(features: Self::Features) -> Abilities;

    /// If calls made with `features` might not reach across `bytes` of functions and the routines
    /// that follow them, the features to compile those again with.
    fn features_to_reach(features: Self::Features, bytes: usize) -> Option<Self::Features>;

    /// Selects a block's terminator, and then whatever must come directly before it.
    fn select_exit(selector: &mut Selector<'_, Self>, exit: Exit);
    /// Selects the instructions that compute `value`, the last first.
    fn select_node(selector: &mut Selector<'_, Self>, value: Value, node: &Node);

    /// A selected instruction as text, without its result. `operands` has the text of each.
    #[cfg(feature = "explain")]
    fn describe(inst: &Self::Inst, features: Self::Features, operands: &Operands) -> String;

    /// Whether `inst` reads or writes the frame other than through the allocator's slots.
    fn uses_frame(inst: &Self::Inst) -> bool;
    /// Lays out the frame of a function that is called under `convention`.
    fn begin(emitter: &mut Emitter<'_, Self>, convention: &Convention, checks_stack: bool);
    /// Opens the frame. It keeps every register that can hold a value.
    fn prologue(emitter: &mut Emitter<'_, Self>);
    /// Notes the shape of the frame afresh, since it has just become open or closed without any code.
    fn note_frame(emitter: &mut Emitter<'_, Self>);
    /// The frame as it is here, during a call whose callee pops `popped` bytes.
    fn frame_shape(emitter: &Emitter<'_, Self>, popped: u32) -> FrameShape;
    fn encode(emitter: &mut Emitter<'_, Self>, inst: &Self::Inst, operands: &machine::Inst);
    /// Writes what `encode` left to `Emitter::take_cold_path`.
    fn encode_cold(emitter: &mut Emitter<'_, Self>, inst: &Self::Inst, operands: &machine::Inst);
    /// A move on an edge has no instruction that it comes `before`.
    fn encode_move(emitter: &mut Emitter<'_, Self>, step: Move, before: Option<&Self::Inst>);
    /// Sets the flags from the register of a switch's key, or of its high word, and a constant.
    fn compare_key(emitter: &mut Emitter<'_, Self>, search: Search, reg: Reg, key: u64);

    /// What a jump tests to find whether the two were so related.
    fn condition(relation: Cond) -> Self::Cond;

    /// Jumps by `table`, which has entries from the first of `keys` to the last, or else to the default.
    fn jump_by_table(emitter: &mut Emitter<'_, Self>, search: Search, table: Label, keys: [u64; 2]);

    fn call_trap_exit(emitter: &mut Emitter<'_, Self>);

    /// The routine by which Rust calls a function of `signature`. It is
    /// `fn(context, words, function) -> bool`, and gives whether the call trapped.
    fn entry(asm: &mut Assembler<Self>, signature: &Signature, conventions: &Conventions);
    /// The routine that trap stubs call. It calls `Symbol::Raise` with the context and the address of its
    /// own return address. It jumps to the handler that this gives, or for 0 returns from the entry.
    fn trap_exit(asm: &mut Assembler<Self>, conventions: &Conventions);
    /// A jump to anywhere, which may destroy a register that the caller saves.
    #[cfg(native)]
    fn jump_far(asm: &mut Assembler<Self>, address: u64);
}

/// What is written only once all offsets are known: jumps, padding and references.
pub(crate) trait Jumps: Sized + Debug {
    /// What a conditional jump tests.
    type Cond: Copy + Debug + Send;

    /// Fills the room between functions, and faults if it runs.
    const FILLER: u8;

    fn negate(cond: Self::Cond) -> Self::Cond;
    /// The bytes of a jump that skips `span` bytes, which for a jump backwards is negative.
    fn jump_size(cond: Option<Self::Cond>, span: i32) -> u8;
    /// Appends a jump of `size` bytes, to `distance` bytes from its own start.
    fn write_jump(cond: Option<Self::Cond>, size: u8, distance: i32, code: &mut Vec<u8>);
    /// Appends `size` bytes that do nothing.
    fn write_padding(size: usize, code: &mut Vec<u8>);
    /// Makes the reference at `offset` lead to the offset `target`.
    fn resolve(code: &mut [u8], offset: u32, target: u32);
    /// If the reference at `offset` is a call or a jump by the address at the offset `word`, makes it
    /// a direct one to the offset `target` where that is in range, and otherwise an indirect one.
    #[cfg(native)]
    fn relax(code: &mut [u8], offset: u32, word: u32, target: isize);
}

/// A Rust function that generated code calls on a cold path, through the host's `preserving`.
#[cfg(native)]
pub(crate) trait ColdRoutine {
    /// What the context register points at.
    type Context;

    /// # Safety
    /// The context must hold the routine's arguments.
    unsafe extern "C" fn run(context: &mut Self::Context);
}
