//! What can be done only when the whole module is known: pointing instructions at functions and
//! data, and checking the type that the text states for each value. The seal checks the rest.

use crate::draft::Draft;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{InstId, Location, Op, Ty, result_type};
use crate::program::{FuncKind, Item, Program};

/// An `address` item, whose names are slots.
pub(super) struct Address {
    pub holder: u32,
    pub offset: u32,
    pub target: u32,
    pub at: Location,
}

pub(super) fn link_address(
    address: Address,
    program: &mut Program,
    symbols: &[Item],
) -> Result<(), Error> {
    let Address { holder, offset, target, at } = address;
    let Item::Data(data) = symbols[holder as usize] else {
        let report = Report::new(ErrorKind::TypeMismatch, "only data can hold an address");
        return Err(report.note("at", at).into());
    };
    program.set_address(data, offset as usize, symbols[target as usize], at)
}

/// Replaces the slot in each export and replaceable function by its entry in `symbols`.
pub(super) fn link_targets(program: &mut Program, symbols: &[Item]) -> Result<(), Error> {
    for decl in &mut program.funcs {
        if let FuncKind::Export { target, .. } | FuncKind::Replaceable { target } = &mut decl.kind {
            let Item::Func(func) = symbols[target.index()] else {
                let message = format!("`{}` needs a function to run, not data", decl.name);
                let report = Report::new(ErrorKind::TypeMismatch, message);
                return Err(report.note("at", decl.location.clone()).into());
            };
            *target = func;
        }
    }
    program.funcs.iter().try_for_each(|decl| program.check_target(decl))
}

/// Replaces each slot of a symbol in `draft` by its entry in `symbols`.
pub(super) fn link(draft: &mut Draft, symbols: &[Item], program: &Program) -> Result<(), Error> {
    for id in (0..draft.body.insts.len()).map(InstId::new) {
        let inst = draft.body.insts[id.index()];
        let (op, wants_func) = (inst.op, inst.func().is_some());
        if !wants_func && inst.data().is_none() {
            continue;
        }
        let index = match (symbols[inst.immediate() as usize], wants_func) {
            (Item::Func(func), true) => Ok(func.0),
            (Item::Data(data), false) => Ok(data.0),
            (Item::Func(func), _) => Err(("data", &program.func(func).name, "a function")),
            (Item::Data(data), _) => Err(("a function", &program.data(data).name, "data")),
        };
        let index = index.map_err(|(wanted, name, found)| {
            mismatch(draft, id, format!("`{op}` needs {wanted}, but `{name}` is {found}"))
        })?;
        draft.replace(id, inst.with_immediate(index));
    }
    (0..draft.body.insts.len()).try_for_each(|at| check_stated(draft, InstId::new(at), program))
}

fn check_stated(draft: &Draft, id: InstId, program: &Program) -> Result<(), Error> {
    let body = &draft.body;
    let inst = &body.insts[id.index()];
    let (op, index) = (inst.op, inst.immediate() as usize);
    let operand = |at: usize| body.operands(id).get(at).map_or(Ty::Never, |&value| draft.ty(value));
    let (giver, actual) = match op {
        Op::Get => (op, Some(draft.variables[index].ty)),
        Op::GetRoot => (op, Some(draft.root(inst.immediate()).ty)),
        Op::Result => {
            let call = &body.insts[inst.words[0].index()];
            let signature = match (call.op, call.immediate() as usize) {
                (Op::Call, callee) => &program.funcs[callee].signature,
                (Op::CallC, at) => body.c_signatures[at].operands(),
                (_, at) => &body.signatures[at],
            };
            (call.op, signature.results().get(index).copied())
        }
        _ => (op, result_type(op, [0, 1, 2].map(operand), inst.immediate())),
    };
    match actual {
        // `never` means that the operands are wrong, which the seal says better.
        Some(actual) if actual != inst.ty && actual != Ty::Never => {
            Err(mismatch(draft, id, format!("`{giver}` gives `{actual}` here, not `{}`", inst.ty)))
        }
        _ => Ok(()),
    }
}

fn mismatch(draft: &Draft, id: InstId, message: String) -> Error {
    let at = draft.body.author(draft.site(id));
    Report::new(ErrorKind::TypeMismatch, message).note("at", at).into()
}
