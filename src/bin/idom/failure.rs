//! Why a subcommand stopped, shown with the lines of the file that are to blame.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use idom::{ErrorKind, Location, Trap};
use std::error::Error as _;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::process::ExitCode;

pub enum Failure {
    Refused(idom::Error),
    Trapped(Trap),
    Output(io::Error),
    Other(String),
}

impl From<idom::Error> for Failure {
    fn from(error: idom::Error) -> Failure {
        Failure::Refused(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

impl From<Trap> for Failure {
    fn from(trap: Trap) -> Failure {
        match trap.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
            Some(error) => Failure::Output(error.kind().into()),
            None => Failure::Trapped(trap),
        }
    }
}

/// What a failure has to say.
#[derive(Default)]
struct Diagnosis<'a> {
    title: String,
    /// Each place and its label. The last is the main one.
    places: Vec<(&'a Location, String)>,
    /// Whether a place is a token, and not the rest of its line.
    is_precise: bool,
    note: Option<String>,
    help: Option<&'a str>,
}

impl Failure {
    /// Prints to standard error, quoting `text`, which was read from `file`.
    pub fn report(&self, file: &str, text: &str) -> ExitCode {
        // The reader has all that it wants, as `head` does.
        if matches!(self, Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let Diagnosis { title, mut places, is_precise, note, help } = self.diagnosis();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        places.retain(|(at, _)| at.file() == file);
        let kinds = std::iter::once(AnnotationKind::Primary)
            .chain(std::iter::repeat(AnnotationKind::Context));
        let annotations = places.iter().rev().zip(kinds).map(|((at, label), kind)| {
            kind.span(span(text, at, is_precise)).label(Some(label).filter(|text| !text.is_empty()))
        });
        let snippet = Snippet::source(text).path(file).annotations(annotations);
        let group = Group::with_title(Level::ERROR.primary_title(title))
            .elements((!places.is_empty()).then_some(snippet))
            .elements(note.map(|note| Level::NOTE.message(note)))
            .elements(help.map(|help| Level::HELP.message(help)));
        let is_styled = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
        // If standard error is closed, the exit status is all that is left.
        let _ = writeln!(io::stderr(), "{}", renderer.render(&[group]));
        ExitCode::FAILURE
    }

    fn diagnosis(&self) -> Diagnosis<'_> {
        let plain = |title| Diagnosis { title, ..Diagnosis::default() };
        match self {
            Failure::Other(message) => plain(message.clone()),
            Failure::Output(error) => plain(format!("cannot write the output: {error}")),
            Failure::Trapped(trap) => {
                let reason = trap.source().map_or(trap.kind().to_string(), ToString::to_string);
                let label = format!("in `{}`", trap.function().unwrap_or("").escape_debug());
                let places = trap.location().map(|at| (at, label)).into_iter().collect();
                Diagnosis { places, ..plain(format!("the code trapped: {reason}")) }
            }
            Failure::Refused(error) => Diagnosis {
                title: error.message().to_owned(),
                places: error.notes().iter().map(|note| (note.location(), label(note))).collect(),
                is_precise: error.function().is_none() && error.kind() != ErrorKind::NeedsUnsafe,
                note: error.path_summary().map(|path| format!("the path {path}")),
                help: match error.kind() {
                    ErrorKind::NeedsUnsafe => Some("pass `--unsafe` if you trust the file"),
                    ErrorKind::Undefined => help_for_undefined(error),
                    _ => error.help(),
                },
            },
        }
    }
}

/// The library's help names its own methods, which the command's user cannot call.
fn help_for_undefined(error: &idom::Error) -> Option<&str> {
    let message = error.message();
    Some(if message == "`print` is imported but not bound" {
        "`@print` takes one `i64`, `f64`, `bool` or `slice i8`, and returns nothing"
    } else if message.ends_with("is imported but not bound") {
        "define it in the file; the only Rust import is `@print`"
    } else if message.ends_with("is declared but not defined") {
        "give it a body, with `fn` in place of `declare`"
    } else if message.starts_with("this process has no C function") {
        "`run` finds only the C functions that `idom` itself is linked with; for others, link the \
         output of `idom obj`"
    } else {
        return error.help();
    })
}

fn label(note: &idom::Note) -> String {
    match (note.role(), note.block()) {
        ("at", _) => String::new(),
        (role, Some(block)) => format!("{role} in block `{block}`"),
        (role, None) => role.to_owned(),
    }
}

/// The bytes of `text` from `at` to the end of its token, or to the end of the code on its line.
fn span(text: &str, at: &Location, is_precise: bool) -> Range<usize> {
    let above: usize = text.split_inclusive('\n').take(at.line() as usize - 1).map(str::len).sum();
    let before: usize =
        text[above..].chars().take(at.column() as usize - 1).map(char::len_utf8).sum();
    let rest = text[above + before..].lines().next().unwrap_or("");
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_end = |&(index, c): &(usize, char)| {
        let is_outside = !is_quoted;
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        let ends_token = index > 0 && (c.is_whitespace() || ",:;()[]{}".contains(c));
        is_outside && (rest[index..].starts_with("//") || is_precise && ends_token)
    };
    let end = rest.char_indices().find(is_end).map_or(rest.len(), |(index, _)| index);
    above + before..above + before + rest[..end].trim_end().len()
}
