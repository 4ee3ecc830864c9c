//! Functions and closures: their bodies, their calls, and the ways out of them.

use super::Checker;
use super::coerce::{coerce, own};
use crate::ast::{Callee, Closure, Coercions, Function, Kind, LabelId, Node, Param, Role};
use crate::hygiene::Name;
use crate::mistake::{Mistake, Result, count_of};
use proc_macro2::{Ident, Span};
use std::cell::Cell;
use std::collections::HashSet;
use std::ptr;

/// A `fn` that is in scope.
#[derive(Clone)]
pub struct Visible<'a> {
    text: String,
    is_unsafe: bool,
    pub inlined: Option<&'a Closure<'a>>,
}

/// What the code that is being checked is part of, apart from any closures.
#[derive(Clone)]
pub enum Inside {
    /// An `emit!`, which knows of no function.
    Fragment,
    Function(Coercions),
}

impl<'a> Checker<'a, '_> {
    pub(super) fn function_named(&self, name: &Ident) -> Option<&Visible<'a>> {
        let text = Name::of(name).text;
        self.functions.iter().rfind(|own| own.text == text)
    }

    /// Checks the `fn`s of one scope, and gives all that are visible there.
    pub(super) fn items(
        &self,
        functions: &'a [Function<'a>],
        inlined: &[&'a Closure<'a>],
    ) -> Result<Vec<Visible<'a>>> {
        let real = functions.iter().map(|function| (&function.name, function.is_unsafe, None));
        let others = inlined.iter().filter_map(|&closure| {
            closure.function.as_ref().map(|(name, is_unsafe)| (name, *is_unsafe, Some(closure)))
        });
        let (mut visible, mut seen) = (self.functions.clone(), HashSet::new());
        for (name, is_unsafe, inlined) in real.chain(others) {
            let text = Name::of(name).text;
            if !seen.insert(text.clone()) {
                return Err(Mistake::at(name.span(), format!("two functions are named `{name}`")));
            }
            visible.push(Visible { text, is_unsafe, inlined });
        }
        let scope = || Checker::new(self.hygiene, self.facts, visible.clone(), Inside::Fragment);
        for closure in inlined {
            let mut checker = scope();
            checker.closure(closure)?;
            checker.flow.check()?;
            closure.calls.replace(checker.calls);
        }
        for function in functions {
            function.aliases.replace(self.hygiene.other_spellings(&function.name));
            scope().function(function)?;
        }
        Ok(visible)
    }

    pub(super) fn function(mut self, function: &'a Function<'a>) -> Result<()> {
        let outer = self.functions.len();
        self.functions = self.items(&function.helpers, &function.inlined)?;
        self.inside = Inside::Function(function.coercions.clone());
        self.params(&function.params)?;
        self.changes.add_parameters(&function.params);
        // An item hides a parameter of its name throughout the body.
        self.names
            .retain(|(name, _)| self.functions[outer..].iter().all(|item| item.text != name.text));
        self.body(function.body)?;
        coerce(function.body, &function.coercions.0);
        // Nothing would tell rustc the result of a closure that never returns.
        if function.body.diverges.get() && !self.has_return {
            function.result.borrow_mut().get_or_insert(quote::quote!(()));
        }
        let mut needs = Vec::new();
        self.calls
            .iter()
            .try_for_each(|callee| add_with_callees(callee, &mut Vec::new(), &mut needs))?;
        function.needs.replace(needs);
        Ok(())
    }

    pub(super) fn params(&mut self, params: &[Param<'a>]) -> Result<()> {
        params.iter().try_for_each(|Param { pattern, ty }| {
            if let (Some(binding), Some(ty)) = (pattern.name(), ty) {
                binding.evidence.set(ty.evidence);
            }
            self.bind(pattern)
        })
    }

    /// Its body may run any number of times, and no jump leaves it.
    pub(super) fn closure(&mut self, closure: &'a Closure<'a>) -> Result<()> {
        let (outer, after) = (self.names.len(), self.flow.point());
        let around = (std::mem::take(&mut self.enclosing), std::mem::take(&mut self.graphs));
        closure.exits.id.set(self.label_id());
        self.closures.push((closure, outer));
        self.flow.fork(after);
        self.params(&closure.params)?;
        self.expr(closure.body)?;
        own(closure.body);
        self.flow.stop();
        self.flow.enter(after);
        self.closures.pop();
        (self.enclosing, self.graphs) = around;
        self.names.truncate(outer);
        Ok(())
    }

    pub(super) fn call(&mut self, call: Node<'a>) -> Result<()> {
        let Kind::Call { callee, args, chooser, target, parens, .. } = &call.kind else {
            return Ok(());
        };
        // Outside `unsafe`, only a safe function of that name can be meant.
        chooser.set(chooser.get().filter(|&name| name != "from_ptr" || self.in_unsafe));
        let found = match (&callee.kind, self.find(callee)?.map(|binding| binding.role.get())) {
            (_, Some(Role::Closure(closure))) => Callee::Closure(closure),
            (Kind::Name(name, _), None)
                if let Some(function) = self.function_named(name).cloned() =>
            {
                if function.is_unsafe && !self.in_unsafe {
                    let message =
                        format!("a call of the `unsafe fn` `{name}` needs an `unsafe` block");
                    return Err(Mistake::at(name.span(), message));
                }
                self.calls.extend(function.inlined);
                function.inlined.map_or(Callee::Function, Callee::Closure)
            }
            _ => self.expr(callee).map(|()| Callee::Unknown)?,
        };
        target.set(found);
        if let Callee::Closure(Closure { params, .. }) = found
            && params.len() != args.len()
        {
            let wanted = count_of(params.len(), "argument");
            return Err(Mistake::at(*parens, format!("this takes {wanted}, not {}", args.len())));
        }
        self.arguments(args)
    }

    /// Checks the call that `what` is given, which cannot be one that is inlined.
    pub(super) fn real_call(&mut self, call: Node<'a>, what: &str) -> Result<()> {
        self.expr(call)?;
        match &call.kind {
            Kind::Call { target, .. } if matches!(target.get(), Callee::Closure(_)) => {
                let message = format!(
                    "{what} cannot take a closure, or a `fn` that is inlined\nhelp: call a `fn` that returns no reference"
                );
                Err(Mistake::at(call.span, message))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn become_(
        &mut self,
        call: Node<'a>,
        knows_results: &Cell<bool>,
        span: Span,
    ) -> Result<()> {
        if !self.closures.is_empty() {
            return Err(Mistake::at(
                span,
                "`become` cannot leave a closure, or a `fn` that is inlined\nhelp: write `return`",
            ));
        }
        knows_results.set(matches!(self.inside, Inside::Function(_)));
        self.has_return = true;
        self.real_call(call, "`become`")
    }

    /// Notes that `keyword` leaves the closure or the function, and gives how that converts its result.
    fn leave(
        &mut self,
        region: &Cell<Option<LabelId>>,
        keyword: &str,
        span: Span,
    ) -> Result<Coercions> {
        match (self.closures.last(), &self.inside) {
            (Some((closure, _)), _) => {
                closure.exits.has_break.set(true);
                region.set(Some(closure.exits.id.get()));
                Ok(Coercions::default())
            }
            (None, Inside::Function(coercions)) => {
                self.has_return = true;
                Ok(coercions.clone())
            }
            (None, Inside::Fragment) => Err(Mistake::at(
                span,
                format!(
                    "`emit!` does not know the function that it is in, so it cannot {keyword}\n\
                 help: jump to the function's return label, as in `goto!(ret, value)`"
                ),
            )),
        }
    }

    pub(super) fn return_(
        &mut self,
        value: Node<'a>,
        region: &Cell<Option<LabelId>>,
        span: Span,
    ) -> Result<()> {
        let coercions = self.leave(region, "`return`", span)?;
        self.expr(value).map(|()| coerce(value, &coercions.0))
    }

    pub(super) fn try_(
        &mut self,
        value: Node<'a>,
        region: &Cell<Option<LabelId>>,
        span: Span,
    ) -> Result<()> {
        self.leave(region, "use `?`, except inside `host!`", span)?;
        self.expr(value)
    }
}

/// Adds `inlined` to `order`, after all that it calls. `callers` are those that lead to it.
fn add_with_callees<'a>(
    inlined: &'a Closure<'a>,
    callers: &mut Vec<&'a Closure<'a>>,
    order: &mut Vec<&'a Closure<'a>>,
) -> Result<()> {
    let is_among = |all: &[&Closure<'a>]| all.iter().any(|&other| ptr::eq(other, inlined));
    if let Some((name, _)) = inlined.function.as_ref().filter(|_| is_among(callers)) {
        let message = format!(
            "`{name}` cannot call itself, since a `fn` that returns a reference, or takes one inside another type, is inlined\n\
             help: give an index or a range in its place"
        );
        return Err(Mistake::at(name.span(), message));
    } else if !is_among(order) {
        callers.push(inlined);
        inlined
            .calls
            .borrow()
            .iter()
            .try_for_each(|callee| add_with_callees(callee, callers, order))?;
        callers.pop();
        order.push(inlined);
    }
    Ok(())
}
