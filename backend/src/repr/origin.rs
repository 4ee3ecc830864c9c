//! Which instruction of the user's IR some code came from, through transformation and inlining.

use idom_builder::engine::{FuncKind, Program, TrapPlace, same_location};
use idom_builder::ir::{FuncId, Function, InstId};
use idom_builder::transform::{self, InlinedCall, Transformed};

/// The instruction of the IR that some code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// It is not the function that holds the code where a callee was inlined.
    pub func: FuncId,
    /// Without one, the function as a whole is meant.
    pub inst: Option<InstId>,
    /// The call that `func` was inlined at, in `Lir::inlined`.
    pub call: Option<InlinedCall>,
}

impl Origin {
    /// What a trap reports of it.
    pub fn place(self, program: &Program) -> TrapPlace {
        TrapPlace::new(program, self.func, self.inst)
    }

    /// Whether both are sure to have the same frames.
    pub fn reads_as(mut self, mut other: Origin, program: &Program, inlined: &[Origin]) -> bool {
        loop {
            let is_same = self.func == other.func
                && match (&program.func(self.func).kind, self.inst.zip(other.inst)) {
                    (FuncKind::Defined(function), Some((a, b))) => same_location(function, a, b),
                    _ => self.inst == other.inst,
                };
            match (self.call, other.call) {
                (Some(a), Some(b)) if is_same && a != b => {
                    (self, other) = (inlined[a.index()], inlined[b.index()])
                }
                (a, b) => return is_same && a == b,
            }
        }
    }
}

impl From<transform::Origin> for Origin {
    fn from(transform::Origin { func, inst, call }: transform::Origin) -> Origin {
        Origin { func, inst: Some(inst), call }
    }
}

/// What is compiled for a function: its own body, if it has one, or what that was transformed into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Body<'a> {
    pub func: FuncId,
    pub function: Option<&'a Function>,
    /// It is empty for the function's own body.
    origins: &'a [transform::Origin],
    /// The calls that the transform stage has inlined into it.
    pub inlined: &'a [transform::Origin],
    /// The call that it is itself being inlined at.
    pub call: Option<InlinedCall>,
}

impl<'a> Body<'a> {
    pub fn of(
        func: FuncId,
        own: Option<&'a Function>,
        changed: Option<&'a Transformed>,
    ) -> Body<'a> {
        let (function, origins) =
            changed.map_or((own, &[][..]), |it| (Some(&it.function), &it.origins));
        let inlined = changed.map_or(&[][..], |it| &it.inlined);
        Body { func, function, origins, inlined, call: None }
    }

    pub fn origin(&self, inst: InstId) -> Origin {
        let own = Origin { func: self.func, inst: Some(inst), call: self.call };
        self.origins.get(inst.index()).map_or(own, |&origin| origin.into())
    }
}
