//! Links an image into executable memory, and runs it. Only this part needs a particular host.

#[cfg(native)]
#[path = "."]
mod host {
    mod context;
    #[cfg(feature = "debug-info")]
    mod debugger;
    mod link;
    mod native;
    mod perf;

    pub(crate) use link::Linker;
}

#[cfg(not(native))]
mod host {
    use idom_builder::engine::Program;
    use idom_builder::{Code, Error};

    #[derive(Debug, Default)]
    pub(crate) struct Linker;

    impl Linker {
        pub fn link(
            &mut self,
            _: std::sync::Arc<Program>,
            _: &mut crate::repr::image::Image,
            _: super::Observers,
        ) -> Result<Code, Error> {
            Err(super::unsupported())
        }
    }
}

pub(crate) use host::Linker;

use crate::x64::Features;
use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};

/// Who is told about code that is linked into this process.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Observers {
    pub debugger: bool,
    pub perf: bool,
}

/// What this CPU offers, if it can run our code at all.
pub(crate) fn host_features() -> Result<Features, Error> {
    Features::of_host().filter(|_| cfg!(native)).ok_or_else(unsupported)
}

fn unsupported() -> Error {
    let report = Report::new(ErrorKind::Unsupported, "native code runs only on Linux on x86-64-v2");
    report.help("`idom::interpret` runs a module on any host").into()
}
