//! Whether two names are one name to Rust, when other macros wrote them.
//!
//! Variables and labels are the same only if their text and their hygiene are, and a procedural
//! macro cannot compare hygiene. Spans that print alike surely agree. About any others, rustc is
//! asked: the metavariables of `macro_rules!` follow the same rule, so the macro expands to a
//! `macro_rules!` that binds `$name0` under one span and uses it under the other. That calls the
//! macro again, with the verdicts before its input. Source with no such pair is read only once.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use syn::ext::IdentExt;

/// A variable, a label or a function, as one place of the source spells it.
#[derive(Clone)]
pub struct Name {
    /// With no `r#`. Items are the same if this is.
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn of(ident: &Ident) -> Name {
        Name { text: ident.unraw().to_string(), span: ident.span() }
    }
}

/// The expansion that wrote a token. Equal ones have the same hygiene, and so may others.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Origin(String);

impl Origin {
    fn of(span: Span) -> Origin {
        Origin(format!("{:?}", Span::call_site().resolved_at(span)))
    }
}

struct Comparison {
    spans: [Span; 2],
    /// `None` until rustc has answered.
    is_same: Option<bool>,
}

/// The input of one macro, and what is known about the hygiene of its names.
pub struct Hygiene {
    pub source: TokenStream,
    comparisons: RefCell<BTreeMap<[Origin; 2], Comparison>>,
    /// Every identifier of the source, by its text.
    identifiers: OnceCell<HashMap<String, Vec<Ident>>>,
}

fn origins(spans: [Span; 2]) -> [Origin; 2] {
    let mut origins = spans.map(Origin::of);
    origins.sort();
    origins
}

fn contents(token: TokenTree) -> TokenStream {
    match token {
        TokenTree::Group(group) => group.stream(),
        _ => TokenStream::new(),
    }
}

/// Dresses `tokens` as the matcher of a `macro_rules!`, which is never expanded. Anywhere else, a
/// metavariable that nothing binds would set off a lint, and the user may have forbidden that.
fn as_matcher(tokens: &[TokenStream]) -> TokenStream {
    quote!(
        macro_rules! verdicts {
            (#(#tokens)*) => {};
        }
    )
}

/// The tokens that [`as_matcher`] was given.
fn from_matcher(definition: TokenStream) -> TokenStream {
    let rule = definition.into_iter().last().map(contents).unwrap_or_default();
    rule.into_iter().next().map(contents).unwrap_or_default()
}

fn gather(tokens: TokenStream, identifiers: &mut HashMap<String, Vec<Ident>>) {
    for token in tokens {
        match token {
            TokenTree::Ident(ident) => {
                identifiers.entry(Name::of(&ident).text).or_default().push(ident)
            }
            other => gather(contents(other), identifiers),
        }
    }
}

impl Hygiene {
    /// `input` is the source, or the `@ [verdicts] [pairs] { source }` that [`Self::ask`] leads to.
    pub fn new(input: TokenStream) -> Hygiene {
        let (mut tokens, mut comparisons) = (input.clone().into_iter(), BTreeMap::new());
        let mut source = input;
        if matches!(tokens.next(), Some(TokenTree::Punct(mark)) if mark.as_char() == '@') {
            let mut next = || tokens.next().map(contents).unwrap_or_default();
            let (verdicts, pairs) = (from_matcher(next()), Vec::from_iter(next()));
            source = next();
            for (verdict, pair) in verdicts.into_iter().zip(pairs.as_chunks::<2>().0) {
                // A metavariable that nothing binds stays as two tokens.
                let is_same = Some(contents(verdict).into_iter().count() == 1);
                let spans = pair.each_ref().map(TokenTree::span);
                comparisons.insert(origins(spans), Comparison { spans, is_same });
            }
        }
        Hygiene { source, comparisons: RefCell::new(comparisons), identifiers: OnceCell::new() }
    }

    /// Whether two variables, or two labels, are the same. A "no" is a guess while
    /// [`Self::ask`] has something to ask.
    pub fn same(&self, first: &Name, second: &Name) -> bool {
        if first.text != second.text {
            return false;
        }
        let spans = [first.span, second.span];
        let origins = origins(spans);
        origins[0] == origins[1] || {
            let mut comparisons = self.comparisons.borrow_mut();
            let open = Comparison { spans, is_same: None };
            comparisons.entry(origins).or_insert(open).is_same == Some(true)
        }
    }

    /// `name` as each other expansion spells it in the source.
    pub fn other_spellings(&self, name: &Ident) -> Vec<Ident> {
        let identifiers = self.identifiers.get_or_init(|| {
            let mut identifiers = HashMap::new();
            gather(self.source.clone(), &mut identifiers);
            identifiers
        });
        let all = identifiers.get(&Name::of(name).text).into_iter().flatten();
        let mut spellings = BTreeMap::from_iter(all.map(|ident| (Origin::of(ident.span()), ident)));
        spellings.remove(&Origin::of(name.span()));
        spellings.into_values().cloned().collect()
    }

    /// An expression that settles every open comparison and then calls the macro `name` again, or
    /// `None` if none is open.
    pub fn ask(&self, name: &str) -> Option<TokenStream> {
        let comparisons = Vec::from_iter(self.comparisons.take().into_values());
        if comparisons.iter().all(|comparison| comparison.is_same.is_some()) {
            return None;
        }
        let (mut bound, mut verdicts, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Comparison { spans, is_same }) in comparisons.into_iter().enumerate() {
            let [first, second] = spans.map(|span| format_ident!("name{index}", span = span));
            verdicts.push(match is_same {
                Some(true) => quote!((same)),
                Some(false) => quote!(()),
                None => quote!(($#second)),
            });
            bound.push(first.clone());
            pairs.extend([first, second]);
        }
        let (krate, name) = (self.source.clone().into_iter().next(), format_ident!("{name}"));
        let verdicts = as_matcher(&verdicts);
        // The source goes through as an argument, which keeps its hygiene.
        let source = Group::new(Delimiter::Brace, self.source.clone());
        Some(quote_spanned!(Span::mixed_site()=> {
            macro_rules! __idom_compare {
                (#($#bound:tt)* $krate:tt $($rest:tt)*) => {
                    $krate::__private::#name!(@ [#verdicts] $($rest)*)
                };
            }
            __idom_compare!(#(#bound)* #krate [#(#pairs)*] #source)
        }))
    }
}
