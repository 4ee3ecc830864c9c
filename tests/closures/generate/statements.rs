//! The forms of statements. What a closure does shows in `log`, a hash of the values that it saw.

use super::expressions::{any_integer, operators, place};
use super::scope::{Access, Variable};
use super::types::Ty;
use super::types::Typing::{Given, Own};
use super::{Form, Generator, control};

const LEAVES: &[Form<()>] = &[(1, log), (1, count), (2, let_)];

pub const FORMS: &[Form<()>] = &[
    (4, log),
    (5, let_),
    (2, let_typed_later),
    (1, let_assigned_later),
    (1, let_tuple),
    (5, assignment),
    (1, store),
    (2, fragment),
    (2, control::if_),
    (3, control::jump_if),
    (6, control::for_),
    (1, control::for_over_the_array),
    (2, control::while_),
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
    let log = g.parameter("log");
    format!("*{log} = *{log} * 31 + {value} as u64;")
}

pub fn log(g: &mut Generator, (): ()) -> Option<String> {
    let ty = g.ty(|_| true);
    let value = g.operand(ty, Own);
    Some(logged(g, &value))
}

/// Shows only that it ran.
pub fn count(g: &mut Generator, (): ()) -> Option<String> {
    Some(format!("*{} += {};", g.parameter("log"), g.random.u32(1..1000)))
}

fn let_(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, name) = (g.ty(|_| true), g.variable_name());
    if g.one_in(3) {
        let value = g.expr(ty, Given);
        return Some(format!("let {}: {} = {value};", g.declare(name, ty, Own), g.type_name(ty)));
    }
    let value = g.expr(ty, ty.unconstrained());
    Some(format!("let {} = {value};", g.declare(name, ty, ty.unconstrained())))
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
    let (ty, name) = (g.ty(|_| true), g.variable_name());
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
    match g.random.u32(..6) {
        0 | 1 => format!("{target} = {};", g.expr(ty, Given)),
        2 if ty.is_int() => format!("{target} {}= {};", g.pick(&["<<", ">>"]), any_integer(g)),
        _ => format!("{target} {}= {};", g.pick(operators(ty)), g.expr(ty, Given)),
    }
}

fn assignment(g: &mut Generator, (): ()) -> Option<String> {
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
