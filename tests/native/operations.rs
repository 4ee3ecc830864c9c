//! Every operation on one or two words, on every pair of edge values, wherever its operands come from.
//!
//! Operands that are narrower than a register arrive with dirty upper bits, and operands in memory
//! lie just before an unreadable page. The interpreter gives the expected results. `sweep` has
//! the other operations.

use crate::generate::engines::Engine;
use crate::generate::operations::{OPERATIONS, Operation, edge_values, to_word, width};
use crate::harness::{PageEnd, Value, handles, is_quiet_nan};
use idom::{Block, Const, Func, MemFlags, Module, Op, TrapKind, Ty};

#[derive(Clone, Copy, Debug)]
enum Source {
    Register,
    Memory,
    Constant(Const),
}

#[derive(Clone, Copy, Debug)]
enum Use {
    Value,
    Branch,
    Select,
    Trap,
}

/// One way to compute an operation.
#[derive(Clone, Copy, Debug)]
struct Form([Source; 2], Use);

/// The number of a form, then each operand in a register, and the address of each.
type Params = (u32, u64, u64, *mut u8, *mut u8);

fn forms(operation: &Operation, [firsts, seconds]: &[&[Const]; 2]) -> Vec<Form> {
    use Source::*;
    let mut sources = vec![[Register, Register], [Memory, Register]];
    if operation.operands.len() == 2 {
        sources.push([Register, Memory]);
        sources.extend(firsts.iter().map(|&a| [Constant(a), Register]));
        sources.extend(seconds.iter().map(|&b| [Register, Constant(b)]));
        sources.extend(seconds.iter().step_by(3).map(|&b| [Memory, Constant(b)]));
    }
    // Folding shares its arithmetic with the interpreter, so one partner for each value is enough.
    let partners = seconds.iter().rev().cycle();
    sources.extend(firsts.iter().zip(partners).map(|(&a, &b)| [Constant(a), Constant(b)]));
    let mut forms: Vec<_> = sources.iter().map(|&sources| Form(sources, Use::Value)).collect();
    if operation.result == Ty::Bool {
        for (index, &sources) in sources.iter().enumerate() {
            let uses = [Use::Branch, Use::Select, Use::Trap].map(|it| Form(sources, it));
            forms.extend(if index < 3 { &uses[..] } else { &uses[index % 3..][..1] });
        }
    }
    forms
}

fn from_word<'f>(b: &Block<'f, 'f>, word: Value<'f>, ty: Ty) -> Value<'f> {
    match ty {
        Ty::I64 => word,
        Ty::Bool => b.ne(from_word(b, word, Ty::I8), b.int(Ty::I8, 0)).into_dyn(),
        Ty::F32 => b.convert(Op::Bitcast, from_word(b, word, Ty::I32), ty),
        Ty::F64 | Ty::Ptr => b.convert(Op::Bitcast, word, ty),
        _ => b.convert(Op::Narrow, word, ty),
    }
}

fn define(module: &Module, operation: &Operation, forms: &[Form]) -> Func<Params, u64> {
    let func = module.declare::<Params, u64>(operation.op.name());
    let sealed = module.try_define_graph(func, |graph, entry, (form, x, y, p, q), ret| {
        let mut cases = entry.switch_to(form, ret, 0);
        for (index, &Form(sources, usage)) in forms.iter().enumerate() {
            let (label, b, _) = graph.block(&[]);
            cases.case([index as u32], label, []);
            let operand = |(at, &ty): (usize, &Ty)| match sources[at] {
                Source::Register => from_word(&b, [x, y][at].into_dyn(), ty),
                Source::Memory => b.load_dyn(ty, [p, q][at], 0, MemFlags::new()),
                Source::Constant(value) => b.constant(value),
            };
            let operands: Vec<_> = operation.operands.iter().enumerate().map(operand).collect();
            let result = operation.emit(&b, &operands);
            let word = match usage {
                Use::Value => to_word(&b, result).typed()?,
                Use::Select => b.sub(b.select(result.typed()?, b.add(x, 1), x), x),
                Use::Branch => {
                    b.branch(result.typed()?, (ret, 1), (ret, 0));
                    continue;
                }
                Use::Trap => {
                    b.trap_if(result.typed()?, TrapKind::User(1));
                    b.value(0)
                }
            };
            b.jump(ret, word);
        }
        Ok::<(), idom::Error>(())
    });
    sealed.unwrap();
    func
}

fn dirty(value: Const) -> u64 {
    value.to_bits() as u64 | 0xa5c3_96f1_e7b4_d289u64.checked_shl(width(value.ty())).unwrap_or(0)
}

fn check(operation: &Operation) {
    let second = operation.operands.get(1).map_or(&[Const::I64(0)][..], |&ty| edge_values(ty));
    let values = [edge_values(operation.operands[0]), second];
    let (forms, module, pages) =
        (forms(operation, &values), Module::new(), [PageEnd::new(), PageEnd::new()]);
    let plain = define(&module, operation, &forms[..1]);
    let reference = handles(&[Engine::Interpreter], &module, plain).remove(0);
    let natives = handles(&Engine::NATIVE, &module, define(&module, operation, &forms));

    let allows = |source, value: Const| !matches!(source, Source::Constant(only) if only.to_bits() != value.to_bits());
    for &a in values[0] {
        let with_a: Vec<_> = (0..).zip(&forms).filter(|(_, form)| allows(form.0[0], a)).collect();
        for &b in values[1] {
            let (x, y, p, q) = (dirty(a), dirty(b), pages[0].place(a), pages[1].place(b));
            let expected = reference.call(0, x, y, p, q).map_err(|trap| trap.kind());
            for &(index, form) in with_a.iter().filter(|(_, form)| allows(form.0[1], b)) {
                for (native, engine) in natives.iter().zip(Engine::NATIVE) {
                    let found = native.call(index, x, y, p, q).map_err(|trap| trap.kind());
                    let is_right = match (found, expected) {
                        (Err(TrapKind::User(1)), _) => expected == Ok(1),
                        (Ok(found), Ok(bits))
                            if operation.makes_nans() && is_quiet_nan(operation.result, bits) =>
                        {
                            is_quiet_nan(operation.result, found)
                        }
                        _ => found == expected,
                    };
                    assert!(
                        is_right,
                        "{engine:?}: {operation:?} of {a:?}, {b:?} as {form:?} is {found:x?}, not {expected:x?}"
                    );
                }
            }
        }
    }
}

fn on_words() -> impl Iterator<Item = &'static Operation> {
    OPERATIONS.iter().filter(|operation| operation.is_on_words())
}

#[test]
fn integer_operations_agree_on_edge_values() {
    on_words().filter(|it| !it.operands[0].is_float() && it.result != Ty::Bool).for_each(check);
}

#[test]
fn integer_tests_agree_on_edge_values() {
    on_words().filter(|it| !it.operands[0].is_float() && it.result == Ty::Bool).for_each(check);
}

#[test]
fn float_operations_agree_on_edge_values() {
    on_words().filter(|it| it.operands[0].is_float()).for_each(check);
}
