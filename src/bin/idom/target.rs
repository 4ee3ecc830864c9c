//! The flag that picks the machine and the system to compile for.

use idom::{Compiler, Triple};

#[derive(clap::Args)]
pub struct Target {
    /// Compile for this target, such as aarch64-unknown-linux-gnu [default: the host]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<Triple>,
}

impl Target {
    pub fn compiler(&self) -> Compiler {
        self.target.into_iter().fold(Compiler::new(), Compiler::target)
    }
}
