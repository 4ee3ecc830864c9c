//! Counting the Bril instructions that run, as the fuel that metered functions use.
//!
//! `lower` knows nothing of this. It names each block after its section, and the metering pass
//! then charges each block of the sealed function for that section's instructions.

use crate::lower::Program;
use crate::syntax::{Result, Section};
use idom::{Module, passes};
use std::collections::HashMap;

/// Makes each function of `program` charge one unit of fuel for each Bril instruction.
pub fn meter(module: &Module, program: &Program<'_>) -> Result<()> {
    for &(func, function) in program.functions.values() {
        let sections = function.sections.iter();
        let costs: HashMap<_, _> = sections.map(|section| (section.label, cost(section))).collect();
        passes::meter_with(module, func, |sealed, block| {
            sealed.block_name(block).and_then(|label| costs.get(label)).copied().unwrap_or(0)
        })?;
    }
    Ok(())
}

/// How many instructions run in `section`: none after its first jump.
fn cost(section: &Section<'_>) -> u64 {
    let all = &section.instructions;
    let jump = all.iter().position(|instruction| matches!(instruction.op, "jmp" | "br" | "ret"));
    jump.map_or(all.len(), |at| at + 1) as u64
}
