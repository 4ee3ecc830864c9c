//! Rewrites what plain Rust lacks, and copies every other token as it is.
//!
//! A name from the other stage is converted: a `Value<i64>` of Rust is an `i64` in generated code,
//! and the reverse inside `host!`. Scopes are followed only for that. The editor resolves the names.

use super::syntax::*;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};

/// When a piece of code runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Host,
    Generated,
}

struct Binding {
    name: Ident,
    stage: Stage,
    is_mutable: bool,
}

pub struct Rewriter {
    /// The path of the functions that the expansion calls.
    support: TokenStream,
    scope: Vec<Binding>,
    /// The `fn`s of the generated code, which are `Func`s to Rust.
    functions: Vec<Ident>,
}

/// The names that `pattern` binds.
fn bindings(pattern: &[TokenTree], stage: Stage) -> Vec<Binding> {
    let binding = |at: usize| match &pattern[at] {
        TokenTree::Group(inner) => bindings(&Vec::from_iter(inner.stream()), stage),
        _ => Vec::from_iter(variable(pattern, at).map(|name| {
            let is_mutable = pattern[..at].last().is_some_and(|token| is_word(token, "mut"));
            Binding { name: name.clone(), stage, is_mutable }
        })),
    };
    (0..pattern.len()).flat_map(binding).collect()
}

/// To rename a variable in a macro, rust-analyzer replaces all of `mut name` or `name @ pattern`.
/// So this gives what belongs to a name that name's span, and makes a subpattern an alternative.
fn renamable(pattern: &[TokenTree]) -> TokenStream {
    let is_mode = |token: &TokenTree| is_word(token, "mut") || is_word(token, "ref");
    let is_rest =
        |at: &usize| starts_with(&pattern[*at..], "@..") && !starts_with(&pattern[*at..], "@..=");
    let rewrite = |(at, token): (usize, &TokenTree)| {
        let name = match (at.saturating_sub(2)..=at).find(is_rest) {
            Some(mark) => pattern[..mark].last(),
            None if is_mode(token) => pattern[at..].iter().find(|token| !is_mode(token)),
            None => None,
        };
        match (token.clone(), name) {
            (TokenTree::Group(inner), _) => {
                with_contents(&inner, renamable(&Vec::from_iter(inner.stream())))
            }
            (mut token, Some(TokenTree::Ident(name))) => {
                token.set_span(name.span());
                token.into()
            }
            (token, _) if is_punct(&token, '@') => quote!(|),
            (token, _) => token.into(),
        }
    };
    pattern.iter().enumerate().map(rewrite).collect()
}

/// The variable that has the type of a labelled block's arguments.
fn arguments_of(label: &[TokenTree]) -> Ident {
    let name = label[1].to_string().replace(|c: char| !c.is_alphanumeric(), "_");
    format_ident!("__to_{name}")
}

fn with_contents(group: &Group, contents: TokenStream) -> TokenStream {
    let mut rewritten = Group::new(group.delimiter(), contents);
    rewritten.set_span(group.span());
    TokenTree::Group(rewritten).into()
}

impl Rewriter {
    pub fn new(support: TokenStream) -> Rewriter {
        Rewriter { support, scope: Vec::new(), functions: Vec::new() }
    }

    /// Statements, expressions or arms, in a scope of their own.
    pub fn code(&mut self, tokens: &[TokenTree], stage: Stage) -> TokenStream {
        self.braces(tokens, stage, stage)
    }

    /// As [`Self::code`]. Any arms are those of a `match` that runs in the stage `chooser`.
    fn braces(&mut self, tokens: &[TokenTree], stage: Stage, chooser: Stage) -> TokenStream {
        let outer = self.scope.len();
        if stage == Stage::Generated {
            self.functions.extend(functions(tokens).cloned());
        }
        let mut code = self.statements(tokens, stage, chooser);
        self.scope.truncate(outer);
        // A `goto!` becomes a `break`, so each label goes around all of the code.
        for block in (0..tokens.len()).filter_map(|at| LabelledBlock::at(&tokens[at..])) {
            let (label, arguments, support) =
                (block.label, arguments_of(block.label), &self.support);
            code = quote!(let #arguments = #support::any(); #(#label)*: { #code loop {} });
        }
        code
    }

    fn statements(&mut self, tokens: &[TokenTree], stage: Stage, chooser: Stage) -> TokenStream {
        let (mut output, mut at, arms) = (TokenStream::new(), 0, arm_starts(tokens));
        // The head of a `#[host]` construct runs in Rust. What a head binds is visible after it.
        let (mut head, mut pending, mut is_let) = (stage, Vec::new(), false);
        while let [token, after @ ..] = &tokens[at..] {
            let rest = &tokens[at..];
            let mut pattern = |length: usize, stage| {
                output.extend(renamable(&rest[..length]));
                at += length;
                bindings(&rest[..length], stage)
            };
            if is_word(token, "let") || is_word(token, "for") {
                let is_condition = |before| {
                    is_word(before, "if") || is_word(before, "while") || is_punct(before, '&')
                };
                let before = tokens[..tokens.len() - rest.len()].last();
                is_let = is_word(token, "let") && !before.is_some_and(is_condition);
                let end = |t: &_| is_punct(t, '=') || is_punct(t, ';') || is_word(t, "in");
                pending.extend(pattern(length_before(rest, end), head));
            } else if arms.binary_search(&(tokens.len() - rest.len())).is_ok()
                && !starts_with(rest, "=>")
            {
                let end = |&at: &usize| starts_with(&rest[at..], "=>") || is_word(&rest[at], "if");
                self.scope.extend(pattern((1..rest.len()).find(end).unwrap_or(1), chooser));
            } else if opens_closure(tokens, tokens.len() - rest.len()) {
                let length = length_before(after, |token| is_punct(token, '|')) + 2;
                self.scope.extend(pattern(length.min(rest.len()), head));
            } else if let Some(block) = LabelledBlock::at(rest) {
                output.extend(self.labelled_block(&block));
                at += LabelledBlock::LENGTH;
            } else if let Some((name, _)) = attribute(rest) {
                head = if name == "host" { Stage::Host } else { head };
                at += 2;
            } else if let TokenTree::Group(body) = token
                && body.delimiter() == Delimiter::Brace
                && !is_let
                && !has_shorthand(tokens, at)
            {
                let outer = self.scope.len();
                self.scope.append(&mut pending);
                let code = self.braces(&Vec::from_iter(body.stream()), stage, head);
                self.scope.truncate(outer);
                output.extend(with_contents(body, code));
                (head, at) = (stage, at + 1);
            } else {
                if is_punct(token, ';') {
                    self.scope.append(&mut pending);
                    (head, is_let) = (stage, false);
                }
                let (code, length) = self.term(tokens, at, head);
                output.extend(code);
                at += length;
            }
        }
        output
    }

    /// What starts at `at`, and how many tokens it takes.
    fn term(&mut self, tokens: &[TokenTree], at: usize, stage: Stage) -> (TokenStream, usize) {
        let (token, after) = (&tokens[at], &tokens[at + 1..]);
        let special = match (token, after) {
            (TokenTree::Group(fields), _) if has_shorthand(tokens, at) => {
                Some((self.fields(fields, stage), 1))
            }
            (TokenTree::Group(group), _) => {
                Some((with_contents(group, self.code(&Vec::from_iter(group.stream()), stage)), 1))
            }
            (TokenTree::Ident(name), [mark, TokenTree::Group(input), ..])
                if is_punct(mark, '!') && !["if", "while"].iter().any(|word| name == word) =>
            {
                Some((self.invocation(name, input, stage), 3))
            }
            // An `unsafe fn` implements no `Fn` trait.
            (_, [next, ..]) if is_word(token, "unsafe") && is_word(next, "fn") => {
                Some((TokenStream::new(), 1))
            }
            _ if is_word(token, "fn") && stage == Stage::Generated => self.function(after),
            _ if starts_with(after, ":") => None,
            (TokenTree::Ident(name), _) if stage == Stage::Generated && is_in_path(tokens, at) => {
                self.call(name, after)
            }
            _ => variable(tokens, at).map(|name| self.name(name, after, stage)),
        };
        special.unwrap_or_else(|| (token.clone().into(), 1))
    }

    /// The braces of a struct's literal, in which a name that stands alone must stay so.
    fn fields(&mut self, fields: &Group, stage: Stage) -> TokenStream {
        let tokens = Vec::from_iter(fields.stream());
        let field = |field: &[TokenTree]| match list(field).next() {
            Some([TokenTree::Ident(_)]) => quote!(#(#field)*),
            _ => self.code(field, stage),
        };
        with_contents(fields, tokens.split_inclusive(|t| is_punct(t, ',')).map(field).collect())
    }

    /// A use of `name`, with the fields or the arguments that follow it if it is Rust's.
    fn name(&mut self, name: &Ident, after: &[TokenTree], stage: Stage) -> (TokenStream, usize) {
        let binding = self.scope.iter().rfind(|binding| binding.name == *name);
        let own = binding.filter(|binding| binding.stage == Stage::Generated);
        match (stage, own) {
            (Stage::Host, Some(own)) if own.is_mutable => return (quote!(#name.__var()), 1),
            (Stage::Host, Some(_)) => return (quote!(#name.__value()), 1),
            (Stage::Host, None) if binding.is_none() && self.functions.contains(name) => {
                return (quote!(#name.__func()), 1);
            }
            (Stage::Host, None) | (Stage::Generated, Some(_)) => return (quote!(#name), 1),
            (Stage::Generated, None) => {}
        }
        if let Some(call) = self.call(name, after) {
            return call;
        }
        let (mut code, mut rest) = (quote!(#name.__capture().plain()), after);
        while let [dot, TokenTree::Ident(field), next @ ..] = rest
            && is_punct(dot, '.')
            && !next
                .first()
                .is_some_and(|t| is_group(t, Delimiter::Parenthesis) || is_punct(t, ':'))
        {
            code.extend(quote!(#dot #field.__capture().plain()));
            rest = next;
        }
        (code, 1 + after.len() - rest.len())
    }

    /// A call of a `Func` or of Rust, if arguments follow `name`.
    fn call(&mut self, name: &Ident, after: &[TokenTree]) -> Option<(TokenStream, usize)> {
        let arguments =
            self.code(&group(after.first()?, Delimiter::Parenthesis)?, Stage::Generated);
        Some((quote!(#name.__capture().call((#arguments)).__capture().plain()), 2))
    }

    /// What follows a `fn`. It becomes an item, which can be called from anywhere, and a closure
    /// with its body, which can capture.
    fn function(&mut self, tokens: &[TokenTree]) -> Option<(TokenStream, usize)> {
        let [TokenTree::Ident(name), rest @ ..] = tokens else { return None };
        let (generics, rest) = rest.split_at(length_of_lifetimes(rest));
        let (parameters, rest) = rest.split_first()?;
        let parameters = group(parameters, Delimiter::Parenthesis)?;
        let (result, rest) = rest.split_at(length_before(rest, |t| is_group(t, Delimiter::Brace)));
        let body = group(rest.first()?, Delimiter::Brace)?;
        let outer = self.scope.len();
        self.scope.extend(bindings(&parameters, Stage::Generated));
        let body = self.code(&body, Stage::Generated);
        self.scope.truncate(outer);
        let declared = parameters.iter().cloned().map(unspanned);
        let declared_result = result.iter().cloned().map(unspanned);
        let parameters = renamable(&parameters);
        let binder = (!generics.is_empty()).then(|| quote!(for #(#generics)*));
        let code = quote! {
            fn #name #(#generics)* (#(#declared)*) #(#declared_result)* { loop {} }
            let _ = #binder |#parameters| #(#result)* { unsafe { #body } };
        };
        Some((code, 4 + generics.len() + result.len()))
    }

    /// The block's statements with no braces, so that the later blocks see its names.
    fn labelled_block(&mut self, block: &LabelledBlock) -> TokenStream {
        self.scope.extend(bindings(&block.parameters, Stage::Generated));
        let names = list(&block.parameters).map(|parameter| {
            renamable(&parameter[..length_before(parameter, |token| is_punct(token, ':'))])
        });
        let arguments = arguments_of(block.label);
        let body = self.statements(&block.body, Stage::Generated, Stage::Generated);
        quote!(; let (#(#names,)*) = #arguments; #body;)
    }

    fn invocation(&mut self, name: &Ident, input: &Group, stage: Stage) -> TokenStream {
        let (tokens, support) = (Vec::from_iter(input.stream()), self.support.clone());
        if stage == Stage::Host {
            return quote!(#name!#input);
        }
        match name.to_string().as_str() {
            "host" => {
                let (block, code) = match &tokens[..] {
                    [_, block, _, code @ ..] if starts_with(&tokens, "|") => {
                        (quote!(let #block = #support::block();), code)
                    }
                    code => (quote!(), code),
                };
                let code = self.code(code, Stage::Host);
                quote!(({ #block #code }).__capture().plain())
            }
            "goto" if starts_with(&tokens, "'") && tokens.len() > 1 => {
                let (label, rest) = tokens.split_at(2);
                let values = Vec::from_iter(list(rest).map(|value| self.code(value, stage)));
                let arguments = arguments_of(label);
                quote!((break #(#label)* { #support::pass(#arguments, (#(#values,)*)); loop {} }))
            }
            "goto" | "trap" | "trap_with" | "rethrow" => {
                let arguments = self.code(&tokens, stage);
                quote!(#support::leave((#arguments)))
            }
            "catch" => {
                let call = self.code(&tokens, stage);
                quote!(#support::catch(#call))
            }
            "matches" => {
                let (value, pattern) =
                    tokens.split_at(length_before(&tokens, |t| is_punct(t, ',')));
                let value = self.code(value, stage);
                let pattern = renamable(pattern);
                quote!(#name!(#value #pattern))
            }
            _ => {
                let input = with_contents(input, self.code(&tokens, stage));
                quote!(#name!#input)
            }
        }
    }
}
