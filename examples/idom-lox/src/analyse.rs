//! Finds what holds only numbers, where each variable lives, and what may start a collection.

use crate::syntax::*;

/// How often types are inferred before every variable is taken to hold anything. Only a long chain
/// of assignments that runs against the order of the text needs more than a few rounds.
const MAX_ROUNDS: usize = 16;

pub fn analyse(program: &mut Program) {
    if !(0..MAX_ROUNDS).any(|_| infer_numbers(program)) {
        program.variables.iter_mut().for_each(|variable| variable.is_number = false);
        infer_numbers(program);
    }
    choose_storage(program);
    for id in (0..program.exprs.len()).map(ExprId) {
        let (may_collect, owner) = (may_collect(program, id), program[id].owner);
        program[id].may_collect = may_collect;
        program[owner].may_collect |= may_collect;
    }
}

/// Notes the variables that are given anything but a number, and says whether there were no more.
fn infer_numbers(program: &mut Program) -> bool {
    let mut is_settled = true;
    for id in (0..program.exprs.len()).map(ExprId) {
        program[id].is_number = match program[id].kind {
            ExprKind::Number(_) | ExprKind::Negate(_) => true,
            ExprKind::Numeric(op, ..) => op != NumericOp::Less && op != NumericOp::Greater,
            // A number plus anything else is an error.
            ExprKind::Add(left, right) => program[left].is_number || program[right].is_number,
            ExprKind::Read(place) => program[place.variable].is_number,
            ExprKind::Assign(Place { variable, .. }, value) | ExprKind::Define(variable, value) => {
                if program[variable].is_number && !program[value].is_number {
                    (program[variable].is_number, is_settled) = (false, false);
                }
                program[value].is_number
            }
            _ => false,
        };
    }
    is_settled
}

fn choose_storage(program: &mut Program) {
    for variable in &mut program.variables {
        let is_static = match variable.scope {
            Scope::Global => variable.is_shared || !variable.is_number,
            Scope::GlobalSuper => variable.is_shared,
            Scope::Local(_) => false,
        };
        if is_static {
            variable.storage = Storage::Static(program.statics);
            program.statics += 1;
        } else if variable.is_shared && variable.is_assigned {
            variable.storage = Storage::Cell;
        }
    }
}

fn may_collect(program: &Program, id: ExprId) -> bool {
    let any = |operands: &[ExprId]| operands.iter().any(|&operand| program[operand].may_collect);
    match program[id].kind {
        ExprKind::Nil
        | ExprKind::Bool(_)
        | ExprKind::Number(_)
        | ExprKind::String(_)
        | ExprKind::Read(_) => false,
        ExprKind::Assign(_, value) | ExprKind::Not(value) | ExprKind::Negate(value) => {
            any(&[value])
        }
        ExprKind::Numeric(_, left, right)
        | ExprKind::Equal(left, right)
        | ExprKind::And(left, right)
        | ExprKind::Or(left, right) => any(&[left, right]),
        ExprKind::Define(variable, value) => {
            program[variable].storage == Storage::Cell || any(&[value])
        }
        // It may join strings.
        ExprKind::Add(left, right) => !program[id].is_number || any(&[left, right]),
        // It may bind a method.
        ExprKind::Get(object, Property { method, .. }) => {
            program[program[method].name].is_method || any(&[object])
        }
        // An instance may have to grow, unless its own class names the field.
        ExprKind::Set([object, value], _) => !program.is_this(object) || any(&[value]),
        ExprKind::Call(_)
        | ExprKind::Invoke(..)
        | ExprKind::GetSuper(..)
        | ExprKind::InvokeSuper(..) => true,
    }
}
