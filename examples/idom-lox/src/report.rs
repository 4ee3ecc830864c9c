//! The ways that a run can fail, with their messages and exit statuses.

use crate::compile::SOURCE;
use idom::{Trap, TrapKind};
use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

pub enum Failure {
    Usage(&'static str),
    Input(PathBuf, io::Error),
    Output(io::Error),
    Syntax(Vec<String>),
    Runtime(Trap),
    Internal(String),
}

impl From<Trap> for Failure {
    fn from(trap: Trap) -> Failure {
        match trap.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
            Some(error) => Failure::Output(io::Error::new(error.kind(), error.to_string())),
            None => Failure::Runtime(trap),
        }
    }
}

impl From<idom::Error> for Failure {
    fn from(error: idom::Error) -> Failure {
        Failure::Internal(error.to_string())
    }
}

impl Failure {
    /// Prints the message, and gives the status that `sysexits.h` has for it.
    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            // The reader has had enough, as `head` does. That is no failure.
            Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Failure::Usage(usage) => (64, usage.to_owned()),
            Failure::Syntax(messages) => (65, messages.join("\n")),
            Failure::Runtime(trap) => (70, stack_trace(&trap)),
            Failure::Internal(message) => (70, format!("idom-lox: {message}")),
            Failure::Input(file, error) => (74, format!("idom-lox: {}: {error}", file.display())),
            Failure::Output(error) => (74, format!("idom-lox: cannot print: {error}")),
        };
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "{message}");
        ExitCode::from(status)
    }
}

fn stack_trace(trap: &Trap) -> String {
    let overflowed = trap.kind() == TrapKind::StackOverflow;
    let mut text = match (trap.message(), trap.source()) {
        _ if overflowed => "Stack overflow.".to_owned(),
        // An `assert!` in generated code.
        (Some(message), _) => message.to_owned(),
        // An error from the runtime.
        (_, Some(cause)) => cause.to_string(),
        _ => trap.kind().to_string(),
    };
    // A function that finds the stack full has not begun, so the error belongs to its caller.
    let frames = trap.frames().skip(usize::from(overflowed));
    for frame in frames.filter(|frame| frame.location().file() == SOURCE) {
        text += &format!("\n[line {}] in {}", frame.location().line(), frame.function());
    }
    text
}
