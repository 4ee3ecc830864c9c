//! Closures that change their own variables, and so must not be copied.

use super::Checker;
use super::names::root;
use crate::ast::{Captures, Closure, Node};
use crate::mistake::{Mistake, Result};
use proc_macro2::Ident;
use std::ptr;

/// Code that may run many times, with the numbers of the names and the closures outside it.
pub struct Repeat {
    names: usize,
    closures: usize,
}

impl<'a> Checker<'a, '_> {
    /// Checks code that may run many times.
    pub(super) fn repeated(&mut self, check: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.repeats.push(Repeat { names: self.names.len(), closures: self.closures.len() });
        check(self)?;
        self.repeats.pop();
        Ok(())
    }

    /// Checks a use of `closure`, whose `name` is at `at` among the names.
    ///
    /// Rust may copy a closure that is passed or moved, and here the two would share their variables.
    /// So one that changes them may be passed only once, and not be used afterwards.
    pub(super) fn use_closure(
        &self,
        name: &Ident,
        closure: &'a Closure<'a>,
        at: usize,
    ) -> Result<()> {
        if !closure.has_state.get() {
            return Ok(());
        }
        let depth = self.closures.partition_point(|&(_, outside)| outside <= at);
        let takes = |(other, _): &(&Closure, _)| !matches!(other.captures, Captures::ByReference);
        let owner = self.closures.get(depth).filter(|first| takes(first)).map(|first| first.0);
        let is_repeated = self.repeats.iter().any(|it| at < it.names && it.closures <= depth);
        let is_copied = self.closures.iter().skip(depth + 1).any(takes)
            || owner.is_some() && is_repeated
            || closure.owner.get().is_some_and(|known| owner.is_none_or(|it| !ptr::eq(it, known)));
        if is_copied {
            let message = format!(
                "`{name}` changes its own variables, so it cannot be copied, and can be passed only once\n\
                 help: pass a closure that calls it and has no `move`, as in `|x| {name}(x)`"
            );
            return Err(Mistake::at(name.span(), message));
        }
        closure.owner.set(owner);
        owner.inspect(|owner| owner.has_state.set(true));
        Ok(())
    }

    /// Notes that `place`, which is checked, may be written.
    pub(super) fn changed(&self, place: Node<'a>) {
        let Some(variable) = root(place) else { return };
        for (closure, _) in &self.closures {
            if matches!(closure.captures, Captures::ByValue(_))
                && closure.variables.borrow().iter().any(|&own| ptr::eq(own, variable))
            {
                closure.has_state.set(true);
            }
        }
    }
}
