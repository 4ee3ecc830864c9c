//! `idom explain`.

use crate::failure::Failure;
use crate::source::{Source, find_defined};
use crate::target::Target;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// Show only this function. Repeat the option to show several
    #[arg(short, long, value_name = "NAME")]
    function: Vec<String>,
    #[command(flatten)]
    target: Target,
}

pub fn explain(options: &Options, source: &Source, out: &mut dyn Write) -> Result<(), Failure> {
    let module = source.parse()?;
    let funcs: Vec<_> = match &options.function[..] {
        [] => module.defined_funcs().collect(),
        names => names.iter().map(|name| find_defined(&module, name)).collect::<Result<_, _>>()?,
    };
    // Every location in parsed text is in that text.
    let read_source = |_: &str| Ok(source.text.clone());
    let page = options.target.compiler().explain_with(&module, funcs, read_source)?;
    Ok(out.write_all(page.as_bytes())?)
}
