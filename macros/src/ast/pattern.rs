//! Patterns, and what their text alone says.

use super::{Binding, Node, Type};
use proc_macro2::{Ident, Span, TokenStream};
use syn::Member;

pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub span: Span,
}

#[derive(Clone)]
pub enum PatternKind<'a> {
    Wild,
    /// The name as it is written here, whether it has `ref`, and what follows any `@`.
    Bind(&'a Binding<'a>, Ident, bool, Option<&'a Pattern<'a>>),
    /// `&` or `&mut`, or no tokens where the scrutinee has been borrowed in its place.
    Deref(TokenStream, &'a Pattern<'a>),
    Typed(&'a Pattern<'a>, Type),
    Elements(Elements<'a>),
    Fields(Fields<'a>),
    Equal(Constant<'a>),
    /// A string or a byte string, and its bytes.
    Bytes(TokenStream, Vec<u8>),
    Range {
        low: Option<Constant<'a>>,
        high: Option<Constant<'a>>,
        inclusive: bool,
    },
    /// Alternatives that bind nothing, and are tested with no branch.
    Or(Vec<&'a Pattern<'a>>),
    /// Any others, which are tried in turn. It is a whole pattern, and never a part of one.
    Alternatives(Vec<&'a Pattern<'a>>),
}

/// A tuple or a slice pattern.
#[derive(Clone)]
pub struct Elements<'a> {
    pub is_slice: bool,
    /// With that of the `..`, if that has a name.
    pub parts: Vec<&'a Pattern<'a>>,
    /// How many parts come before any `..`, and whether that has a name.
    pub rest: Option<(usize, bool)>,
}

/// The pattern of a struct or of a variant that has fields.
#[derive(Clone)]
pub struct Fields<'a> {
    pub path: syn::Path,
    pub members: Vec<Member>,
    pub parts: Vec<&'a Pattern<'a>>,
    pub has_braces: bool,
    pub has_rest: bool,
}

impl<'a> Pattern<'a> {
    pub fn parts(&self) -> &[&'a Pattern<'a>] {
        use PatternKind::*;
        match &self.kind {
            Bind(.., inner) => inner.as_slice(),
            Deref(_, inner) | Typed(inner, _) => std::slice::from_ref(inner),
            Elements(self::Elements { parts, .. }) | Fields(self::Fields { parts, .. }) => parts,
            Or(parts) | Alternatives(parts) => parts,
            Wild | Equal(_) | Bytes(..) | Range { .. } => &[],
        }
    }

    /// Whether it may not match, as far as its text says. A path may name a struct or a variant.
    pub fn is_refutable(&self) -> bool {
        use PatternKind::*;
        match &self.kind {
            Equal(_) | Bytes(..) | Range { .. } | Fields(_) => true,
            Elements(list)
                if list.is_slice
                    && list.parts.len() > list.rest.map_or(0, |rest| rest.1.into()) =>
            {
                true
            }
            Elements(list) if list.is_slice && list.rest.is_none() => true,
            Or(cases) | Alternatives(cases) => cases.iter().all(|case| case.is_refutable()),
            _ => self.parts().iter().any(|part| part.is_refutable()),
        }
    }

    /// Whether it or a part of it is `such`.
    pub fn has(&self, such: &impl Fn(&PatternKind<'a>) -> bool) -> bool {
        such(&self.kind) || self.parts().iter().any(|part| part.has(such))
    }

    /// Whether it has a `|`.
    pub fn has_alternatives(&self) -> bool {
        self.has(&|kind| matches!(kind, PatternKind::Or(_) | PatternKind::Alternatives(_)))
    }

    /// Whether a part of it can be reached only once another has matched.
    pub fn has_variants(&self) -> bool {
        self.has(&|kind| {
            matches!(
                kind,
                PatternKind::Fields(_) | PatternKind::Elements(Elements { is_slice: true, .. })
            )
        })
    }

    /// Each name that it binds.
    pub fn bindings(&self) -> Vec<&'a Binding<'a>> {
        let (own, parts) = match &self.kind {
            PatternKind::Bind(binding, ..) => (Some(*binding), self.parts()),
            PatternKind::Alternatives(cases) => (None, &cases[..1]),
            _ => (None, self.parts()),
        };
        own.into_iter().chain(parts.iter().flat_map(|part| part.bindings())).collect()
    }

    /// Its binding, if it is only a name and perhaps a type.
    pub fn name(&self) -> Option<&'a Binding<'a>> {
        match self.kind {
            PatternKind::Bind(binding, _, false, None) => Some(binding),
            PatternKind::Typed(inner, _) => inner.name(),
            _ => None,
        }
    }
}

/// A literal or a path in a pattern.
#[derive(Clone)]
pub struct Constant<'a> {
    pub expr: Node<'a>,
    pub tokens: TokenStream,
    pub value: Known,
}

/// What the macro knows of a constant's value.
#[derive(Clone, Copy)]
pub enum Known {
    Int(i128),
    Char(char),
    /// A path, which may name anything, or a `u128` that no `i128` holds.
    Nothing,
    /// A float or a `bool`.
    NotInt,
}
