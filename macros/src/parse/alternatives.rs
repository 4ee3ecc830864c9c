//! Or-patterns that bind names or take values apart.
//!
//! Rust tries each choice of alternatives in turn. So such a pattern becomes a list of whole patterns,
//! one for each choice, which share the parts that they have in common, and share each name's binding.

use super::Parser;
use crate::ast::{Binding, Elements, Fields, Pattern, PatternKind};
use crate::hygiene::Name;
use syn::{Error, Result};

/// The most choices that one pattern may have.
const MOST_CHOICES: usize = 256;

/// Whether its alternatives must be tried one at a time.
fn branches(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::Or(_))
        && (pattern.has_variants() || pattern.has(&|kind| matches!(kind, PatternKind::Bind(..))))
}

fn has_branches(pattern: &Pattern) -> bool {
    branches(pattern) || pattern.parts().iter().any(|part| has_branches(part))
}

impl<'a> Parser<'a> {
    pub(super) fn with_alternatives(&self, pattern: &'a Pattern<'a>) -> Result<&'a Pattern<'a>> {
        if !has_branches(pattern) {
            return Ok(pattern);
        }
        let choices = self.choices(pattern)?;
        let bindings = choices[0].bindings();
        let choices = choices.into_iter().map(|choice| {
            let own = choice.bindings();
            let lacking =
                [(&bindings, &own), (&own, &bindings)].into_iter().find_map(|(all, others)| {
                    all.iter().find(|binding| self.namesake(binding, others).is_none())
                });
            match lacking {
                Some(Binding { name, .. }) => Err(Error::new(
                    name.span(),
                    format!("`{name}` is not bound in every alternative"),
                )),
                None => Ok(self.rebound(choice, &bindings)),
            }
        });
        Ok(self
            .tree
            .pattern(PatternKind::Alternatives(choices.collect::<Result<_>>()?), pattern.span))
    }

    fn namesake(&self, binding: &Binding, among: &[&'a Binding<'a>]) -> Option<&'a Binding<'a>> {
        among
            .iter()
            .copied()
            .find(|other| self.hygiene.same(&Name::of(&other.name), &Name::of(&binding.name)))
    }

    fn choices(&self, pattern: &'a Pattern<'a>) -> Result<Vec<&'a Pattern<'a>>> {
        if !has_branches(pattern) {
            return Ok(vec![pattern]);
        }
        let mut lists = vec![Vec::new()];
        for part in pattern.parts() {
            let choices = self.choices(part)?;
            if branches(pattern) {
                lists[0].extend(choices);
            } else {
                let longer = |list: &Vec<_>| {
                    Vec::from_iter(choices.iter().map(|&choice| [&list[..], &[choice]].concat()))
                };
                lists = lists.iter().flat_map(longer).collect();
            }
            if lists.len().max(lists[0].len()) > MOST_CHOICES {
                let message = "this pattern has more than 256 combinations of alternatives\nhelp: match its parts one after another";
                return Err(Error::new(pattern.span, message));
            }
        }
        Ok(if branches(pattern) {
            lists.remove(0)
        } else {
            lists.into_iter().map(|parts| self.with_parts(pattern, parts)).collect()
        })
    }

    fn with_parts(&self, pattern: &'a Pattern<'a>, parts: Vec<&'a Pattern<'a>>) -> &'a Pattern<'a> {
        let kind = match pattern.kind.clone() {
            PatternKind::Bind(binding, name, by_ref, _) => {
                PatternKind::Bind(binding, name, by_ref, parts.first().copied())
            }
            PatternKind::Deref(tokens, _) => PatternKind::Deref(tokens, parts[0]),
            PatternKind::Typed(_, ty) => PatternKind::Typed(parts[0], ty),
            PatternKind::Elements(list) => PatternKind::Elements(Elements { parts, ..list }),
            PatternKind::Fields(fields) => PatternKind::Fields(Fields { parts, ..fields }),
            _ => return pattern,
        };
        self.tree.pattern(kind, pattern.span)
    }

    /// `pattern`, with those of `bindings` that have its names.
    fn rebound(&self, pattern: &'a Pattern<'a>, bindings: &[&'a Binding<'a>]) -> &'a Pattern<'a> {
        if pattern.bindings().is_empty() {
            return pattern;
        }
        let pattern = self.with_parts(
            pattern,
            pattern.parts().iter().map(|part| self.rebound(part, bindings)).collect(),
        );
        let PatternKind::Bind(own, name, by_ref, inner) = pattern.kind.clone() else {
            return pattern;
        };
        let shared = self.namesake(own, bindings).unwrap_or(own);
        self.tree.pattern(PatternKind::Bind(shared, name, by_ref, inner), pattern.span)
    }
}
