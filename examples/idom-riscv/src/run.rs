//! Runs the guest through a function table, which has an entry for each of its instructions.
//!
//! Every entry starts empty. The first call or jump to one runs the table's fallback, which translates
//! the region that starts there. So translated code seldom comes back to Rust.

use crate::Result;
use crate::decode::INST_BYTES;
use crate::elf::Program;
use crate::linux::Break;
use crate::memory::Memory;
use crate::region::Finder;
use crate::register::{Cpu, Register};
use crate::stop::Stop;
use crate::text::Text;
use crate::translate::{Guest, Params, translate};
use idom::{Compiled, Table, Trap};
use std::sync::{Arc, Mutex};

/// How many of the guest's calls may be on the host's stack at once.
const MAX_DEPTH: u32 = 2000;
/// That has room for the largest frames that a region can have.
pub const STACK_BYTES: usize = 256 << 20;

/// Gives the guest's exit status.
pub fn run(memory: &mut Memory, program: &Program<'_>, sp: u64) -> Result<u8> {
    let code = || program.segments.iter().filter(|it| it.is_executable);
    // The zeros at the end of a segment can be vast, and are not code until the guest says so.
    let loaded = code().map(|it| it.addresses.start..it.addresses.start + it.bytes.len() as u64);
    let mut guest = Guest {
        text: Arc::new(Text::copy(memory, loaded)?),
        space: memory.space,
        heap_end: Arc::new(Break(memory.space.heap_start.into())),
    };
    let mut cache = Cache::new(guest.clone())?;
    let (mut cpu, mut next) = (Cpu::default(), program.entry);
    cpu.registers[Register::SP.number()] = sp;
    loop {
        let stop = match cache.dispatch.call(next, &mut cpu, &mut memory.bytes) {
            Ok(pc) => Stop::no_code(pc),
            Err(trap) => Stop::of(&trap, &guest.text, &guest.space, &cpu),
        };
        let (pc, a0) = match stop {
            Stop::Exit(status) => return Ok(status),
            Stop::Fault(message) => return Err(message.into()),
            Stop::Grow { pc, end } => {
                memory.space.grow(end);
                guest.space = memory.space;
                cache = Cache::new(guest.clone())?;
                (pc, end)
            }
            Stop::Refetch { pc, a0 } => {
                let text = Text::copy(memory, code().map(|it| it.addresses.clone()))?;
                if text != *guest.text {
                    guest.text = Arc::new(text);
                    cache = Cache::new(guest.clone())?;
                }
                (pc, a0)
            }
        };
        (next, cpu.registers[Register::A0.number()]) = (pc + INST_BYTES, a0);
    }
}

/// The translations for one `Guest`.
struct Cache {
    table: Table<Params, u64>,
    /// Runs the guest from an address until it traps, or jumps to one that has no entry.
    dispatch: Compiled<(u64, &'static mut Cpu, &'static mut [u8]), u64>,
}

impl Cache {
    fn new(guest: Guest) -> Result<Cache> {
        let finder = Mutex::new(Finder::default());
        let (start, len) = (guest.text.start, guest.text.len);
        let table = Table::with_fallback(len, move |table, entry| {
            let pc = guest.text.address(entry);
            let blocks = finder.lock().expect("no search panics").find(&guest.text, pc);
            let blocks = blocks.ok_or_else(|| Trap::host(Stop::no_code(pc)))?;
            translate(table, &guest, &blocks).map_err(|error| Trap::host(Stop::fault(pc, error)))
        })?;

        let module = idom::Module::new();
        let regions = module.import_table("table", &table);
        let dispatch = idom::define!(module, {
            fn dispatch(mut pc: u64, cpu: &mut Cpu, memory: &mut [u8]) -> u64 {
                while pc % INST_BYTES == 0 && pc.wrapping_sub(start) / INST_BYTES < len as u64 {
                    pc = regions(((pc - start) / INST_BYTES) as usize, cpu, memory, MAX_DEPTH);
                }
                pc
            }
        })?;
        Ok(Cache { table, dispatch: idom::compile(&module)?.get(dispatch)? })
    }
}

impl Drop for Cache {
    /// The table holds the functions, and they hold the table.
    fn drop(&mut self) {
        self.table.clear();
    }
}
