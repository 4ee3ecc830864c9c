//! Each way to use a value of an arm where the arm does not dominate.
use idom::{Block, Label, Value};

type Flag<'f> = Value<'f, 'f, bool>;
type Return<'f> = Label<'f, 'f, u8>;

fn after_the_join<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let (mut choice, join) = b.if_::<()>(flag);
    let arm = choice.then();
    let inner = arm.value(1u8);
    arm.jump(join, ());
    choice.end();
    b.jump(ret, inner);
}

fn outside_its_braces<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let (mut choice, join) = b.if_::<()>(flag);
    {
        let arm = choice.then();
        let inner = arm.value(1u8);
        arm.jump(join, ());
    }
    choice.end();
    b.jump(ret, inner);
}

fn in_the_other_arm<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let (mut choice, _) = b.if_::<()>(flag);
    let inner = choice.then().value(1u8);
    choice.else_().jump(ret, inner);
}

fn stored_by_a_closure<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>) {
    let mut kept = Vec::new();
    b.if_::<()>(flag).0.then().with(|arm| kept.push(arm.value(1u8)));
}

fn returned_by_a_closure<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>) {
    b.if_::<()>(flag).0.then().with(|arm| arm.value(1u8));
}

fn with_the_guard_never_ended<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let (mut choice, _) = b.if_::<()>(flag);
    let inner = choice.then().value(1u8);
    b.jump(ret, inner);
}

fn with_the_guard_leaked<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let choice = Box::leak(Box::new(b.if_::<()>(flag).0));
    let inner = choice.then().value(1u8);
    b.jump(ret, inner);
}

fn given_the_outer_scope<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>) {
    let (mut choice, _) = b.if_::<()>(flag);
    let inner = choice.then().value(1u8);
    b.value(inner);
}

fn a_variable_of_the_arm<'f>(mut b: Block<'f, 'f>, flag: Flag<'f>, ret: Return<'f>) {
    let (mut choice, _) = b.if_::<()>(flag);
    let counter = choice.then().var(1u8);
    choice.end();
    b.jump(ret, counter);
}

fn main() {}
