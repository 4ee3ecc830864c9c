//! Turns each small array that is reached only by constant indices into variables.

use super::{Context, Copier, RemarkKind, Source, Writer};
use crate::ir::{InstId, Op, Ty};
use crate::passes::promotable;
use std::collections::{BTreeMap, HashMap};

/// An array with more scalars in use than this would only move to stack slots.
const MAX_SCALARS: usize = 32;
/// A larger array stays, so that it overflows the stack as it does in the interpreter.
const MAX_BYTES: u64 = 4096;

pub(super) fn run(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    let function = source.function;
    if !function.has_arrays {
        return false;
    }
    let (mut steps, mut types) =
        (promotable(function), HashMap::<InstId, BTreeMap<u64, Ty>>::new());
    for &(id, part) in &steps {
        let scalars = types.entry(part.array).or_default();
        match function.inst(id).op {
            Op::Read => _ = scalars.insert(part.offset, function.ty(id)),
            Op::Write => _ = scalars.insert(part.offset, function.ty(function.operands(id)[1])),
            _ => {}
        }
    }
    let bytes = |array: InstId| {
        let inst = function.inst(array);
        let size = inst.array_len().zip(inst.ty.pointee());
        size.map_or(0, |(len, element)| u64::from(len) * u64::from(element.size()))
    };
    types.retain(|&array, scalars| scalars.len() <= MAX_SCALARS && bytes(array) <= MAX_BYTES);
    steps.retain(|(_, part)| types.contains_key(&part.array));
    if steps.is_empty() {
        return false;
    }
    let (mut copier, mut variables) =
        (Copier::start(source, context.program, writer), HashMap::new());
    for block in source.outline.blocks() {
        if !copier.enter(block) {
            continue;
        }
        for id in function.body_of(block) {
            let Ok(at) = steps.binary_search_by_key(&id, |step| step.0) else {
                copier.inst(id);
                continue;
            };
            let part = steps[at].1;
            let value = match function.inst(id).op {
                Op::Array => {
                    context.remark(
                        source,
                        id,
                        RemarkKind::ArrayToValues,
                        format_args!("the array is held in values"),
                    );
                    for (&offset, &ty) in &types[&id] {
                        let (var, zero) = (copier.out.variable(ty), copier.out.zero(ty));
                        copier.out.set(var, zero);
                        variables.insert((id, offset), var);
                    }
                    continue;
                }
                Op::Write => {
                    let value = copier.value(function.operands(id)[1]);
                    copier.out.set(variables[&(part.array, part.offset)], value);
                    continue;
                }
                Op::Read => copier.out.get(variables[&(part.array, part.offset)]),
                Op::Len => copier.out.constant(Ty::I64, part.len),
                _ => continue,
            };
            copier.define(id, value);
        }
        copier.terminator(block);
    }
    true
}
