//! Rust's syntax, as far as a token and its neighbours show it.

use proc_macro2::{Delimiter, Ident, Span, TokenTree};

fn is_primitive(name: &Ident) -> bool {
    crate::parse::is_number(name) || ["bool", "char", "str"].iter().any(|other| name == other)
}

pub fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

/// The contents of a group with this delimiter.
pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == delimiter).then(|| Vec::from_iter(group.stream()))
}

/// Whether `tokens` start with the punctuation `marks`.
pub fn starts_with(tokens: &[TokenTree], marks: &str) -> bool {
    marks.chars().enumerate().all(|(at, mark)| tokens.get(at).is_some_and(|t| is_punct(t, mark)))
}

/// How many tokens come before the first that is an `end`.
pub fn length_before(tokens: &[TokenTree], end: impl Fn(&TokenTree) -> bool) -> usize {
    tokens.iter().position(end).unwrap_or(tokens.len())
}

/// How many tokens the `<'a, 'b>` has that `tokens` start with, if they do.
pub fn length_of_lifetimes(tokens: &[TokenTree]) -> usize {
    let end = tokens.iter().position(|token| is_punct(token, '>'));
    end.filter(|_| starts_with(tokens, "<'")).map_or(0, |end| end + 1)
}

/// The items of a list with commas.
pub fn list(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    tokens.split(|token| is_punct(token, ',')).filter(|item| !item.is_empty())
}

/// Whether this names a type, a variant or a constant.
pub fn is_capitalised(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string().starts_with(char::is_uppercase))
}

/// A copy of a token that the editor does not take for the user's.
pub fn unspanned(mut token: TokenTree) -> TokenTree {
    token.set_span(Span::call_site());
    token
}

/// Whether the token at `at` is the `|` before a closure's parameters.
pub fn opens_closure(tokens: &[TokenTree], at: usize) -> bool {
    is_punct(&tokens[at], '|')
        && tokens[..at].last().is_none_or(|before| {
            ",=>;:".chars().any(|mark| is_punct(before, mark)) || is_word(before, "move")
        })
}

/// Whether `tokens` end in the `.` of a field or a method, rather than in that of a range.
fn ends_in_dot(tokens: &[TokenTree]) -> bool {
    tokens.iter().rev().take_while(|token| is_punct(token, '.')).count() == 1
}

/// The token at `at`, if it is a variable or a function with no path.
pub fn variable(tokens: &[TokenTree], at: usize) -> Option<&Ident> {
    let TokenTree::Ident(ident) = &tokens[at] else { return None };
    let (before, after) = (&tokens[..at], &tokens[at + 1..]);
    let is_keyword = syn::parse2::<Ident>(tokens[at].clone().into()).is_err() && ident != "self";
    let is_other = is_keyword
        || is_capitalised(&tokens[at])
        || is_primitive(ident)
        || ident == "raw"
            && after.first().is_some_and(|t| is_word(t, "const") || is_word(t, "mut"))
        || ends_in_dot(before)
        || before.last().is_some_and(|token| is_punct(token, '\'') || is_word(token, "as"))
        || starts_with(&before[at.saturating_sub(2)..], "::")
        || starts_with(after, "::")
        || starts_with(after, "!") && !starts_with(after, "!=");
    (!is_other).then_some(ident)
}

/// The names of the `fn`s among `tokens`.
pub fn functions(tokens: &[TokenTree]) -> impl Iterator<Item = &Ident> {
    tokens.windows(2).filter_map(|pair| match pair {
        [keyword, TokenTree::Ident(name)] if is_word(keyword, "fn") => Some(name),
        _ => None,
    })
}

/// Where the pattern of each arm starts, if `tokens` are the arms of a `match`.
pub fn arm_starts(tokens: &[TokenTree]) -> Vec<usize> {
    let (mut starts, mut start) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let is_block = is_group(token, Delimiter::Brace) && !is_struct(tokens, at);
        if is_block || is_punct(token, ',') {
            start = at + 1;
        } else if starts_with(&tokens[at..], "=>") {
            starts.push(start);
        }
    }
    starts
}

/// Whether the token at `at` may be the braces of a struct's literal or pattern.
fn is_struct(tokens: &[TokenTree], at: usize) -> bool {
    is_group(&tokens[at], Delimiter::Brace) && tokens[..at].last().is_some_and(is_capitalised)
}

/// Whether the token at `at` may be the braces of `Point { x, y }`, where a name must stand alone.
pub fn has_shorthand(tokens: &[TokenTree], at: usize) -> bool {
    let fields = group(&tokens[at], Delimiter::Brace).filter(|_| is_struct(tokens, at));
    fields.is_some_and(|fields| list(&fields).any(|field| matches!(field, [TokenTree::Ident(_)])))
}

/// Whether the token at `at` is the `f` of `module::f` or `Type::f`, for a type that is no primitive.
pub fn is_in_path(tokens: &[TokenTree], at: usize) -> bool {
    let [.., TokenTree::Ident(parent), first, second] = &tokens[..at] else { return false };
    is_punct(first, ':')
        && is_punct(second, ':')
        && !is_capitalised(&tokens[at])
        && !is_primitive(parent)
}

/// The name and the arguments of the attribute that `tokens` start with.
pub fn attribute(tokens: &[TokenTree]) -> Option<(String, Vec<TokenTree>)> {
    let [mark, brackets, ..] = tokens else { return None };
    let inside = group(brackets, Delimiter::Bracket).filter(|_| is_punct(mark, '#'))?;
    let arguments = inside.get(1).and_then(|list| group(list, Delimiter::Parenthesis));
    Some((inside.first()?.to_string(), arguments.unwrap_or_default()))
}

/// `#[block(parameters)] 'label: { body }`.
pub struct LabelledBlock<'a> {
    pub parameters: Vec<TokenTree>,
    pub label: &'a [TokenTree],
    pub body: Vec<TokenTree>,
}

impl LabelledBlock<'_> {
    /// How many tokens one has.
    pub const LENGTH: usize = 6;

    /// The one that `tokens` start with.
    pub fn at(tokens: &[TokenTree]) -> Option<LabelledBlock<'_>> {
        let (_, parameters) = attribute(tokens).filter(|(name, _)| name == "block")?;
        let body = group(tokens.get(Self::LENGTH - 1)?, Delimiter::Brace)?;
        Some(LabelledBlock { parameters, label: &tokens[2..4], body })
    }
}
