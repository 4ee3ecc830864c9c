//! What each name stands for, how it is used, and whether it may be used so.
//!
//! A name that is found here is used as it is. Any other goes through a trait that takes every kind
//! of handle and constant, which costs rustc more time.

use super::Checker;
use super::coerce::own;
use super::evidence;
use crate::ast::{Binding, Borrow, Evidence, Kind, Mode, Node, Pattern, PatternKind, Role, Target};
use crate::hygiene::Name;
use crate::mistake::{Mistake, Result};
use proc_macro2::Ident;

/// The name that a place is a part of, unless a `*` comes between.
pub(super) fn root<'a>(place: Node<'a>) -> Option<&'a Binding<'a>> {
    match place.kind {
        Kind::Field(base, _)
        | Kind::Index(base, _)
        | Kind::Slice(base, ..)
        | Kind::As(Mode::Owned, base) => root(base),
        _ => place.binding(),
    }
}

impl<'a> Checker<'a, '_> {
    pub(super) fn declare(&mut self, binding: &'a Binding<'a>) {
        self.names.push((Name::of(&binding.name), Some(binding)));
    }

    pub(super) fn bind(&mut self, pattern: &'a Pattern<'a>) -> Result<()> {
        let outer = self.names.len();
        for binding in pattern.bindings() {
            let name = Name::of(&binding.name);
            if self.names[outer..].iter().any(|(earlier, _)| self.hygiene.same(earlier, &name)) {
                return Err(Mistake::at(
                    name.span,
                    format!("`{}` is bound twice in one pattern", binding.name),
                ));
            }
            self.declare(binding);
        }
        Ok(())
    }

    /// For a pattern that is only a name, and perhaps a type.
    pub(super) fn bind_let(&mut self, pattern: &'a Pattern<'a>, value: Node<'a>) -> Result<()> {
        let Some(binding) = pattern.name() else { return self.bind(pattern) };
        match (&pattern.kind, &value.kind, binding.role.get()) {
            (PatternKind::Typed(_, ty), ..) => binding.evidence.set(ty.evidence),
            (_, Kind::Call { .. }, Role::Plain) => binding.role.set(Role::Results),
            (_, _, Role::Plain) if value.is_rust() && value.evidence.get() == Evidence::Nothing => {
                binding.role.set(Role::Captured)
            }
            _ => binding.evidence.set(value.evidence.get()),
        }
        self.bind(pattern)
    }

    pub(super) fn bind_host(&mut self, names: &[Ident]) {
        self.names.extend(names.iter().map(|name| (Name::of(name), None)));
    }

    /// For the pattern of a `for` over `source`.
    pub(super) fn bind_item(&mut self, pattern: &'a Pattern<'a>, source: Node<'a>) -> Result<()> {
        pattern
            .bindings()
            .iter()
            .for_each(|binding| binding.role.set(Role::Item(source.is_rust())));
        if let (PatternKind::Deref(_, inner), Evidence::Numbers) =
            (&pattern.kind, evidence::of_items(source))
            && let Some(binding) = inner.name()
        {
            binding.evidence.set(Evidence::Number);
        }
        self.bind(pattern)
    }

    /// `None` is a name of Rust's.
    pub(super) fn resolve(&self, name: &Ident) -> Result<Option<&'a Binding<'a>>> {
        let used = Name::of(name);
        let Some(at) = self.names.iter().rposition(|(own, _)| self.hygiene.same(own, &used)) else {
            self.graphs
                .iter()
                .rev()
                .try_for_each(|graph| graph.check_visible(name, self.hygiene))?;
            return Ok(None);
        };
        let binding = self.names[at].1;
        binding.inspect(|binding| binding.note(|uses| uses.count += 1));
        let around = self.closures.iter().filter(|&&(_, outside)| at < outside);
        if let Some(Role::Closure(closure)) = binding.map(|binding| binding.role.get()) {
            self.use_closure(name, closure, at)?;
        }
        if let Some(variable) = binding.filter(|binding| {
            binding.is_variable() || binding.mutable && matches!(binding.role.get(), Role::Array(_))
        }) {
            for (closure, _) in around {
                let mut variables = closure.variables.borrow_mut();
                if !variables.iter().any(|&known| std::ptr::eq(known, variable)) {
                    variables.push(variable);
                }
            }
        }
        Ok(binding)
    }

    /// Finds what `expr` names, if it is a name.
    pub(super) fn find(&mut self, expr: Node<'a>) -> Result<Option<&'a Binding<'a>>> {
        let Kind::Name(name, binding) = &expr.kind else { return Ok(None) };
        binding.set(self.resolve(name)?);
        expr.evidence.set(evidence::of(expr));
        Ok(binding.get())
    }

    pub(super) fn name(&mut self, expr: Node<'a>) -> Result<()> {
        let Kind::Name(name, _) = &expr.kind else { return Ok(()) };
        match self.find(expr)?.map(|binding| binding.role.get()) {
            Some(Role::Deferred(variable)) => self.flow.read(variable, name),
            Some(Role::Closure(_)) => {
                let message = format!(
                    "the closure `{name}` can only be called, or passed to a method such as `map`"
                );
                return Err(Mistake::at(name.span(), message));
            }
            None if self
                .function_named(name)
                .is_some_and(|function| function.inlined.is_some()) =>
            {
                let message = format!(
                    "`{name}` is inlined, since its signature has references, so it can only be called"
                );
                return Err(Mistake::at(name.span(), message));
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks what is indexed or borrowed.
    pub(super) fn place(&mut self, place: Node<'a>) -> Result<()> {
        self.expr(place)?;
        root(place).inspect(|binding| binding.note(|uses| uses.as_place = true));
        Ok(())
    }

    pub(super) fn dereference(&mut self, reference: Node<'a>) -> Result<()> {
        self.expr(reference)?;
        if let Some(binding) = reference.binding() {
            binding.note(|uses| uses.dereferenced = true);
            let is_let = matches!(binding.role.get(), Role::Plain | Role::Deferred(_));
            self.facts
                .dereferences_a_let
                .update(|any| any || is_let && binding.evidence.get() == Evidence::Nothing);
        }
        Ok(())
    }

    /// `may_be_kept` says whether the reference can outlast the operation that it is given to.
    pub(super) fn borrow(
        &mut self,
        place: Node<'a>,
        borrow: Borrow,
        may_be_kept: bool,
    ) -> Result<()> {
        self.place(place)?;
        let Some(binding) = root(place).filter(|_| borrow != Borrow::Shared) else { return Ok(()) };
        if matches!(binding.role.get(), Role::Root) {
            return Err(Mistake::at(
                place.span,
                "a root has no address\nhelp: copy it to another variable",
            ));
        }
        self.changed(place);
        binding
            .note(|uses| (uses.as_array, uses.addressed) = (true, uses.addressed || may_be_kept));
        Ok(())
    }

    /// Refuses a value of the generated code in the length of an array.
    pub(super) fn check_length(&self, name: &Ident) -> Result<()> {
        if self
            .resolve(name)?
            .is_none_or(|binding| matches!(binding.role.get(), Role::Results) && !binding.mutable)
        {
            return Ok(());
        }
        let message = format!(
            "the length of an array must be known while generating, but `{name}` is a run-time value\n\
             help: make the array as long as it can need to be, and borrow a part, as in `&mut xs[..n]`"
        );
        Err(Mistake::at(name.span(), message))
    }

    pub(super) fn assign(&mut self, target: &Target<'a>, value: Node<'a>) -> Result<()> {
        match *target {
            Target::Ignore => Ok(()),
            Target::Tuple(ref targets) => {
                targets.iter().try_for_each(|target| self.assign(target, value))
            }
            Target::One(target) => {
                self.write(target, false)?;
                if target.is_place()
                    || target.binding().is_some_and(|it| matches!(it.role.get(), Role::Array(_)))
                {
                    own(value);
                }
                Ok(())
            }
        }
    }

    /// Checks a store to `target`, which `reads_first` in a compound assignment.
    pub(super) fn write(&mut self, target: Node<'a>, reads_first: bool) -> Result<()> {
        let Kind::Name(name, _) = &target.kind else {
            self.expr(target)?;
            self.changed(target);
            root(target).inspect(|binding| binding.note(|uses| uses.as_array = true));
            return Ok(());
        };
        let Some(binding) = self.find(target)? else { return Ok(()) };
        self.changed(target);
        let help = match binding.role.get() {
            Role::Deferred(variable) => {
                if reads_first {
                    self.flow.read(variable, name);
                }
                self.flow.assign(variable, name);
                return Ok(());
            }
            Role::Closure(_) => "is a closure".to_owned(),
            _ if binding.mutable => return Ok(()),
            Role::Item(_) => format!(
                "is not `mut`\nhelp: declare it as `mut {name}`; if it is a reference, assign to `*{name}`"
            ),
            _ => format!("is not `mut`\nhelp: declare it as `mut {name}`"),
        };
        Err(Mistake::at(name.span(), format!("cannot assign to `{name}`, which {help}")))
    }
}
