//! `idom opt`.

use crate::failure::Failure;
use crate::source::Source;
use idom::passes;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// The passes to apply, in order
    #[arg(short, long, value_delimiter = ',')]
    #[arg(default_value = "inline,promote-slots,remove-dead-code")]
    passes: Vec<Pass>,
    /// The most instructions that an inlined function may have
    #[arg(long, value_name = "N", default_value_t = 100)]
    inline_limit: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pass {
    /// Replace calls of small functions by their bodies
    Inline,
    /// Replace stack slots and arrays by values
    PromoteSlots,
    /// Remove the instructions and parameters that nothing needs
    RemoveDeadCode,
    /// Make each block charge one unit of fuel for each instruction
    Meter,
    /// Test for an interruption at each entry and loop header
    Interruptible,
}

pub fn opt(options: &Options, source: &Source, out: &mut dyn Write) -> Result<(), Failure> {
    let module = source.parse()?;
    for pass in &options.passes {
        for func in module.defined_funcs() {
            match pass {
                Pass::Inline => {
                    let limit = options.inline_limit;
                    passes::inline(&module, func, |_, _, callee| callee.inst_count() <= limit)?;
                }
                Pass::PromoteSlots => _ = passes::promote_slots(&module, func)?,
                Pass::RemoveDeadCode => _ = passes::remove_dead_code(&module, func)?,
                Pass::Meter => passes::meter(&module, func)?,
                Pass::Interruptible => passes::interruptible(&module, func)?,
            }
        }
    }
    Ok(write!(out, "{module}")?)
}
