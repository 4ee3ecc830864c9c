//! Forms that are written as text with holes, which stand between backticks.
//!
//! A table has one rule on each line: the type that it gives, ` = `, and its text. A type may hold
//! one of the [`LETTERS`], which means one type throughout the rule.
//!
//! | Hole | Filled with |
//! |---|---|
//! | `T` | an operand that shows its type |
//! | `=T` | an expression whose type the context gives |
//! | `#T` | the name of the type |
//! | `%5` | a `usize` below 5 |
//! | `?min max` | one of the words |
//! | `;` | statements |
//! | `\|T,&U\|R` | a closure. With `:` in front it names its types. `@` is the item of an iterator. |

use super::iterators::Item;
use super::types::Typing::{Given, Own};
use super::types::{Ty, Wrapper};
use super::{Generator, closures, statements};

/// Some letters, and the types that each of them can mean.
type Letters = (&'static str, fn(Ty) -> bool);

const LETTERS: [Letters; 9] = [
    ("AB", |ty| ty.wrapper != Wrapper::Slice),
    ("TU", Ty::is_element),
    ("O", |ty| ty.is_int() || [Ty::BOOL, Ty::CHAR, Ty::WORD, Ty::SUIT].contains(&ty)),
    ("NM", Ty::is_number),
    ("IJ", Ty::is_int),
    ("S", |ty| ty.is_int() && ty.has_sign()),
    ("W", |ty| ty.is_int() && !ty.has_sign()),
    ("F", Ty::is_float),
    ("E", |ty| ty == Ty::U8 || ty == Ty::U16),
];

fn meanings(letter: &str) -> Option<fn(Ty) -> bool> {
    LETTERS.iter().find(|(all, _)| letter.len() == 1 && all.contains(letter)).map(|found| found.1)
}

/// Splits `Option<T>` into its wrapper and `T`.
fn unwrapped(text: &str) -> (Wrapper, &str) {
    let inside = |wrapper: Wrapper| {
        let (open, close) = wrapper.brackets();
        Some((wrapper, text.strip_prefix(open)?.strip_suffix(close)?))
    };
    Wrapper::ALL.into_iter().find_map(inside).unwrap_or((Wrapper::None, text))
}

/// What the letters and the `@` of one rule mean.
#[derive(Clone, Default)]
pub struct Bindings {
    letters: Vec<(&'static str, Ty)>,
    pub item: Option<Item>,
    /// Words of the text that stand for variables, and how those are spelt here.
    pub names: Vec<(&'static str, String)>,
}

impl Bindings {
    /// The bindings under which `pattern` is `ty`, if there are any.
    pub fn matching(pattern: &'static str, ty: Ty) -> Option<Bindings> {
        let (wrapper, name) = unwrapped(pattern);
        let inner = if wrapper == Wrapper::None { ty } else { ty.inside(wrapper)? };
        let fits = meanings(name).map_or_else(|| inner == Ty::named(name), |such| such(inner));
        fits.then(|| Bindings { letters: vec![(name, inner)], ..Bindings::default() })
    }

    /// The type that `pattern` names. A letter that has no meaning yet gets one.
    pub fn ty(&mut self, g: &mut Generator, pattern: &'static str) -> Ty {
        let (wrapper, name) = unwrapped(pattern);
        let known = self.letters.iter().find(|(own, _)| *own == name).map(|found| found.1);
        let inner = known.unwrap_or_else(|| {
            let ty = meanings(name).map_or_else(|| Ty::named(name), |such| g.any_ty(such));
            self.letters.push((name, ty));
            ty
        });
        if wrapper == Wrapper::None { inner } else { inner.within(wrapper) }
    }

    pub fn fill(&mut self, g: &mut Generator, text: &'static str) -> String {
        let piece = |(at, piece): (usize, &'static str)| match at % 2 {
            0 => self.spelt(piece),
            _ => self.hole(g, piece),
        };
        text.split('`').enumerate().map(piece).collect()
    }

    fn spelt(&self, text: &str) -> String {
        self.names.iter().fold(text.to_owned(), |text, (word, name)| text.replace(word, name))
    }

    fn hole(&mut self, g: &mut Generator, hole: &'static str) -> String {
        match hole.split_at(1) {
            ("?", words) => self.spelt(g.pick(&Vec::from_iter(words.split(' ')))),
            ("#", ty) => self.ty(g, ty).to_string(),
            (";", _) => format!("{{ {} }}", g.scoped(statements::some)),
            ("%", limit) if g.one_in(2) => format!("({} % {limit})", g.operand(Ty::USIZE, Own)),
            ("%", limit) => format!("{}_usize", g.random.usize(..limit.parse::<usize>().unwrap())),
            ("|", signature) => closures::closure(g, self, signature, false),
            (":", signature) => closures::closure(g, self, &signature[1..], true),
            ("=", ty) => {
                let ty = self.ty(g, ty);
                g.expr(ty, Given)
            }
            _ => {
                let ty = self.ty(g, hole);
                g.operand(ty, Own)
            }
        }
    }
}

/// What stands on each side of the ` = ` in each line.
pub fn rules(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.lines().filter_map(|line| line.trim().split_once(" = "))
}

/// The rules of `table` that are for `ty`.
pub fn fitting(table: &'static str, ty: Ty) -> Vec<(Bindings, &'static str)> {
    let fits = |(result, text)| Some((Bindings::matching(result, ty)?, text));
    rules(table).filter_map(fits).collect()
}

/// Fills in `text`, so that its closures borrow nothing that its other parts change.
pub fn filled(g: &mut Generator, mut bindings: Bindings, text: &'static str) -> String {
    match text.contains("`|") || text.contains("`:|") {
        true => g.lending(|g| bindings.fill(g, text)),
        false => bindings.fill(g, text),
    }
}

/// An expression by any rule of `tables`, and its type. A rule with many words comes more often.
pub fn any_expression(g: &mut Generator, tables: &[&'static str]) -> (String, Ty) {
    let weighted = |rule: (&'static str, &'static str)| {
        let choices = rule.1.split('`').filter(|hole| hole.starts_with('?'));
        std::iter::repeat_n(rule, choices.map(|hole| hole.split(' ').count()).max().unwrap_or(1))
    };
    let all = Vec::from_iter(tables.iter().flat_map(|table| rules(table)).flat_map(weighted));
    let ((result, text), mut bindings) = (g.pick(&all), Bindings::default());
    let ty = bindings.ty(g, result);
    (filled(g, bindings, text), ty)
}

/// An expression of type `ty`, by one of the rules of `table`.
pub fn expression(g: &mut Generator, table: &'static str, ty: Ty) -> Option<String> {
    expression_with(g, table, ty, &[])
}

/// The same, for a table that mentions variables.
pub fn expression_with(
    g: &mut Generator,
    table: &'static str,
    ty: Ty,
    names: &[(&'static str, String)],
) -> Option<String> {
    let (bindings, text) = g.pick_any(&fitting(table, ty))?;
    Some(filled(g, Bindings { names: names.to_vec(), ..bindings }, text))
}
