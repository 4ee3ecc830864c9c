//! Blocks, branches, loops and jumps. Each loop makes a few trips at most, wherever its jumps go.

use super::expressions::Wanted;
use super::scope::{Access, Construct};
use super::types::Ty;
use super::types::Typing::{Given, Own};
use super::{Generator, patterns, statements};

pub fn block(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    Some(g.scoped(|g| format!("{{ {} {} }}", statements::some(g), g.operand(ty, typing))))
}

/// Statements that often jump. The names that they declare stay in scope.
pub fn body(g: &mut Generator) -> String {
    let first = statements::some(g);
    let jump = if g.one_in(4) { None } else { jump_if(g, ()) };
    format!("{first} {} {}", jump.unwrap_or_default(), statements::log(g, ()).unwrap_or_default())
}

fn condition(g: &mut Generator) -> String {
    g.operand(Ty::BOOL, Own)
}

pub fn if_else(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let mut text = String::new();
    if g.one_in(4) {
        text += &format!("if {} {{ {} }} else ", condition(g), jump(g));
    }
    if g.one_in(6) {
        // The tail is never reached, but it has a type.
        text += &format!("if {} {{ {}; {} }} else ", condition(g), jump(g), g.operand(ty, Given));
    }
    let typings = g.typings(2, typing);
    let (test, yes, no) = (condition(g), g.expr(ty, typings[0]), g.expr(ty, typings[1]));
    Some(format!("{text}if {test} {{ ({yes}) }} else {{ ({no}) }}"))
}

pub fn if_(g: &mut Generator, (): ()) -> Option<String> {
    let text = format!("if {} {{ {} }}", condition(g), g.scoped(statements::some));
    Some(if g.one_in(2) {
        format!("{text} else {{ {} }}", g.scoped(statements::some))
    } else {
        text
    })
}

/// `break`, `continue` or `return`.
pub fn jump(g: &mut Generator) -> String {
    let targets = if g.one_in(8) { Vec::new() } else { g.targets() };
    let Some((target, label)) = g.pick_any(&targets) else {
        let value = g.scope.result.map(|ty| g.operand(ty, Given));
        return format!("return {}", value.unwrap_or_default());
    };
    let label = label.map(|label| g.macros.spell(label)).unwrap_or_default();
    if target.construct == Construct::Loop && g.one_in(2) {
        return format!("continue {label}");
    }
    format!("break {label} {}", target.value.map(|ty| g.operand(ty, Given)).unwrap_or_default())
}

pub fn jump_if(g: &mut Generator, (): ()) -> Option<String> {
    (!g.scope.targets.is_empty() || g.one_in(4))
        .then(|| format!("if {} {{ {}; }}", condition(g), jump(g)))
}

pub fn labelled_block(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    g.scoped(|g| {
        let label = g.enter(Construct::Block, Some(ty));
        Some(format!("{label}{{ {} {} }}", body(g), g.operand(ty, typing)))
    })
}

/// Counts in `trips`. `write` is given that, and the loop's label.
fn counted(
    g: &mut Generator,
    value: Option<Ty>,
    write: impl FnOnce(&mut Generator, &str, &str) -> String,
) -> String {
    g.scoped(|g| {
        let name = g.name("trips");
        let (trips, label) = (g.reserve(name, Ty::I32), g.enter(Construct::Loop, value));
        format!("{{ let mut {trips} = 0; {} }}", write(g, &trips, &label))
    })
}

pub fn loop_with_a_value(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    Some(counted(g, Some(ty), |g, trips, label| {
        // No jump may keep the last trip from leaving.
        let last = g.scoped(|g| {
            g.scope.targets.clear();
            g.operand(ty, typing)
        });
        format!("{label}loop {{ {trips} += 1; if {trips} > 2 {{ break {last}; }} {} }}", body(g))
    }))
}

pub fn while_(g: &mut Generator, (): ()) -> Option<String> {
    Some(counted(g, None, |g, trips, label| {
        // In the condition, a jump needs a label.
        let (value, types) = g.scoped(|g| {
            g.scope.targets.retain(|target| target.label.is_some());
            g.scope.targets.iter_mut().for_each(|target| target.construct = Construct::Block);
            if g.one_in(2) { patterns::scrutinee(g) } else { (condition(g), Vec::new()) }
        });
        let goes_on = format!("({{ {trips} += 1; {trips} < 4 }})");
        let test = match types.is_empty() {
            true => format!("{goes_on} && {value}"),
            false => format!("let (true, {}) = ({goes_on}, {value})", patterns::binding(g, &types)),
        };
        format!("{label}while {test} {{ {} }}", body(g))
    }))
}

pub fn for_(g: &mut Generator, (): ()) -> Option<String> {
    let (ty, typings) = (g.ty(Ty::is_int), g.typings(2, Own));
    let start = g.integer(ty);
    let end = start.saturating_add(g.random.i128(0..5)).min(ty.limits().1);
    let (start, end) = (g.integer_text(start, ty, typings[0]), g.integer_text(end, ty, typings[1]));
    let dots = g.pick(&["..", "..="]);
    let range = match g.one_in(3) {
        true => format!("0{dots}{} & 3", g.operand(ty, Own)),
        false => format!("{start}{dots}{end}"),
    };
    let adapters = g.pick(&["", "", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
    g.scoped(|g| {
        let name = g.variable_name();
        let (counter, label) = (g.declare(name, ty, Own), g.enter(Construct::Loop, None));
        Some(format!("{label}for {counter} in ({range}){adapters} {{ {} }}", body(g)))
    })
}

pub fn for_over_the_array(g: &mut Generator, (): ()) -> Option<String> {
    if g.scope.array != Access::Write {
        return None;
    }
    g.scoped(|g| {
        // The loop borrows the array.
        g.scope.array = Access::None;
        let (array, name) = (g.parameter("array"), g.variable_name());
        let (item, label) = (g.declare(name, Ty::U16, Own), g.enter(Construct::Loop, None));
        let head = match g.random.u32(..3) {
            0 => format!("&({item}) in {array}.iter()"),
            1 => format!("{item} in {array}[1..].iter().rev().copied()"),
            _ => format!("(_, &({item})) in {array}.iter().enumerate().rev()"),
        };
        Some(format!("{label}for {head} {{ {} }}", body(g)))
    })
}
