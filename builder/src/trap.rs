//! The error of a call that stopped early.

use crate::ir::{BlockId, FuncId, InstId, Location, TrapKind};
use crate::program::{FuncKind, Program};
use std::error::Error;
use std::fmt;
use std::sync::Arc;

type Cause = Box<dyn Error + Send + Sync>;

/// A trap keeps this many of the innermost frames, and prints fewer.
const MAX_FRAMES: usize = 256;
const PRINTED_FRAMES: usize = 16;

/// How many calls outside its handler a caught trap examines. Some of them give no frame, so
/// without this a catch could take time in proportion to the depth of the stack.
pub const CALLS_PAST_HANDLER: usize = 4 * MAX_FRAMES;

/// A generated function that was running when a [`Trap`] happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    function: Arc<str>,
    location: Location,
}

impl Frame {
    /// The function's name.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// Where the frontend made the instruction that trapped, or the call that was running.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}", self.function, self.location)
    }
}

/// Why and where running code stopped.
pub struct Trap(Box<Details>);

struct Details {
    kind: TrapKind,
    payload: i64,
    message: Option<Arc<str>>,
    frames: Vec<Frame>,
    cause: Option<Cause>,
}

impl Trap {
    /// A trap for an imported function to return.
    #[cold]
    pub fn new(kind: TrapKind) -> Trap {
        Trap(Box::new(Details { kind, payload: 0, message: None, frames: Vec::new(), cause: None }))
    }

    /// A trap of kind [`TrapKind::Host`] that carries an imported function's own error, which the
    /// caller finds in [`source`](Error::source).
    #[cold]
    pub fn host(cause: impl Into<Cause>) -> Trap {
        Trap::caused(TrapKind::Host, cause.into())
    }

    #[cold]
    pub(crate) fn caused(kind: TrapKind, cause: Cause) -> Trap {
        let mut trap = Trap::new(kind);
        trap.0.cause = Some(cause);
        trap
    }

    /// The same trap with a [`payload`](Self::payload).
    #[must_use]
    pub fn with_payload(mut self, payload: i64) -> Trap {
        self.0.payload = payload;
        self
    }

    /// The value that the trap carries to a [handler](crate::Block::try_call). It is 0 unless an
    /// import or a [`trap_with`](crate::Block::trap_with) gave one.
    pub fn payload(&self) -> i64 {
        self.0.payload
    }

    /// The reason.
    pub fn kind(&self) -> TrapKind {
        self.0.kind
    }

    /// The name of the function that trapped, or that called the import that failed. An import
    /// that was called through its address, or from Rust, is itself named.
    pub fn function(&self) -> Option<&str> {
        self.0.frames.first().map(Frame::function)
    }

    /// Where the frontend made the instruction that trapped.
    pub fn location(&self) -> Option<&Location> {
        self.0.frames.first().map(Frame::location)
    }

    /// The message of the instruction that trapped, such as that of a `panic!` or an `assert!`.
    pub fn message(&self) -> Option<&str> {
        self.0.message.as_deref()
    }

    /// The generated functions that were running, innermost first, and at most 256 of them. Those
    /// that were inlined are there. One that had made a tail call is not, nor one that had only to
    /// return what a call of itself gives.
    pub fn frames(
        &self,
    ) -> impl Iterator<Item = &Frame> + DoubleEndedIterator + ExactSizeIterator + Clone {
        self.0.frames.iter()
    }
}

/// What a `rethrow` of `code` and `payload` raises. That is the trap that was `caught` last if it has
/// both, and otherwise a new one. Only a new one lacks its frames.
pub fn rethrown(caught: &mut Option<Trap>, code: u32, payload: i64) -> Trap {
    let kind = TrapKind::from_code(code).unwrap_or(TrapKind::Unreachable);
    let same = caught.take_if(|trap| (trap.kind().code(), trap.payload()) == (code, payload));
    same.unwrap_or_else(|| Trap::new(kind).with_payload(payload))
}

/// What a trap reports of one instruction. Both engines make it here, so that they agree.
#[derive(Clone, Debug)]
pub struct TrapPlace {
    func: FuncId,
    /// Whether an engine may have no frame here. It is then reported only as the innermost.
    is_optional: bool,
    location: Location,
    message: Option<Arc<str>>,
}

impl TrapPlace {
    /// That of `inst`, or without one that of `func` as a whole.
    pub fn new(program: &Program, func: FuncId, inst: Option<InstId>) -> TrapPlace {
        let decl = program.func(func);
        let FuncKind::Defined(function) = &decl.kind else {
            return TrapPlace {
                func,
                is_optional: true,
                location: decl.location.clone(),
                message: None,
            };
        };
        // A frontend's user knows the function by its code, not by the call that declared it.
        let first = || function.insts(BlockId::ENTRY).next().expect("a block has its terminator");
        TrapPlace {
            func,
            is_optional: inst
                .is_some_and(|at| crate::transform::may_lose_frame(func, function, at)),
            location: function.location(inst.unwrap_or_else(first)),
            message: inst.and_then(|at| function.trap_message(at)).map(Arc::from),
        }
    }

    /// Where the frontend made the instruction.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Adds it to `trap`, outside the frames so far, and gives whether there is room for more.
    /// `program` need only have its declarations.
    pub fn add_to(&self, trap: &mut Trap, program: &Program) -> bool {
        self.add_named(trap, program.func(self.func).name.clone())
    }

    /// The same, with another name for its function.
    pub fn add_named(&self, trap: &mut Trap, function: Arc<str>) -> bool {
        let Details { message, frames, .. } = &mut *trap.0;
        if frames.is_empty() {
            message.clone_from(&self.message);
        }
        if frames.is_empty() || (frames.len() < MAX_FRAMES && !self.is_optional) {
            frames.push(Frame { function, location: self.location.clone() });
        }
        frames.len() < MAX_FRAMES
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, message, frames, cause, .. } = &*self.0;
        match (cause, message) {
            (Some(cause), _) => write!(f, "trap: {cause}")?,
            (None, Some(message)) => write!(f, "trap: {kind}: {message}")?,
            (None, None) => write!(f, "trap: {kind}")?,
        }
        let mut frames = frames.iter();
        frames.next().map_or(Ok(()), |frame| write!(f, ", in {frame}"))?;
        let mut callers = frames.by_ref().take(PRINTED_FRAMES - 1);
        callers.try_for_each(|frame| write!(f, "\n    called from {frame}"))?;
        frames.next().map_or(Ok(()), |_| f.write_str("\n    and so on"))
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

/// The trap for words that generated code gave to Rust as a `T`, and that make none.
#[cold]
pub(crate) fn invalid_value<T>() -> Trap {
    let message = format!("generated code gave Rust an invalid `{}`", std::any::type_name::<T>());
    Trap::caused(TrapKind::InvalidValue, message.into())
}
