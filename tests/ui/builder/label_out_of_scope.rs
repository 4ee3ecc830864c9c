//! A label lives only as long as its construct.
use idom::{Block, Label, Value};

fn the_join_of_an_ended_if<'f>(mut b: Block<'f, 'f>, flag: Value<'f, 'f, bool>) {
    let (choice, join) = b.if_::<()>(flag);
    choice.end();
    b.jump(join, ());
}

fn a_sibling_of_ended_labels<'f>(mut b: Block<'f, 'f>) {
    let (mut labels, _) = b.labels::<()>();
    let sibling = labels.label::<()>();
    labels.end();
    b.jump(sibling, ());
}

fn kept_in_the_frontend<'f, 's>(b: &mut Block<'f, 's>, breaks: &mut Vec<Label<'f, 's, ()>>) {
    let (_, _, exit) = b.loop_::<(), ()>(());
    breaks.push(exit);
}

fn main() {}
