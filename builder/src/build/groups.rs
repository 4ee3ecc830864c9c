//! Handles that stand for several values or variables: those of structs, enums and arrays.
//!
//! Such a handle is an index into a table of the function. An instruction that is given one sees a
//! placeholder, which the seal refuses.

use super::Block;
use super::state::State;
use crate::draft::VarId;
use crate::error::ErrorKind;
use crate::ir::{InstId, Op, Ty};
use crate::types::{Dyn, Raw, Repr, Value, Var};
use std::any::Any;
use std::rc::Rc;

/// Set in the id of a [`Raw`] or in a [`VarId`] that is an index into `State::groups`.
const GROUP: u32 = 3 << 30;

/// What the handle of an aggregate stands for.
#[derive(Clone, Debug)]
pub enum Group {
    /// The leaves of a value.
    Values(Repr, Rc<[Raw]>),
    /// A variable for each leaf.
    Variables(Repr, Rc<[VarId]>),
    /// What only the macros' expansion can read.
    Deferred(Rc<dyn Any>),
}

impl State {
    pub fn add_group(&mut self, group: Group) -> Raw {
        self.groups.push(group);
        Raw { id: InstId(GROUP | (self.groups.len() as u32 - 1)), ty: Ty::Never }
    }

    #[inline]
    pub fn group(&self, id: u32) -> Option<Group> {
        if id & GROUP == GROUP { self.groups.get((id ^ GROUP) as usize).cloned() } else { None }
    }
}

impl VarId {
    #[inline]
    pub(super) fn is_group(self) -> bool {
        self.0 & GROUP == GROUP
    }
}

impl Block<'_, '_> {
    /// The aggregate whose leaves come next.
    pub(crate) fn gather_group(&self, repr: Repr, raws: &mut impl Iterator<Item = Raw>) -> Raw {
        let leaves: Rc<[Raw]> = raws.take(repr.count()).collect();
        if leaves.len() < repr.count() {
            return Raw::PLACEHOLDER;
        }
        self.state().add_group(Group::Values(repr, leaves))
    }

    /// The leaves of an aggregate, or `None` for a placeholder.
    #[track_caller]
    pub(super) fn leaves(&self, aggregate: Raw) -> Option<(Repr, Rc<[Raw]>)> {
        let group = self.state().group(aggregate.id.0)?;
        if let Group::Values(repr, leaves) = group {
            return Some((repr, leaves));
        }
        self.refuse_deferred();
        None
    }

    #[track_caller]
    fn refuse_deferred(&self) {
        let message = "only the macros can use this handle".to_owned();
        self.state().mistake(ErrorKind::TypeMismatch, message, "use it inside `emit!`");
    }

    #[track_caller]
    pub(super) fn declare_group(&self, repr: Repr) -> VarId {
        let (mut types, mut state) = (Vec::new(), self.state());
        repr.push_types(&mut types);
        if types.len() > Repr::MAX_LEAVES {
            let message = "a variable may hold at most 10,000 scalars".to_owned();
            state.mistake(ErrorKind::Limit, message, "keep it in an array");
        }
        let mut variables = Vec::new();
        for ty in types {
            variables.push(state.variable(ty));
        }
        VarId(state.add_group(Group::Variables(repr, variables.into())).id.0)
    }

    #[track_caller]
    fn variables(&self, var: VarId) -> Option<(Repr, Rc<[VarId]>)> {
        let group = self.state().group(var.0)?;
        if let Group::Variables(repr, variables) = group {
            return Some((repr, variables));
        }
        self.refuse_deferred();
        None
    }

    #[cold]
    #[track_caller]
    pub(super) fn get_group(&self, var: VarId) -> Raw {
        let Some((repr, variables)) = self.variables(var) else { return Raw::PLACEHOLDER };
        let mut leaves = Vec::new();
        for &leaf in variables.iter() {
            leaves.push(self.state().get(self.id, leaf));
        }
        self.gather_group(repr, &mut leaves.into_iter())
    }

    #[cold]
    #[track_caller]
    pub(super) fn set_group(&self, var: VarId, aggregate: Raw) {
        let Some((_, variables)) = self.variables(var) else { return };
        let leaves = self.leaves(aggregate).map(|(_, leaves)| leaves).unwrap_or_default();
        for (index, &leaf) in variables.iter().enumerate() {
            self.state().set(self.id, leaf, leaves.get(index).copied().unwrap_or(Raw::PLACEHOLDER));
        }
    }

    #[track_caller]
    pub(super) fn select_group(&self, condition: Raw, yes: Raw, no: Raw) -> Raw {
        let (Some((repr, yes)), Some((_, no))) = (self.leaves(yes), self.leaves(no)) else {
            return Raw::PLACEHOLDER;
        };
        let mut leaves = Vec::new();
        for (&yes, &no) in yes.iter().zip(no.iter()) {
            let (yes, no) = self.state().settle_pair(self.id, yes, no);
            leaves.push(self.emit::<Dyn>(Op::Select, &[condition, yes, no]).0);
        }
        self.gather_group(repr, &mut leaves.into_iter())
    }
}

/// The handle of a new group.
pub fn add_group<'f, 's>(block: &Block<'f, 's>, group: Group) -> Value<'f, 's> {
    Value::new(block.state().add_group(group))
}

/// What `value` stands for, unless it is one value.
pub fn group_of<'f>(block: &Block<'f, '_>, value: Value<'f, '_>) -> Option<Group> {
    if value.0.is_settled() { None } else { block.state().group(value.0.id.0) }
}

/// The handle of a group, as that of a variable.
pub fn group_as_var<'f, 's, T>(group: Value<'f, 's>) -> Var<'f, 's, T> {
    Var::new(VarId(group.0.id.0))
}

/// The reverse, if `var` is a group.
pub fn var_as_group<'f, 's, T>(var: Var<'f, 's, T>) -> Option<Value<'f, 's>> {
    var.0.is_group().then(|| Value::new(Raw { id: InstId(var.0.0), ty: Ty::Never }))
}
