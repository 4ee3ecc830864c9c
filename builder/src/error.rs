//! Errors: data for a program, and a report for a person.

use crate::diagram::Diagram;
use crate::ir::{Body, LayoutError, Location, Site};
use std::fmt;

/// What went wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is used where it may not have been computed.
    NotDominated,
    /// A variable is read where it may not have been set.
    Unset,
    /// A reachable block has no terminator.
    Unterminated,
    /// An operand, argument or handle has the wrong type.
    TypeMismatch,
    /// A jump, call or return passes too many or too few values.
    ArgumentCount,
    /// A literal or a case does not fit its type.
    OutOfRange,
    /// A switch has one case twice.
    DuplicateCase,
    /// An arm, loop body or label was opened twice.
    OpenedTwice,
    /// A handle belongs to another module or guard.
    ForeignHandle,
    /// A function was defined twice.
    Redefined,
    /// A function that is needed has no definition.
    Undefined,
    /// No function can have this signature.
    BadSignature,
    /// A layout cannot be made, or bytes do not fit one.
    BadLayout,
    /// A stated limit was passed.
    Limit,
    /// The function can reach raw memory, so it needs
    /// [`Code::get_unchecked`](crate::Code::get_unchecked).
    NeedsUnsafe,
    /// An edit erases a value that is still used.
    StillUsed,
    /// An edit uses a handle to something that it has erased.
    Erased,
    /// An edit asks for what no function can have, such as code after a terminator.
    BadEdit,
    /// A copy needs an instruction that cannot be repeated, or not without consent.
    NotRepeatable,
    /// The function is being edited already.
    EditInProgress,
    /// IR text does not follow the format.
    Syntax,
    /// This host cannot do what was asked, such as run x86-64 code.
    Unsupported,
    /// The operating system refused a request.
    System,
    /// A check of `idom` on itself failed. Please report it.
    Internal,
    /// A tail call passes a reference or a slice that may point into the frame that it frees, or a
    /// loop in the macros keeps a reference to a value that has no address.
    Dangling,
}

/// One place that an [`Error`] points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    role: &'static str,
    location: Location,
    input: Option<Location>,
    block: Option<String>,
}

impl Note {
    /// What happened here, in a word: `defined`, `used`, `made` or `at`, for example. Like
    /// every message, it is for people.
    pub fn role(&self) -> &str {
        self.role
    }

    /// The line of the frontend, or of the IR text.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The place in the frontend's own input, if it gave one with
    /// [`Block::set_location`](crate::Block::set_location).
    pub fn input(&self) -> Option<&Location> {
        self.input.as_ref()
    }

    /// The block, named as in the error's listing.
    pub fn block(&self) -> Option<&str> {
        self.block.as_deref()
    }
}

/// An [`Error`] that is being put together.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) function: Option<String>,
    pub(crate) notes: Vec<Note>,
    pub(crate) values: Vec<String>,
    pub(crate) path: Vec<String>,
    /// What the path shows.
    pub(crate) path_remark: String,
    pub(crate) help: Option<String>,
    pub(crate) listing: Option<String>,
    pub(crate) diagram: Option<Box<Diagram>>,
}

impl Report {
    /// Starts a report.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Report {
        Report {
            kind,
            message: message.into(),
            function: None,
            notes: Vec::new(),
            values: Vec::new(),
            path: Vec::new(),
            path_remark: String::new(),
            help: None,
            listing: None,
            diagram: None,
        }
    }

    /// Names the function at fault.
    #[must_use]
    pub fn function(self, name: &str) -> Report {
        Report { function: Some(name.to_owned()), ..self }
    }

    /// Points at a place.
    #[must_use]
    pub fn note(mut self, role: &'static str, location: impl Into<Location>) -> Report {
        self.notes.push(Note { role, location: location.into(), input: None, block: None });
        self
    }

    /// Points at a `site` of `body`.
    pub(crate) fn note_site(
        mut self,
        role: &'static str,
        body: &Body,
        site: Site,
        block: Option<String>,
    ) -> Report {
        let location = body.author(site);
        let input = Some(body.position(site)).filter(|input| *input != location);
        self.notes.push(Note { role, location, input, block });
        self
    }

    /// Says what to do.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Report {
        Report { help: Some(help.into()), ..self }
    }
}

/// Why a function could not be built, parsed, edited or compiled.
///
/// `Debug` prints the same report as `Display`, so that `?` in `main` and `unwrap` show it.
#[derive(Clone)]
pub struct Error(Box<Report>);

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The report's first line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the function at fault.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// The places involved.
    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }

    /// The place in the frontend's own input to show its user: the last [`Note::input`].
    pub fn input(&self) -> Option<&Location> {
        self.notes().iter().rev().find_map(Note::input)
    }

    /// The values involved, named as in the listing.
    pub fn values(&self) -> &[String] {
        &self.0.values
    }

    /// The blocks of a path that shows the fault, from the entry on. It may be empty.
    pub fn path(&self) -> &[String] {
        &self.0.path
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The function's text, with the lines at fault marked.
    pub fn listing(&self) -> Option<&str> {
        self.0.listing.as_deref()
    }

    pub(crate) fn into_report(self) -> Report {
        *self.0
    }

    /// The blocks of a function that the seal refused, with the fault and its path marked. A
    /// function of more than 2,000 blocks has none.
    pub fn diagram(&self) -> Option<&Diagram> {
        self.0.diagram.as_deref()
    }

    /// The path on one line, without the middle of a long one, and what it shows.
    pub fn path_summary(&self) -> Option<String> {
        const END: usize = 4;
        let (path, remark) = (self.path(), &self.0.path_remark);
        let steps = match path.len().saturating_sub(2 * END) {
            0 | 1 => path.join(" -> "),
            middle => {
                let (first, last) = (path[..END].join(" -> "), path[END + middle..].join(" -> "));
                format!("{first} -> ({middle} more) -> {last}")
            }
        };
        (!path.is_empty()).then(|| format!("{steps}   {remark}"))
    }
}

impl From<Report> for Error {
    #[cold]
    fn from(report: Report) -> Error {
        Error(Box::new(report))
    }
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Error {
        Report::new(ErrorKind::BadLayout, error.to_string()).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = &*self.0;
        write!(f, "error: {}", report.message)?;
        if let Some(function) = &report.function {
            write!(f, "\n  function: {}", function.escape_debug())?;
        }
        for note in &report.notes {
            write!(f, "\n{:>10}: {}", note.role, note.location)?;
            if let Some(input) = &note.input {
                write!(f, ", for {input}")?;
            }
            if let Some(block) = &note.block {
                write!(f, ", in block `{block}`")?;
            }
        }
        if let Some(path) = self.path_summary() {
            write!(f, "\n      path: {path}")?;
        }
        if let Some(help) = &report.help {
            write!(f, "\n      help: {help}")?;
        }
        if let Some(listing) = &report.listing {
            write!(f, "\n\n{listing}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
