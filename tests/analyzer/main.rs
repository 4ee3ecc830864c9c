//! The macros in an editor: hover, go to definition, rename and completion, by rust-analyzer.
//!
//! `IDOM_ANALYZER` names the program, and `RUST_SRC_PATH` the standard library's source.

mod server;

use server::Server;

const PRELUDE: &str = "
use idom::{Block, Func, Label, Module, Trap, TrapKind, Value, Var, define, emit, jit};
#[derive(idom::Element)]
#[repr(C)]
struct Sale { region: u8, amount: f64 }
#[derive(Clone, Copy, idom::Aggregate)]
struct Point { x: i64, y: i64 }
#[derive(Clone, Copy, idom::Aggregate)]
enum Shape { Dot, Circle(f32) }
fn checked(n: u16) -> Result<u16, Trap> { Ok(n) }
fn collect(_: idom::Roots, n: u8) -> u8 { n }
fn twice<'f, 's>(b: &mut Block<'f, 's>, n: Value<'f, '_, i64>) -> Value<'f, 's, i64> { b.add(n, n) }
fn test<'f>(
    module: &Module, mut b: Block<'f, 'f>, func: Func<i64, u32>, ret: Label<'f, 'f, i64>,
    value: Value<'f, 'f, i64>, flag: Value<'f, 'f, bool>, var: Var<'f, 'f, u8>,
) {
";

/// What hover shows, and code in which `$` marks each mention of one name. The first is its
/// definition, unless another has `$$`.
const NAMES: &[(&str, &str)] = &[
    ("x: i64", "jit!(|$x: i64| $x + $x);"),
    ("y: u8", "jit!(|x: u8| { let $y = x + 1; if x > 0 { $y } else { $y * 2 } });"),
    ("sum: f64", "jit!(|xs: &[f64]| { let mut $sum = 0.0; for &x in xs { $sum += x; } $sum });"),
    ("x: i16", "jit!(|xs: &[i16]| { for &$x in xs { assert!($x > 0); } });"),
    ("n: u8", "jit!(|x: u8| match x { $n @ 1..=9 if $n > 2 => $n, n => n });"),
    ("rest: &[u8]", "jit!(|xs: &[u8]| match xs { [_, $rest @ ..] => $rest.len(), _ => 0 });"),
    ("mut n: u8", "define!(module, { unsafe fn f(mut $n: u8, p: *const u8) { $n += *p; } });"),
    ("Func<(), u8>", "jit!(|| { fn f() -> u8 { 1 } host!({ let $g = f; drop($g) }) });"),
    ("x: &u8", "jit!(|xs: &[u8]| xs.iter().map(|$x| $x + 1).sum::<u8>());"),
    ("limit: i64", "let $limit = 9i64; jit!(|x: i64| x.min($limit));"),
    ("limit: i64", "let $limit = 9i64; define!(module, { fn f(x: i64) -> i64 { x + $limit } });"),
    ("fn half(n: u32) -> u32", "jit!(|x: u32| { fn $half(n: u32) -> u32 { n / 2 } $half(x) });"),
    ("fn g(", "define!(module, { fn f() -> u8 { become $g(1) } fn $$g(n: u8) -> u8 { $g(n) } });"),
    ("n: u8", "define!(module, { fn f($n: u8) -> u8 { $n + 1 } fn g(n: u8) -> u8 { n } });"),
    ("x: i64", "define!(module, func, |$x: i64| -> u32 { $x as u32 });"),
    ("cost: u8", "struct Row { $cost: u8 } jit!(|rows: &[Row]| rows[0].$cost);"),
    ("scale: u8", "struct C { $scale: u8 } let c = C { $scale: 2 }; jit!(|x: u8| x * c.$scale);"),
    ("'outer", "jit!(|| { $'outer: loop { loop { break $'outer; } } });"),
    ("'next", "jit!(|| -> u8 { goto!($'next, 1); #[block(n)] $$'next: { goto!($'next, n) } });"),
    ("n: u8", "jit!(|x: u8| -> u8 { goto!('a, x); #[block($n)] 'a: { return $n; } });"),
    ("y: i64", "emit!(b, { let $y = value + 1; if flag { var += 1; goto!(ret, $y) } });"),
    ("y: Value<", "let $y = emit!(b, value * 2); emit!(b, $y + 1);"),
    ("y: u32", "jit!(|x: i64| { let $y = func(x); $y });"),
    ("y: u16", "jit!(|x: u16| { let $y = checked(x); $y });"),
    ("y: i64", "jit!(|x: i64| { let $y = host!(|b| twice(b, x)); host!(|b| twice(b, $y)) });"),
    ("y: u8", "jit!(|x: u8| { #[root] let mut r = 0u64; let $y = self::collect(x); $y });"),
    (
        "y: u64",
        "jit!(|| { #[host] match &Some(1u8) { Some(n) => { let $y = n as u64; } _ => {} } });",
    ),
    ("k: u8", "jit!(|x: u8| { #[host] for $k in 0..3u8 { assert!(x != $k); } });"),
    ("r: u32", "jit!(|| match catch!(func(1)) { Ok($r) => $r, Err((c, p)) => rethrow!(c, p) });"),
    ("Compiled<(u8, f32), f32>", "let $f = jit!(|x: u8, y: f32| y).unwrap(); $f.call(1, 2.0);"),
    ("Func<u8, bool>", "let $f = define!(module, { fn f(x: u8) -> bool { x > 0 } }).unwrap();"),
    ("y: u8", "jit!(|x: u8| { let $y = x.checked_add(1)?; Some($y) });"),
    ("n: u8", "jit!(|x: Option<u8>| { let Some($n) = x else { return 0 }; $n });"),
    ("n: &u8", "jit!(|xs: &[u8]| if xs.len() > 1 && let Some($n) = xs.last() { *$n } else { 0 });"),
    ("r: f32", "jit!(|s: Shape| match s { Shape::Circle($r) => $r, Shape::Dot => 0.0 });"),
    ("p: Point", "emit!(b, { let x = value; let $p = Point { x, y: value + 1 }; $p.x });"),
    ("Compiled<Point, Option<i64>>", "let $f = jit!(|p: Point| p.x.checked_add(p.y)).unwrap();"),
    ("impl Fn(u8) -> u8", "jit!(|x: u8| { let $add = |n: u8| n + x; $add($add(1)) });"),
    ("i: usize", "jit!(|xs: &[u8]| xs.iter().enumerate().fold(0, |sum, ($i, _)| sum + $i));"),
    ("x: i64", "emit!(b, (0..value).filter(|n| n % 2 == 0).map(|$x| $x * value).sum::<i64>());"),
    ("c: char", "jit!(|s: &str| s.chars().filter(|&$c| $c == 'a').count());"),
    ("table: Vec<u8", "let $table = vec![1u8]; jit!(|i: usize| $table[i] + 1);"),
    ("n: &", "jit!(|x: u8| { fn f<'a>($n: &'a u8) -> &'a u8 { assert!(*$n > 0); $n } *f(&x) });"),
    // Two variables of one name, which only hygiene tells apart.
    (
        "x: u8",
        "macro_rules! m { ($p:ident, $e:expr) => { jit!(|$p: u8| { let x = 0.5; $e }) } }
         m!(#x, #x + 1);",
    ),
];

/// As [`NAMES`], with a mistake elsewhere in the macro.
const NAMES_BESIDE_MISTAKES: &[(&str, &str)] = &[
    ("x: i64", "jit!(|$x: i64| { let y = ; $x });"),
    ("x: i64", "jit!(|$x: i64| { $x.; $x });"),
    ("x: i64", "jit!(|$x: i64| $x.no_such_method());"),
    ("x: u8", "jit!(|$x: u8| match $x { 0 => $x, 1 => });"),
    ("x: u8", "define!(module, { fn f($x: u8) -> u8 { if $x > 0 { $x } else } });"),
    ("y: i64", "emit!(b, { let $y = value; $y + });"),
];

/// A name that is offered at the `$`.
const COMPLETIONS: &[(&str, &str)] = &[
    ("count_ones", "jit!(|x: i64| x.$);"),
    ("sqrt", "jit!(|x: f64| { let y = x * 2.0; y.sq$ });"),
    ("len", "jit!(|xs: &[u8]| { let n = xs.$; n });"),
    ("amount", "jit!(|sales: &[Sale]| { for sale in sales { sale.$ } });"),
    ("total", "jit!(|x: i64| { let total = x; tot$ });"),
    ("total", "jit!(|total: i64| { let y = $; });"),
    ("limit", "let limit = 1; jit!(|x: i64| x + lim$);"),
    ("helper", "define!(module, { fn f() -> u8 { hel$ } fn helper() -> u8 { 1 } });"),
    ("rotate_left", "define!(module, { fn f(x: u8) -> u8 { match x { 0 => x.$ } } });"),
    ("region", "define!(module, func, |sale: &Sale| sale.re$);"),
    ("count_ones", "emit!(b, value.$);"),
    ("flag", "emit!(b, if fl$);"),
    ("'outer", "jit!(|| { 'outer: loop { break 'o$ } });"),
    ("unwrap_or", "jit!(|x: u8| x.checked_add(1).$);"),
    ("filter", "jit!(|xs: &[u8]| xs.iter().map(|x| x + 1).fi$);"),
    ("amount", "jit!(|sales: &[Sale]| sales.iter().map(|sale| sale.$).sum::<f64>());"),
    ("y", "jit!(|p: Option<Point>| Some(p?.$));"),
    ("jump_if", "jit!(|x: i64| host!(|b| b.$));"),
];

/// Puts `code` in the editor, and gives the offsets of its marks. They are `#` in a `macro_rules!`.
fn open(server: &mut Server, code: &str) -> Vec<usize> {
    let mark = if code.starts_with("macro_rules") { '#' } else { '$' };
    let (mut text, mut marks) = (PRELUDE.to_owned(), Vec::new());
    for piece in code.split(mark) {
        text += piece;
        marks.push(text.len());
    }
    marks.pop();
    server.edit(&(text + "\n}\n"));
    marks
}

fn check_name(server: &mut Server, (shown, code): (&str, &str)) -> Vec<String> {
    let (mut marks, mut faults) = (open(server, code), Vec::new());
    let definition = marks.windows(2).find(|pair| pair[0] == pair[1]).map_or(marks[0], |p| p[0]);
    marks.dedup();
    let mut wanted = server.text().to_owned();
    for &mark in marks.iter().rev() {
        let start = mark + usize::from(wanted[mark..].starts_with('\''));
        let length = wanted[start..].find(|c: char| !c.is_alphanumeric()).unwrap();
        wanted.replace_range(start..start + length, "renamed");
    }
    for &mark in &marks {
        let (hover, found, renamed) =
            (server.hover(mark), server.definitions(mark), server.rename(mark));
        if !hover.contains(shown) {
            faults.push(format!("{code}: hover at {mark} shows {hover:?}"));
        }
        if found != [definition] {
            faults.push(format!("{code}: {mark} leads to {found:?}, not to {definition}"));
        }
        if renamed != wanted {
            faults.push(format!("{code}: renaming {mark} gives {}", &renamed[PRELUDE.len()..]));
        }
    }
    faults
}

#[test]
#[ignore = "needs rust-analyzer and the standard library's source"]
fn the_editor_understands_the_macros() {
    let (mut server, mut faults) = (Server::start(), Vec::new());
    for &case in NAMES {
        faults.extend(check_name(&mut server, case));
        faults.extend(server.errors().iter().map(|error| format!("{}: {error}", case.1)));
    }
    for &case in NAMES_BESIDE_MISTAKES {
        faults.extend(check_name(&mut server, case));
    }
    for (wanted, code) in COMPLETIONS {
        let marks = open(&mut server, code);
        let offered = server.completions(marks[0]);
        let is_ours = |name: &String| name.starts_with("__") || name == "plain";
        if !offered.iter().any(|name| name == wanted) || offered.iter().any(is_ours) {
            faults.push(format!("{code}: wanted {wanted} among {offered:?}"));
        }
    }
    open(&mut server, "jit!(|x: i64| x.pow(1, 2));");
    assert_eq!(server.errors().len(), 1, "a real mistake should be marked");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
