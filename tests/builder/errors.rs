//! A snapshot of each error that the seal gives for a built function. Those that only text can
//! cause are in `tests/text`.

use idom::{
    Block, CSignature, CType, Dyn, Error, Graph, Label, Layout, Module, Op, Row, Signature,
    TrapKind, Ty, Value,
};

type Int<'f> = Value<'f, 'f, i64>;
type Return<'f> = Label<'f, 'f, i64>;

/// The error, where each place in this file is replaced by the code that stands there.
fn quoted(error: &Error) -> String {
    let mut text = format!("{:?}\n{error}", error.kind());
    for at in error.notes().iter().map(|note| note.location()) {
        assert_eq!(at.file(), file!());
        let line = include_str!("errors.rs").lines().nth(at.line() as usize - 1).unwrap();
        text =
            text.replacen(&at.to_string(), &format!("«{}»", &line[at.column() as usize - 1..]), 1);
    }
    text
}

#[track_caller]
fn refused(body: impl for<'f> FnOnce(Graph<'f>, Block<'f, 'f>, Int<'f>, Return<'f>)) -> Error {
    let module = Module::new();
    let defined = module.define_graph(module.declare::<i64, i64>("eval"), |graph, b, x, ret| {
        let x = b.name_value(x, "x");
        body(graph, b, x, ret);
    });
    defined.unwrap_err()
}

#[track_caller]
fn named<'f>(graph: Graph<'f>, name: &'static str) -> (Label<'f, 'f, Row>, Block<'f, 'f>) {
    let (label, block, _) = graph.block(&[]);
    block.name_block(name);
    (label, block)
}

macro_rules! snapshots {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(quoted(&refused($body)));
            });
        }
    )*};
}

snapshots! {
    a_tail_call_with_other_results: |_, b, x, _| {
        let pair = b.module().declare::<i64, (i64, bool)>("pair");
        b.tail_call(pair, x);
    };
    a_tail_call_of_a_replaceable_function: |_, b, x, _| {
        let first = b.module().import("first", |x: i64| x);
        let hot = b.module().replaceable("hot", first).unwrap();
        b.tail_call(hot, x);
    };
    a_tail_call_that_passes_a_slot: |_, b, _, _| {
        let read = b.module().declare::<&i64, i64>("read");
        let cell = b.name_value(b.as_shared(b.slot::<i64>()), "cell");
        b.tail_call(read, cell);
    };
}

fn use_at_the_join<'f>(graph: Graph<'f>, mut b: Block<'f, 'f>, x: Int<'f>, ret: Return<'f>) {
    let (mut choice, join) = b.if_::<()>(b.lt(x, 0));
    let then = choice.then();
    let sum = graph.unscope(then.name_value(then.add(x, x), "sum"));
    then.jump(join, ());
    choice.end();
    b.jump(ret, sum);
}

#[test]
fn an_error_is_also_data() {
    let error = refused(use_at_the_join);
    assert_eq!(error.function(), Some("eval"));
    assert_eq!(error.values(), ["sum"]);
    assert_eq!(error.path(), ["entry", "else", "join"]);
    let notes: Vec<_> = error.notes().iter().map(|note| (note.role(), note.block())).collect();
    assert_eq!(notes, [("defined", Some("then")), ("used", Some("join"))]);
}

#[test]
fn an_error_draws_its_path() {
    let error = refused(use_at_the_join);
    let diagram = error.diagram().unwrap();
    insta::assert_snapshot!(diagram.control_flow() + &diagram.dominator_tree());
}

snapshots! {
    a_value_of_one_arm_at_the_join: use_at_the_join;
    a_value_of_the_sibling_branch: |graph, mut b, x, ret| {
        let (mut choice, _) = b.if_::<()>(b.lt(x, 0));
        let then = choice.then();
        let square = graph.unscope(then.mul(x, x));
        then.jump(ret, square);
        choice.else_().jump(ret, square);
    };
    a_value_of_the_previous_iteration: |graph, b, x, ret| {
        let ((to_head, head), (to_body, body)) = (named(graph, "head"), named(graph, "body"));
        b.jump(to_head, []);
        let next = body.name_value(body.neg(x), "next");
        body.jump(to_head, []);
        let more = head.lt(next, x);
        head.branch(more, (to_body, []), (ret, x));
    };
    a_value_of_a_loop_that_may_not_run: |graph, b, x, ret| {
        let ((to_head, head), (to_body, body)) = (named(graph, "head"), named(graph, "body"));
        b.jump(to_head, []);
        let last = body.name_value(body.neg(x), "last");
        body.jump(to_head, []);
        head.branch(true, (to_body, []), (ret, last));
    };
    a_value_of_a_later_block: |graph, b, x, ret| {
        let (to_later, later) = named(graph, "later");
        let early = b.neg(later.abs(x));
        b.jump(to_later, []);
        later.jump(ret, early);
    };
    a_value_of_a_dead_block: |graph, b, x, ret| {
        let (_, dead) = named(graph, "dead");
        b.jump(ret, dead.neg(x));
    };
    a_long_function_is_cut_short: |graph, mut b, x, ret| {
        let (_, dead) = named(graph, "dead");
        for _ in 0..500 {
            b.jump_if(b.eq(x, 1), ret, x);
        }
        b.jump(ret, dead.neg(x));
    };
    a_variable_that_one_path_sets: |_, mut b, x, ret| {
        let total = b.name_var(b.declare_var::<i64>(), "total");
        let (mut choice, join) = b.if_::<()>(b.lt(x, 0));
        let then = choice.then();
        then.set(total, x);
        then.jump(join, ());
        choice.end();
        b.jump(ret, total);
    };
    a_variable_that_nothing_sets: |_, b, _, ret| {
        let total = b.declare_var::<i64>();
        b.jump(ret, total);
    };
    a_variable_set_to_another_type: |graph, b, x, ret| {
        b.set(b.name_var(graph.declare_var(Ty::F32), "ratio"), x.into_dyn());
        b.jump(ret, x);
    };
    a_block_left_open: |graph, b, x, _| {
        let (to_rest, rest) = named(graph, "rest");
        b.jump(to_rest, []);
        _ = rest.neg(x);
    };
    a_loop_whose_body_was_never_opened: |_, mut b, x, ret| {
        b.loop_::<(), ()>(()).0.end();
        b.jump(ret, x);
    };
    an_arm_that_was_never_opened: |_, mut b, x, ret| {
        let (mut choice, join) = b.if_::<i64>(b.lt(x, 0));
        choice.then().jump(join, 1);
        let result = choice.end();
        b.jump(ret, result);
    };
    an_arm_opened_twice: |_, mut b, x, ret| {
        let (mut choice, _) = b.if_::<()>(true);
        choice.then().jump(ret, x);
        choice.then().jump(ret, 0);
    };
    a_label_of_another_guard: |_, mut b, _, _| {
        let (mut labels, exit) = b.labels::<()>();
        let _ = labels.open(exit);
    };
    a_label_opened_before_its_type_is_known: |_, mut b, x, ret| {
        let (mut labels, _) = b.labels::<()>();
        let label = labels.label::<Dyn>();
        labels.open(label).0.jump(ret, x);
        labels.start().jump(label, x.into_dyn());
    };
    operands_of_two_types: |_, b, x, ret| {
        let half = b.name_value(b.value(0.5f32), "half");
        _ = b.add(x.into_dyn(), half.into_dyn());
        b.jump(ret, x);
    };
    an_operand_of_the_wrong_kind: |_, b, x, ret| {
        _ = b.apply(Op::Sqrt, [x.into_dyn()]);
        b.jump(ret, x);
    };
    a_conversion_the_wrong_way: |_, b, x, ret| {
        _ = b.convert(Op::ZeroExtend, x, Ty::I8);
        b.jump(ret, x);
    };
    an_operation_that_is_no_conversion: |_, b, x, _| _ = b.convert(Op::Neg, x, Ty::I8);
    an_operation_with_too_few_operands: |_, b, x, _| _ = b.apply(Op::Add, [x.into_dyn()]);
    an_integer_of_a_float_type: |_, b, _, _| _ = b.int(Ty::F32, 1);
    a_block_argument_of_the_wrong_type: |graph, b, x, ret| {
        let (label, block, _) = graph.block(&[Ty::Bool]);
        b.jump(label, [x.into_dyn()]);
        block.jump(ret, x);
    };
    a_call_with_too_few_arguments: |_, b, x, ret| {
        let pair = b.module().declare::<(i64, i64), ()>("pair");
        b.call(pair.into_dyn(), [x.into_dyn()]);
        b.jump(ret, x);
    };
    a_placeholder_in_live_code: |_, b, _, ret| {
        let nothing = b.never::<i64>();
        b.jump(ret, nothing);
    };
    a_literal_that_does_not_fit: |_, b, _, _| _ = b.int(Ty::I8, 300);
    a_case_that_does_not_fit: |_, b, x, ret| b.switch_to(1i8, ret, x).case_dyn([300], ret, x);
    a_case_given_twice: |_, b, x, ret| b.switch_to(x, ret, x).case([4, 5, 4], ret, 0);
    a_function_of_another_module: |_, b, _, _| b.call(Module::new().declare::<(), ()>("f"), ());
    data_of_another_module: |_, b, _, _| _ = b.data(Module::new().data("d", &[1u8]).unwrap());
    a_callee_that_returns_a_slice: |_, b, x, ret| {
        let bytes = Ty::Slice(Layout::scalar(Ty::I8).unwrap());
        b.call(b.module().declare_dyn("leak", Signature::new(&[], &[bytes])), []);
        b.jump(ret, x);
    };
    a_frame_past_its_limit: |_, b, _, _| {
        _ = b.array::<u64>(1 << 28);
        b.trap(TrapKind::Unreachable);
    };
    an_array_past_any_frame: |_, b, _, _| _ = b.array::<u8>(6 << 30);
    a_layout_past_its_limit: |_, b, _, _| _ = b.slot::<[u64; 1 << 28]>();
}

#[test]
fn mistakes_about_whole_functions() {
    let module = Module::new();
    let (f, missing) = (module.declare::<i64, f64>("f"), module.declare::<(), f64>("missing"));
    let wrong_result = module.define(f.into_dyn(), |b, params, ret| b.jump(ret, params));
    let no_result = module.define(f.into_dyn(), |b, _, ret| b.jump(ret, []));
    let define = || {
        module.define(f, |b, _, ret| {
            let result = b.call(missing, ());
            b.jump(ret, result);
        })
    };
    define().unwrap();
    let errors = [wrong_result, no_result, define(), idom::interpret(&module).map(drop)];
    insta::assert_snapshot!(errors.map(|error| quoted(&error.unwrap_err())).join("\n\n"));
}

#[test]
fn signatures_past_their_limits() {
    let byte = Layout::scalar(Ty::I8).unwrap();
    let by_value = |layout| CSignature::new(&[CType::Struct(layout)], None);
    let call_c = |signature| {
        refused(|_, b, x, ret| {
            b.call_c(&signature, std::ptr::null::<u8>(), []);
            b.jump(ret, x);
        })
    };
    let define = |params: &[Ty]| {
        let module = Module::new();
        let f = module.declare_dyn("f", Signature::new(params, &[]));
        module.define(f, |b, _, ret| b.jump(ret, [])).unwrap_err()
    };
    let errors = [
        define(&[Ty::I8; 10_001]),
        define(&[Ty::Never]),
        call_c(by_value(Layout::aligned_structure(&[byte], 32).unwrap())),
        call_c(by_value(Layout::array(byte, 17 << 20).unwrap())),
    ];
    insta::assert_snapshot!(errors.map(|error| quoted(&error)).join("\n\n"));
}

#[test]
#[ignore = "needs 1 GiB of memory"]
fn functions_past_their_limits() {
    let instructions = refused(|_, b, x, ret| {
        (0..1 << 24).for_each(|_| _ = b.neg(x));
        b.jump(ret, x);
    });
    let cases = refused(|_, b, x, ret| b.switch_to(x, ret, x).case(0..=1 << 24, ret, x));
    let arguments = refused(|_, mut b, x, ret| {
        let variables: Vec<_> = (0..4100).map(|_| b.var(x)).collect();
        let (mut region, exit) = b.region::<()>();
        let mut body = region.body();
        for &variable in &variables {
            body.jump_if(true, exit, ());
            body.set(variable, 0);
        }
        body.jump(exit, ());
        region.end();
        let sum = variables.iter().fold(x, |sum, &variable| b.add(sum, variable));
        b.jump(ret, sum);
    });
    let errors = [instructions, cases, arguments];
    insta::assert_snapshot!(errors.map(|error| quoted(&error)).join("\n\n"));
}

#[test]
fn an_error_names_the_frontends_input_beside_its_code() {
    let input = idom::Location::new("sheet.txt", 3, 7);
    let error = refused(|_, b, x, ret| {
        b.set_location(input.clone());
        let half = b.value(0.5).into_dyn();
        _ = b.add(half, x.into_dyn());
        b.jump(ret, x);
    });
    let notes: Vec<_> = error.notes().iter().map(|note| (note.role(), note.input())).collect();
    assert_eq!(notes, [("defined", None), ("used", Some(&input))]);
    assert!(quoted(&error).contains("used: «add(half, x.into_dyn());», for sheet.txt:3:7, in"));
}

#[test]
fn a_conversion_is_sent_from_apply_to_convert() {
    let error = refused(|_, b, x, _| _ = b.apply(Op::SignExtend, [x.into_dyn()]));
    assert_eq!(error.help(), Some("use `convert`"));
}
