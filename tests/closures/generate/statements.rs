//! The forms of statements. What a closure does shows in `log`, a hash of the values that it saw.
//! Where `log` is borrowed, it shows in the runner's `note`, which keeps another such hash.

use super::expressions::{any_integer, operators, place};
use super::macros::Name;
use super::scope::{Access, Variable};
use super::types::Typing::{Given, Own};
use super::types::{Ty, Wrapper};
use super::{Form, Generator, control, iterators, library, patterns, templates, values};

const LEAVES: &[Form<()>] = &[(1, log), (1, count), (2, let_)];

pub const FORMS: &[Form<()>] = &[
    (4, log),
    (20, log_a_method),
    (7, log_a_chain),
    (5, let_),
    (2, let_typed_later),
    (1, let_assigned_later),
    (1, let_tuple),
    (5, assignment),
    (1, store),
    (2, fragment),
    (2, control::if_),
    (3, control::jump_if),
    (4, control::for_),
    (1, control::for_over_the_array),
    (3, control::while_),
    (3, let_tried),
    (2, patterns::let_else),
    (4, values::let_changed),
    (2, values::change),
    (4, library::write),
    (5, iterators::loop_),
];

/// One or two statements. The names that they declare stay in scope.
pub fn some(g: &mut Generator) -> String {
    let statement = |g: &mut Generator| {
        let forms = if g.spend() { FORMS } else { LEAVES };
        g.form(forms, ())
    };
    let first = statement(g);
    if g.fuel > 0 && g.one_in(2) { format!("{first} {}", statement(g)) } else { first }
}

fn logged(g: &mut Generator, value: &str) -> String {
    if g.scope.log != Access::Write {
        return format!("note({value} as u64);");
    }
    let log = g.parameter("log");
    format!("*{log} = *{log} * 31 + {value} as u64;")
}

/// Logs a value of any type.
fn shown(g: &mut Generator, value: &str, ty: Ty) -> String {
    match ty.wrapper {
        _ if ty.is_scalar() => logged(g, value),
        Wrapper::Slice => logged(g, &format!("digest_{}s({value})", ty.inner())),
        _ => logged(g, &format!("digest::<{ty}>({value})")),
    }
}

/// Shows that it ran, and what the variables of these names held.
pub fn trace(g: &mut Generator, names: &[Name]) -> String {
    let mut text = if names.is_empty() { count(g, ()).unwrap_or_default() } else { String::new() };
    for variable in g.variables().into_iter().filter(|variable| names.contains(&variable.name)) {
        let value = g.macros.spell(variable.name);
        text += &shown(g, &value, variable.ty);
    }
    text
}

pub fn log(g: &mut Generator, (): ()) -> Option<String> {
    let ty = g.any_ty(|_| true);
    let value = g.operand(ty, Own);
    Some(shown(g, &value, ty))
}

/// It chooses the method before the type, so that those of rare types come as often as the rest.
fn log_a_method(g: &mut Generator, (): ()) -> Option<String> {
    let tables = [
        library::NUMBERS,
        library::CHARACTERS,
        library::SLICES,
        values::OPTIONS,
        values::AGGREGATES,
    ];
    let (value, ty) = templates::any_expression(g, &tables);
    Some(shown(g, &format!("({value})"), ty))
}

fn log_a_chain(g: &mut Generator, (): ()) -> Option<String> {
    let (value, ty) = iterators::any_consumed(g);
    Some(shown(g, &value, ty))
}

/// Shows only that it ran.
pub fn count(g: &mut Generator, (): ()) -> Option<String> {
    let step = g.random.u32(1..1000);
    Some(match g.scope.log {
        Access::Write => format!("*{} += {step};", g.parameter("log")),
        _ => format!("note({step});"),
    })
}

fn let_(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) = (g.any_ty(|_| true), g.variable_name());
    if g.one_in(3) {
        let value = g.expr(ty, Given);
        return Some(format!("let {}: {} = {value};", g.declare(name, ty, Own), g.type_name(ty)));
    }
    let value = g.expr(ty, ty.unconstrained());
    Some(format!("let {} = {value};", g.declare(name, ty, ty.unconstrained())))
}

pub fn let_tried(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) = (g.any_ty(Ty::is_element), g.variable_name());
    let value = values::tried(g, (ty, Own))?;
    Some(format!("let {} = {value};", g.declare(name, ty, Own)))
}

/// A variable whose type only a later statement decides.
fn let_typed_later(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) = (g.ty(Ty::is_number), g.variable_name());
    let value = g.expr(ty, Given);
    let (pattern, spelling) = (g.declare(name, ty, Given), g.macros.spell(name));
    let early = logged(g, &format!("({}{spelling})", if ty.is_int() { "!" } else { "-" }));
    let decides = match ty {
        Ty::U32 => format!("{}.rotate_left({spelling})", g.operand(Ty::U64, Own)),
        _ => format!("({spelling} + {})", g.operand(ty, Own)),
    };
    Some(format!("let {pattern} = {value}; {early} {}", logged(g, &decides)))
}

fn let_assigned_later(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) = (g.any_ty(|_| true), g.variable_name());
    let (declared, first, second) =
        (g.reserve(name, ty), g.macros.spell(name), g.macros.spell(name));
    let (test, yes, no) = (g.operand(Ty::BOOL, Own), g.expr(ty, Own), g.expr(ty, Given));
    g.scope.variables.push(Variable { name, ty, typing: Own, access: Access::Read });
    Some(format!("let {declared}; if {test} {{ {first} = {yes}; }} else {{ {second} = {no}; }}"))
}

fn let_tuple(g: &mut Generator, (): ()) -> Option<String> {
    let (first, second) = (g.variable_name(), g.variable_name());
    (first != second).then(|| {
        let (left, right) = (g.ty(|_| true), g.ty(|_| true));
        let values = format!("({}, {})", g.expr(left, Own), g.expr(right, Given));
        let names = format!("({}, {})", g.declare(first, left, Own), g.declare(second, right, Own));
        format!("let {names}: ({left}, {right}) = {values};")
    })
}

fn assigned(g: &mut Generator, target: &str, ty: Ty) -> String {
    match if ty.is_scalar() { g.random.u32(..6) } else { 0 } {
        0 | 1 => format!("{target} = {};", g.expr(ty, Given)),
        2 if ty.is_int() => format!("{target} {}= {};", g.pick(&["<<", ">>"]), any_integer(g)),
        _ => format!("{target} {}= {};", g.pick(operators(ty)), g.expr(ty, Given)),
    }
}

pub fn assignment(g: &mut Generator, (): ()) -> Option<String> {
    let mut variables = g.variables();
    variables.retain(|variable| variable.access == Access::Write);
    let Variable { name, ty, .. } = g.pick_any(&variables)?;
    let target = g.macros.spell(name);
    Some(assigned(g, &target, ty))
}

fn store(g: &mut Generator, (): ()) -> Option<String> {
    let target = place(g)?;
    Some(assigned(g, &target, Ty::U16))
}

/// A `let` or a block that an earlier macro wrote.
fn fragment(g: &mut Generator, (): ()) -> Option<String> {
    let passed = match g.one_in(2) {
        true => {
            g.passed("stmt", |g| let_(g, ()).unwrap_or_default().trim_end_matches(';').to_owned())
        }
        false => g.passed("block", |g| format!("{{ {} }}", g.scoped(some))),
    };
    Some(passed? + ";")
}
