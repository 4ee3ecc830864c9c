//! Turning stack memory into values.
//!
//! One walk in order gives each reference that comes from an `array` by constant steps its offset
//! in that array. If no reference to an array is used in any other way, each scalar or vector in it
//! that is read or written becomes a variable, and the seal makes the block parameters. No two of
//! those overlap, because `as_vector` counts as another use.

use crate::edit::{At, Editor};
use crate::ir::{Function, InstId, array_len};
use crate::{Const, Error, Func, LayoutKind, Module, Op, Ty, Var};
use std::collections::{BTreeMap, HashSet};

/// What a reference or a slice points at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub array: InstId,
    pub offset: u64,
    /// A slice's length.
    pub len: u64,
}

/// Replaces stack slots and arrays of `func` by values, and counts those that it removes.
///
/// An array is removed if it is reached only through fields and constant indices that are in
/// bounds. One that is passed to a call or a block, or whose address is taken, stays. So does one
/// that `as_vector`, `gather`, `copy_slice` or an atomic operation reaches, and one in which a
/// `char` or an enum is used.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn promote_slots<P, R>(module: &Module, func: Func<P, R>) -> Result<usize, Error> {
    module.edit(func, |e| {
        let function = e.original();
        let steps = promotable(&function);
        let mut scalars = BTreeMap::new();
        for &(id, part) in &steps {
            rewrite(e, &function, id, part, &mut scalars)?;
        }
        for ((array, _), (var, ty)) in scalars {
            let Some(zero) = Const::from_bits(ty.lane(), 0) else { continue };
            e.at(At::Before(e.inst_ref(array)?), |b| match ty.lanes() {
                Some(lanes) => b.set(var, b.vector_dyn(&vec![zero; lanes])),
                None => b.set(var, b.constant(zero)),
            })?;
        }
        let gone: Result<Vec<_>, _> = steps.iter().map(|step| e.inst_ref(step.0)).collect();
        e.erase_all(gone?)?;
        Ok(steps.iter().filter(|(id, part)| *id == part.array).count())
    })
}

/// The instructions that make or use the arrays that can go, each with the part that it reaches.
pub(crate) fn promotable(function: &Function) -> Vec<(InstId, Part)> {
    let mut parts: Vec<Option<Part>> = vec![None; function.inst_count()];
    let (mut steps, mut escaped) = (Vec::new(), HashSet::new());
    for block in function.blocks() {
        for id in function.insts(block) {
            let operands = function.operands(id);
            let part = match function.inst(id).array_len() {
                Some(len) => Some(Part { array: id, offset: 0, len: len.into() }),
                None => operands.first().and_then(|base| step(function, id, parts[base.index()]?)),
            };
            match part {
                Some(part) => steps.push((id, part)),
                None => escaped.extend(arrays(&parts, operands)),
            }
            parts[id.index()] = part.filter(|_| function.ty(id).pointee().is_some());
        }
        for &edge in function.edges(block) {
            escaped.extend(arrays(&parts, function.args(edge)));
        }
    }
    steps.retain(|(_, part)| !escaped.contains(&part.array));
    steps
}

fn arrays(parts: &[Option<Part>], values: &[InstId]) -> impl Iterator<Item = InstId> {
    values.iter().filter_map(|value| Some(parts[value.index()]?.array))
}

/// The part that `id` reaches from `base`, its first operand, if that is known and cannot trap.
fn step(function: &Function, id: InstId, base: Part) -> Option<Part> {
    let (inst, operands) = (function.inst(id), function.operands(id));
    let pointee = function.ty(operands[0]).pointee()?;
    let constant =
        |index: usize| u64::try_from(function.inst(operands[index]).constant()?.to_bits()).ok();
    let from = |index: u64| base.offset + index * u64::from(pointee.size());
    match (inst.op(), pointee.kind()) {
        // A variable would neither check what is written nor start as a valid value.
        (Op::Read | Op::Write, LayoutKind::Char | LayoutKind::Enum { .. }) => None,
        (Op::FromRef, _) => Some(Part { len: 1, ..base }),
        (Op::AsChunks, _) => Some(Part { len: base.len / array_len(inst.ty()), ..base }),
        (Op::AsFlattened, LayoutKind::Array(_, len)) => {
            Some(Part { len: base.len.checked_mul(len.into())?, ..base })
        }
        (Op::Read | Op::Write | Op::Len | Op::AsShared, _) => Some(base),
        (Op::Element, _) => {
            Some(Part { offset: from(constant(1).filter(|&index| index < base.len)?), ..base })
        }
        (Op::Subslice, _) => {
            let end = constant(2).filter(|&end| end <= base.len)?;
            let start = constant(1).filter(|&start| start <= end)?;
            Some(Part { offset: from(start), len: end - start, ..base })
        }
        (Op::Field, _) => {
            Some(Part { offset: base.offset + u64::from(pointee.field(inst.index()?)?.0), ..base })
        }
        (Op::AsSlice, LayoutKind::Array(_, len)) => Some(Part { len: len.into(), ..base }),
        _ => None,
    }
}

/// Inserts what takes the place of `id`, and moves its uses there.
fn rewrite<'f>(
    e: &mut Editor<'f>,
    function: &Function,
    id: InstId,
    part: Part,
    scalars: &mut BTreeMap<(InstId, u64), (Var<'f, 'f>, Ty)>,
) -> Result<(), Error> {
    let inst = e.inst_ref(id)?;
    let mut scalar = |e: &mut Editor<'f>, ty: Ty| {
        scalars.entry((part.array, part.offset)).or_insert_with(|| (e.declare_var(ty), ty)).0
    };
    let value = match function.inst(id).op() {
        Op::Write => {
            let value = e.operands(inst)?[1];
            let var = scalar(e, value.ty());
            return e.at(At::Before(inst), |b| b.set(var, value));
        }
        Op::Read => {
            let var = scalar(e, function.ty(id));
            e.value_at(At::Before(inst), var)?
        }
        Op::Len => e.at(At::Before(inst), |b| b.int(Ty::I64, part.len as i64))?,
        _ => return Ok(()),
    };
    e.replace_uses(e.result(inst)?, value)
}
