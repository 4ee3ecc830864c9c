//! The state of one edit, and the checks and the wording that its operations share.

use super::dominance::Dominance;
use super::handles::{At, EdgeId};
use super::layout::Layout;
use super::uses::Uses;
use crate::build::{Context, State};
use crate::draft::VarId;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{Const, Effect, FuncId, Function, InstId, Op, Ty};
use crate::print::{Ident, Space};
use crate::types::{Marker, Value};
use std::cell::RefMut;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, panic};

/// A function that is open for changes. It comes from [`Module::edit`](crate::Module::edit).
///
/// Its values have the scope `'f`, so they can be kept in tables, and the seal proves dominance
/// when the edit ends. A method that returns an error has changed nothing, and the edit may go on.
/// Every method refuses a handle to something that was erased.
pub struct Editor<'f> {
    pub(super) context: &'f Context<'f>,
    pub(super) func: FuncId,
    pub(super) original: Arc<Function>,
    pub(super) layout: Layout,
    pub(super) uses: Uses,
    pub(super) dominance: Dominance,
    /// For each edge that has code on it, the jump at the end of that code; and the reverse.
    pub(super) detours: HashMap<EdgeId, InstId>,
    pub(super) detoured: HashMap<InstId, EdgeId>,
    /// For each value that was given to `repair`, the variables that it sets.
    pub(super) definitions: HashMap<InstId, Vec<VarId>>,
    pub(super) repairs: Vec<(VarId, Option<Const>)>,
    brand: Marker<'f, 'f, ()>,
}

impl<'f> Editor<'f> {
    /// `context` must hold `original` as its draft.
    pub(super) fn new(context: &'f Context<'f>, func: FuncId, original: Arc<Function>) -> Self {
        let layout = Layout::new(&original, &mut context.state.borrow_mut().draft);
        Editor {
            context,
            func,
            original,
            layout,
            uses: Uses::default(),
            dominance: Dominance::default(),
            detours: HashMap::new(),
            detoured: HashMap::new(),
            definitions: HashMap::new(),
            repairs: Vec::new(),
            brand: PhantomData,
        }
    }

    /// The user's code must not run while this is held, nor may a method that takes it again.
    pub(super) fn state(&self) -> RefMut<'f, State> {
        self.context.state.borrow_mut()
    }

    pub(super) fn op_of(&self, inst: InstId) -> Op {
        self.state().draft.body.insts[inst.index()].op
    }

    pub(super) fn value_of(&self, value: InstId) -> Value<'f, 'f> {
        Value::new(self.state().raw(value))
    }

    /// Checks that `inst` has not been erased, and gives its position in the list: itself, its
    /// call, or its block's marker.
    #[track_caller]
    pub(super) fn live(&self, inst: InstId) -> Result<InstId, Error> {
        match self.layout.anchor(inst) {
            Some(anchor) => Ok(anchor),
            None => Err(self.refuse_inst(
                ErrorKind::Erased,
                inst,
                "was erased",
                "use what took its place, or erase it after its last use",
            )),
        }
    }

    /// The instruction that defines `value`.
    #[track_caller]
    pub(super) fn live_value<T>(&self, value: Value<'f, '_, T>) -> Result<InstId, Error> {
        if value.ty() == Ty::Never {
            let report = self.refusal(ErrorKind::TypeMismatch, "the value has no type yet");
            return Err(report
                .help("make a constant with `Block::int` or `Block::constant`")
                .into());
        }
        self.live(value.0.id).map(|_| value.0.id)
    }

    /// `value`, if it may stand where a `wanted` does.
    #[track_caller]
    pub(super) fn live_as<T>(&self, value: Value<'f, '_, T>, wanted: Ty) -> Result<InstId, Error> {
        let id = self.live_value(value)?;
        if value.ty() == wanted {
            return Ok(id);
        }
        let complaint = format!("has type `{}`, where `{wanted}` is needed", value.ty());
        Err(self.refuse_inst(ErrorKind::TypeMismatch, id, &complaint, "convert it first"))
    }

    pub(super) fn is_of_try_call(&self, edge: EdgeId) -> bool {
        self.op_of(edge.terminator).is_try_call()
    }

    /// The edge that passes the arguments of `edge` to its target. If `edge` has been split for
    /// inserted code, this is the jump at the end of that code.
    pub(super) fn last_leg(&self, edge: EdgeId) -> EdgeId {
        self.detours.get(&edge).map_or(edge, |&terminator| EdgeId { terminator, index: 0 })
    }

    /// The member of the list that code at `at` follows. For an edge with no code on it yet, that
    /// is its terminator.
    #[track_caller]
    pub(super) fn place(&self, at: At<'f>) -> Result<InstId, Error> {
        let order = &self.layout.order;
        let (inst, complaint, help) = match at {
            At::Start(block) => return Ok(self.layout.marker(block.0)),
            At::End(block) => return Ok(order.prev(self.original.terminator(block.0))),
            // Nothing else leads to its target, whose parameters the call itself gives.
            At::Edge(edge) if self.is_of_try_call(edge.0) => {
                return Ok(self.layout.marker(edge.0.get(&self.state().draft.body).target));
            }
            At::Edge(edge) => {
                let detour = self.detours.get(&edge.0);
                return Ok(detour.map_or(edge.0.terminator, |&jump| order.prev(jump)));
            }
            At::Before(inst) => match (self.live(inst.0)?, self.op_of(inst.0)) {
                (_, Op::Param) => (
                    inst,
                    "starts its block, so nothing can come before it",
                    "use `At::Start`, which follows the parameters, or `At::Edge`",
                ),
                (_, Op::Result) => (
                    inst,
                    "follows its call directly, so nothing can come between them",
                    "insert before the call, or after it",
                ),
                (anchor, _) => return Ok(order.prev(anchor)),
            },
            At::After(inst) => match (self.live(inst.0)?, self.op_of(inst.0).effect()) {
                (_, Effect::Terminates) => (
                    inst,
                    "ends its block, so nothing can come after it",
                    "use `At::End`, which precedes the terminator, or `At::Edge`",
                ),
                (anchor, _) => return Ok(anchor),
            },
        };
        Err(self.refuse_inst(ErrorKind::BadEdit, inst.0, complaint, help))
    }

    /// Whether the live `value` may be used after the member `place`.
    pub(super) fn reaches(&mut self, value: InstId, place: InstId) -> bool {
        let state = self.state();
        self.layout.anchor(value).is_some_and(|anchor| {
            self.dominance.dominates(&mut self.layout, &state.draft, anchor, place)
        })
    }

    /// Starts a report that names the function and the caller's line.
    #[cold]
    #[track_caller]
    pub(super) fn refusal(&self, kind: ErrorKind, message: impl Into<String>) -> Report {
        let report = Report::new(kind, message).note("edit", panic::Location::caller());
        report.function(&self.context.module.read().func(self.func).name)
    }

    /// As [`refusal`](Self::refusal), for a sentence whose subject is `inst`.
    #[cold]
    #[track_caller]
    pub(super) fn refusal_of(&self, kind: ErrorKind, inst: InstId, complaint: &str) -> Report {
        let is_original_value =
            inst.index() < self.original.inst_count() && self.original.ty(inst) != Ty::Never;
        let name = is_original_value
            .then(|| spelling(Space::Value, self.original.value_name(inst), inst.0));
        let named = name.as_ref().map_or(String::new(), |name| format!(" named `{name}`"));
        let message = match self.op_of(inst) {
            Op::Param => format!("the block parameter{named} {complaint}"),
            op => format!("the `{op}`{named} {complaint}"),
        };
        let mut report = self.refusal(kind, message);
        report.values.extend(name);
        self.pointing(report, "defined", inst)
    }

    #[cold]
    #[track_caller]
    pub(super) fn refuse_inst(
        &self,
        kind: ErrorKind,
        inst: InstId,
        complaint: &str,
        help: &str,
    ) -> Error {
        self.refusal_of(kind, inst, complaint).help(help).into()
    }

    /// Adds the line that made `inst` to `report`.
    pub(super) fn pointing(&self, report: Report, role: &'static str, inst: InstId) -> Report {
        let home = self.layout.anchor(inst).map(|anchor| self.layout.region(anchor).home);
        let block = home.map(|home| spelling(Space::Block, self.original.block_name(home), home.0));
        let draft = &self.state().draft;
        report.note_site(role, &draft.body, draft.site(inst), block)
    }
}

/// A value or a block by its name, or else by its number in the text of the original function.
fn spelling(space: Space, name: Option<&str>, index: u32) -> String {
    Ident { space, name: name.map(Into::into), number: name.map_or(index, |_| 1) }.in_prose()
}

impl fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Editor").field(&self.func.index()).finish()
    }
}
