//! The closure itself, the `fn` items in it, and calls. No function can reach itself.

use super::expressions::Wanted;
use super::scope::{Access, Function, Scope};
use super::types::Typing::{Given, Own};
use super::types::{Ty, Wrapper};
use super::{Generator, statements};

/// The function of the runner, which a closure's own `g` hides.
const RUST: Function = Function { name: "g", param: Ty::I64, result: Ty::I64 };

pub fn closure(g: &mut Generator) -> String {
    let (mut items, mut functions) = (Vec::new(), Vec::new());
    // It must be known first whether `g` is hidden, since an item is visible before its place.
    for name in ["g", "f"] {
        if g.one_in(2) {
            let function = match name == RUST.name {
                true => RUST,
                false => {
                    let [param, result] =
                        [(); 2].map(|()| g.any_ty(|ty| ty.wrapper != Wrapper::Slice));
                    Function { name, param, result }
                }
            };
            items.push(item(g, function, &functions));
            functions.push(function);
        } else if name == RUST.name {
            functions.push(RUST);
        }
    }
    let others = [Ty::I64.within(Wrapper::Option), Ty::POINT, Ty::FIGURE];
    let result = if g.one_in(4) { g.pick(&others) } else { g.ty(|_| true) };
    let (array, log) = (Access::Write, Access::Write);
    g.scope = Scope {
        functions,
        result: Some(result),
        array,
        log,
        has_captures: true,
        ..Scope::default()
    };
    let (words, bytes) = (Ty::U16.within(Wrapper::Slice), Ty::U8.within(Wrapper::Slice));
    let params = [
        ("a", Ty::I64),
        ("b", Ty::U8),
        ("c", Ty::F64),
        ("d", Ty::I32),
        ("xs", words),
        ("ys", bytes),
    ]
    .map(|(text, ty)| {
        let name = g.name(text);
        format!("{}: {ty}", g.declare(name, ty, Own))
    });
    let (array, log) = (g.parameter("array"), g.parameter("log"));
    let mut parts = vec![statements::some(g), statements::some(g)];
    for item in items {
        parts.insert(g.random.usize(..=parts.len()), item);
    }
    let (params, parts, value) = (params.join(", "), parts.join(" "), g.operand(result, Given));
    format!("|{params}, {array}: &mut [u16; 4], {log}: &mut u64| -> {result} {{ {parts} {value} }}")
}

/// The source of `function`, which may call `callees`.
fn item(g: &mut Generator, function: Function, callees: &[Function]) -> String {
    let write = |g: &mut Generator| {
        let Function { name, param, result } = function;
        g.scope = Scope {
            functions: callees.to_vec(),
            result: Some(result),
            log: Access::Write,
            ..Scope::default()
        };
        let (fuel, name, variable) =
            (std::mem::replace(&mut g.fuel, 3), g.name(name), g.variable_name());
        let (name, pattern) = (g.macros.spell(name), g.declare(variable, param, Own));
        let tried = statements::let_tried(g, ()).unwrap_or_default();
        let body = format!("{tried} {} {}", statements::some(g), g.operand(result, Given));
        g.fuel = fuel;
        format!(
            "fn {name}({pattern}: {param}, {}: &mut u64) -> {result} {{ {body} }}",
            g.parameter("log")
        )
    };
    let passed = if g.one_in(3) { g.passed("item", write) } else { None };
    passed.unwrap_or_else(|| write(g))
}

pub fn call(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    if g.scope.log != Access::Write {
        return None;
    }
    let mut functions = g.scope.functions.clone();
    functions.retain(|own| own.result == ty || own.result.is_number() && ty.is_number());
    let function = g.pick_any(&functions)?;
    // A variable hides a function only from the level that declared it.
    let name = g.name(function.name);
    if g.scope.variables.iter().any(|variable| variable.name == name) {
        return None;
    }
    let call = format!(
        "{}({}, {})",
        g.macros.spell(name),
        g.expr(function.param, Given),
        g.parameter("log")
    );
    Some(if function.result == ty { call } else { format!("{call} as {ty}") })
}
