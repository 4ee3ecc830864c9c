//! What the seal can find, in the draft's own indices.

use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, FuncId, InstId, Ty};

#[derive(Debug)]
pub(super) enum Fault {
    /// A fault that is already put into words.
    Reported(Report),
    Unterminated(BlockId),
    NotDominated {
        value: InstId,
        user: InstId,
    },
    /// Some path reaches this `get` without a `set`.
    Unset {
        get: InstId,
    },
    /// The instruction `user` breaks a rule.
    Invalid {
        user: InstId,
        flaw: Flaw,
    },
}

impl Fault {
    pub fn limit(message: &str) -> Box<Fault> {
        let report = Report::new(ErrorKind::Limit, message);
        Fault::Reported(report.help("split it into smaller functions")).into()
    }
}

/// What takes a list of values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Receiver {
    Block(BlockId),
    Callee,
    /// An indirect call, which takes the address to call.
    Pointer,
    Return,
}

/// What an operand should have been.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wanted {
    Exactly(Ty),
    /// A kind of type, in words that follow "needs".
    Kind(&'static str),
}

#[derive(Debug)]
pub(super) enum Flaw {
    /// Operand number `index` is a `found`.
    Operand {
        index: usize,
        found: Ty,
        wanted: Wanted,
    },
    /// `value`, passed as number `index`, is a `found`.
    Argument {
        to: Receiver,
        index: usize,
        value: InstId,
        found: Ty,
        wanted: Ty,
    },
    ArgumentCount {
        to: Receiver,
        found: usize,
        wanted: usize,
    },
    /// A tail call's operand number `index` may point into `array`.
    Dangling {
        index: usize,
        array: InstId,
    },
    /// A reference to this copy is kept for a later iteration of a loop.
    KeptCopy,
    /// A tail call's callee has the results `found`, and the function has `wanted`.
    TailResults {
        found: Vec<Ty>,
        wanted: Vec<Ty>,
    },
    /// A tail call leads to this replaceable function.
    TailReplaceable(FuncId),
    /// Anything else, in a sentence.
    Other(ErrorKind, String),
}
