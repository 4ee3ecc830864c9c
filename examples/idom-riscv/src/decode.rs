//! Decodes RV64IM. The fields have the names that the RISC-V manual gives them.

use crate::register::{Register, Registers};
use idom::{Op, Ty};

/// The size of every instruction.
pub const INST_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub enum Inst {
    Constant { rd: Register, value: u64 }, // `lui` and `auipc`
    Compute { operation: Operation, ty: Ty, rd: Register, rs1: Register, second: Operand },
    Load { rd: Register, access: Access, extension: Op },
    Store { rs2: Register, access: Access },
    Branch { test: Op, rs1: Register, rs2: Register, target: u64 },
    Jump { rd: Register, target: Target }, // `jal` and `jalr`
    Ecall,
    FenceI,
    Illegal, // `ebreak`, and whatever is not RV64IM
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// One that has the same meaning in the IR.
    Plain(Op),
    SetIf(Op),
    Divide(Op),
    Remainder(Op),
    MulHighSignedUnsigned,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Immediate(i64),
}

#[derive(Clone, Copy)]
pub enum Target {
    Direct(u64),
    Indirect { rs1: Register, offset: i64 },
}

#[derive(Clone, Copy)]
pub struct Access {
    pub direction: Direction,
    pub base: Register,
    pub offset: i64,
    pub bytes: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

impl Access {
    pub fn has_same_base(self, other: Access) -> bool {
        (self.direction, self.base) == (other.direction, other.base)
    }
}

impl Inst {
    pub fn reads(self) -> Registers {
        let of = Registers::of;
        match self {
            Inst::Compute { rs1, second: Operand::Register(rs2), .. }
            | Inst::Store { rs2, access: Access { base: rs1, .. } }
            | Inst::Branch { rs1, rs2, .. } => of(rs1) | of(rs2),
            Inst::Compute { rs1, .. }
            | Inst::Load { access: Access { base: rs1, .. }, .. }
            | Inst::Jump { target: Target::Indirect { rs1, .. }, .. } => of(rs1),
            _ => Registers::NONE,
        }
    }

    pub fn writes(self) -> Registers {
        match self {
            Inst::Constant { rd, .. }
            | Inst::Compute { rd, .. }
            | Inst::Load { rd, .. }
            | Inst::Jump { rd, .. } => Registers::of(rd),
            _ => Registers::NONE,
        }
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Inst::Load { access, .. } | Inst::Store { access, .. } => Some(access),
            _ => None,
        }
    }

    /// Whether other code runs next, which may read and write any register.
    pub fn leaves(self) -> bool {
        matches!(self, Inst::Jump { .. } | Inst::Ecall | Inst::FenceI)
    }
}

const ECALL: u32 = 0x0000_0073;
pub const EBREAK: u32 = 0x0010_0073;

/// The instruction `word`, which is at `pc`.
pub fn decode(word: u32, pc: u64) -> Inst {
    try_decode(word, pc).unwrap_or(Inst::Illegal)
}

fn try_decode(word: u32, pc: u64) -> Option<Inst> {
    let bits = |high: u32, low: u32| i64::from(word << (31 - high) >> (31 - high + low));
    let sign = i64::from(word as i32 >> 31);
    let [rd, rs1, rs2] = [7, 15, 20].map(|low| Register::from_bits(word >> low));
    let (opcode, funct3, funct7) = (bits(6, 0), bits(14, 12), bits(31, 25));
    let (immediate, upper) = (sign << 11 | bits(30, 20), sign << 31 | bits(30, 12) << 12);
    let access =
        |direction, offset| Access { direction, base: rs1, offset, bytes: 1 << (funct3 & 3) };
    // The W forms compute in 32 bits.
    let ty = if opcode & 8 == 0 { Ty::I64 } else { Ty::I32 };
    Some(match (opcode, funct3) {
        (0x37, _) => Inst::Constant { rd, value: upper as u64 },
        (0x17, _) => Inst::Constant { rd, value: pc.wrapping_add_signed(upper) },
        (0x6f, _) => {
            let offset = sign << 20 | bits(19, 12) << 12 | bits(20, 20) << 11 | bits(30, 21) << 1;
            Inst::Jump { rd, target: Target::Direct(pc.wrapping_add_signed(offset)) }
        }
        (0x67, 0) => Inst::Jump { rd, target: Target::Indirect { rs1, offset: immediate } },
        (0x63, _) => {
            let offset = sign << 12 | bits(7, 7) << 11 | bits(30, 25) << 5 | bits(11, 8) << 1;
            Inst::Branch { test: test(funct3)?, rs1, rs2, target: pc.wrapping_add_signed(offset) }
        }
        (0x03, 0..=6) => {
            let extension = if funct3 < 4 { Op::SignExtend } else { Op::ZeroExtend };
            Inst::Load { rd, access: access(Direction::Load, immediate), extension }
        }
        (0x23, 0..=3) => {
            let offset = sign << 11 | bits(30, 25) << 5 | bits(11, 7);
            Inst::Store { rs2, access: access(Direction::Store, offset) }
        }
        (0x13 | 0x1b, _) => {
            let funct7 = match funct3 {
                // The count of a 64-bit shift takes the lowest bit of `funct7`.
                1 | 5 if ty == Ty::I64 => funct7 & !1,
                1 | 5 if funct7 == MULTIPLY => return None,
                1 | 5 => funct7,
                _ => 0,
            };
            let operation = operation(funct7, funct3, ty)?;
            Inst::Compute { operation, ty, rd, rs1, second: Operand::Immediate(immediate) }
        }
        (0x33 | 0x3b, _) => {
            let operation = operation(funct7, funct3, ty)?;
            Inst::Compute { operation, ty, rd, rs1, second: Operand::Register(rs2) }
        }
        // With one thread, a `fence` has nothing to order.
        (0x0f, 0) => Inst::Constant { rd: Register::ZERO, value: 0 },
        (0x0f, 1) => Inst::FenceI,
        _ if word == ECALL => Inst::Ecall,
        _ => return None,
    })
}

fn test(funct3: i64) -> Option<Op> {
    Some(match funct3 {
        0 => Op::Eq,
        1 => Op::Ne,
        4 => Op::SLt,
        5 => Op::SGe,
        6 => Op::ULt,
        7 => Op::UGe,
        _ => return None,
    })
}

/// The `funct7` of the M extension.
const MULTIPLY: i64 = 1;

fn operation(funct7: i64, funct3: i64, ty: Ty) -> Option<Operation> {
    use Operation::*;
    Some(match (funct7, funct3) {
        (0, 0) => Plain(Op::Add),
        (0x20, 0) => Plain(Op::Sub),
        (0, 1) => Plain(Op::Shl),
        (0, 5) => Plain(Op::UShr),
        (0x20, 5) => Plain(Op::SShr),
        (MULTIPLY, 0) => Plain(Op::Mul),
        (MULTIPLY, 4) => Divide(Op::SDiv),
        (MULTIPLY, 5) => Divide(Op::UDiv),
        (MULTIPLY, 6) => Remainder(Op::SRem),
        (MULTIPLY, 7) => Remainder(Op::URem),
        // The rest have no W form.
        _ if ty == Ty::I32 => return None,
        (0, 2) => SetIf(Op::SLt),
        (0, 3) => SetIf(Op::ULt),
        (0, 4) => Plain(Op::Xor),
        (0, 6) => Plain(Op::Or),
        (0, 7) => Plain(Op::And),
        (MULTIPLY, 1) => Plain(Op::SMulHigh),
        (MULTIPLY, 2) => MulHighSignedUnsigned,
        (MULTIPLY, 3) => Plain(Op::UMulHigh),
        _ => return None,
    })
}
