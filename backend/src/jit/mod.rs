//! Links an image into executable memory, and runs it. Only this part needs a particular host.

pub(crate) mod stack;

#[cfg(native)]
mod context;
#[cfg(all(native, feature = "debug-info"))]
mod debugger;
#[cfg(native)]
mod entries;
#[cfg(native)]
pub(crate) mod heap;
#[cfg(native)]
mod link;
#[cfg(native)]
mod native;
#[cfg(all(native, target_os = "linux"))]
mod perf;
#[cfg(native)]
mod reclaim;
#[cfg(native)]
mod replace;
#[cfg(native)]
mod runtime;
#[cfg(native)]
mod sites;
#[cfg(native)]
mod walk;

#[cfg(native)]
pub(crate) use link::Linker;

use crate::target::{Host, Target};
use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};

/// Who is told about code that is linked into this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Observers {
    pub debugger: bool,
    pub perf: bool,
}

#[cfg(not(native))]
#[derive(Debug, Default)]
pub(crate) struct Linker;

#[cfg(not(native))]
impl Linker {
    pub fn link<P, I>(&mut self, _: P, _: I, _: Observers) -> Result<idom_builder::Code, Error> {
        Err(unsupported())
    }
}

/// What this CPU offers, if it can run our code at all.
pub(crate) fn host_features() -> Result<<Host as Target>::Features, Error> {
    Host::host_features().filter(|_| cfg!(native)).ok_or_else(unsupported)
}

fn unsupported() -> Error {
    let message =
        "native code needs Linux or macOS on x86-64-v2 or AArch64, or Windows on x86-64-v2";
    let report = Report::new(ErrorKind::Unsupported, message);
    report.help("`idom::interpret` runs a module on any host").into()
}
