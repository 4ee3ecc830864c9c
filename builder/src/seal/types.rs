//! The typing rule of each operation that has a fixed number of operands.

use super::fault::{Flaw, Wanted};
use crate::error::ErrorKind;
use crate::ir::{Class, Form, Inst, Op, Ty, converts, result_type};
use crate::program::Program;

/// The types of an instruction's operands.
#[derive(Clone, Copy)]
struct Operands([Ty; 3]);

impl Operands {
    #[inline]
    fn exactly(self, index: usize, ty: Ty) -> Result<(), Flaw> {
        self.require(index, self.0[index] == ty, Wanted::Exactly(ty))
    }

    #[inline]
    fn kind(self, index: usize, holds: bool, kind: &'static str) -> Result<(), Flaw> {
        self.require(index, holds, Wanted::Kind(kind))
    }

    #[inline]
    fn class(self, index: usize, class: Class) -> Result<(), Flaw> {
        let kind = match class {
            Class::Int => "an integer",
            Class::Bits => "an integer or a `bool`",
            Class::Word => "an integer, a `bool` or a pointer",
            Class::Float => "a float",
        };
        self.kind(index, class.contains(self.0[index]), kind)
    }

    #[inline]
    fn require(self, index: usize, holds: bool, wanted: Wanted) -> Result<(), Flaw> {
        if holds { Ok(()) } else { Err(Flaw::Operand { index, found: self.0[index], wanted }) }
    }
}

/// Checks `inst`, whose operands have `types`, and gives the type of its result.
#[inline(always)]
pub(super) fn check(inst: &Inst, types: [Ty; 3], program: &Program) -> Result<Ty, Flaw> {
    let (operands, [a, b, _]) = (Operands(types), types);
    match Form::of(inst.op) {
        Form::Unary(class) => operands.class(0, class).map(|()| a),
        Form::Binary(class) => {
            operands.class(0, class).and_then(|()| operands.exactly(1, a)).map(|()| a)
        }
        Form::Test(class) => {
            operands.class(0, class).and_then(|()| operands.exactly(1, a)).map(|()| Ty::Bool)
        }
        Form::Shift => {
            operands.class(0, Class::Int).and_then(|()| operands.class(1, Class::Int)).map(|()| a)
        }
        Form::Convert if converts(inst.op, a, inst.ty) => Ok(inst.ty),
        Form::Convert => {
            Err(mismatch(format!("`{}` cannot turn `{a}` into `{}`", inst.op, inst.ty)))
        }
        Form::Fixed(_) if inst.op == Op::Const && inst.ty.is_scalar() => Ok(inst.ty),
        Form::Fixed(_) | Form::List => {
            let ty = result_type(inst.op, a, b, inst.immediate()).unwrap_or(inst.ty);
            check_own_rule(inst, operands, ty, program).map(|()| ty)
        }
    }
}

fn check_own_rule(inst: &Inst, operands: Operands, ty: Ty, program: &Program) -> Result<(), Flaw> {
    const SCALAR: &str = "a `bool`, a number or a pointer";
    let [a, b, _] = operands.0;
    let list =
        |types: &[Ty]| types.iter().enumerate().try_for_each(|(at, &ty)| operands.exactly(at, ty));
    let gives = |holds: bool| {
        if holds { Ok(()) } else { Err(mismatch(format!("`{}` cannot give `{ty}`", inst.op))) }
    };
    match inst.op {
        Op::Const => gives(ty == Ty::Never),
        Op::Select => {
            operands.kind(1, b != Ty::Never, "a value")?;
            list(&[Ty::Bool, b, b])
        }
        Op::Array => gives(matches!(ty, Ty::SliceMut(_))),
        Op::Data => {
            let decl = &program.data[inst.immediate() as usize];
            if decl.mutable {
                let message =
                    format!("`{}` is mutable, so code reaches it only by its address", decl.name);
                return Err(mismatch(message));
            }
            gives(ty == Ty::Slice(decl.element))
        }
        Op::Len | Op::Element | Op::Subslice => {
            operands.kind(0, a.is_slice(), "a slice")?;
            let arity = Form::of(inst.op).arity().unwrap_or(0);
            list(&[a, Ty::I64, Ty::I64][..arity])
        }
        Op::Field => operands.kind(0, ty != Ty::Never, "a reference to a struct with that field"),
        Op::AsSlice => operands.kind(0, ty != Ty::Never, "a reference to an array"),
        Op::AsShared | Op::AsPtr => {
            operands.kind(0, a.pointee().is_some(), "a reference or a slice")
        }
        Op::Read => operands.kind(0, ty != Ty::Never, "a reference to a scalar"),
        Op::Write => {
            let scalar = if let Ty::RefMut(layout) = a { layout.as_scalar() } else { None };
            operands.kind(0, scalar.is_some(), "a mutable reference to a scalar")?;
            operands.exactly(1, scalar.unwrap_or(Ty::Never))
        }
        Op::ByteOffset => list(&[Ty::Ptr, Ty::I64]),
        Op::Load => operands.exactly(0, Ty::Ptr).and_then(|()| gives(ty.is_scalar())),
        Op::Store => {
            operands.exactly(0, Ty::Ptr).and_then(|()| operands.kind(1, b.is_scalar(), SCALAR))
        }
        Op::Copy => list(&[Ty::Ptr, Ty::Ptr, Ty::I64]),
        Op::Fill => list(&[Ty::Ptr, Ty::I8, Ty::I64]),
        Op::TrapIf | Op::Branch => operands.exactly(0, Ty::Bool),
        Op::Charge => operands.exactly(0, Ty::I64),
        Op::Switch => operands.class(0, Class::Int),
        Op::DataAddress | Op::FuncAddress | Op::Jump | Op::Trap => Ok(()),
        op => Err(mismatch(format!("`{op}` cannot stand here"))),
    }
}

#[cold]
fn mismatch(message: String) -> Flaw {
    Flaw::Other(ErrorKind::TypeMismatch, message)
}
