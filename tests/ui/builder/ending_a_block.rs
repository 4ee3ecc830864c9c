//! rustc quotes the terminator's `self`, and the comment there gives the cure.
use idom::{Block, Label, Value};

fn in_its_own_argument<'f>(b: Block<'f, 'f>, x: Value<'f, 'f, i8>, ret: Label<'f, 'f, i8>) {
    b.jump(ret, b.neg(x));
}

fn through_a_reference<'f>(b: &mut Block<'f, '_>, ret: Label<'f, '_>) {
    b.jump(ret, ());
}

fn main() {}
