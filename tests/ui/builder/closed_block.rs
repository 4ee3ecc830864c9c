//! Only the innermost open block takes instructions.
use idom::{Block, Label, TrapKind, Value};

fn after_a_jump<'f>(b: Block<'f, 'f>, ret: Label<'f, 'f, ()>) {
    b.jump(ret, ());
    b.charge(1);
}

fn a_second_terminator<'f>(b: Block<'f, 'f>, ret: Label<'f, 'f, ()>) {
    b.trap(TrapKind::Unreachable);
    b.jump(ret, ());
}

fn the_parent_while_an_arm_is_open<'f>(mut b: Block<'f, 'f>, flag: Value<'f, 'f, bool>) {
    let (mut choice, join) = b.if_::<()>(flag);
    let arm = choice.then();
    b.charge(1);
    arm.jump(join, ());
}

fn an_arm_swapped_with_its_parent<'f>(mut b: Block<'f, 'f>, flag: Value<'f, 'f, bool>) {
    let (mut choice, _) = b.if_::<()>(flag);
    std::mem::swap(&mut choice.then(), &mut b);
}

fn main() {}
