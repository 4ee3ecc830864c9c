//! The bytes of vector instructions, and the choice between the SSE and the AVX encodings.
//!
//! An SSE instruction is slow while the upper half of any `ymm` register is in use. So a function
//! that uses those writes even its scalar float code with VEX prefixes, and clears the upper halves
//! before it lets any other code run. No value lives in them across a call.

use super::Assembler;
use super::format::{Opcode, Rm};
use crate::repr::*;
use crate::target::x64::packed::{F3, Form, PLAIN, Packed, WIDE, X3A, X38};
use crate::target::x64::registers::number;
use crate::target::x64::{Features, Inst};

const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];

/// Which registers a routine's floats and vectors are in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Xmm,
    Ymm,
}

impl Encoding {
    pub(super) fn of(lir: &Lir, machine: &Machine) -> Encoding {
        let is_long =
            |value: &Value| lir.nodes.get(*value).is_some_and(|it| it.width.bytes() > BLOCK_BYTES);
        let uses_ymm = lir.vector_bytes > BLOCK_BYTES
            && machine.insts.iter().any(|inst| inst.values.iter().any(is_long));
        if uses_ymm { Encoding::Ymm } else { Encoding::Xmm }
    }
}

fn opcode(code: u16, width: Width) -> Opcode {
    let escape = [0x0f, 0x0f38, 0x0f3a][usize::from((code & (X38 | X3A)) / X38)];
    let prefix = [0x66, 0, 0xf3][usize::from((code & (PLAIN | F3)) / PLAIN)];
    let plain = Opcode::plain(escape << 8 | u32::from(code as u8));
    plain.prefixed(prefix).wide_if(code & WIDE != 0).long_if(width.size() == Size::B256)
}

impl Assembler {
    /// A float instruction that writes only its `field`, or reads it, in the routine's encoding.
    #[inline]
    pub(super) fn sse(&mut self, opcode: Opcode, field: Reg, rm: Rm) {
        self.sse_with(opcode, field, Reg(0), rm);
    }

    /// The same for one that works in place on `to`.
    #[inline]
    pub(super) fn sse_in_place(&mut self, opcode: Opcode, to: Reg, rm: Rm) {
        self.sse_with(opcode, to, to, rm);
    }

    #[inline(never)]
    fn sse_with(&mut self, opcode: Opcode, field: Reg, source: Reg, rm: Rm) {
        match self.encoding {
            Encoding::Xmm => self.op(opcode, number(field), rm),
            Encoding::Ymm => self.vex(opcode, number(field), number(source), rm),
        }
    }

    pub(super) fn fill_with_ones(&mut self, reg: Reg, width: Width) {
        self.sse_in_place(opcode(0x76, width), reg, Rm::Reg(reg));
    }

    /// This comes before each call and return.
    pub(crate) fn clear_upper_halves(&mut self) {
        if self.encoding == Encoding::Ymm {
            self.raw(&VZEROUPPER);
        }
    }

    /// A vector instruction with any registers, from which a disassembler can tell its name.
    #[cfg(feature = "explain")]
    pub(crate) fn sample(&mut self, features: Features, packed: Packed, inst: &Inst) {
        self.packed(features, packed, inst, [Reg(0); 4], Rm::Reg(Reg(0)));
    }

    #[inline(never)]
    pub(super) fn packed(
        &mut self,
        features: Features,
        packed: Packed,
        inst: &Inst,
        [to, a, second, c]: [Reg; 4],
        b: Rm,
    ) {
        let (none, shifted) = (Reg(0), Rm::Reg(if features.avx2 { a } else { to }));
        let (field, source, rm) = match packed.form {
            Form::Binary | Form::Commuting | Form::Registers | Form::Blend => (number(to), a, b),
            Form::Unary | Form::FromRegister => (number(to), none, b),
            Form::Outward => (number(second), none, Rm::Reg(to)),
            Form::Fused => (number(to), c, b),
            Form::ShiftLeft => (6, to, shifted),
            Form::ShiftRight => (2, to, shifted),
            Form::ShiftRightSigned => (4, to, shifted),
        };
        let opcode = opcode(packed.code(), inst.width);
        if features.avx2 {
            self.vex(opcode, field, number(source), rm);
        } else {
            self.op(opcode, field, rm);
        }
        let mask = (packed.form == Form::Blend).then(|| number(c) << 4);
        mask.or(inst.immediate.map(|byte| byte as u8)).into_iter().for_each(|byte| self.byte(byte));
    }
}
