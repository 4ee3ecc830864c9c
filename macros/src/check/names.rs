//! What each name stands for, and whether it may be used so.
//!
//! Names are compared as text, since a macro cannot see hygiene. So the expansion treats all names
//! alike and lets rustc resolve them, and this only finds mistakes.

use super::Checker;
use super::flow::Deferred;
use crate::ast::{Expr, Items, Kind, Method, Op, Pattern, PatternKind, Target, Usage};
use proc_macro2::Ident;
use syn::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Value,
    Variable,
    Deferred(Deferred),
    Array,
    /// What a `for` over a slice gives.
    Reference,
    /// A Rust name, from a `#[host]` construct.
    Host,
}

impl Checker {
    pub(super) fn declare(&mut self, name: &Ident, binding: Binding) {
        self.names.push((name.to_string(), binding));
    }

    pub(super) fn bind(&mut self, pattern: &Pattern) {
        for (name, mutable) in pattern.names() {
            self.declare(name, if mutable { Binding::Variable } else { Binding::Value });
        }
    }

    pub(super) fn bind_host(&mut self, names: &[Ident]) {
        names.iter().for_each(|name| self.declare(name, Binding::Host));
    }

    pub(super) fn bind_item(&mut self, pattern: &Pattern, items: &Items) {
        match (&pattern.kind, items, pattern.parts()) {
            (PatternKind::Bind { name, mutable: false, inner: None }, Items::Slice(_), _) => {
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

    /// The bindings of `name`, innermost first.
    fn bindings(&self, name: &Ident) -> impl Iterator<Item = Binding> {
        let name = name.to_string();
        self.names.iter().rev().filter(move |(own, _)| *own == name).map(|&(_, binding)| binding)
    }

    /// `None` is a name from outside the macro.
    fn resolve(&self, name: &Ident) -> Result<Option<Binding>> {
        let binding = self.bindings(name).next();
        if binding.is_none() {
            self.graphs.iter().rev().try_for_each(|graph| graph.check_visible(name))?;
        }
        Ok(binding)
    }

    pub(super) fn name(&mut self, expr: &mut Expr) -> Result<()> {
        let Kind::Name(name, usage) = &expr.kind else { return Ok(()) };
        match (self.resolve(name)?, usage) {
            (Some(Binding::Deferred(variable)), _) => self.flow.read(variable, name),
            (Some(Binding::Array), Usage::Value | Usage::Operand) => {
                let message = format!(
                    "generated code cannot copy the array `{name}`\n\
                     help: borrow it, as `&{name}` or `&mut {name}`"
                );
                return Err(Error::new(name.span(), message));
            }
            (Some(Binding::Reference), Usage::Operand) => {
                let reference = Expr::new(Kind::Name(name.clone(), Usage::Value), expr.span);
                *expr = Op::new(Method::Ops("load"), [reference]).at(expr.span);
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks a store to `target`, which `reads_first` in a compound assignment.
    pub(super) fn assign(&mut self, target: &mut Target, reads_first: bool) -> Result<()> {
        let name = match target {
            Target::Ignore => return Ok(()),
            Target::Place(place) => return self.expr(place),
            Target::Tuple(targets) => {
                return targets.iter_mut().try_for_each(|target| self.assign(target, reads_first));
            }
            Target::Var(var) => match &var.kind {
                Kind::Name(name, _) => name,
                _ => return Ok(()),
            },
        };
        let help = match self.resolve(name)? {
            Some(Binding::Deferred(variable)) => {
                if reads_first {
                    self.flow.read(variable, name);
                }
                self.flow.assign(variable, name);
                return Ok(());
            }
            None | Some(Binding::Variable | Binding::Host) => return Ok(()),
            // Under `macro_rules!` it may mean the outer one. rustc knows.
            _ if self.bindings(name).any(|outer| outer == Binding::Variable) => return Ok(()),
            Some(Binding::Value) => format!("is not `mut`\nhelp: declare it as `mut {name}`"),
            Some(Binding::Array) => "is an array\nhelp: assign its elements".to_owned(),
            Some(Binding::Reference) => format!("is a reference\nhelp: assign to `*{name}`"),
        };
        Err(Error::new(name.span(), format!("cannot assign to `{name}`, which {help}")))
    }
}
