//! Breaks each rule in a good function, and sees the verifier name the fault.

use crate::pipeline::Stage;
use crate::pipeline::tests::{Forms, find, sample};
use crate::repr::{BlockId, EdgeId, Exit, Node, Op, Sign, TransferId, Value, Width};

/// The operation by which each block of the sample is known.
const LEFT: Op = Op::Mul;
const RIGHT: Op = Op::Div(Sign::Unsigned);
const HEADER: Op = Op::FloatAdd;
const BODY: Op = Op::Sub;
const AFTER: Op = Op::Xor;
const DONE: Op = Op::Sqrt;

fn verify(stage: Stage, forms: &Forms) -> Result<(), String> {
    super::verify(stage, forms, &mut Default::default())
}

#[track_caller]
fn assert_refused(wanted: &str, damage: impl FnOnce(&mut Forms)) {
    let mut forms = sample();
    assert_eq!(verify(Stage::Select, &forms), Ok(()));
    damage(&mut forms);
    let fault = verify(Stage::Select, &forms).expect_err(wanted);
    assert!(fault.contains(wanted), "{fault}");
}

fn node(forms: &mut Forms, op: Op) -> &mut Node {
    let value = find(&forms.lir, op);
    &mut forms.lir.nodes[value]
}

fn block(forms: &Forms, op: Op) -> BlockId {
    forms.lir[find(&forms.lir, op)].block
}

fn first_edge(forms: &Forms, op: Op) -> EdgeId {
    forms.flow.blocks[block(forms, op)].edges.start
}

/// Makes the first edge of the block `from` lead to the block `to`.
fn redirect(from: Op, to: Op) -> impl FnOnce(&mut Forms) {
    move |forms| {
        let edge = first_edge(forms, from);
        forms.flow.edges[edge].to = block(forms, to);
    }
}

/// Makes the node of `used` the first operand of the node of `user`.
fn use_in(user: Op, used: Op) -> impl FnOnce(&mut Forms) {
    move |forms| node(forms, user).args[0] = find(&forms.lir, used)
}

/// Changes what the block `left` passes to the merge.
fn pass(forms: &mut Forms, value: Value) {
    let edge = first_edge(forms, LEFT);
    let (_, item) = forms.lir.arguments(edge, forms.flow.edges[edge].to).next().unwrap();
    forms.lir.lists[item] = value;
}

#[test]
fn an_edge_leads_back_only_to_the_header_of_a_loop_around_it() {
    assert_refused("cannot lead to", redirect(AFTER, LEFT));
    assert_refused("cannot lead to", redirect(BODY, BODY));
    assert_refused("cannot lead to", redirect(AFTER, HEADER));
}

#[test]
fn only_its_preheader_leads_into_a_loop() {
    assert_refused("cannot lead to", redirect(LEFT, HEADER));
    assert_refused("cannot lead to", redirect(LEFT, BODY));
}

#[test]
fn no_edge_leads_to_a_block_that_is_not_reached() {
    assert_refused("cannot lead to", |forms| {
        let done = block(forms, DONE);
        forms.lir.blocks[done].exit = Exit::Unreached;
    });
}

#[test]
fn a_node_is_in_the_list_of_its_own_block_once() {
    assert_refused("wrong list", |forms| node(forms, LEFT).block = block(forms, RIGHT));
    assert_refused("wrong list", |forms| node(forms, LEFT).previous = find(&forms.lir, LEFT));
    assert_refused("does not dominate", |forms| {
        let left = block(forms, LEFT);
        forms.lir.blocks[left].last = Value::NONE;
    });
}

#[test]
fn no_constant_or_parameter_is_in_a_list() {
    for op in [Op::Const, Op::Param] {
        assert_refused("wrong list", |forms| {
            let listed = Node { block: block(forms, LEFT), ..Node::constant(Width::I64, 0) };
            node(forms, LEFT).previous = forms.lir.nodes.push(Node { op, ..listed });
        });
    }
}

#[test]
fn a_node_has_the_operands_and_the_width_of_its_operation() {
    assert_refused("number of operands", |forms| node(forms, LEFT).args[1] = Value::NONE);
    assert_refused("number of operands", |forms| node(forms, DONE).args[1] = Value::FIRST);
    assert_refused("as another class", use_in(AFTER, HEADER));
    assert_refused("as another class", use_in(DONE, AFTER));
    assert_refused("wrong width", |forms| node(forms, LEFT).width = Width::F64);
    assert_refused("wrong width", |forms| node(forms, DONE).width = Width::I64);
}

#[test]
fn a_node_claims_no_more_bits_than_its_width() {
    assert_refused("too many bits", |forms| {
        let product = node(forms, LEFT);
        (product.width, product.bits) = (Width::I32, 33);
    });
}

#[test]
fn a_definition_dominates_its_uses() {
    assert_refused("does not dominate", use_in(LEFT, LEFT));
    assert_refused("does not dominate", use_in(LEFT, AFTER));
    assert_refused("does not dominate", use_in(AFTER, LEFT));
    assert_refused("does not dominate", |forms| pass(forms, find(&forms.lir, RIGHT)));
    assert_refused("does not dominate", |forms| {
        let call: TransferId = node(forms, Op::Call).id();
        let pin = forms.lir.transfers[call].uses.start;
        forms.lir.pins[pin].value = find(&forms.lir, AFTER);
    });
    assert_refused("uses nothing", |forms| node(forms, LEFT).args[0] = forms.lir.nodes.next_id());
}

#[test]
fn an_exit_has_the_edges_that_it_needs() {
    for op in [LEFT, HEADER, AFTER] {
        assert_refused("wrong edges", |forms| {
            let damaged = block(forms, op);
            let edges = &mut forms.flow.blocks[damaged].edges;
            edges.end = edges.end.previous();
        });
    }
    assert_refused("wrong edges", |forms| {
        let (done, left) = (block(forms, DONE), block(forms, LEFT));
        forms.flow.blocks[done].edges = forms.flow.blocks[left].edges;
    });
    assert_refused("keys out of order", |forms| forms.lir.cases.reverse());
}

#[test]
fn an_edge_passes_what_its_target_takes() {
    assert_refused("uses nothing", |forms| pass(forms, Value::NONE));
    assert_refused("as another class", |forms| {
        let float = forms.lir.nodes.push(Node::constant(Width::F64, 0));
        pass(forms, float);
    });
    assert_refused("passes to", |forms| {
        let param = forms.lir.params(block(forms, DONE)).next().unwrap();
        forms.lir.nodes[param].block = BlockId::FIRST;
    });
}

#[test]
fn no_two_words_of_a_transfer_share_a_register() {
    assert_refused("two words to one register", |forms| {
        let call: TransferId = node(forms, Op::Call).id();
        let first = forms.lir.transfers[call].uses.start;
        forms.lir.pins[first].reg = forms.lir.pins[first.next()].reg;
    });
    assert_refused("two words to one register", |forms| {
        let first = forms.lir.transfers[TransferId::FIRST].defs.start;
        forms.lir.pins[first].reg = forms.lir.pins[first.next()].reg;
    });
    assert!(verify(Stage::Optimise, &sample()).is_err_and(|fault| fault.contains("too early")));
}
