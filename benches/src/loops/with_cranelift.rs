//! The loops in their scalar form, with a bounds check at each indexing, for Cranelift.

use super::{COPIES, Loop, constant, outcome};
use crate::engines::cranelift::Cranelift;
use crate::measure::{Sample, timed};
use anyhow::Result;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, TrapCode, Type, Value};
use cranelift_frontend::{FunctionBuilder, Variable};

type Entry = extern "C" fn(*const i64, usize, *const i32, usize, *mut i64, usize) -> i64;

/// The microseconds for each copy, from the first builder call to callable code.
pub fn sample(cranelift: &mut Cranelift, kernel: Loop) -> Result<Sample<u64>> {
    let (seconds, code) =
        timed(|| cranelift.compile_each(COPIES, 6, |copy, b| build(b, kernel, constant(copy))))?;
    let outcome = outcome(|copy, xs, ys, out| {
        // SAFETY: the function takes six words and gives one, and `code` is alive.
        let entry: Entry = unsafe { std::mem::transmute(code.address(copy)) };
        Ok(entry(xs.as_ptr(), xs.len(), ys.as_ptr(), ys.len(), out.as_mut_ptr(), out.len()))
    })?;
    Ok(Sample { figure: seconds * 1e6 / COPIES as f64, outcome })
}

#[derive(Clone, Copy)]
struct Slice {
    start: Value,
    len: Value,
    element: Type,
}

impl Slice {
    fn address(self, b: &mut FunctionBuilder, index: Value) -> Value {
        let inside = b.ins().icmp(IntCC::UnsignedLessThan, index, self.len);
        b.ins().trapz(inside, TrapCode::HEAP_OUT_OF_BOUNDS);
        let shift = b.ins().iconst(I64, i64::from(self.element.bytes().ilog2()));
        let offset = b.ins().ishl(index, shift);
        b.ins().iadd(self.start, offset)
    }

    fn load(self, b: &mut FunctionBuilder, index: Value) -> Value {
        let address = self.address(b, index);
        b.ins().load(self.element, MemFlagsData::trusted(), address, 0)
    }

    fn store(self, b: &mut FunctionBuilder, index: Value, value: Value) {
        let address = self.address(b, index);
        b.ins().store(MemFlagsData::trusted(), value, address, 0);
    }
}

fn build(b: &mut FunctionBuilder, kernel: Loop, k: i32) {
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let params = b.block_params(entry);
    let [xs, ys, out] = [(0, I64), (2, I32), (4, I64)].map(|(at, element)| Slice {
        start: params[at],
        len: params[at + 1],
        element,
    });
    let result = match kernel {
        Loop::SumBelow => {
            let sum = variable(b, 0);
            for_range(b, 0, xs.len, |b, i| add_if_below(b, sum, xs, i, k));
            b.use_var(sum)
        }
        Loop::ScaleAdd => {
            for_range(b, 0, xs.len, |b, i| {
                let (x, y, k) = (xs.load(b, i), ys.load(b, i), b.ins().iconst(I32, i64::from(k)));
                let product = b.ins().imul(y, k);
                let product = b.ins().sextend(I64, product);
                let sum = b.ins().iadd(x, product);
                out.store(b, i, sum);
            });
            b.ins().iconst(I64, 0)
        }
        Loop::CappedDeltas => {
            for_range(b, 1, xs.len, |b, i| {
                let (x, one) = (xs.load(b, i), b.ins().iconst(I64, 1));
                let before = b.ins().isub(i, one);
                let (previous, k) = (xs.load(b, before), b.ins().iconst(I64, i64::from(k)));
                let delta = b.ins().isub(x, previous);
                let capped = b.ins().smin(delta, k);
                out.store(b, i, capped);
            });
            b.ins().iconst(I64, 0)
        }
    };
    b.ins().return_(&[result]);
}

fn add_if_below(b: &mut FunctionBuilder, sum: Variable, xs: Slice, i: Value, k: i32) {
    let (then, join) = (b.create_block(), b.create_block());
    let (x, k) = (xs.load(b, i), b.ins().iconst(I64, i64::from(k)));
    let below = b.ins().icmp(IntCC::SignedLessThan, x, k);
    b.ins().brif(below, then, &[], join, &[]);
    b.seal_block(then);
    b.switch_to_block(then);
    let (old, x) = (b.use_var(sum), xs.load(b, i));
    let new = b.ins().iadd(old, x);
    b.def_var(sum, new);
    b.ins().jump(join, &[]);
    b.seal_block(join);
    b.switch_to_block(join);
}

fn variable(b: &mut FunctionBuilder, first: i64) -> Variable {
    let (variable, first) = (b.declare_var(I64), b.ins().iconst(I64, first));
    b.def_var(variable, first);
    variable
}

fn for_range(
    b: &mut FunctionBuilder,
    start: i64,
    end: Value,
    body: impl FnOnce(&mut FunctionBuilder, Value),
) {
    let (counter, [head, trip, exit]) = (variable(b, start), [(); 3].map(|()| b.create_block()));
    b.ins().jump(head, &[]);
    b.switch_to_block(head);
    let i = b.use_var(counter);
    let more = b.ins().icmp(IntCC::UnsignedLessThan, i, end);
    b.ins().brif(more, trip, &[], exit, &[]);
    b.seal_block(trip);
    b.seal_block(exit);
    b.switch_to_block(trip);
    body(b, i);
    let one = b.ins().iconst(I64, 1);
    let next = b.ins().iadd(i, one);
    b.def_var(counter, next);
    b.ins().jump(head, &[]);
    b.seal_block(head);
    b.switch_to_block(exit);
}
