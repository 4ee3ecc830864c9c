//! `idom obj`: writes an object file.

use crate::failure::Failure;
use crate::source::Source;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The object file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn obj(Options { output }: &Options, source: &Source) -> Result<(), Failure> {
    let object = idom::Compiler::new().object(&source.parse()?)?;
    std::fs::write(output, object)
        .map_err(|error| Failure::Other(format!("cannot write {}: {error}", output.display())))
}
