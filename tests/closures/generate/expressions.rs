//! The forms of expressions, and those among them that do not branch.

use super::scope::Access;
use super::types::Typing::{Given, Own};
use super::types::{Ty, Typing};
use super::{Form, Generator, control, functions, iterators, library, literals, patterns, values};

pub type Wanted = (Ty, Typing);

pub const SCALAR_LEAVES: &[Form<Wanted>] = &[
    (10, variable),
    (5, converted_variable),
    (5, literals::literal),
    (2, literals::literal_under_a_cast),
    (1, literals::constant),
    (1, literals::constant_item),
];

pub const LEAVES: &[Form<Wanted>] =
    &[(6, variable), (3, values::constructor), (1, values::capture)];

/// The forms of any type.
pub const FORMS: &[Form<Wanted>] = &[
    (3, values::constructor),
    (8, values::option),
    (7, values::aggregate),
    (3, values::local_closure),
    (8, values::tried),
    (2, values::capture),
    (10, library::number),
    (2, library::character),
    (6, library::slice),
    (9, iterators::consumed),
    (2, fragment),
    (3, functions::call),
    (1, control::block),
    (1, control::if_else),
    (1, control::labelled_block),
    (1, control::loop_with_a_value),
    (2, patterns::match_),
    (2, patterns::if_let),
];

pub const SCALAR_FORMS: &[Form<Wanted>] = &[
    (10, binary),
    (3, shift),
    (3, unary),
    (14, comparison),
    (4, logic),
    (6, cast),
    (2, widening),
    (8, method),
    (2, member),
    (3, element),
    (6, fragment),
    (6, functions::call),
    (3, control::block),
    (3, control::if_else),
    (3, control::labelled_block),
    (2, control::loop_with_a_value),
    (5, patterns::match_),
    (5, patterns::matches),
];

fn variable(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let mut variables = g.variables();
    variables.retain(|own| own.ty == ty && (own.typing == Own || typing == Given));
    let name = g.pick_any(&variables)?.name;
    Some(g.macros.spell(name))
}

/// A variable of another type, so that a value of any type can depend on the arguments.
fn converted_variable(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    let mut variables = g.variables();
    variables.retain(|own| own.ty.is_number());
    let name = g.pick_any(&variables)?.name;
    let name = g.macros.spell(name);
    Some(if ty.is_number() { format!("{name} as {ty}") } else { format!("{name} as u8 & 1 == 0") })
}

pub fn operators(ty: Ty) -> &'static [&'static str] {
    if ty.is_int() {
        &["+", "-", "*", "&", "|", "^", "+", "-", "*", "/", "%"]
    } else if ty.is_float() {
        &["+", "-", "*", "/", "%"]
    } else {
        &["&", "|", "^"]
    }
}

fn infix(g: &mut Generator, (ty, typing): Wanted, operators: &[&str]) -> String {
    let typings = g.typings(2, typing);
    format!("{} {} {}", g.operand(ty, typings[0]), g.pick(operators), g.operand(ty, typings[1]))
}

fn binary(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    Some(infix(g, (ty, typing), operators(ty)))
}

fn comparison(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    (ty == Ty::BOOL).then(|| {
        let compared = g.ty(|_| true);
        infix(g, (compared, compared.unconstrained()), &["==", "!=", "<", "<=", ">", ">="])
    })
}

fn logic(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    (ty == Ty::BOOL).then(|| infix(g, (ty, Own), &["&&", "||"]))
}

/// An integer of any type, where the context says nothing of it.
pub fn any_integer(g: &mut Generator) -> String {
    let ty = g.ty(Ty::is_int);
    g.operand(ty, ty.unconstrained())
}

fn shift(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    ty.is_int()
        .then(|| format!("{} {} {}", g.operand(ty, typing), g.pick(&["<<", ">>"]), any_integer(g)))
}

fn unary(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let negates = ty.is_float() || ty.has_sign() && g.one_in(2);
    Some(format!("{}{}", if negates { "-" } else { "!" }, g.operand(ty, typing)))
}

fn cast(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    if !ty.is_number() {
        return None;
    }
    let from = g.ty(|from| from.is_number() || ty.is_int());
    // A cast would give its type to a bare literal, which may not fit, but not to one in these.
    let value = match (from.unconstrained(), g.random.u32(..3)) {
        (Given, 0) => format!("({})", binary(g, (from, Given))?),
        (Given, 1) => format!("({})", control::if_else(g, (from, Given))?),
        _ => g.operand(from, Own),
    };
    Some(format!("{value} as {}", g.type_name(ty)))
}

fn widening(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    let is_exact = |from: Ty| {
        let room = if ty == Ty::ISIZE || ty == Ty::USIZE { 16 } else { ty.bits };
        from.bits < room
            && ![Ty::ISIZE, Ty::USIZE].contains(&from)
            && (ty.has_sign() || !from.has_sign())
            && (ty.is_float() || !from.is_float())
    };
    ty.is_number().then(|| {
        let from = g.ty(is_exact);
        format!("{ty}::from({})", g.expr(from, Own))
    })
}

/// The type of an argument or a result.
#[derive(Clone, Copy)]
enum Role {
    Receiver,
    Fixed(Ty),
}

/// Which types have them, their arguments, their result, and their names.
type Methods = (fn(Ty) -> bool, &'static [Role], Role, &'static str);

const SAME: Role = Role::Receiver;
const U32: Role = Role::Fixed(Ty::U32);
const BOOL: Role = Role::Fixed(Ty::BOOL);

const METHODS: &[Methods] = &[
    (Ty::is_int, &[], SAME, "swap_bytes wrapping_neg"),
    (
        Ty::is_int,
        &[],
        U32,
        "count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones",
    ),
    (
        Ty::is_int,
        &[SAME],
        SAME,
        "min max wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem",
    ),
    (
        Ty::is_int,
        &[SAME],
        SAME,
        "rem_euclid div_euclid saturating_add saturating_sub saturating_mul",
    ),
    (Ty::is_int, &[U32], SAME, "rotate_left rotate_right wrapping_shl wrapping_shr wrapping_pow"),
    (|ty| ty.is_int() && ty.has_sign(), &[], SAME, "signum wrapping_abs"),
    (|ty| ty.is_int() && ty.has_sign(), &[], BOOL, "is_negative is_positive"),
    (|ty| ty.is_int() && !ty.has_sign(), &[], BOOL, "is_power_of_two"),
    (|ty| ty.is_int() && !ty.has_sign(), &[SAME], SAME, "abs_diff"),
    (Ty::is_float, &[], SAME, "abs sqrt floor ceil trunc round round_ties_even fract recip"),
    (Ty::is_float, &[], BOOL, "is_nan is_finite is_infinite"),
];

/// The language has these only as `f64::signum(x)`, which calls Rust.
const RUST_FUNCTIONS: &[Methods] = &[
    (Ty::is_float, &[], SAME, "signum"),
    (Ty::is_float, &[SAME], SAME, "rem_euclid div_euclid"),
    (Ty::is_int, &[], SAME, "reverse_bits"),
];

fn method(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    let calls_rust = g.one_in(5);
    let mut families = if calls_rust { RUST_FUNCTIONS } else { METHODS }.to_vec();
    families.retain(|&(has, _, result, _)| match result {
        Role::Receiver => has(ty),
        Role::Fixed(result) => result == ty,
    });
    let (has, roles, result, names) = g.pick_any(&families)?;
    let receiver = if matches!(result, Role::Receiver) { ty } else { g.ty(has) };
    let name = g.pick(&Vec::from_iter(names.split(' ')));
    let mut text = if calls_rust || g.one_in(4) {
        format!("{receiver}::{name}({}, ", g.expr(receiver, Given))
    } else {
        format!("{}.{name}(", g.operand(receiver, Own))
    };
    for role in roles {
        text += &g.expr(if let Role::Fixed(ty) = *role { ty } else { receiver }, Given);
    }
    Some(text + ")")
}

fn member(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    if ty.is_int() && g.one_in(2) {
        let name = g.pick(&["add", "sub", "mul"]);
        return Some(format!("{}.overflowing_{name}({}).0", g.operand(ty, Own), g.expr(ty, Given)));
    }
    Some(format!("({}, {}).1", any_integer(g), g.expr(ty, typing)))
}

/// An element of the closure's array. Now and then it is out of bounds.
pub fn place(g: &mut Generator) -> Option<String> {
    (g.scope.array == Access::Write).then(|| {
        let (array, count) = (g.parameter("array"), g.pick(&[4, 4, 4, 5]));
        format!("{array}[{} % {count}]", g.operand(Ty::USIZE, Own))
    })
}

fn element(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    if !ty.is_number() {
        return None;
    }
    if g.one_in(2) {
        return Some(format!("{} as {ty}", place(g)?));
    }
    let typings = g.typings(2, Own);
    let (first, second) = (g.expr(ty, typings[0]), g.expr(ty, typings[1]));
    Some(format!("[{first}, {second}][{} as usize]", g.operand(Ty::BOOL, Own)))
}

/// An expression that an earlier macro wrote.
fn fragment(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    // rustc sees a chain in `$x < y` if `$x` is a bare comparison.
    g.passed("expr", |g| if ty == Ty::BOOL { g.operand(ty, typing) } else { g.expr(ty, typing) })
}
