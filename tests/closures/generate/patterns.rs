//! `match`, `matches!`, `if let` and `let ... else`.
//!
//! Keys are mostly small, so that alternatives overlap and often match.

use super::expressions::Wanted;
use super::iterators::Item;
use super::macros::Name;
use super::scope::Access;
use super::types::Typing::{Given, Own};
use super::types::{Ty, Wrapper};
use super::{Generator, control, statements};

struct Pattern {
    text: String,
    is_refutable: bool,
}

fn refutable(text: String) -> Pattern {
    Pattern { text, is_refutable: true }
}

fn irrefutable(text: impl Into<String>) -> Pattern {
    Pattern { text: text.into(), is_refutable: false }
}

/// The value to match, and the types of its members.
pub fn scrutinee(g: &mut Generator) -> (String, Vec<Ty>) {
    let types = Vec::from_iter((0..g.pick(&[1, 1, 2])).map(|_| g.any_ty(|_| true)));
    let members = Vec::from_iter(types.iter().map(|&ty| {
        let value = g.operand(ty, ty.unconstrained());
        if ty.is_int() && !g.one_in(4) { format!("{value} % 5") } else { value }
    }));
    (format!("({})", members.join(", ")), types)
}

fn key(g: &mut Generator, ty: Ty) -> i128 {
    if g.one_in(6) { g.integer(ty) } else { g.random.i128(-1..5).max(ty.limits().0) }
}

/// A literal, a constant or a range.
fn single(g: &mut Generator, ty: Ty) -> String {
    if !ty.is_scalar() {
        return taken_apart(g, ty, &mut |g, part| {
            if g.one_in(2) { "_".to_owned() } else { single(g, part) }
        });
    }
    if ty.is_float() {
        // There is no `-0.0`. Once a zero has matched `0.0`, rustc skips that pattern, though it
        // matches too.
        let patterns = [
            "0.0",
            "-1.0",
            "1.0",
            "0.1",
            "-2.5..=2.5",
            "(0.5..)",
            "(..1.0)",
            "::MAX",
            "::INFINITY",
        ];
        return g.pick(&patterns).replace("::", &format!("{ty}::"));
    }
    if !ty.is_int() {
        return g.random.bool().to_string();
    }
    let (first, second) = (key(g, ty), key(g, ty));
    let [low, high] =
        [first.min(second), first.max(second)].map(|end| g.integer_text(end, ty, Given));
    match g.random.u32(..12) {
        0..3 => format!("{low}..={high}"),
        3 | 4 if first != second => format!("{low}..{high}"),
        5 => format!("({high}..)"),
        6 => format!("(..={low})"),
        7 => format!("{ty}::{}", g.pick(&["MIN", "MAX"])),
        _ => g.integer_text(first, ty, Given),
    }
}

/// A pattern for a type that is no scalar, with what `part` gives for each of its parts.
fn taken_apart(
    g: &mut Generator,
    ty: Ty,
    part: &mut dyn FnMut(&mut Generator, Ty) -> String,
) -> String {
    let shapes: &[&str] = match (ty.wrapper, ty) {
        (Wrapper::Option, _) => &["Some(`T`)", "Some(`T`)", "None"],
        (Wrapper::Result, _) => &["Ok(`T`)", "Err(`u8`)"],
        (Wrapper::Array, _) => &["[`T`, _, `T`]", "[`T`, ..]", "[.., `T`]"],
        (Wrapper::Slice, _) => &["&[]", "&[`T`]", "&[`T`, ..]", "&[.., `T`, _]", "&[`T`, .., `T`]"],
        (_, Ty::CHAR) => &["'a'", "'a'..='z'", "'\\0'..='9'", "('é'..)"],
        (_, Ty::WORD) => &["Word(`u32`)"],
        (_, Ty::POINT) => {
            &["Point { y: `u8`, x: `i32`, .. }", "Point { word: `Word`, .. }", "ORIGIN"]
        }
        (_, Ty::SUIT) => &["Suit::Clubs", "Suit::Hearts", "Suit::Spades"],
        (_, Ty::FIGURE) => &[
            "Figure::Empty",
            "Figure::Circle(`f32`)",
            "Figure::Line(`i64`, `Suit`)",
            "Figure::Line(..)",
            "Figure::Frame { height: `u16`, .. }",
        ],
        (_, Ty::ENTRY) => &["Entry { key: Some(`u8`), .. }", "Entry { key: _, figure: `Figure` }"],
        _ => &["Ordering::Less", "Ordering::Equal", "Ordering::Greater"],
    };
    let pieces = g.pick(shapes).split('`').enumerate().map(|(at, piece)| match (at % 2, piece) {
        (0, _) => piece.to_owned(),
        (_, "T") => part(g, ty.inner()),
        _ => part(g, Ty::named(piece)),
    });
    pieces.collect()
}

/// Alternatives that `write` gives, which may nest.
fn alternatives(g: &mut Generator, write: &dyn Fn(&mut Generator) -> Pattern) -> Pattern {
    let count = g.pick(&[1, 1, 2, 2, 3]);
    let cases = Vec::from_iter((0..count).map(|_| match g.random.u32(..16) {
        0 => irrefutable("_"),
        1 => alternatives(g, write),
        _ => write(g),
    }));
    let texts = Vec::from_iter(cases.iter().map(|case| case.text.as_str()));
    let text = format!("({})", texts.join(" | "));
    Pattern { text, is_refutable: cases.iter().all(|case| case.is_refutable) }
}

fn scalar(g: &mut Generator, ty: Ty) -> Pattern {
    alternatives(g, &|g| refutable(single(g, ty)))
}

fn tuple(members: impl Iterator<Item = Pattern>) -> Pattern {
    let (texts, refutable): (Vec<_>, Vec<_>) =
        members.map(|member| (member.text, member.is_refutable)).unzip();
    Pattern { text: format!("({})", texts.join(", ")), is_refutable: refutable.contains(&true) }
}

/// A pattern for one member, which may bind a name that is not in `bound`.
fn member(g: &mut Generator, ty: Ty, bound: &mut Vec<Name>) -> Pattern {
    if !ty.is_scalar() && !g.one_in(3) {
        return refutable(taken_apart(g, ty, &mut |g, part| match g.one_in(3) {
            true => member(g, part, bound).text,
            false => Item::Value(part).pattern(g, bound),
        }));
    }
    let (inner, name) = (scalar(g, ty), g.variable_name());
    if !g.one_in(3) || bound.contains(&name) {
        return inner;
    }
    bound.push(name);
    let binding = g.declare(name, ty, ty.unconstrained());
    if g.one_in(3) {
        irrefutable(binding)
    } else {
        Pattern { text: format!("{binding} @ {}", inner.text), ..inner }
    }
}

/// A pattern, and perhaps a guard, that do not match everything. Its names stay in scope.
fn head(g: &mut Generator, types: &[Ty]) -> String {
    let mut bound = Vec::new();
    let mut pattern = match types.len() > 1 && g.one_in(3) {
        true => alternatives(g, &|g| tuple(types.iter().map(|&ty| scalar(g, ty)))),
        false => tuple(types.iter().map(|&ty| member(g, ty, &mut bound))),
    };
    if bound.is_empty() && g.one_in(5) {
        pattern.text = g.macros.fragment("pat", pattern.text.clone()).unwrap_or(pattern.text);
    }
    if pattern.is_refutable && g.one_in(2) {
        pattern.text
    } else {
        format!("{} if {}", pattern.text, guard(g))
    }
}

fn guard(g: &mut Generator) -> String {
    g.scoped(|g| {
        // Rust lets a guard change neither what is matched nor what the pattern binds.
        for variable in g.scope.variables.iter_mut().filter(|own| own.access == Access::Write) {
            variable.access = Access::Read;
        }
        g.scope.array = Access::None;
        let count = statements::count(g, ()).unwrap_or_default();
        match g.random.u32(..3) {
            0 => g.operand(Ty::BOOL, Own),
            1 if g.scope.log != Access::Write => "note(1) % 3 == 0".to_owned(),
            1 => format!("({{ {count} *{} % 3 == 0 }})", g.parameter("log")),
            _ => format!("({{ {count} {} }})", g.operand(Ty::BOOL, Own)),
        }
    })
}

pub fn match_(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let ((value, types), count) = (scrutinee(g), g.random.usize(1..5));
    let mut arms = String::new();
    for _ in 0..count {
        arms += &g.scoped(|g| {
            let head = head(g, &types);
            let body = if g.one_in(10) { control::jump(g) } else { g.operand(ty, Given) };
            format!("{head} => {body}, ")
        });
    }
    let last = match types[..] {
        [Ty::BOOL] if g.one_in(2) => "true | false".to_owned(),
        [only] if only.is_int() && only.bits < 64 && g.one_in(3) => "..=2 | 3..".to_owned(),
        _ => "_".to_owned(),
    };
    Some(format!("match {value} {{ {arms}{last} => {} }}", g.operand(ty, typing)))
}

/// A pattern with no guard. Its names stay in scope.
pub fn binding(g: &mut Generator, types: &[Ty]) -> String {
    let mut bound = Vec::new();
    tuple(types.iter().map(|&ty| member(g, ty, &mut bound))).text
}

pub fn if_let(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let ((value, types), typings) = (scrutinee(g), g.typings(2, typing));
    let first = g.scoped(|g| {
        let pattern = binding(g, &types);
        let also =
            if g.one_in(4) { format!("&& {}", g.operand(Ty::BOOL, Own)) } else { String::new() };
        format!("if let {pattern} = {value} {also} {{ {} }}", g.operand(ty, typings[0]))
    });
    Some(format!("{first} else {{ {} }}", g.operand(ty, typings[1])))
}

pub fn let_else(g: &mut Generator, (): ()) -> Option<String> {
    let ((value, types), jump) = (scrutinee(g), control::jump(g));
    Some(format!("let {} = {value} else {{ {jump} }};", binding(g, &types)))
}

pub fn matches(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    (ty == Ty::BOOL).then(|| {
        let (value, types) = scrutinee(g);
        format!("matches!({value}, {})", g.scoped(|g| head(g, &types)))
    })
}
