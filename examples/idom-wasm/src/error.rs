//! What can go wrong, from reading a module to running it.

use idom::{Trap, TrapKind};
use std::fmt;

/// Why a module was refused, or a call gave no result.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The text format is malformed.
    Text(wast::Error),
    /// The binary is malformed or invalid, or uses a proposal that this engine lacks.
    Invalid(wasmparser::BinaryReaderError),
    /// An import, an export or an argument is missing or has another type.
    Link(String),
    /// A memory or table is larger than can be had.
    Resource(String),
    /// idom refused a function: it is past one of idom's limits, or this host cannot run it.
    Compile(idom::Error),
    /// Running code trapped.
    Trap(Trap),
    /// The program called WASI's `proc_exit` with this status.
    Exit(u32),
}

/// The traps that idom has no kind for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    TableBounds,
    UndefinedElement,
    NullElement,
    CallType,
    NanToInteger,
}

impl Fault {
    /// In the order of the variants, and in the specification's words.
    const MESSAGES: [&str; 5] = [
        "out of bounds table access",
        "undefined element",
        "uninitialized element",
        "indirect call type mismatch",
        "invalid conversion to integer",
    ];

    pub fn kind(self) -> TrapKind {
        TrapKind::User(self as u16)
    }
}

/// The cause of the trap by which `proc_exit` leaves generated code.
#[derive(Debug)]
pub(crate) struct Exit(pub u32);

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the program exited with status {}", self.0)
    }
}

impl std::error::Error for Exit {}

/// The reason for a trap, as the specification words it.
pub(crate) fn reason(trap: &Trap) -> String {
    match (trap.kind(), std::error::Error::source(trap)) {
        (_, Some(cause)) => cause.to_string(),
        (TrapKind::DivisionByZero, _) => "integer divide by zero".into(),
        (TrapKind::OutOfBounds, _) => "out of bounds memory access".into(),
        (TrapKind::StackOverflow, _) => "call stack exhausted".into(),
        (TrapKind::User(code), _) if usize::from(code) < Fault::MESSAGES.len() => {
            Fault::MESSAGES[usize::from(code)].into()
        }
        (kind, _) => kind.to_string(),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Text(error) => error.fmt(f),
            Error::Invalid(error) => write!(f, "invalid module: {error}"),
            Error::Link(message) | Error::Resource(message) => f.write_str(message),
            Error::Compile(error) => error.fmt(f),
            Error::Trap(trap) => {
                write!(f, "trap: {}", reason(trap))?;
                trap.function().map_or(Ok(()), |function| write!(f, ", in `{function}`"))
            }
            Error::Exit(status) => Exit(*status).fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<wast::Error> for Error {
    fn from(error: wast::Error) -> Error {
        Error::Text(error)
    }
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Error {
        Error::Invalid(error)
    }
}

impl From<idom::Error> for Error {
    fn from(error: idom::Error) -> Error {
        Error::Compile(error)
    }
}

impl From<Trap> for Error {
    fn from(trap: Trap) -> Error {
        match std::error::Error::source(&trap).and_then(|cause| cause.downcast_ref()) {
            Some(&Exit(status)) => Error::Exit(status),
            None => Error::Trap(trap),
        }
    }
}
