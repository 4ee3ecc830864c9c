//! Options, results, structs, enums, arrays and slices: how they are made, read and changed.
//!
//! `runner.rs` declares the structs and enums. A left operand that Rust would borrow stands in
//! braces, since the right one may assign it.

use super::expressions::Wanted;
use super::scope::{Access, Variable};
use super::templates;
use super::types::{Typing, Wrapper};
use super::{Generator, statements};

/// Each has only parts of simpler types, so these can be leaves.
const CONSTRUCTORS: &str = r"
    Option<T> = Some(`T`)
    Option<T> = Some(`T`)
    Option<T> = Option::<`#T`>::Some(`=T`)
    Option<T> = None::<`#T`>
    Result<T, u8> = Ok::<_, u8>(`T`)
    Result<T, u8> = Ok::<`#T`, u8>(`=T`)
    Result<T, u8> = Err::<`#T`, _>(`u8`)
    [T; 3] = [`T`, `=T`, `=T`]
    [T; 3] = [`T`; 3]
    &[u8] = &BYTES[..]
    &[u8] = BYTES.as_slice()
    &[u16] = TABLE
    char = `?'a' 'Z' '7' '\n' 'é' '€' '\u{10ffff}' char::MAX`
    char = `u8` as char
    Word = Word(`=u32`)
    Point = Point { x: `=i32`, y: `=u8`, word: `=Word` }
    Point = Point { word: `=Word`, y: `=u8`, x: `=i32` }
    Point = ORIGIN
    Suit = Suit::`?Clubs Hearts Spades`
    Figure = Figure::Empty
    Figure = Figure::Circle(`=f32`)
    Figure = Figure::Line(`=i64`, `=Suit`)
    Figure = Figure::Frame { height: `=u16`, width: `=u8` }
    Entry = Entry { key: `=Option<u8>`, figure: `=Figure` }
    Ordering = Ordering::`?Less Equal Greater`
";

pub const OPTIONS: &str = "
    T = `Option<T>`.unwrap_or(`=T`)
    T = `Option<T>`.unwrap_or_else(`||T`)
    T = `Option<T>`.or(Some(`=T`)).`?unwrap() expect(\"some\")`
    N = `Option<N>`.unwrap_or_default()
    A = `Option<T>`.map_or(`A`, `|T|A`)
    A = `Option<T>`.map_or_else(`||A`, `|T|A`)
    T = `Result<T, u8>`.unwrap_or(`=T`)
    T = `Result<T, u8>`.unwrap_or_else(`|u8|T`)
    bool = `Option<T>`.`?is_some is_none`()
    bool = `Option<T>`.`?is_some_and is_none_or`(`|T|bool`)
    bool = `Result<T, u8>`.`?is_ok is_err`()
    bool = `Result<T, u8>`.is_ok_and(`|T|bool`)
    bool = ({ `Option<O>` }) `?< <= > >=` `Option<O>`
    Option<T> = `Option<U>`.map(`|U|T`)
    Option<T> = `Option<U>`.and_then(`|U|Option<T>`)
    Option<T> = `Option<U>`.and(`Option<T>`)
    Option<T> = `Option<T>`.filter(`|&T|bool`)
    Option<T> = `Option<T>`.`?or xor`(`=Option<T>`)
    Option<T> = `Option<T>`.or_else(`||Option<T>`)
    Option<T> = `Option<T>`.zip(`Option<U>`).map(|p| p.0)
    Option<T> = Some(`Option<T>`).flatten()
    Option<T> = `bool`.then(`||T`)
    Option<T> = `bool`.then_some(`T`)
    Option<T> = `Result<T, u8>`.ok()
    Option<u8> = `Result<T, u8>`.err()
    Result<T, u8> = `Option<T>`.ok_or(`u8`)
    Result<T, u8> = `Option<T>`.ok_or_else(`||u8`)
    Result<T, u8> = `Result<U, u8>`.map(`|U|T`)
    Result<T, u8> = `Result<T, u8>`.map_err(`|u8|u8`)
    Result<T, u8> = `Result<U, u8>`.and_then(`|U|Result<T, u8>`)
";

pub const AGGREGATES: &str = "
    N = `Point`.`?x y word.0` as `#N`
    i32 = `Point`.mixed({ `;` `=i32` })
    u8 = `Entry`.or({ `;` `=u8` })
    u32 = `Word`.0
    Word = `Point`.word
    Option<u8> = `Entry`.key
    Figure = `Entry`.figure
    Point = Point { `?x y`: `u8` as _, ..`Point` }
    Point = Point { word: `=Word`, ..`Point` }
    Entry = Entry { key: `=Option<u8>`, ..`Entry` }
    I = `Suit` as `#I`
    I = `Ordering` as `#I`
    bool = ({ `A` }) `?== !=` `A`
    bool = { let p = `A`; p `?== !=` p }
    bool = ({ `char` }) `?< <= > >=` `char`
    T = `[T; 3]`[`%3`]
    [T; 3] = `[U; 3]`.map(`|U|T`)
    [T; 3] = std::array::from_fn::<`#T`, 3, _>(`|usize|T`)
    A = { let mut p = `A`; let q = p; p = `=A`; if `bool` { p } else { q } }
    T = { let [p, _, q] = `[T; 3]`; if `bool` { p } else { q } }
    N = { let Point { x, word: Word(p), .. } = `Point`; (x as u32 ^ p) as `#N` }
";

const LOCAL_CLOSURES: &str = "
    A = { let mut h = `:|B|A`; let p = h(`=B`); `;` if `bool` { h(`=B`) } else { p } }
    A = { let mut h = `:|T,U|A`; h(`=T`, `=U`); h(`=T`, `=U`) }
    A = { let mut h = `:||A`; for _ in 0..`%3` { h(); } h() }
    T = { let mut h = `:|U|Option<T>`; h(`=U`).unwrap_or(`=T`) }
    T = { let mut h = `:|U|Result<T, u8>`; h(`=U`).unwrap_or(`=T`) }
    N = { let mut h = `:|E|N`; `&[E]`.iter().copied().map(h).sum::<`#N`>() }
";

/// What the closure's surroundings hold, where `config` stands for the variable.
const CAPTURES: &str = "
    &[u16] = &config.table[..]
    &[u16] = config.table.as_slice()
    &[u8] = config.name
    &[u8] = &words[`%4`..]
    N = config.table[`%5`] as `#N`
    N = config.`?scale origin.x origin.word.0 table.len()` as `#N`
    N = words[`%6`] as `#N`
    I = words.iter().map(|&p| p as `#I`).sum::<`#I`>()
    Point = config.origin
    Option<i64> = config.limit
    Option<u16> = config.table.get(`%8`).copied()
";

/// Statements that change `PLACE`, by its type.
const CHANGES: &str = "
    Point = PLACE.x `?= += ^=` `=i32`;
    Point = PLACE.word.0 `?= -= |=` `=u32`;
    Point = PLACE.word = `=Word`;
    Word = PLACE.0 `?= *=` `=u32`;
    Entry = PLACE.key = `=Option<u8>`;
    Entry = PLACE.figure = `=Figure`;
    Figure = if let Figure::Frame { width, .. } = &mut PLACE { *width ^= 5; }
    [T; 3] = PLACE[`%3`] = `=T`;
    [T; 3] = PLACE.`?reverse() swap(0,2) rotate_left(1)`;
    [N; 3] = { let p = `N`; for q in &mut PLACE { *q += p; } }
    Option<T> = digest::<Option<`#T`>>(PLACE.take());
    Option<T> = { let p = `T`; digest::<Option<`#T`>>(PLACE.replace(p)); }
    Option<N> = { let p = `N`; *PLACE.`?get_or_insert insert`(p) += p; }
    Option<N> = { let p = `N`; if let Some(q) = `?PLACE.as_mut() &mut(PLACE)` { *q -= p; } }
    A = { let p = `A`; digest::<`#A`>(std::mem::replace(&mut PLACE, p)); }
    A = { let mut p = `A`; std::mem::swap(&mut PLACE, &mut p); digest::<`#A`>(p); }
";

pub fn constructor(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    if ty.wrapper == Wrapper::Option && typing == Typing::Given && g.one_in(2) {
        let payload = (!g.one_in(3)).then(|| g.expr(ty.inner(), typing));
        return Some(payload.map_or("None".to_owned(), |payload| format!("Some({payload})")));
    }
    templates::expression(g, CONSTRUCTORS, ty)
}

pub fn option(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, OPTIONS, ty)
}

pub fn aggregate(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, AGGREGATES, ty)
}

pub fn local_closure(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, LOCAL_CLOSURES, ty)
}

/// `?`, where the function or closure around it gives an `Option` or a `Result`.
pub fn tried(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    let wrapper = g.scope.result?.wrapper;
    (ty.is_element() && [Wrapper::Option, Wrapper::Result].contains(&wrapper))
        .then(|| format!("{}?", g.operand(ty.within(wrapper), Typing::Own)))
}

pub fn capture(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    if !g.scope.has_captures {
        return None;
    }
    let names = ["config", "words"].map(|name| (name, g.parameter(name)));
    templates::expression_with(g, CAPTURES, ty, &names)
}

fn changed(g: &mut Generator, Variable { name, ty, .. }: Variable) -> String {
    let (mut bindings, text) = g.pick(&templates::fitting(CHANGES, ty));
    bindings.names.push(("PLACE", g.macros.spell(name)));
    templates::filled(g, bindings, text)
}

pub fn change(g: &mut Generator, (): ()) -> Option<String> {
    let mut variables = g.variables();
    variables.retain(|own| own.access == Access::Write && own.typing == Typing::Own);
    let variable = g.pick_any(&variables)?;
    Some(changed(g, variable))
}

/// A variable that is no scalar, which is changed at once and then shown.
pub fn let_changed(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) =
        (g.any_ty(|ty| !ty.is_scalar() && ty.wrapper != Wrapper::Slice), g.variable_name());
    let value = g.expr(ty, Typing::Own);
    let variable = Variable { name, ty, typing: Typing::Own, access: Access::Write };
    g.scope.variables.push(variable);
    let (spelling, change) = (g.macros.spell(name), changed(g, variable));
    Some(format!("let mut {spelling} = {value}; {change} {}", statements::trace(g, &[name])))
}
