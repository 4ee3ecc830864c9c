//! The frames and the message of a trap, which are the same however the code runs.

use crate::linking::{after, engine_pairs};
use crate::support::{Outcome, parse};
use idom::{Code, Compiler, Const, Interpreter, Module, Table, Trap, TrapKind, define, jit};

fn engines(module: &Module) -> [Code; 4] {
    let checked = || Compiler::new().check_allocation(true);
    [
        idom::interpret(module),
        Interpreter::new().transformed(32).interpret(module),
        checked().compile(module),
        checked().few_registers(true).threads(2).compile(module),
    ]
    .map(Result::unwrap)
}

fn outline(trap: &Trap) -> String {
    let frames = trap.frames().map(|it| format!("{}:{}", it.function(), it.location().line()));
    frames.collect::<Vec<_>>().join(" ")
}

/// The trap of `@main(n)`, which every engine must give alike. The items start on line 2.
#[track_caller]
fn trap_of(items: &str, n: i64) -> Trap {
    let module = parse(items);
    if let Some(fail) = module.find("fail") {
        module.bind(fail, |_: i64| Err::<i64, _>(Trap::new(TrapKind::User(1)))).unwrap();
    }
    let [first, rest @ ..] = engines(&module).map(|code| {
        // SAFETY: the only raw operations are calls of functions of the module.
        let main = unsafe { code.get_unchecked(module.find("main").unwrap()) };
        main.unwrap().call([Const::I64(n)]).unwrap_err()
    });
    for trap in rest {
        assert_eq!((outline(&trap), trap.to_string()), (outline(&first), first.to_string()));
    }
    first
}

#[test]
fn inlined_functions_keep_their_frames() {
    let items = "fn @leaf(%n: i64) -> i64 {
            %q: i64 = udiv %n, %n
            return %q
        }
        fn @middle(%n: i64) -> i64 {
            %one: i64 = const 1
            %less: i64 = sub %n, %one
            %is_odd: bool = eq %n, %one
            branch %is_odd, odd, even
        odd:
            %a: i64 = call @leaf(%less)
            return %a
        even:
            %b: i64 = call @leaf(%n)
            return %b
        }
        fn @main(%n: i64) -> i64 {
            jump again(%n)
        again(%i: i64):
            %step: i64 = call @middle(%i)
            %next: i64 = sub %i, %step
            jump again(%next)
        }";
    assert_eq!(outline(&trap_of(items, 5)), "leaf:3 middle:12 main:21");
    let printed = "trap: division by zero, in `leaf` at test.idom:3:13
    called from `middle` at test.idom:15:13
    called from `main` at test.idom:21:13";
    assert_eq!(trap_of(items, 0).to_string(), printed);
}

#[test]
fn deep_recursion_keeps_the_innermost_frames_and_prints_fewer() {
    let items = "fn @main(%n: i64) -> i64 {
            %one: i64 = udiv %n, %n
            %less: i64 = sub %n, %one
            %rest: i64 = call @main(%less)
            %sum: i64 = add %rest, %n
            return %sum
        }";
    for (depth, kept) in [(0, 1), (1, 2), (7, 8), (255, 256), (1000, 256)] {
        let trap = trap_of(items, depth);
        assert_eq!(outline(&trap), format!("main:3{}", " main:5".repeat(kept - 1)));
        assert_eq!(trap.to_string().lines().count(), kept.min(17));
    }
    let module = parse(items);
    for code in engines(&module) {
        let trap = code.get(module.find("main").unwrap()).unwrap().call([-1_i64]).unwrap_err();
        assert_eq!((trap.kind(), trap.frames().len()), (TrapKind::StackOverflow, 256));
    }
}

#[test]
fn a_function_that_may_have_given_up_its_frame_is_left_out() {
    let items = "import @fail(i64) -> i64
        fn @leaf(%n: i64) -> i64 {
            %q: i64 = udiv %n, %n
            return %q
        }
        fn @count_down(%n: i64) -> i64 {
            %one: i64 = call @leaf(%n)
            %less: i64 = sub %n, %one
            %rest: i64 = call @count_down(%less)
            return %rest
        }
        fn @pick(%n: i64) -> i64 {
            switch %n, counted, [0] => inlined, [1] => imported
        inlined:
            tail_call @leaf(%n)
        imported:
            tail_call @fail(%n)
        counted:
            tail_call @count_down(%n)
        }
        fn @main(%n: i64) -> i64 {
            jump again
        again:
            %r: i64 = call @pick(%n)
            jump again
        }";
    let outlines = [0, 1, 200].map(|n| outline(&trap_of(items, n)));
    assert_eq!(outlines, ["leaf:4 main:25", "pick:18 main:25", "leaf:4 count_down:8 main:25"]);
}

#[test]
fn an_import_has_a_frame_only_if_it_was_called_by_its_address() {
    let items = "import @fail(i64) -> i64
        fn @main(%n: i64) -> i64 {
            switch %n, direct, [1] => indirect
        direct:
            %a: i64 = call @fail(%n)
            return %a
        indirect:
            %address: ptr = func_address @fail
            %b: i64 = call_indirect %address(%n) as (i64) -> i64
            return %b
        }";
    assert_eq!([0, 1].map(|n| outline(&trap_of(items, n))), ["main:6", "fail:2 main:10"]);
}

/// Each function passes another number of arguments on the stack than it was given.
#[test]
fn the_walk_passes_frames_of_every_shape() {
    let counts = [1, 9, 30, 7, 2, 12, 40, 1];
    for tail_calls in 0..1 << (counts.len() - 1) {
        let (mut items, mut expected) = (String::new(), Vec::new());
        for (at, count) in counts.into_iter().enumerate() {
            let name = if at == 0 { "main".to_owned() } else { format!("f{at}") };
            let params = Vec::from_iter((0..count).map(|n| format!("%p{n}: i64"))).join(", ");
            let array = if at % 3 == 1 { "%a: slice mut i8 = array 5000" } else { "// no array" };
            let args = counts.get(at + 1).map(|&count| vec!["%p0"; count].join(", "));
            let body = match args {
                Some(args) if tail_calls >> at & 1 == 1 => {
                    format!("tail_call @f{}({args})\n\n", at + 1)
                }
                Some(args) => {
                    format!("%r: i64 = call @f{}({args})\n%s: i64 = add %r, %p0\nreturn %s", at + 1)
                }
                None => "trap overflow\n\n".to_owned(),
            };
            items += &format!("fn @{name}({params}) -> i64 {{\n{array}\n{body}\n}}\n");
            expected.extend((!body.starts_with("tail")).then(|| format!("{name}:{}", 4 + 6 * at)));
        }
        expected.reverse();
        assert_eq!(outline(&trap_of(&items, 0)), expected.join(" "));
    }
}

#[test]
fn frames_go_on_through_other_modules_and_through_rust() -> Outcome {
    for (outer, inner) in engine_pairs() {
        let module = Module::new();
        let divide = define!(module, {
            fn divide(x: i64) -> i64 {
                100 / x
            }
        })?;
        let (earlier, table) = (after(&inner(&module)?.get(divide)?, outer)?, Table::new(1)?);
        let module = Module::new();
        let again = module.import("again", move |x: i64| earlier.call(x));
        let entry = define!(module, {
            fn entry(x: i64) -> i64 {
                again(x) + 1
            }
        })?;
        table.set(0, &inner(&module)?.get(entry)?)?;
        let module = Module::new();
        let (table, hook) = (
            module.import_table("table", &table),
            module.replaceable("hook", module.import("first", |x: i64| x))?,
        );
        let (indexed, main) = define!(module, {
            fn indexed(x: i64) -> i64 {
                table(0, x) + 1
            }
            fn main(x: i64) -> i64 {
                hook(x) + 1
            }
        })?;
        let code = outer(&module)?;
        code.replace(hook, &inner(&module)?.get(indexed)?)?;
        let trap = code.get(main)?.call(0).unwrap_err();
        let names: Vec<_> = trap.frames().map(idom::Frame::function).collect();
        assert_eq!(names, ["divide", "next", "entry", "indexed", "main"]);
    }
    Ok(())
}

#[test]
fn a_literal_message_is_kept() -> Outcome {
    let f = jit!(|x: u8| {
        assert!(x != 0, "x is zero");
        assert_ne!(x, 1, "a {{set}} of größe");
        assert_eq!(x & 128, 0, "{x} is {}", "large");
        assert!(x != 2);
        match x {
            3 => panic!("three"),
            4 => unreachable!("four"),
            5 => trap!(TrapKind::User(5), "five"),
            _ => panic!(),
        }
    })?;
    let messages = [0, 1, 128, 2, 3, 4, 5, 6].map(|x| f.call(x).unwrap_err());
    let expected = ["x is zero", "a {set} of größe", "{x} is {}", "", "three", "four", "five", ""];
    assert_eq!(messages.each_ref().map(|trap| trap.message().unwrap_or("")), expected);
    assert!(messages[0].to_string().starts_with("trap: assertion failed: x is zero, in `jit` at "));
    Ok(())
}

#[test]
fn checks_at_one_location_keep_their_messages_through_text_and_inlining() -> Outcome {
    let (module, awkward) = (Module::new(), crate::support::AWKWARD);
    let check = module.declare::<u8, ()>("check");
    module.define(check, |b, x, _| {
        for (value, message) in [(0, "zero"), (1, awkward)] {
            b.trap_if_with_message(b.eq(x, value), TrapKind::Assertion, message);
        }
        b.trap_with_message(TrapKind::Assertion, "")
    })?;
    let caller = define!(module, {
        fn caller(x: u8) {
            check(x)
        }
    })?;
    idom::passes::inline(&module, caller, |_, _, _| true)?;
    module.edit(caller, |e| {
        let body = e.original();
        let mut insts = body.blocks().flat_map(|block| body.insts(block));
        let first =
            e.inst_ref(insts.find(|&inst| body.trap_message(inst) == Some("zero")).unwrap())?;
        e.clone_to(first, idom::edit::At::Before(first), Default::default()).map(drop)
    })?;
    let parsed = Module::parse(&module.to_string(), "again.idom")?;
    assert_eq!(parsed.to_string(), module.to_string());
    for module in [module, parsed] {
        for code in engines(&module) {
            let caller = code.get(module.find("caller").unwrap())?;
            let traps = [0_u8, 1, 2].map(|x| caller.call([x]).unwrap_err());
            assert_eq!(traps.each_ref().map(Trap::message), ["zero", awkward, ""].map(Some));
        }
    }
    Ok(())
}
