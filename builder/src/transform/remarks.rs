//! What the optimiser did to a function, and why it did not do more.

use super::{Context, Source};
use crate::ir::{BlockId, InstId, Location};
use crate::program::FuncKind;
use std::fmt;

/// What a [`Remark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RemarkKind {
    /// A loop runs several iterations at once, without its checks.
    Vectorised,
    /// A loop runs one iteration at a time. The location is that of the obstacle.
    NotVectorised,
    /// A loop that is not vectorised runs without some of its checks.
    ChecksRemoved,
    /// A check is made in each iteration of its loop.
    CheckKept,
    /// A short loop is unrolled completely.
    Unrolled,
    /// A call is replaced by the callee's body.
    Inlined,
    /// A branch is replaced by selects, or merged with another.
    Flattened,
    /// A jump is threaded: a block is copied into its predecessors.
    Threaded,
    /// A function's call of itself is a jump.
    TailCallLoop,
    /// An array is held in values, and not in memory.
    ArrayToValues,
    /// A call of a pure import is made at most once for each run of a loop.
    Hoisted,
}

/// One thing that the optimiser did or could not do, at a line of the user's source.
///
/// The wording, and what is done to any one function, may change in any release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    kind: RemarkKind,
    function: String,
    location: Location,
    message: String,
}

impl Remark {
    /// What it is about.
    pub fn kind(&self) -> RemarkKind {
        self.kind
    }

    /// The function that was being compiled. The location may be in another that was inlined.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The loop, call, check or other instruction that it is about.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// What happened and why, in words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: in `{}`: {}", self.location, self.function.escape_debug(), self.message)
    }
}

impl Context<'_> {
    /// Adds a remark about `inst`, if remarks are wanted.
    pub(super) fn remark(
        &mut self,
        source: Source<'_>,
        inst: InstId,
        kind: RemarkKind,
        message: fmt::Arguments<'_>,
    ) {
        let Some(remarks) = &mut self.remarks else { return };
        let super::Origin { func, inst, .. } = source.origin(inst);
        let FuncKind::Defined(original) = &self.program.func(func).kind else { return };
        let (function, location) =
            (self.program.func(source.func).name.to_string(), original.location(inst));
        let remark = Remark { kind, function, location, message: message.to_string() };
        // Inlining and unrolling make copies, which have the same things said of them.
        let is_same = |other: &Remark| {
            (&other.location, &other.message, &other.function)
                == (&remark.location, &remark.message, &remark.function)
        };
        if !remarks.iter().rev().take(RECENT_REMARKS).any(is_same) {
            remarks.push(remark);
        }
    }

    pub(super) fn irreducible(&mut self, source: Source<'_>) {
        let why = "no loop of this function is vectorised: one of its cycles has several entries";
        let at = source.function.terminator(BlockId::ENTRY);
        self.remark(source, at, RemarkKind::NotVectorised, format_args!("{why}"));
    }
}

/// How many of the latest remarks are searched for a repeat.
const RECENT_REMARKS: usize = 64;
