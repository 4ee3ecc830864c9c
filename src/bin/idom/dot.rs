//! `idom dot`.

use crate::failure::Failure;
use crate::source::{Source, find_defined};
use idom::Diagram;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// Draw only this function
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Draw the dominator tree, not the control-flow graph
    #[arg(short, long)]
    dominators: bool,
}

pub fn dot(options: &Options, source: &Source, out: &mut dyn Write) -> Result<(), Failure> {
    let picture = if options.dominators { Diagram::dominator_tree } else { Diagram::control_flow };
    let module = source.parse().inspect_err(|failure| {
        if let Failure::Refused(error) = failure {
            // The error matters more than a failure to write its picture.
            let _ = out.write_all(error.diagram().map(picture).unwrap_or_default().as_bytes());
        }
    })?;
    let funcs = match &options.function {
        Some(name) => vec![find_defined(&module, name)?],
        None => module.defined_funcs().collect(),
    };
    for func in funcs {
        out.write_all(picture(&module.diagram(func)?).as_bytes())?;
    }
    Ok(())
}
