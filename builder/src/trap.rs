//! The error of a call that stopped early.

use crate::ir::{Location, TrapKind};
use std::error::Error;
use std::fmt;

type Cause = Box<dyn Error + Send + Sync>;

/// Why and where running code stopped.
pub struct Trap(Box<Details>);

struct Details {
    kind: TrapKind,
    origin: Option<(String, Location)>,
    cause: Option<Cause>,
}

impl Trap {
    /// A trap for an imported function to return.
    #[cold]
    pub fn new(kind: TrapKind) -> Trap {
        Trap(Box::new(Details { kind, origin: None, cause: None }))
    }

    /// A trap of kind [`TrapKind::Host`] that carries an imported function's own error, which the
    /// caller finds in [`source`](Error::source).
    #[cold]
    pub fn host(cause: impl Into<Cause>) -> Trap {
        Trap::caused(TrapKind::Host, cause.into())
    }

    #[cold]
    pub(crate) fn caused(kind: TrapKind, cause: Cause) -> Trap {
        Trap(Box::new(Details { kind, origin: None, cause: Some(cause) }))
    }

    /// The reason.
    pub fn kind(&self) -> TrapKind {
        self.0.kind
    }

    /// The name of the function that trapped, or that called the import that failed. An import
    /// that was called through its address, or from Rust, is itself named.
    pub fn function(&self) -> Option<&str> {
        self.0.origin.as_ref().map(|origin| origin.0.as_str())
    }

    /// Where the frontend made the instruction that trapped.
    pub fn location(&self) -> Option<&Location> {
        self.0.origin.as_ref().map(|origin| &origin.1)
    }
}

/// Says where `trap` happened, unless a deeper call has said so already.
pub fn locate_trap(mut trap: Trap, function: &str, location: Location) -> Trap {
    trap.0.origin.get_or_insert_with(|| (function.to_owned(), location));
    trap
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Some(cause) => write!(f, "trap: {cause}")?,
            None => write!(f, "trap: {}", self.0.kind)?,
        }
        match &self.0.origin {
            Some((function, location)) => write!(f, ", in `{function}` at {location}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for Trap {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}
