//! Handing chosen values to a Rust function as they are computed.

use crate::edit::At;
use crate::ir::{Function, InstId};
use crate::{Block, Const, Error, Func, Module, Op, Ty, Value};

/// Makes `func` call `sink` with each chosen value, as soon as it is computed.
///
/// `choose` is offered each `bool`, number and pointer that the function defines, parameters and
/// call results included. The tag that it returns for one is what `sink` gets beside the value.
/// If it picks any, the module gains an import named `trace`.
///
/// # Errors
/// As for [`Module::edit`].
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
            .filter(|&value| function.ty(value).is_scalar())
            .filter_map(|value| Some((value, (choose(&function, value)?, function.ty(value)))))
            .unzip();
        if chosen.is_empty() {
            return Ok(());
        }
        let report = module.import("trace", move |number: usize, bits: u64| {
            // Any function of the module can call an import, so the number may be anything.
            if let Some((tag, ty)) = tags.get(number)
                && let Some(value) = Const::from_bits(*ty, bits.into())
            {
                sink(tag, value);
            }
        });
        // Backwards, so that the values that share a place are reported in order.
        for (number, id) in chosen.into_iter().enumerate().rev() {
            let inst = e.inst_ref(id)?;
            let value = e.result(inst)?;
            e.at(At::After(inst), |b| {
                b.set_location(function.location(id));
                bits(b, value).typed::<u64>().map(|bits| b.call(report, (number, bits)))
            })??;
        }
        Ok(())
    })
}

fn bits<'f>(b: &Block<'f, 'f>, value: Value<'f, 'f>) -> Value<'f, 'f> {
    match value.ty() {
        Ty::I64 => value,
        Ty::F64 | Ty::Ptr => b.convert(Op::Bitcast, value, Ty::I64),
        Ty::F32 => b.convert(Op::ZeroExtend, b.convert(Op::Bitcast, value, Ty::I32), Ty::I64),
        _ => b.convert(Op::ZeroExtend, value, Ty::I64),
    }
}
