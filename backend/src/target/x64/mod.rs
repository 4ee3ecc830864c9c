//! x86-64. The baseline is x86-64-v2, and `features` lists what else is used where a CPU has it.

mod cond;
pub(crate) mod conventions;
#[cfg(any(test, feature = "disassemble"))]
mod decode;
#[cfg(feature = "explain")]
mod describe;
mod encode;
mod features;
mod inst;
#[cfg(feature = "object")]
mod object;
mod packed;
#[cfg(all(native, target_arch = "x86_64"))]
pub(crate) mod preserve;
mod registers;
mod roles;
mod select;
#[cfg(any(test, all(native, windows)))]
pub(crate) mod unwind;

pub(crate) use features::Features;

use super::{System, Target};
use crate::pipeline::emit::{Assembler, Emitter, Label, Search};
use crate::pipeline::select::Selector;
use crate::repr::*;
use cond::Cond;
use encode::{Encoding, Flags, Frame, entry};
use idom_builder::Signature;
use inst::{Alu, INDEX, Inst, Op, Second, Sse};

#[derive(Debug, Default)]
pub(crate) struct X64;

impl Target for X64 {
    type Features = Features;
    type Inst = Inst;
    type Frame = Frame;
    type Encoding = Encoding;
    #[cfg(any(test, feature = "disassemble"))]
    type Printer = decode::Intel;

    const REGISTERS: Registers = registers::REGISTERS;
    const FEW_REGISTERS: RegSet = registers::FEW;
    const CALLEE: Reg = registers::CALLEE;
    const ENTRY: Inst = Inst::new(Op::Entry, Width::I64);

    #[cfg(feature = "object")]
    const ELF: crate::object::Elf<X64> = object::ELF;

    fn conventions(system: System) -> Conventions {
        conventions::of(system)
    }

    fn host_features() -> Option<Features> {
        Features::of_host()
    }

    fn abilities(features: Features) -> Abilities {
        packed::abilities(features)
    }

    fn features_to_reach(_: Features, _: usize) -> Option<Features> {
        None
    }

    fn select_exit(selector: &mut Selector<'_, X64>, exit: Exit) {
        selector.exit(exit);
    }

    fn select_node(selector: &mut Selector<'_, X64>, value: Value, node: &Node) {
        selector.node(value, node);
    }

    #[cfg(feature = "explain")]
    fn describe(inst: &Inst, features: Features, operands: &crate::explain::Operands) -> String {
        describe::describe(inst, features, operands)
    }

    fn uses_frame(inst: &Inst) -> bool {
        matches!(inst.second, Second::Area(area) if area.needs_frame(inst.displacement))
    }

    fn begin(emitter: &mut Emitter<'_, X64>, convention: &Convention, checks_stack: bool) {
        emitter.begin(convention, checks_stack);
    }

    fn prologue(emitter: &mut Emitter<'_, X64>) {
        emitter.prologue();
    }

    fn note_frame(emitter: &mut Emitter<'_, X64>) {
        emitter.note_frame();
    }

    fn frame_shape(emitter: &Emitter<'_, X64>, popped: u32) -> FrameShape {
        emitter.frame_shape(popped)
    }

    fn encode(emitter: &mut Emitter<'_, X64>, inst: &Inst, operands: &machine::Inst) {
        emitter.inst(inst, operands);
    }

    fn encode_cold(emitter: &mut Emitter<'_, X64>, inst: &Inst, operands: &machine::Inst) {
        emitter.fill_entry(inst, operands);
    }

    fn encode_move(emitter: &mut Emitter<'_, X64>, step: Move, before: Option<&Inst>) {
        let keeps_flags = before.is_some_and(Inst::reads_flags);
        emitter.step(step, if keeps_flags { Flags::Keep } else { Flags::Free });
    }

    fn compare_key(emitter: &mut Emitter<'_, X64>, search: Search, reg: Reg, key: u64) {
        emitter.with_key(Alu::Cmp, reg, key, search.scratch[1]);
    }

    fn condition(relation: ops::Cond) -> Cond {
        Cond::of(relation)
    }

    fn jump_by_table(emitter: &mut Emitter<'_, X64>, search: Search, table: Label, keys: [u64; 2]) {
        emitter.jump_by_table(search, table, keys);
    }

    fn call_trap_exit(emitter: &mut Emitter<'_, X64>) {
        emitter.asm.clear_upper_halves();
        emitter.asm.call(Symbol::TrapExit);
    }

    fn entry(asm: &mut Assembler<X64>, signature: &Signature, conventions: &Conventions) {
        entry::entry(asm, signature, conventions);
    }

    fn trap_exit(asm: &mut Assembler<X64>, conventions: &Conventions) {
        entry::trap_exit(asm, conventions);
    }

    #[cfg(native)]
    fn jump_far(asm: &mut Assembler<X64>, address: u64) {
        entry::jump_far(asm, address);
    }
}

#[cfg(test)]
mod tests;
