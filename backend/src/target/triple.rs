//! The machines and systems that code can be compiled for, by their usual names.

use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};
use std::fmt;
use std::str::FromStr;

/// A machine and an operating system, for [`Compiler::target`](crate::Compiler::target).
///
/// It is displayed as Rust's name for it, and parsed from that or from another usual spelling.
///
/// ```
/// # use idom_backend::Triple;
/// let triple: Triple = "arm64-apple-macos".parse()?;
/// assert_eq!(triple, Triple::Aarch64MacOs);
/// assert_eq!(triple.to_string(), "aarch64-apple-darwin");
/// # Ok::<(), idom_builder::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Triple {
    /// `x86_64-unknown-linux-gnu`
    X64Linux,
    /// `x86_64-pc-windows-msvc`
    X64Windows,
    /// `x86_64-apple-darwin`
    X64MacOs,
    /// `aarch64-unknown-linux-gnu`
    Aarch64Linux,
    /// `aarch64-apple-darwin`
    Aarch64MacOs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    X64,
    Aarch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    Windows,
    MacOs,
}

/// In the order of the variants.
const TRIPLES: [(Triple, Architecture, System, &str); 5] = [
    (Triple::X64Linux, Architecture::X64, System::Linux, "x86_64-unknown-linux-gnu"),
    (Triple::X64Windows, Architecture::X64, System::Windows, "x86_64-pc-windows-msvc"),
    (Triple::X64MacOs, Architecture::X64, System::MacOs, "x86_64-apple-darwin"),
    (Triple::Aarch64Linux, Architecture::Aarch64, System::Linux, "aarch64-unknown-linux-gnu"),
    (Triple::Aarch64MacOs, Architecture::Aarch64, System::MacOs, "aarch64-apple-darwin"),
];

impl Triple {
    /// On a host that has no native code, it is Linux on x86-64.
    pub(crate) const HOST: Triple = cfg_select! {
        all(native, target_arch = "aarch64", target_os = "macos") => Triple::Aarch64MacOs,
        all(native, target_arch = "aarch64") => Triple::Aarch64Linux,
        all(native, target_os = "macos") => Triple::X64MacOs,
        all(native, windows) => Triple::X64Windows,
        _ => Triple::X64Linux,
    };

    fn of(architecture: Architecture, system: System) -> Option<Triple> {
        TRIPLES.iter().find(|row| (row.1, row.2) == (architecture, system)).map(|row| row.0)
    }

    pub(crate) const fn architecture(self) -> Architecture {
        TRIPLES[self as usize].1
    }

    pub(crate) const fn system(self) -> System {
        TRIPLES[self as usize].2
    }

    /// Linux on the same machine.
    #[cfg(feature = "object")]
    pub(crate) fn on_linux(self) -> Triple {
        Triple::of(self.architecture(), System::Linux).expect("each machine has Linux")
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(TRIPLES[*self as usize].3)
    }
}

/// Apple's compiler ends a triple with the system's version.
fn without_version(system: &str) -> &str {
    system.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

impl FromStr for Triple {
    type Err = Error;

    fn from_str(text: &str) -> Result<Triple, Error> {
        let parse = || {
            let (machine, rest) = text.split_once('-')?;
            let architecture = match machine {
                "x86_64" | "amd64" => Architecture::X64,
                "aarch64" | "arm64" => Architecture::Aarch64,
                _ => return None,
            };
            let vendors = ["unknown-", "pc-", "apple-", "w64-", "redhat-", "suse-", "alpine-", ""];
            let system = match vendors.iter().find_map(|vendor| rest.strip_prefix(vendor))? {
                "linux" | "linux-gnu" | "linux-musl" => System::Linux,
                "windows" | "windows-msvc" | "windows-gnu" | "mingw32" => System::Windows,
                other if ["darwin", "macos", "macosx"].contains(&without_version(other)) => {
                    System::MacOs
                }
                _ => return None,
            };
            Triple::of(architecture, system)
        };
        parse().ok_or_else(|| {
            let report =
                Report::new(ErrorKind::Unsupported, format!("there is no target {text:?}"));
            report.help(format!("use one of {}", TRIPLES.map(|row| row.3).join(", "))).into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_triple_parses_from_its_name_and_from_the_spellings_of_c_compilers() {
        for (triple, _, _, name) in TRIPLES {
            assert_eq!((&*triple.to_string(), name.parse().ok()), (name, Some(triple)));
        }
        for (text, triple) in [
            ("aarch64-linux-gnu", Triple::Aarch64Linux),
            ("aarch64-redhat-linux", Triple::Aarch64Linux),
            ("arm64-apple-darwin23.1.0", Triple::Aarch64MacOs),
            ("x86_64-apple-macosx11.0", Triple::X64MacOs),
            ("x86_64-w64-mingw32", Triple::X64Windows),
            ("x86_64-pc-windows-gnu", Triple::X64Windows),
            ("x86_64-unknown-linux-musl", Triple::X64Linux),
        ] {
            assert_eq!(text.parse().ok(), Some(triple));
        }
    }

    #[test]
    fn a_target_with_another_convention_is_refused() {
        let others =
            ["aarch64-pc-windows-msvc", "x86_64-unknown-linux-gnux32", "arm64e-apple-macos"];
        for text in others.into_iter().chain(["", "aarch64", "aarch64_be-unknown-linux-gnu"]) {
            assert_eq!(text.parse::<Triple>().unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}
