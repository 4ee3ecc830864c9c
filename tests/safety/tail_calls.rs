//! No tail call passes a reference into the frame that it frees, or hides a callee from the look-up.

use crate::support::{engines, find, parse};
use idom::edit::At;
use idom::{Error, ErrorKind, Module, Op, passes};

/// A module whose `@f` has `body`, in which `%own` is an array of its frame and `%given` is not.
fn with_body(body: &str) -> Result<Module, Error> {
    parse(&format!(
        "fn @f(%given: slice mut i64, %c: bool) -> i64 {{
            var $v: slice mut i64
            %zero: i64 = const 0
            %own: slice mut i64 = array 4
            {}
        }}
        declare @takes(slice mut i64) -> i64
        declare @shares(slice i64) -> i64
        declare @reads(ref mut i64) -> i64
        declare @reads_lanes(ref mut i64x2) -> i64
        declare @adds(ref mut atomic i32) -> i64
        declare @counts(i64, ptr) -> i64",
        body.replace(";; ", "\n")
    ))
}

/// Each way in which `%it` can lead to an argument.
const ROUTES: [&str; 10] = [
    "tail_call @takes(%it)",
    "%a: slice i64 = as_shared %it;; tail_call @shares(%a)",
    "%a: slice mut i64 = subslice %it, %zero, %zero;; tail_call @takes(%a)",
    "%a: ref mut i64 = element %it, %zero;; tail_call @reads(%a)",
    "%a: ref mut i64x2 = as_vector %it;; tail_call @reads_lanes(%a)",
    "%a: slice mut i64 = select %c, %given, %it;; tail_call @takes(%a)",
    "branch %c, b(%given), b(%it);; b(%a: slice mut i64):;; tail_call @takes(%a)",
    "set $v, %given;; branch %c, a, b;; a:;; set $v, %it;; jump b;; b:;; \
     %a: slice mut i64 = get $v;; tail_call @takes(%a)",
    // It arrives only on the third trip.
    "jump a(%given, %given);; a(%x: slice mut i64, %y: slice mut i64):;; \
     branch %c, a(%y, %it), b;; b:;; tail_call @takes(%x)",
    "%p: ptr = func_address @takes;; tail_call_indirect %p(%it) as (slice mut i64) -> i64",
];

#[test]
fn each_route_from_an_array_is_refused_and_is_open_to_a_parameter() {
    for route in ROUTES {
        let error = with_body(&route.replace("%it", "%own")).expect_err(route);
        assert_eq!(error.kind(), ErrorKind::Dangling, "{error}");
        with_body(&route.replace("%it", "%given")).unwrap();
    }
}

#[test]
fn a_part_of_a_struct_in_the_frame_is_refused() {
    let start = "%all: slice mut {atomic i32, [i64; 2]} = array 1;; \
        %one: ref mut {atomic i32, [i64; 2]} = element %all, %zero";
    for rest in [
        "%a: ref mut atomic i32 = field %one, 0;; tail_call @adds(%a)",
        "%a: ref mut [i64; 2] = field %one, 1;; %b: slice mut i64 = as_slice %a;; tail_call @takes(%b)",
    ] {
        let error = with_body(&format!("{start};; {rest}")).expect_err(rest);
        assert_eq!(error.kind(), ErrorKind::Dangling, "{error}");
    }
}

#[test]
fn numbers_from_an_array_may_be_passed() {
    // Only a raw operation could follow the pointer.
    with_body("%n: i64 = len %own;; %p: ptr = as_ptr %own;; tail_call @counts(%n, %p)").unwrap();
    let index = "%n: i64 = len %own;; %a: ref mut i64 = element %given, %n;; tail_call @reads(%a)";
    with_body(index).unwrap();
}

#[test]
fn an_edit_cannot_bring_an_array_to_a_tail_call() {
    let module =
        with_body("jump b(%given);; b(%a: slice mut i64):;; tail_call @takes(%a)").unwrap();
    let func = module.find("f").unwrap();
    for way in 0..3 {
        let edited = module.edit(func, |e| {
            let first = |op| e.all_insts().find(|&it| e.inst(it).is_ok_and(|it| it.op() == op));
            let (own, call) = (e.result(first(Op::Array).unwrap())?, first(Op::TailCall).unwrap());
            let takes = module.find("takes").unwrap();
            match way {
                0 => e.replace_operand(call, 0, own),
                1 => e.replace_uses(e.params(e.entry())[0], own),
                _ => e.at(At::Before(call), |b| b.take().tail_call(takes, [own])),
            }
        });
        assert_eq!(edited.unwrap_err().kind(), ErrorKind::Dangling);
    }
}

/// `@forward` tail-calls with its parameter, which is an array of `@main`. It is called in a loop,
/// where the compiler inlines it. `@sum` fills a frame of its own before it reads.
const FORWARDING: &str = "
    fn @main(%n: i64) -> i64 {
        %own: slice mut i64 = array 2
        %zero: i64 = const 0
        %one: i64 = const 1
        %cell: ref mut i64 = element %own, %one
        write %cell, %n
        jump again(%zero)
    again(%total: i64):
        %more: i64 = call @forward(%own, %one)
        %next: i64 = add %total, %more
        %hundred: i64 = const 100
        %is_less: bool = ult %next, %hundred
        branch %is_less, again(%next), last
    last:
        %result: i64 = call @forward(%own, %one)
        return %result
    }
    fn @forward(%xs: slice mut i64, %at: i64) -> i64 {
        tail_call @sum(%xs, %at)
    }
    fn @sum(%xs: slice mut i64, %at: i64) -> i64 {
        %zeros: slice mut i64 = array 100
        %a: ref mut i64 = element %zeros, %at
        %b: ref mut i64 = element %xs, %at
        %x: i64 = read %a
        %y: i64 = read %b
        %sum: i64 = add %x, %y
        return %sum
    }";

#[test]
fn an_inlined_tail_call_leaves_the_frame_of_its_new_caller_alone() {
    let module = parse(FORWARDING).unwrap();
    let main = find::<i64, i64>(&module, "main");
    for inlined in [2, 2, 0] {
        for code in engines(&module) {
            assert_eq!(code.get(main).unwrap().call(7).unwrap(), 7);
        }
        assert_eq!(passes::inline(&module, main, |_, _, _| true).unwrap(), inlined);
    }
}

#[test]
fn the_look_up_follows_tail_calls() {
    let module = parse(
        "fn @peek(%p: ptr) -> i8 {
            %byte: i8 = load %p
            return %byte
        }
        fn @direct(%p: ptr) -> i8 {
            tail_call @peek(%p)
        }
        fn @indirect(%p: ptr) -> i8 {
            tail_call_indirect %p() as () -> i8
        }",
    );
    let module = module.unwrap();
    for code in engines(&module) {
        for name in ["direct", "indirect"] {
            let error = code.get(module.find(name).unwrap()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::NeedsUnsafe, "{error}");
        }
    }
}

#[test]
fn a_tail_callee_must_be_defined_and_not_replaceable() {
    let module = with_body("tail_call @takes(%given)").unwrap();
    for outcome in [idom::interpret(&module), idom::compile(&module)] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Undefined);
    }
    let through_an_export = parse(
        "import @first()
        replaceable @hot() = @first
        export @exported() = @hot
        fn @f() {
            tail_call @exported()
        }",
    );
    assert_eq!(through_an_export.unwrap_err().kind(), ErrorKind::Unsupported);
}
