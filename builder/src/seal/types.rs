//! The typing rule of each operation that has a fixed number of operands.

use super::fault::{Flaw, Wanted};
use crate::error::ErrorKind;
use crate::ir::{
    Class, Form, Inst, Layout, LayoutKind, Member, Op, Ty, atomic_behind, converts, result_type,
};
use crate::program::Program;
use std::sync::atomic::Ordering;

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

    fn vector(self, index: usize) -> Result<(), Flaw> {
        self.kind(index, self.0[index].is_vector(), "a vector or a mask")
    }

    /// The elements of the first operand, which is a slice of what a vector can hold.
    fn lanes_of_slice(self) -> Result<Ty, Flaw> {
        let element = self.0[0].pointee().filter(|_| self.0[0].is_slice());
        let lane = element.and_then(Layout::as_scalar).unwrap_or(Ty::Never);
        let fits = Ty::vector(lane, 2).is_some_and(|vector| !vector.is_mask());
        self.kind(0, fits, "a slice of numbers of up to 64 bits").map(|()| lane)
    }

    fn indices(self, index: usize) -> Result<(), Flaw> {
        let ty = self.0[index];
        self.kind(index, ty.is_vector() && ty.lane().is_int(), "a vector of integers")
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
        Form::Test(class) => operands
            .class(0, class)
            .and_then(|()| operands.exactly(1, a))
            .map(|()| a.with_lane(Ty::Bool)),
        Form::Ternary(class) => {
            operands.class(0, class)?;
            operands.exactly(1, a).and_then(|()| operands.exactly(2, a)).map(|()| a)
        }
        Form::Shift => {
            operands.class(0, Class::Int)?;
            if a.is_vector() && b.is_vector() {
                return operands.exactly(1, a).map(|()| a);
            }
            operands.kind(1, b.is_int(), "an integer").map(|()| a)
        }
        Form::Reduce(class) => {
            operands.vector(0).and_then(|()| operands.class(0, class)).map(|()| a.lane())
        }
        Form::Convert if converts(inst.op, a, inst.ty) => Ok(inst.ty),
        Form::Convert => {
            Err(mismatch(format!("`{}` cannot turn `{a}` into `{}`", inst.op, inst.ty)))
        }
        // Only the transform stage can give a `charge` a flag. It then also gives the fuel that is left.
        Form::Fixed(_) if inst.op == Op::Charge && inst.flags.is_volatile() => {
            operands.exactly(0, Ty::I64).map(|()| a)
        }
        // Likewise, such a `check_interrupt` does not trap, but gives whether it would.
        Form::Fixed(_) if inst.op == Op::CheckInterrupt && inst.flags.is_volatile() => Ok(Ty::Bool),
        Form::Fixed(_) if inst.op == Op::Const && inst.ty.is_plain() => Ok(inst.ty),
        Form::Fixed(_) | Form::List => {
            let ty = result_type(inst.op, types, inst.immediate()).unwrap_or(inst.ty);
            check_own_rule(inst, operands, ty, program).map(|()| ty)
        }
    }
}

fn check_own_rule(inst: &Inst, operands: Operands, ty: Ty, program: &Program) -> Result<(), Flaw> {
    const STORED: &str = "a `bool`, a number, a pointer or a vector of numbers";
    const WITH_MEMBER: &str = "a reference to an enum with that variant and field";
    let [a, b, c] = operands.0;
    let list =
        |types: &[Ty]| types.iter().enumerate().try_for_each(|(at, &ty)| operands.exactly(at, ty));
    let gives = |holds: bool| {
        if holds { Ok(()) } else { Err(mismatch(format!("`{}` cannot give `{ty}`", inst.op))) }
    };
    match inst.op {
        Op::Const => gives(ty == Ty::Never),
        Op::Select => {
            operands.kind(1, b != Ty::Never, "a value")?;
            list(&[if a.is_mask() { b.with_lane(Ty::Bool) } else { Ty::Bool }, b, b])
        }
        Op::ExtractLane => operands.vector(0).and_then(|()| list(&[a, Ty::I64])),
        Op::InsertLane => operands.vector(0).and_then(|()| list(&[a, Ty::I64, a.lane()])),
        Op::Swizzle => operands.vector(0).and_then(|()| operands.indices(1)),
        Op::Shuffle => {
            operands.vector(0).and_then(|()| list(&[a, a])).and_then(|()| operands.indices(2))
        }
        Op::SDotPairs => {
            operands.kind(0, ty != Ty::Never, "at least 4 lanes of `i8`, `i16` or `i32`")?;
            operands.exactly(1, a)
        }
        Op::AsVector => {
            let lane = operands.lanes_of_slice()?;
            let target = ty.pointee().filter(|&layout| ty == a.ref_to(layout));
            let kind = target.map(Layout::kind);
            gives(matches!(kind, Some(LayoutKind::Vector(vector)) if vector.lane() == lane))
        }
        Op::Gather => {
            let lane = operands.lanes_of_slice()?;
            operands.indices(1)?;
            operands.require(2, c == b.with_lane(lane), Wanted::Exactly(b.with_lane(lane)))
        }
        Op::AsAtomic => {
            operands.exactly(0, Ty::Ptr)?;
            gives(matches!(ty, Ty::Ref(_)) && atomic_behind(ty).is_some())
        }
        op if op.is_atomic() => check_atomic(inst, operands),
        Op::Array if let Some(element) = ty.pointee().filter(|it| it.has_opaque()) => {
            let message =
                format!("an array cannot hold `{element}`: only Rust can make an opaque field");
            Err(Flaw::Other(ErrorKind::BadLayout, message))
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
            let scalar = if let Ty::RefMut(layout) = a { layout.as_value() } else { None };
            operands.kind(0, scalar.is_some(), "a mutable reference to a scalar")?;
            operands.exactly(1, scalar.unwrap_or(Ty::Never))
        }
        Op::FromRef => operands.kind(0, ty != Ty::Never, "a reference"),
        Op::EmptySlice => gives(matches!(ty, Ty::SliceMut(_))),
        Op::AsChunks => {
            operands.kind(0, a.is_slice(), "a slice")?;
            let chunk = ty.pointee().filter(|&layout| ty == a.slice_of(layout)).map(Layout::kind);
            gives(matches!(chunk, Some(LayoutKind::Array(of, 1..)) if Some(of) == a.pointee()))
        }
        Op::AsFlattened => operands.kind(0, ty != Ty::Never, "a slice of arrays"),
        Op::CopySlice => {
            let Ty::SliceMut(element) = a else {
                return operands.kind(0, false, "a mutable slice");
            };
            let is_plain = !element.has_atomics() && !element.has_opaque();
            operands.kind(0, is_plain, "a slice that holds no atomic and no opaque field")?;
            operands.require(
                1,
                b == a || b == Ty::Slice(element),
                Wanted::Exactly(Ty::Slice(element)),
            )
        }
        Op::ReadTag => operands.kind(0, ty != Ty::Never, "a reference to an enum"),
        Op::ReadPayload => {
            operands.kind(0, Member::of(inst.immediate()).behind(a).is_some(), WITH_MEMBER)?;
            operands.kind(0, ty != Ty::Never, "an enum in which that field is one value")
        }
        Op::CopyPayload => match Member::of(inst.immediate()).behind(b) {
            Some(field) => operands.exactly(0, Ty::RefMut(field)),
            None => operands.kind(1, false, WITH_MEMBER),
        },
        Op::ByteOffset => list(&[Ty::Ptr, Ty::I64]),
        Op::Load => operands.exactly(0, Ty::Ptr).and_then(|()| gives(ty.size().is_some())),
        Op::Store => {
            operands.exactly(0, Ty::Ptr).and_then(|()| operands.kind(1, b.size().is_some(), STORED))
        }
        Op::Copy => list(&[Ty::Ptr, Ty::Ptr, Ty::I64]),
        Op::Fill => list(&[Ty::Ptr, Ty::I8, Ty::I64]),
        Op::TrapIf | Op::Branch => operands.exactly(0, Ty::Bool),
        Op::Charge | Op::TrapWith => operands.exactly(0, Ty::I64),
        Op::CheckInterrupt => Ok(()),
        Op::Rethrow => list(&[Ty::I32, Ty::I64]),
        Op::Switch => operands.kind(0, a.is_int(), "an integer"),
        Op::DataAddress | Op::FuncAddress | Op::Jump | Op::Trap => Ok(()),
        op => Err(mismatch(format!("`{op}` cannot stand here"))),
    }
}

/// Checks a `write_variant`, whose operands have `types`.
pub(super) fn check_write_variant(inst: &Inst, types: &[Ty]) -> Result<(), Flaw> {
    let (found, index) = (types[0], Member::of(inst.immediate()).variant);
    let target = found.referent().filter(|_| found.is_mutable());
    let Some((_, variant)) = target.and_then(|layout| layout.variant(index.into())) else {
        let wanted = Wanted::Kind("a mutable reference to an enum with that variant");
        return Err(Flaw::Operand { index: 0, found, wanted });
    };
    let (wanted, given) = (variant.fields().len(), types.len() - 1);
    if given != wanted {
        let message = format!("the number of fields of variant {index} is {wanted}, not {given}");
        return Err(Flaw::Other(ErrorKind::ArgumentCount, message));
    }
    for (index, &(_, field)) in (1..).zip(variant.fields()) {
        let (found, wanted) = (types[index], field.as_value().unwrap_or(Ty::Ref(field)));
        if found != wanted && (found, wanted) != (Ty::RefMut(field), Ty::Ref(field)) {
            return Err(Flaw::Operand { index, found, wanted: Wanted::Exactly(wanted) });
        }
    }
    Ok(())
}

/// Checks a `get_root` or a `set_root`. `root` is the type of the one that it names, if there is one.
pub(super) fn check_root(inst: &Inst, types: [Ty; 3], root: Option<Ty>) -> Result<(), Flaw> {
    match root {
        Some(root) if inst.op == Op::SetRoot => Operands(types).exactly(0, root),
        Some(root) if inst.ty == root => Ok(()),
        _ => Err(mismatch(format!("`{}` names no root of its type", inst.op))),
    }
}

fn check_atomic(inst: &Inst, operands: Operands) -> Result<(), Flaw> {
    use Ordering::*;
    let (op, ordering) = (inst.op, inst.ordering());
    let refused: &[Ordering] = match op {
        Op::AtomicLoad => &[Release, AcqRel],
        Op::AtomicStore => &[Acquire, AcqRel],
        Op::Fence => &[Relaxed],
        _ => &[],
    };
    match ordering {
        None => return Err(mismatch(format!("`{op}` needs an ordering"))),
        Some(ordering) if refused.contains(&ordering) => {
            return Err(mismatch(format!("`{op}` cannot have the ordering `{ordering:?}`")));
        }
        Some(_) if op == Op::Fence => return Ok(()),
        Some(_) => {}
    }
    let ty = atomic_behind(operands.0[0]).unwrap_or(Ty::Never);
    let (is_allowed, kind) = match op {
        Op::AtomicLoad | Op::AtomicStore | Op::AtomicSwap | Op::CompareExchange => {
            (ty != Ty::Never, "a reference to an atomic")
        }
        Op::FetchAnd | Op::FetchNand | Op::FetchOr | Op::FetchXor => {
            (Class::Bits.contains(ty), "a reference to an atomic integer or `bool`")
        }
        _ => (ty.is_int(), "a reference to an atomic integer"),
    };
    operands.kind(0, is_allowed, kind)?;
    (1..op.arity().unwrap_or(0)).try_for_each(|index| operands.exactly(index, ty))
}

#[cold]
fn mismatch(message: String) -> Flaw {
    Flaw::Other(ErrorKind::TypeMismatch, message)
}
