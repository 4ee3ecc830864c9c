//! Operands, arguments and results of the wrong type, or of none.
use idom::{Block, Func, Label, Value};

fn mixed_widths<'f>(b: Block<'f, 'f>, wide: Value<'f, 'f, u64>, narrow: Value<'f, 'f, u8>) {
    b.mul(wide, narrow);
}

fn a_literal_of_another_kind<'f>(b: Block<'f, 'f>, count: Value<'f, 'f, u64>) {
    b.sub(count, 0.5);
}

fn an_operation_of_another_kind<'f>(b: Block<'f, 'f>, count: Value<'f, 'f, u64>) {
    b.sqrt(count);
}

fn too_few_arguments<'f>(b: Block<'f, 'f>, pair: Func<(u8, u8), ()>, x: Value<'f, 'f, u8>) {
    b.call(pair, (x,));
}

fn a_wrong_argument<'f>(b: Block<'f, 'f>, single: Func<f32, ()>, x: Value<'f, 'f, u8>) {
    b.call(single, x);
}

fn the_result_of_a_store<'f>(b: Block<'f, 'f>, to: Value<'f, 'f, *mut u8>, ret: Label<'f, 'f, u8>) {
    let stored = b.store(to, 1);
    b.jump(ret, stored);
}

fn the_result_of_a_void_call<'f>(b: Block<'f, 'f>, void: Func<(), ()>, ret: Label<'f, 'f, u8>) {
    let result = b.call(void, ());
    b.jump(ret, result);
}

fn a_write_to_a_shared_slice<'f>(b: Block<'f, 'f>, bytes: Value<'f, 'f, &'static [u8]>) {
    b.set_index(bytes, 0, 1);
}

fn main() {}
