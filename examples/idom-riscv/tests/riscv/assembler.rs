//! Assembles RV64IM. Addresses are relative to `pc`, so the code runs wherever it is loaded.

use crate::executable::{Executable, REPORTS, TEXT};

pub type Register = u32;

pub const ZERO: Register = 0;
pub const RA: Register = 1;
pub const SP: Register = 2;
pub const T0: Register = 5;
pub const T1: Register = 6;
pub const T2: Register = 7;
pub const S0: Register = 8;
pub const S1: Register = 9;
pub const A0: Register = 10;
pub const A1: Register = 11;
pub const A2: Register = 12;
pub const A7: Register = 17;
/// Where the next word is reported.
pub const CURSOR: Register = 31;

pub const BEQ: u32 = 0;
pub const BNE: u32 = 1;
pub const BYTE: u32 = 0;
pub const WORD: u32 = 2;
pub const DOUBLE: u32 = 3;
pub const FENCE_I: u32 = 0x100f;

pub struct Code {
    pub words: Vec<u32>,
}

impl Code {
    pub fn new() -> Code {
        let mut code = Code { words: Vec::new() };
        code.la(CURSOR, REPORTS);
        code
    }

    pub fn pc(&self) -> u64 {
        TEXT + 4 * self.words.len() as u64
    }

    pub fn word(&mut self, word: u32) -> &mut Code {
        self.words.push(word);
        self
    }

    /// `bits` has the opcode, `funct3` and `funct7`.
    pub fn r(&mut self, bits: u32, rd: Register, rs1: Register, rs2: Register) -> &mut Code {
        self.word(bits | rd << 7 | rs1 << 15 | rs2 << 20)
    }

    pub fn i(&mut self, bits: u32, rd: Register, rs1: Register, immediate: i32) -> &mut Code {
        self.r(bits | (immediate as u32) << 20, rd, rs1, 0)
    }

    pub fn add(&mut self, rd: Register, rs1: Register, rs2: Register) -> &mut Code {
        self.r(0x33, rd, rs1, rs2)
    }

    pub fn addi(&mut self, rd: Register, rs1: Register, immediate: i32) -> &mut Code {
        self.i(0x13, rd, rs1, immediate)
    }

    pub fn li(&mut self, rd: Register, value: u64) -> &mut Code {
        let low = (value as i64) << 52 >> 52;
        match (value as i64).wrapping_sub(low) >> 12 {
            0 => self.addi(rd, ZERO, low as i32),
            high => self.li(rd, high as u64).i(0x1013, rd, rd, 12).addi(rd, rd, low as i32),
        }
    }

    pub fn la(&mut self, rd: Register, address: u64) -> &mut Code {
        let distance = address.wrapping_sub(self.pc()) as u32;
        let upper = distance.wrapping_add(0x800) & !0xfff;
        self.r(0x17 | upper, rd, 0, 0).addi(rd, rd, distance as i32)
    }

    pub fn load(&mut self, funct3: u32, rd: Register, base: Register, offset: i32) -> &mut Code {
        self.i(0x03 | funct3 << 12, rd, base, offset)
    }

    pub fn store(&mut self, funct3: u32, rs2: Register, base: Register, offset: i32) -> &mut Code {
        let offset = offset as u32;
        self.r(0x23 | funct3 << 12 | offset >> 5 << 25, offset & 31, base, rs2)
    }

    pub fn branch(&mut self, funct3: u32, rs1: Register, rs2: Register, to: u64) -> &mut Code {
        let by = to.wrapping_sub(self.pc()) as u32;
        let high = (by >> 12 & 1) << 6 | by >> 5 & 63;
        self.r(0x63 | funct3 << 12 | high << 25, by & 30 | by >> 11 & 1, rs1, rs2)
    }

    pub fn jal(&mut self, rd: Register, to: u64) -> &mut Code {
        let by = to.wrapping_sub(self.pc()) as u32;
        let bits = (by >> 20 & 1) << 31 | (by & 0x7fe) << 20 | (by >> 11 & 1) << 20 | by & 0xff000;
        self.r(0x6f | bits, rd, 0, 0)
    }

    pub fn jalr(&mut self, rd: Register, rs1: Register, offset: i32) -> &mut Code {
        self.i(0x67, rd, rs1, offset)
    }

    pub fn ret(&mut self) -> &mut Code {
        self.jalr(ZERO, RA, 0)
    }

    /// Assembles `jump`, with the address of what follows `body`, and then `body`.
    pub fn over(
        &mut self,
        jump: impl FnOnce(&mut Code, u64) -> &mut Code,
        body: impl FnOnce(&mut Code),
    ) -> &mut Code {
        let at = self.words.len();
        body(self.word(0));
        let (end, rest) = (self.pc(), self.words.split_off(at));
        jump(self, end).words.extend(&rest[1..]);
        self
    }

    /// Assembles `body` out of line, and gives its address.
    pub fn function(&mut self, body: impl FnOnce(&mut Code)) -> u64 {
        let start = self.pc() + 4;
        self.over(|code, end| code.jal(ZERO, end), body);
        start
    }

    pub fn repeat(
        &mut self,
        counter: Register,
        trips: u64,
        body: impl FnOnce(&mut Code),
    ) -> &mut Code {
        let top = self.li(counter, trips).pc();
        body(self);
        let after = self.addi(counter, counter, -1).pc() + 8;
        self.branch(BEQ, counter, ZERO, after).jal(ZERO, top)
    }

    pub fn system_call(&mut self, number: u64) -> &mut Code {
        self.li(A7, number).word(0x73)
    }

    pub fn report(&mut self, register: Register) -> &mut Code {
        self.store(DOUBLE, register, CURSOR, 0).addi(CURSOR, CURSOR, 8)
    }

    /// Ends the program by writing what was reported.
    pub fn finish(&mut self, data: &[u64]) -> Executable {
        self.li(A0, 1).la(A1, REPORTS).r(0x4000_0033, A2, CURSOR, A1).system_call(64);
        Executable::new(self.li(A0, 0).system_call(93), data)
    }
}
