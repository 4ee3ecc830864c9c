//! AArch64. The baseline is Armv8.0-A, and `features` lists what else is used where a CPU has it.

mod cond;
mod conventions;
#[cfg(any(test, feature = "disassemble"))]
mod decode;
#[cfg(feature = "explain")]
mod describe;
mod encode;
mod features;
mod immediates;
mod inst;
mod neon;
#[cfg(feature = "object")]
mod object;
#[cfg(all(native, target_arch = "aarch64"))]
pub(crate) mod preserve;
mod registers;
mod select;
mod word;

use super::{System, Target};
use crate::pipeline::emit::{Assembler, Emitter, Label, Search};
use crate::pipeline::select::Selector;
use crate::repr::*;
use cond::{Cond, Short};
use encode::{Encoding, Frame, entry};
use features::Features;
use idom_builder::Signature;
use inst::{Inst, Op};

/// A `bl` reaches 128 MiB. What it calls may follow the functions, and be four times their size.
const MAX_NEAR_CODE: usize = 24 << 20;

#[derive(Debug, Default)]
pub(crate) struct Aarch64;

impl Target for Aarch64 {
    type Features = Features;
    type Inst = Inst;
    type Frame = Frame;
    type Encoding = Encoding;
    #[cfg(any(test, feature = "disassemble"))]
    type Printer = decode::Decoder;

    const REGISTERS: Registers = registers::REGISTERS;
    const FEW_REGISTERS: RegSet = registers::FEW;
    const CALLEE: Reg = registers::CALLEE;
    const ENTRY: Inst = Inst::bare(Op::Nothing);
    #[cfg(feature = "object")]
    const ELF: crate::object::Elf<Aarch64> = object::ELF;

    fn conventions(system: System) -> Conventions {
        conventions::of(system)
    }

    fn host_features() -> Option<Features> {
        Features::of_host()
    }

    fn abilities(_: Features) -> Abilities {
        Abilities { vector_bytes: BLOCK_BYTES, has: neon::has }
    }

    fn features_to_reach(features: Features, bytes: usize) -> Option<Features> {
        (bytes > MAX_NEAR_CODE).then_some(Features { far_calls: true, ..features })
    }

    fn select_exit(selector: &mut Selector<'_, Aarch64>, exit: Exit) {
        selector.exit(exit);
    }

    fn select_node(selector: &mut Selector<'_, Aarch64>, value: Value, node: &Node) {
        selector.node(value, node);
    }

    #[cfg(feature = "explain")]
    fn describe(inst: &Inst, _: Features, operands: &crate::explain::Operands) -> String {
        describe::describe(inst, operands)
    }

    fn uses_frame(inst: &Inst) -> bool {
        matches!(inst.op, Op::Access { area: Some(area), .. } if area.needs_frame(inst.immediate))
    }

    fn begin(emitter: &mut Emitter<'_, Aarch64>, convention: &Convention, checks_stack: bool) {
        emitter.begin(convention, checks_stack);
    }

    fn prologue(emitter: &mut Emitter<'_, Aarch64>) {
        emitter.prologue();
    }

    fn note_frame(emitter: &mut Emitter<'_, Aarch64>) {
        emitter.note_frame();
    }

    fn frame_shape(emitter: &Emitter<'_, Aarch64>, popped: u32) -> FrameShape {
        emitter.frame_shape(popped)
    }

    fn encode(emitter: &mut Emitter<'_, Aarch64>, inst: &Inst, operands: &machine::Inst) {
        emitter.inst(inst, operands);
    }

    fn encode_cold(emitter: &mut Emitter<'_, Aarch64>, inst: &Inst, operands: &machine::Inst) {
        emitter.fill_entry(inst, operands);
    }

    fn encode_move(emitter: &mut Emitter<'_, Aarch64>, step: Move, _: Option<&Inst>) {
        emitter.step(step);
    }

    fn compare_key(emitter: &mut Emitter<'_, Aarch64>, _: Search, reg: Reg, key: u64) {
        emitter.asm.compare(reg, key);
    }

    fn condition(relation: ops::Cond) -> Short {
        Short::If(Cond::of(relation))
    }

    fn jump_by_table(
        emitter: &mut Emitter<'_, Self>,
        search: Search,
        table: Label,
        keys: [u64; 2],
    ) {
        emitter.asm.jump_by_table(search, table, keys);
    }

    fn call_trap_exit(emitter: &mut Emitter<'_, Aarch64>) {
        emitter.call_trap_exit();
    }

    fn entry(asm: &mut Assembler<Aarch64>, signature: &Signature, conventions: &Conventions) {
        entry::entry(asm, signature, conventions);
    }

    fn trap_exit(asm: &mut Assembler<Aarch64>, conventions: &Conventions) {
        entry::trap_exit(asm, conventions);
    }

    #[cfg(native)]
    fn jump_far(asm: &mut Assembler<Aarch64>, address: u64) {
        asm.constant(registers::SCRATCH, address);
        asm.word(word::BR.n(registers::SCRATCH));
    }
}

#[cfg(test)]
mod tests;
