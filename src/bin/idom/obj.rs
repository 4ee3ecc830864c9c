//! `idom obj`: writes an object file.

use crate::failure::Failure;
use crate::source::Source;
use crate::target::Target;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The object file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    target: Target,
}

pub fn obj(Options { output, target }: &Options, source: &Source) -> Result<(), Failure> {
    let object = target.compiler().object(&source.parse()?)?;
    std::fs::write(output, object)
        .map_err(|error| Failure::Other(format!("cannot write {}: {error}", output.display())))
}
