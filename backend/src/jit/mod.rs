//! Links an image into executable memory, and runs it. Only this part needs a particular host.

#[cfg(all(target_arch = "x86_64", target_os = "linux", target_pointer_width = "64"))]
#[path = "."]
mod host {
    mod context;
    #[cfg(feature = "debug-info")]
    mod debugger;
    mod link;
    mod native;
    mod perf;
    mod stack;

    pub(crate) use link::Linker;
    pub(super) const IS_SUPPORTED: bool = true;
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_pointer_width = "64")))]
mod host {
    use idom_builder::engine::Program;
    use idom_builder::{Code, Error};

    pub(super) const IS_SUPPORTED: bool = false;

    #[derive(Debug, Default)]
    pub(crate) struct Linker;

    impl Linker {
        pub fn link(
            &mut self,
            _: std::sync::Arc<Program>,
            _: &mut crate::repr::image::Image,
            _: crate::repr::notes::Observers,
        ) -> Result<Code, Error> {
            Err(super::unsupported())
        }
    }
}

pub(crate) use host::Linker;

use crate::x64::Features;
use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};

/// What this CPU offers, if it can run our code at all.
pub(crate) fn host_features() -> Result<Features, Error> {
    Features::of_host().filter(|_| host::IS_SUPPORTED).ok_or_else(unsupported)
}

fn unsupported() -> Error {
    let report = Report::new(ErrorKind::Unsupported, "native code runs only on Linux on x86-64-v2");
    report.help("`idom::interpret` runs a module on any host").into()
}
