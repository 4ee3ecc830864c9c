//! Handing chosen values to a Rust function as they are computed.

use crate::edit::At;
use crate::ir::{Function, InstId};
use crate::{Block, Const, Error, Func, Module, Op, Ty, Value};
use std::sync::Arc;

/// Makes `func` call `sink` with each chosen value, as soon as it is computed.
///
/// `choose` is offered each scalar, vector and mask that the function defines, parameters and call
/// results included. The tag that it returns for one is what `sink` gets beside the value, or
/// beside each of its lanes in order. If it picks any, the module gains an import named `trace`,
/// and a second one if it picks an `i128`.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn trace<P, R, Tag: Send + Sync + 'static>(
    module: &Module,
    func: Func<P, R>,
    mut choose: impl FnMut(&Function, InstId) -> Option<Tag>,
    sink: impl Fn(&Tag, Const) + Send + Sync + 'static,
) -> Result<(), Error> {
    module.edit(func, |e| {
        let function = e.original();
        let all = function.blocks().flat_map(|at| function.params(at).chain(function.insts(at)));
        let (chosen, tags): (Vec<_>, Vec<_>) = all
            .filter(|&value| function.ty(value).lane().is_scalar())
            .filter_map(|value| Some((value, (choose(&function, value)?, function.ty(value)))))
            .unzip();
        if chosen.is_empty() {
            return Ok(());
        }
        let has_wide = tags.iter().any(|(_, ty)| *ty == Ty::I128);
        let deliver = Arc::new(move |number: usize, low: u64, high: u64| {
            // Any function of the module can call an import, so the number may be anything.
            if let Some((tag, ty)) = tags.get(number)
                && let Some(value) =
                    Const::from_bits(ty.lane(), u128::from(high) << 64 | u128::from(low))
            {
                sink(tag, value);
            }
        });
        let shared = deliver.clone();
        let report =
            module.import("trace", move |number: usize, bits: u64| shared(number, bits, 0));
        let wide = move |number: usize, low: u64, high: u64| deliver(number, low, high);
        let report_wide = has_wide.then(|| module.import("trace", wide));
        // Backwards, so that the values that share a place are reported in order.
        for (number, id) in chosen.into_iter().enumerate().rev() {
            let inst = e.inst_ref(id)?;
            let value = e.result(inst)?;
            e.at(At::After(inst), |b| {
                b.set_location(function.location(id));
                match (value.ty(), report_wide) {
                    (Ty::I128, Some(report)) => {
                        let high = b.apply(Op::UShr, [value, b.int(Ty::I32, 64)]);
                        b.call(report, (number, bits(b, value)?, bits(b, high)?));
                    }
                    (Ty::Vector(vector), _) => {
                        for index in 0..vector.lanes() as i64 {
                            let lane = b.apply(Op::ExtractLane, [value, b.int(Ty::I64, index)]);
                            b.call(report, (number, bits(b, lane)?));
                        }
                    }
                    _ => b.call(report, (number, bits(b, value)?)),
                }
                Ok::<(), Error>(())
            })??;
        }
        Ok(())
    })
}

/// The low 64 bits of a scalar.
fn bits<'f>(b: &Block<'f, 'f>, value: Value<'f, 'f>) -> Result<Value<'f, 'f, u64>, Error> {
    let word = match value.ty() {
        Ty::I64 => value,
        Ty::I128 => b.convert(Op::Narrow, value, Ty::I64),
        Ty::F64 | Ty::Ptr => b.convert(Op::Bitcast, value, Ty::I64),
        Ty::F32 => b.convert(Op::ZeroExtend, b.convert(Op::Bitcast, value, Ty::I32), Ty::I64),
        _ => b.convert(Op::ZeroExtend, value, Ty::I64),
    };
    word.typed()
}
