//! What each name stands for, and whether it may be used so.
//!
//! A name that is found here is used as it is. Any other goes through a trait that takes every kind
//! of handle and constant, which costs rustc more time.

use super::Checker;
use super::flow::Deferred;
use crate::ast::{Expr, Items, Kind, Method, Op, Pattern, PatternKind, Target, Usage};
use crate::hygiene::Name;
use proc_macro2::Ident;
use syn::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Value,
    /// What a call gives, which may be a `Vec` of values.
    Results,
    Variable,
    Deferred(Deferred),
    Array,
    /// What a `for` over a slice gives.
    Reference,
    /// A Rust name, from a `#[host]` construct.
    Host,
}

/// Takes the name of `item` out of a parameter. An item hides it throughout the function's body.
pub fn unbind(pattern: &mut Pattern, item: &Name) {
    use PatternKind::*;
    match &mut pattern.kind {
        Bind { name, inner, .. } if Name::of(name).text == item.text => {
            pattern.kind = inner.take().map_or(Wild, |inner| inner.kind);
            unbind(pattern, item);
        }
        Bind { inner: Some(inner), .. } | Deref(inner) | Typed(inner, _) => unbind(inner, item),
        _ => {}
    }
}

impl Checker<'_> {
    pub(super) fn declare(&mut self, name: &Ident, binding: Binding) {
        self.names.push((Name::of(name), binding));
    }

    pub(super) fn bind(&mut self, pattern: &Pattern) {
        for (name, mutable) in pattern.names() {
            self.declare(name, if mutable { Binding::Variable } else { Binding::Value });
        }
    }

    pub(super) fn bind_let(&mut self, pattern: &Pattern, value: &Expr) {
        match (&pattern.kind, &value.kind) {
            (PatternKind::Bind { name, mutable: false, inner: None, .. }, Kind::Call { .. }) => {
                self.declare(name, Binding::Results);
            }
            _ => self.bind(pattern),
        }
    }

    pub(super) fn bind_host(&mut self, names: &[Ident]) {
        names.iter().for_each(|name| self.declare(name, Binding::Host));
    }

    pub(super) fn bind_item(&mut self, pattern: &Pattern, items: &Items) {
        match (&pattern.kind, items, pattern.parts()) {
            (PatternKind::Bind { name, mutable: false, inner: None, .. }, Items::Slice(_), _) => {
                self.declare(name, Binding::Reference);
            }
            (_, Items::Rev(inner), _) => self.bind_item(pattern, inner),
            (PatternKind::Tuple(_), Items::Enumerate(inner), [index, item]) => {
                self.bind(index);
                self.bind_item(item, inner);
            }
            (PatternKind::Tuple(_), Items::Zip(first, second), [left, right]) => {
                self.bind_item(left, first);
                self.bind_item(right, second);
            }
            _ => self.bind(pattern),
        }
    }

    /// `None` is a name from outside the macro.
    fn resolve(&self, name: &Ident) -> Result<Option<Binding>> {
        let used = Name::of(name);
        let found = self.names.iter().rfind(|(own, _)| self.hygiene.same(own, &used));
        let binding = found.map(|&(_, binding)| binding);
        if binding.is_none() {
            let mut graphs = self.graphs.iter().rev();
            graphs.try_for_each(|graph| graph.check_visible(name, self.hygiene))?;
        }
        Ok(binding)
    }

    pub(super) fn name(&mut self, expr: &mut Expr) -> Result<()> {
        let Kind::Name(name, usage) = &expr.kind else { return Ok(()) };
        expr.kind = match (self.resolve(name)?, usage) {
            (None | Some(Binding::Host), _) => return Ok(()),
            (Some(Binding::Variable), _) => Kind::Variable(name.clone()),
            (Some(Binding::Deferred(variable)), _) => {
                self.flow.read(variable, name);
                Kind::Variable(name.clone())
            }
            (Some(Binding::Array), Usage::Value | Usage::Operand) => {
                let message = format!(
                    "generated code cannot copy the array `{name}`\n\
                     help: borrow it, as `&{name}` or `&mut {name}`"
                );
                return Err(Error::new(name.span(), message));
            }
            (Some(Binding::Reference), Usage::Operand) => {
                let reference = Expr::new(Kind::Local(name.clone()), expr.span);
                Kind::Op(Op::new(Method::Ops("load"), [reference]))
            }
            _ => Kind::Local(name.clone()),
        };
        Ok(())
    }

    /// Refuses a value of the generated code in the length of an array.
    pub(super) fn check_length(&self, name: &Ident) -> Result<()> {
        if matches!(self.resolve(name)?, None | Some(Binding::Host | Binding::Results)) {
            return Ok(());
        }
        let message = format!(
            "the length of an array must be known while generating, but `{name}` is a run-time value\n\
             help: make the array as long as it can need to be, and borrow a part, as in `&mut xs[..n]`"
        );
        Err(Error::new(name.span(), message))
    }

    /// Refuses a call of an `unsafe fn` of the macro outside `unsafe`, as Rust does.
    pub(super) fn check_safe_callee(&self, callee: &Expr) -> Result<()> {
        let Kind::Name(name, _) = &callee.kind else { return Ok(()) };
        let text = Name::of(name).text;
        let is_unsafe = self.functions.iter().rfind(|own| own.0 == text).is_some_and(|own| own.1);
        if !is_unsafe || self.in_unsafe || self.resolve(name)?.is_some() {
            return Ok(());
        }
        Err(Error::new(
            name.span(),
            format!("a call of the `unsafe fn` `{name}` needs an `unsafe` block"),
        ))
    }

    /// Checks a store to `target`, which `reads_first` in a compound assignment.
    pub(super) fn assign(&mut self, target: &mut Target, reads_first: bool) -> Result<()> {
        let var = match target {
            Target::Ignore => return Ok(()),
            Target::Place(place) => return self.expr(place),
            Target::Tuple(targets) => {
                return targets.iter_mut().try_for_each(|target| self.assign(target, reads_first));
            }
            Target::Var(var) => var,
        };
        let Kind::Name(name, _) = &var.kind else { return Ok(()) };
        let help = match self.resolve(name)? {
            Some(Binding::Deferred(variable)) => {
                if reads_first {
                    self.flow.read(variable, name);
                }
                self.flow.assign(variable, name);
                var.kind = Kind::Variable(name.clone());
                return Ok(());
            }
            Some(Binding::Variable) => return self.name(var),
            None | Some(Binding::Host) => return Ok(()),
            Some(Binding::Value | Binding::Results) => {
                format!("is not `mut`\nhelp: declare it as `mut {name}`")
            }
            Some(Binding::Array) => "is an array\nhelp: assign its elements".to_owned(),
            Some(Binding::Reference) => format!("is a reference\nhelp: assign to `*{name}`"),
        };
        Err(Error::new(name.span(), format!("cannot assign to `{name}`, which {help}")))
    }
}
