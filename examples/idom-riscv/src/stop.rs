//! Why translated code stops. Each reason reaches `run` as a trap, which also empties the host's stack.

use crate::decode::{Direction, EBREAK, INST_BYTES};
use crate::memory::AddressSpace;
use crate::register::{Cpu, Register};
use crate::text::Text;
use idom::{Trap, TrapKind};
use std::error::Error;
use std::fmt;

#[derive(Clone, Debug)]
pub enum Stop {
    Exit(u8),
    /// The `brk` at `pc` has moved the heap's end past the addresses that translated code allows.
    Grow {
        pc: u64,
        end: u64,
    },
    /// The instruction at `pc` says that code may have changed, and leaves this value in `a0`.
    Refetch {
        pc: u64,
        a0: u64,
    },
    Fault(String),
}

/// The traps that translated code raises itself, after it fills `Cpu::trap_pc`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    BadAccess,
    StackOverflow,
    Illegal,
    FenceI,
}

impl Cause {
    const ALL: [Cause; 4] = [Cause::BadAccess, Cause::StackOverflow, Cause::Illegal, Cause::FenceI];

    pub fn kind(self) -> TrapKind {
        TrapKind::User(self as u16)
    }
}

impl Stop {
    pub fn fault(pc: u64, what: impl fmt::Display) -> Stop {
        Stop::Fault(format!("pc {pc:#x}: {what}"))
    }

    /// For a jump to `pc`, where `Text` has no instruction.
    pub fn no_code(pc: u64) -> Stop {
        match pc % INST_BYTES {
            0 => Stop::fault(pc, "there is no code at this address"),
            _ => Stop::fault(pc, "the address of an instruction must be a multiple of 4"),
        }
    }

    pub fn of(trap: &Trap, text: &Text, space: &AddressSpace, cpu: &Cpu) -> Stop {
        let (pc, a0) = (cpu.trap_pc, cpu.registers[Register::A0.number()]);
        match Cause::ALL.into_iter().find(|cause| cause.kind() == trap.kind()) {
            Some(Cause::BadAccess) => bad_access(text, space, pc, cpu.trap_base),
            Some(Cause::StackOverflow) => Some(Stop::fault(pc, "stack overflow")),
            Some(Cause::Illegal) => text.word(pc).map(|word| match word {
                EBREAK => Stop::fault(pc, "breakpoint"),
                _ => Stop::fault(pc, format!("unknown instruction {word:#010x}")),
            }),
            Some(Cause::FenceI) => Some(Stop::Refetch { pc, a0 }),
            None => trap.source().and_then(|source| source.downcast_ref().cloned()),
        }
        .unwrap_or_else(|| Stop::Fault(trap.to_string()))
    }
}

/// Finds the first bad access among those that share the check at `pc`.
fn bad_access(text: &Text, space: &AddressSpace, pc: u64, base: u64) -> Option<Stop> {
    let first = text.inst(pc)?.access()?;
    let mut insts = (pc..).step_by(INST_BYTES as usize).map_while(|pc| Some((pc, text.inst(pc)?)));
    insts.find_map(|(pc, inst)| {
        let access = inst.access().filter(|access| access.has_same_base(first))?;
        let (address, bytes) = (base.wrapping_add_signed(access.offset), access.bytes.into());
        let allows = |direction| space.indices(direction, address, bytes).is_some();
        let what = match access.direction {
            direction if allows(direction) => return None,
            Direction::Load => "load from unmapped",
            Direction::Store if allows(Direction::Load) => "store to read-only",
            Direction::Store => "store to unmapped",
        };
        Some(Stop::fault(pc, format!("{bytes}-byte {what} address {address:#x}")))
    })
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Fault(message) => f.write_str(message),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Error for Stop {}
