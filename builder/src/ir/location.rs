//! Where an instruction came from.

use std::sync::Arc;
use std::{fmt, panic};

/// A place in a source file: the Rust generator's, the frontend's own input, or IR text.
#[derive(Clone)]
pub struct Location(Place);

#[derive(Clone)]
enum Place {
    Rust(&'static panic::Location<'static>),
    Source { file: Arc<str>, line: u32, column: u32 },
}

impl Location {
    /// A place in `file`. Lines and columns count from 1.
    pub fn new(file: impl Into<Arc<str>>, line: u32, column: u32) -> Location {
        Location(Place::Source { file: file.into(), line, column })
    }

    /// The file's name.
    pub fn file(&self) -> &str {
        self.parts().0
    }

    /// The line, counting from 1.
    pub fn line(&self) -> u32 {
        self.parts().1
    }

    /// The column, counting characters from 1.
    pub fn column(&self) -> u32 {
        self.parts().2
    }

    #[inline]
    fn parts(&self) -> (&str, u32, u32) {
        match &self.0 {
            Place::Rust(at) => (at.file(), at.line(), at.column()),
            Place::Source { file, line, column } => (file, *line, *column),
        }
    }
}

impl From<&'static panic::Location<'static>> for Location {
    #[inline]
    fn from(at: &'static panic::Location<'static>) -> Location {
        Location(Place::Rust(at))
    }
}

impl PartialEq for Location {
    #[inline]
    fn eq(&self, other: &Location) -> bool {
        let ((file, line, column), theirs) = (self.parts(), other.parts());
        (line, column) == (theirs.1, theirs.2) && (std::ptr::eq(file, theirs.0) || file == theirs.0)
    }
}

impl Eq for Location {}

impl std::hash::Hash for Location {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line, column) = self.parts();
        write!(f, "{file}:{line}:{column}")
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The origin of one instruction or block, in 12 bytes. It has at least one of its two parts.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(crate) struct Site {
    /// The builder call. Parsed text has none.
    pub caller: Option<&'static panic::Location<'static>>,
    /// One more than an index into the body's `positions`, or 0.
    pub position: u32,
}

impl Site {
    /// Sites of one body that have the same identity are the same place.
    #[inline(always)]
    pub fn identity(self) -> (usize, u32) {
        ({ self.caller }.map_or(0, |caller| std::ptr::from_ref(caller).addr()), self.position)
    }
}
