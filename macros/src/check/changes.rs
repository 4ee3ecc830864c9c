//! Whether a method's receiver may change while its arguments are computed.
//!
//! Any reference may lead to a receiver, so every write counts, unless Rust's rules for parameters say otherwise.

use super::names::root;
use super::{Checker, evidence};
use crate::ast::{Binding, Borrow, Callee, Effect, Evidence, Kind, MethodCall, Node, Param};
use crate::mistake::Result;
use std::ptr;

#[derive(Default)]
pub struct Changes<'a> {
    /// How many expressions so far may write.
    count: usize,
    /// The function's parameters that are not `mut`.
    parameters: Vec<(&'a Binding<'a>, Reached)>,
}

/// What can write whatever a parameter leads to.
#[derive(Clone, Copy)]
enum Reached {
    /// It is a shared reference.
    Never,
    ByItsName,
}

impl<'a> Changes<'a> {
    pub fn add_parameters(&mut self, params: &[Param<'a>]) {
        for Param { pattern, ty } in params {
            let is_shared = ty.as_ref().is_some_and(|ty| ty.is_shared);
            let reached = if is_shared { Reached::Never } else { Reached::ByItsName };
            self.parameters.extend(pattern.name().filter(|it| !it.mutable).map(|it| (it, reached)));
        }
    }

    /// Counts `expr`, whose parts are checked, if it may write by itself.
    pub fn note(&mut self, expr: Node<'a>) {
        let writes = match &expr.kind {
            Kind::Assign(..) | Kind::Update(..) | Kind::Borrow(Borrow::Unique, _) => true,
            Kind::Host(host) => host.block.is_some(),
            Kind::Op(op) => op.effect == Effect::Writes,
            Kind::Method(call) => may_write(call),
            Kind::Call { args, target, .. } => {
                matches!(target.get(), Callee::Closure(_))
                    || args.iter().any(|arg| arg.evidence.get() != Evidence::Number)
            }
            // A pattern may bind a `&mut`, but only one of the above can write through that.
            _ => false,
        };
        self.count += usize::from(writes);
    }
}

/// Whether the method itself may write. One with a common name may be the user's, and take `&mut self`.
pub fn may_write(call: &MethodCall) -> bool {
    let receiver = evidence::of_place(call.receiver);
    call.own.is_none_or(|own| {
        let may_be_users = own.is_common && receiver != Evidence::Numbers;
        receiver != Evidence::Number
            && (own.effect == Effect::Writes || own.mutates || may_be_users)
    })
}

impl<'a> Checker<'a, '_> {
    pub(super) fn method_call(&mut self, call: &MethodCall<'a>) -> Result<()> {
        self.place(call.receiver)?;
        let name = root(call.receiver);
        if call.own.is_none_or(|own| own.mutates) {
            name.inspect(|binding| binding.note(|uses| uses.as_array = true));
        }
        if may_write(call) {
            self.changed(call.receiver);
        }
        let mentions = || name.map(|binding| binding.uses.get().count);
        let before = (self.changes.count, mentions());
        self.arguments(&call.args)?;

        let mut parameters = self.changes.parameters.iter();
        let is_reached = match parameters.find(|it| name.is_some_and(|name| ptr::eq(it.0, name))) {
            Some((_, Reached::Never)) => false,
            Some((_, Reached::ByItsName)) => mentions() != before.1,
            None => true,
        };
        // A closure runs only once the language's own method has read its receiver.
        let has_values = call.args.iter().any(|arg| !matches!(arg.kind, Kind::Closure(_)));
        call.may_change.set(is_reached && has_values && self.changes.count != before.0);
        Ok(())
    }
}
