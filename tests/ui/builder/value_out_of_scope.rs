//! Uses that their definitions do not dominate, in constructs other than `if_`.
use idom::{Block, Label};

type Return<'f> = Label<'f, 'f, u8>;

fn a_parameter_after_its_loop<'f>(mut b: Block<'f, 'f>, ret: Return<'f>) {
    let (mut trips, _, _) = b.loop_::<u8, ()>(0);
    let (_, counter) = trips.body();
    trips.end();
    b.jump(ret, counter);
}

fn from_one_case_to_the_next<'f>(mut b: Block<'f, 'f>) {
    let mut product = b.value(1u8);
    let (mut switch, _) = b.switch::<(), u8>(product);
    for key in [2, 3] {
        product = switch.case([key]).mul(product, key);
    }
}

fn in_a_sibling_label<'f>(mut b: Block<'f, 'f>, ret: Return<'f>) {
    let (mut labels, _) = b.labels::<()>();
    let (left, right) = (labels.label::<u8>(), labels.label::<()>());
    let (_, param) = labels.open(left);
    labels.open(right).0.jump(ret, param);
}

fn from_the_dead_code_after_take<'f>(mut b: Block<'f, 'f>, ret: Return<'f>) {
    let live = b.take();
    live.jump(ret, b.value(1u8));
}

fn main() {}
