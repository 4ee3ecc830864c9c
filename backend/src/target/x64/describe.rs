//! A selected instruction as text, for `explain`.

use super::decode::Intel;
use super::packed::Packed;
use super::{Features, INDEX, Inst, Op, Second, X64};
use crate::disassemble::Printer;
use crate::explain::{Operands, lower_case};
use crate::pipeline::emit::Assembler;
use crate::repr::*;

pub(super) fn describe(inst: &Inst, features: Features, operands: &Operands) -> String {
    let width = lower_case(inst.width);
    let name = match inst.op {
        Op::Packed(packed) => mnemonic(packed, inst, features),
        Op::ZeroExtend(size) if matches!(inst.second, Second::Memory | Second::Area(_)) => {
            format!("load.{}", lower_case(size))
        }
        Op::Alu(alu) => format!("{}.{width}", lower_case(alu)),
        Op::Set(_) | Op::TrapIf(_) | Op::Branch(_) | Op::Switch | Op::Jump | Op::Trap => {
            lower_case(inst.op)
        }
        Op::Cmp(_) | Op::Test(_) | Op::Store(_) | Op::Update(..) | Op::Locked(..) => {
            lower_case(inst.op)
        }
        Op::Fence | Op::TestInterrupt | Op::Keep | Op::FillEntry => lower_case(inst.op),
        op => format!("{}.{width}", lower_case(op)),
    };
    let (second, third) = match inst.second {
        Second::Absent | Second::Value => (operands[SECOND].clone(), operands[THIRD].clone()),
        Second::Memory => (Some(address(inst, operands[SECOND].clone(), operands)), None),
        Second::Area(area) => (Some(address(inst, Some(lower_case(area)), operands)), None),
        Second::Literal | Second::Vector => (Some("[constant]".into()), operands[THIRD].clone()),
        mask => (Some(format!("[{}_mask]", lower_case(mask))), None),
    };
    let names_trap = matches!(inst.op, Op::TrapIf(_) | Op::Trap | Op::FillEntry);
    let immediate = inst.immediate.filter(|_| !names_trap).map(|number| number.to_string());
    let mut all = [operands[FIRST].clone(), second, third, immediate];
    if matches!(inst.op, Op::Store(_) | Op::FloatStore | Op::Update(..) | Op::Locked(..)) {
        all.swap(0, 1);
    }
    format!("{name} {}", all.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn address(inst: &Inst, base: Option<String>, operands: &Operands) -> String {
    let index = operands[INDEX].as_ref().map(|index| match inst.scale {
        0 => index.clone(),
        scale => format!("{index}*{}", 1 << scale),
    });
    let sum = base.into_iter().chain(index).collect::<Vec<_>>().join(" + ");
    match inst.displacement {
        0 => format!("[{sum}]"),
        offset @ 1.. => format!("[{sum} + {offset}]"),
        offset => format!("[{sum} - {}]", offset.unsigned_abs()),
    }
}

/// Only the disassembler knows the names of vector instructions.
fn mnemonic(packed: Packed, inst: &Inst, features: Features) -> String {
    let (mut asm, mut image) = (Assembler::<X64>::default(), Image::default());
    asm.routine(Routine::Runtime(""), &mut image, |asm| asm.sample(features, packed, inst));
    let (_, text) = Intel::new(Default::default()).instructions(&image.code, 0).swap_remove(0);
    text.split(' ').next().unwrap_or_default().to_owned()
}
