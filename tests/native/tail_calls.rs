//! Tail calls pass every argument and result between any two signatures, in constant stack.

use crate::generate::dice::Dice;
use crate::generate::engines::Engine;
use crate::generate::operations::{argument, constant, vector};
use crate::generate::seeds::check_seeds;
use crate::harness::{Value, handles, number, on_stack_of, sample};
use idom::{
    Block, CSignature, CType, Compiled, Const, Func, Interpreter, Location, Module, Op, Signature,
    Table, Trap, TrapKind, Ty,
};
use std::sync::{Arc, Mutex};

/// It has room for a few thousand frames at most.
const SMALL_STACK: usize = 256 << 10;

fn tail_call<'f>(b: Block<'f, '_>, callee: Func, args: &[Value<'f>], is_indirect: bool) {
    if is_indirect {
        let (signature, address) = (b.module().signature(callee).unwrap(), b.func_address(callee));
        b.tail_call_indirect_dyn(&signature, address.into_dyn(), args);
    } else {
        b.tail_call(callee, args);
    }
}

/// A function that takes `types` and returns them.
fn echo(module: &Module, types: &[Ty]) -> Func {
    let func = module.declare_dyn("echo", Signature::new(types, types));
    // The branch keeps it from being inlined.
    let sealed = module.define(func, |mut b, x, ret| {
        b.jump_if(b.value(true), ret, &x);
        b.trap(TrapKind::Unreachable);
    });
    sealed.unwrap();
    func
}

/// A function that calls `callee` twice, and gives both lists of results and then its own arguments.
/// Those lie in its frame during the calls, so it fails unless each restores the stack pointer.
fn twice(module: &Module, callee: Func, kept: &[Ty]) -> Func {
    let inner = module.signature(callee).unwrap();
    let params = [inner.params(), kept].concat();
    let results = [inner.results(), inner.results(), &params].concat();
    let func = module.declare_dyn("twice", Signature::new(&params, &results));
    let sealed = module.define(func, |b, x, ret| {
        let [first, second] = [(); 2].map(|()| b.call(callee, &x[..inner.params().len()]));
        b.jump(ret, [first, second, x].concat());
    });
    sealed.unwrap();
    func
}

fn numbers(ty: Ty, range: std::ops::RangeInclusive<i32>) -> Vec<Const> {
    range.map(|n| number(ty, n.into())).collect()
}

#[test]
fn a_function_with_no_parameters_tail_calls_one_with_many() {
    // A frame of 600 words is probed, and one of 9,000 is more than a `ret` can pop.
    let shapes = [(Ty::I64, 10), (Ty::F64, 10), (Ty::I8, 7), (Ty::I64, 600), (Ty::I32, 9000)];
    for ((ty, count), is_indirect) in shapes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (module, all, kept) = (Module::new(), numbers(ty, 1..=count), numbers(Ty::I64, 1..=9));
        let (types, given) = (vec![ty; all.len()], all.len().min(10));
        let last = module.declare_dyn("last", Signature::new(&types, &types[..given]));
        let sealed = module.define(last, |mut b, x, ret| {
            b.jump_if(b.value(true), ret, [&x[..1], &x[x.len() + 1 - given..]].concat());
            b.trap(TrapKind::Unreachable);
        });
        sealed.unwrap();
        let first = module.declare_dyn("first", Signature::new(&[], &types[..given]));
        let sealed = module.define(first, |b, _, _| {
            let args = Vec::from_iter(all.iter().map(|&it| b.constant(it)));
            tail_call(b, last, &args, is_indirect);
        });
        sealed.unwrap();
        let func = twice(&module, first, &[Ty::I64; 9]);
        let results = [&all[..1], &all[all.len() + 1 - given..]].concat();
        let engines = if count > 10 { &[Engine::Native][..] } else { &Engine::EVERY_SETTING };
        for function in handles(engines, &module, func) {
            let found = function.call(kept.iter().copied()).unwrap();
            assert_eq!(found, [&results[..], &results, &kept].concat(), "{count} of {ty}");
        }
    }
}

/// Two functions that count down, and rotate their other ten arguments right for each other.
fn rotate_between_two(engines: &[Engine], ty: Ty, calls: i32) {
    let (module, types) = (Module::new(), [ty; 10]);
    let signature = Signature::new(&[&[Ty::I32], &types[..]].concat(), &types);
    let pair = ["ping", "pong"].map(|name| module.declare_dyn(name, signature.clone()));
    for (func, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
        let sealed = module.define(func, |mut b, x, ret| {
            b.jump_if(b.eq(x[0], b.lit(0)), ret, &x[1..]);
            let args = [&[b.sub(x[0], b.lit(1)), x[10]], &x[1..10]].concat();
            b.tail_call(other, args);
        });
        sealed.unwrap();
    }
    for function in handles(engines, &module, pair[0]) {
        let args = [vec![Const::I32(calls)], numbers(ty, 1..=10)].concat();
        let found = on_stack_of(SMALL_STACK, || function.call(args).unwrap());
        assert_eq!(found, [numbers(ty, 10..=10), numbers(ty, 1..=9)].concat());
    }
}

#[test]
fn two_functions_rotate_their_arguments_a_million_times() {
    for ty in [Ty::I64, Ty::F64] {
        rotate_between_two(&Engine::EVERY_NATIVE, ty, 1_000_001);
    }
}

#[test]
fn the_interpreter_makes_more_tail_calls_than_it_has_frames() {
    rotate_between_two(&[Engine::Interpreter], Ty::I64, 250_011);
}

/// A chain of functions of any signatures. Each tells a log all that it got, or returns early, or
/// does neither, and then passes on a mix of its own arguments and constants.
fn check_random_chain(bytes: &[u8]) {
    let (dice, module) = (&mut Dice::new(bytes), Module::new());
    let palette = Vec::from_iter((0..dice.range(1..=5)).map(|_| dice.plain_ty()));
    let types =
        |dice: &mut Dice| Vec::from_iter((0..dice.count(10, 22)).map(|_| dice.pick(&palette)));
    let results = types(dice);
    let lists = Vec::from_iter((0..dice.range(2..=4)).map(|_| types(dice)));
    let declare = |list: &Vec<Ty>| {
        module.declare_dyn("link", Signature::new(&[&[Ty::I32], &list[..]].concat(), &results))
    };
    let (funcs, log) =
        (Vec::from_iter(lists.iter().map(declare)), Arc::new(Mutex::new(Vec::new())));
    for (&func, list) in funcs.iter().zip(&lists) {
        let sink = log.clone();
        let note = move |args: &[Const]| {
            sink.lock().unwrap().extend_from_slice(args);
            Ok(Vec::new())
        };
        let note = module.import_dyn("note", Signature::new(list, &[]), note).unwrap();
        let sealed = module.define_graph(func, |graph, mut b, x, ret| {
            let (count, own) = (x[0], &x[1..]);
            let pick = |dice: &mut Dice, wanted: &[Ty]| {
                let choose = |(at, &ty): (usize, &Ty)| {
                    let fitting = Vec::from_iter((0..own.len()).filter(|&at| own[at].ty() == ty));
                    match dice.below(4) {
                        0 if fitting.contains(&at) => Ok(at),
                        1..=3 if !fitting.is_empty() => Ok(dice.pick(&fitting)),
                        _ => Err(sample(ty, dice.below(256) as u64)),
                    }
                };
                Vec::from_iter(wanted.iter().enumerate().map(choose))
            };
            let make = |b: &_, choices: Vec<Result<usize, Vec<Const>>>| {
                let value = |choice: Result<usize, Vec<Const>>| {
                    choice.map_or_else(|lanes| constant(b, &lanes), |at| own[at])
                };
                Vec::from_iter(choices.into_iter().map(value))
            };
            if dice.one_in(3) {
                b.call(note, own);
            }
            let returned = make(&b, pick(dice, &results));
            b.jump_if(b.eq(count, b.lit(0)), ret, returned);
            let fewer = b.sub(count, b.lit(1));
            let [(even, to_even, _), (odd, to_odd, _)] = [(); 2].map(|()| graph.block(&[]));
            let is_even = b.eq(b.and(count, b.lit(1)), b.lit(0));
            b.branch(is_even, (even, []), (odd, []));
            for b in [to_even, to_odd] {
                if dice.one_in(2) {
                    b.call(note, own);
                }
                let next = dice.below(funcs.len());
                let args = [vec![fewer], make(&b, pick(dice, &lists[next]))].concat();
                tail_call(b, funcs[next], &args, dice.one_in(3));
            }
        });
        sealed.unwrap();
    }
    let func = twice(&module, funcs[0], &[Ty::I64; 8]);
    let mut args = vec![vec![Const::I32(dice.range(1..=9) as i32)]];
    args.extend(lists[0].iter().chain(&[Ty::I64; 8]).zip(0..).map(|(&ty, seed)| sample(ty, seed)));
    let run = |function: &Compiled| {
        let results = function.call(args.iter().map(|lanes| argument(lanes))).unwrap();
        (results, std::mem::take(&mut *log.lock().unwrap()))
    };
    let outcomes = Vec::from_iter(handles(&Engine::EVERY_SETTING, &module, func).iter().map(run));
    for (found, engine) in outcomes.iter().zip(Engine::EVERY_SETTING) {
        assert!(
            *found == outcomes[0],
            "{module}\n{engine:?} gives {found:?}\nnot {:?}",
            outcomes[0]
        );
    }
}

#[test]
fn random_signatures_of_every_type_tail_call_each_other() {
    check_seeds(40, 2000, check_random_chain);
}

#[test]
#[ignore = "needs a minute"]
fn so_do_a_thousand_more() {
    check_seeds(1000, 2000, check_random_chain);
}

#[test]
fn a_chain_that_passes_ever_more_overflows_the_stack_with_a_trap() {
    // No function adds as much as a frame that needs a check of its own.
    let (module, ty) = (Module::new(), vector(Ty::I64, 64));
    let declare = |count| module.declare_dyn("f", Signature::new(&vec![ty; count], &[]));
    let funcs = Vec::from_iter((0..100).map(declare));
    for (index, &func) in funcs.iter().enumerate() {
        let sealed = module.define(func, |b, _, ret| match funcs.get(index + 1) {
            Some(&next) => {
                let zeros = b.convert(Op::Splat, b.int(Ty::I64, 0), ty);
                b.tail_call(next, vec![zeros; index + 1]);
            }
            None => b.jump(ret, []),
        });
        sealed.unwrap();
    }
    // `descend` recurses until `depth` is 0, and starts the chain there.
    let reached = Arc::new(Mutex::new(0));
    let sink = reached.clone();
    let count = module.import("count", move || *sink.lock().unwrap() += 1);
    let descend = module.declare::<i32, i32>("descend");
    let sealed = module.define(descend, |mut b, depth, ret| {
        b.call(count, ());
        let (mut guard, join) = b.if_::<()>(b.eq(depth, 0));
        let bottom = guard.then();
        bottom.call(funcs[0], []);
        bottom.jump(ret, 0);
        guard.else_().jump(join, ());
        guard.end();
        let below = b.call(descend, b.sub(depth, 1));
        let levels = b.add(below, 1);
        b.jump(ret, levels);
    });
    sealed.unwrap();
    let function = idom::compile(&module).unwrap().get(descend).unwrap();
    on_stack_of(SMALL_STACK, || {
        assert_eq!(function.call(0).unwrap(), 0);
        assert_eq!(function.call(-1).unwrap_err().function(), Some("descend"));
        let most = *reached.lock().unwrap();
        let trap = function.call(most - 50).unwrap_err();
        assert_eq!((trap.kind(), trap.function()), (TrapKind::StackOverflow, Some("f")));
    });
}

/// `spin(n, ..)` charges 3 and calls itself through `wide`, and at 0 divides by zero on line 7.
fn spinner(module: &Module) -> Func<u32, u32> {
    let spin = module.declare::<u32, u32>("spin");
    let wide = module.declare::<(u32, u64, u64, u64, u64, u64, u64, u64, u64), u32>("wide");
    let sealed = module.define(spin, |b, n, _| {
        b.set_location(Location::new("spin", 3, 1));
        b.charge(3);
        b.tail_call(wide, (n, 1, 2, 3, 4, 5, 6, 7, 8));
    });
    sealed.unwrap();
    let sealed = module.define(wide, |b, (n, ..), _| {
        b.set_location(Location::new("wide", 7, 1));
        let fewer = b.sub(n, b.div(n, n));
        b.tail_call(spin, fewer);
    });
    sealed.unwrap();
    spin
}

fn place(trap: &Trap) -> (TrapKind, &str, u32) {
    (trap.kind(), trap.function().unwrap(), trap.location().unwrap().line())
}

#[test]
fn traps_and_fuel_pass_through_tail_calls() {
    let module = Module::new();
    for function in handles(&Engine::EVERY_SETTING, &module, spinner(&module)) {
        let mut fuel = 1000;
        let trap = function.call_with_fuel(&mut fuel, 100).unwrap_err();
        assert_eq!((place(&trap), fuel), ((TrapKind::DivisionByZero, "wide", 7), 1000 - 3 * 101));
        let trap = function.call_with_fuel(&mut fuel, 1000).unwrap_err();
        assert_eq!((place(&trap), fuel), ((TrapKind::OutOfFuel, "spin", 3), 0));
    }
}

#[test]
fn a_function_that_tail_calls_itself_never_overflows() {
    // An array or a promise keeps a function's ordinary calls of itself from becoming a loop.
    for (has_array, has_promise) in [(false, false), (true, false), (false, true)] {
        let module = Module::new();
        let sum = module.declare::<(*const u64, u64, u64), u64>("sum");
        let sealed = module.define(sum, |mut b, (step, n, mut total), ret| {
            b.jump_if(b.eq(n, 0), ret, total);
            if has_array {
                // It is zeroed for each call.
                let cell = b.element(b.array::<u64>(2), b.cast::<usize, _>(b.and(n, 1)));
                total = b.add(total, b.read(cell));
                b.write(cell, 1000);
            }
            let flags = idom::MemFlags::new();
            let by: idom::Value<u64> =
                b.load_at(step, 0, if has_promise { flags.read_only() } else { flags });
            let args = (step, b.sub(n, 1), b.add(total, by));
            b.tail_call(sum, args);
        });
        sealed.unwrap();
        for (function, engine) in
            handles(&Engine::EVERY_SETTING, &module, sum).iter().zip(Engine::EVERY_SETTING)
        {
            let n = if Engine::EVERY_NATIVE.contains(&engine) { 10_000_000 } else { 1000 };
            assert_eq!(on_stack_of(SMALL_STACK, || function.call(&2, n, 0).unwrap()), 2 * n);
        }
    }
}

#[test]
fn an_inlined_callee_keeps_its_tail_calls_in_constant_stack() {
    let module = Module::new();
    let [hop, skip, main] = ["hop", "skip", "main"].map(|name| module.declare::<u32, u32>(name));
    for (func, other, result) in [(hop, skip, 10), (skip, hop, 1)] {
        let sealed = module.define(func, |mut b, n, ret| {
            b.jump_if(b.eq(n, 0), ret, result);
            let fewer = b.sub(n, 1);
            b.tail_call(other, fewer);
        });
        sealed.unwrap();
    }
    let sealed = module.define_graph(main, |graph, b, n, ret| {
        let (again, mut body, x) = graph.block(&[Ty::I32; 2]);
        let zero = b.int(Ty::I32, 0);
        b.jump(again, [zero, zero]);
        let total = body.add(x[1].typed::<u32>().unwrap(), {
            body.call(hop, body.add(n, x[0].typed::<u32>().unwrap()))
        });
        body.jump_if(body.eq(x[0], body.lit(2)), ret, total);
        let next = [body.add(x[0], body.lit(1)), total.into_dyn()];
        body.jump(again, next);
    });
    sealed.unwrap();
    let remarks = idom::Compiler::new().remarks(&module).unwrap();
    assert!(remarks.iter().any(|remark| remark.kind() == idom::RemarkKind::Inlined));
    for (function, engine) in
        handles(&Engine::EVERY_SETTING, &module, main).iter().zip(Engine::EVERY_SETTING)
    {
        let n = if Engine::EVERY_NATIVE.contains(&engine) { 1_000_000 } else { 100 };
        assert_eq!(on_stack_of(SMALL_STACK, || function.call(n).unwrap()), 21);
    }
}

#[test]
fn an_import_gets_an_ordinary_call_and_is_blamed_as_in_one() {
    let (module, types) = (Module::new(), [Ty::I64; 9]);
    let reverse = |args: &[Const]| match args[0] {
        Const::I64(0) => Err(Trap::host("zero")),
        _ => Ok(args.iter().rev().copied().collect()),
    };
    let host = module.import_dyn("host", Signature::new(&types, &types), reverse).unwrap();
    for (is_indirect, blamed) in [(false, "f"), (true, "host")] {
        let func = module.declare_dyn("f", Signature::new(&types[..8], &types));
        let sealed =
            module.define(func, |b, x, _| tail_call(b, host, &[&x, &x[..1]].concat(), is_indirect));
        sealed.unwrap();
        for function in handles(&Engine::EVERY_SETTING, &module, func) {
            let expected = [1, 8, 7, 6, 5, 4, 3, 2, 1].map(Const::I64);
            assert_eq!(function.call(numbers(Ty::I64, 1..=8)).unwrap(), expected);
            let trap = function.call(numbers(Ty::I64, 0..=7)).unwrap_err();
            assert_eq!((trap.kind(), trap.function()), (TrapKind::Host, Some(blamed)));
        }
    }
}

#[test]
fn c_calls_a_function_that_tail_calls_c() {
    type Eight = extern "C" fn(i64, i64, i64, i64, i64, i64, i64, i64) -> i64;
    extern "C" fn digits(a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: i64, h: i64) -> i64 {
        [a, b, c, d, e, f, g, h].into_iter().fold(0, |all, digit| 10 * all + digit)
    }
    let (module, word) = (Module::new(), CType::Scalar(Ty::I64));
    let signature = CSignature::new(&[word; 8], Some(word));
    let import = module.import_c_at("digits", signature.clone(), digits as Eight as _);
    let [inner, outer] = [(); 2].map(|()| module.declare_dyn("f", signature.operands().clone()));
    let through = module.export_c("inner", signature.clone(), inner).unwrap();
    for (func, callee) in [(inner, import), (outer, through)] {
        module.define(func, |b, x, _| b.tail_call(callee, [&x[1..], &x[..1]].concat())).unwrap();
    }
    let export = module.export_c("outer", signature, outer).unwrap();
    for engine in Engine::EVERY_NATIVE {
        let code = engine.load(&module);
        // SAFETY: the export has this signature, and its code lives for the call.
        let function: Eight = unsafe { std::mem::transmute(code.export_address(export).unwrap()) };
        assert_eq!(function(1, 2, 3, 4, 5, 6, 7, 8), 34_567_812);
    }
}

#[test]
fn modules_on_any_two_engines_tail_call_each_other() {
    let (first, types) = (Module::new(), [Ty::I64; 9]);
    for callee in handles(&Engine::ALL, &first, echo(&first, &types)) {
        for is_indirect in [false, true] {
            let second = Module::new();
            let earlier = second.import_compiled("earlier", &callee);
            let func = second.declare_dyn("f", Signature::new(&types[..1], &types));
            second.define(func, |b, x, _| tail_call(b, earlier, &[x[0]; 9], is_indirect)).unwrap();
            for function in handles(&Engine::ALL, &second, twice(&second, func, &[])) {
                assert_eq!(function.call([7i64]).unwrap(), [Const::I64(7); 19]);
            }
        }
    }
}

type Link = Compiled<(&'static [u64], u64), u64>;

/// A chain of modules, each of which charges 1 and adds its own data item to the sum that it passes on.
fn chain_of_modules(length: u64, load: impl Fn(&Module) -> idom::Code) -> Link {
    let mut latest: Option<Link> = None;
    for number in 1..=length {
        let module = Module::new();
        let (func, item) = (module.declare("link"), module.data("own", &[number]).unwrap());
        let next = latest.as_ref().map(|it| module.import_compiled("next", it));
        let sealed = module.define(func, |b, (given, sum): (_, idom::Value<u64>), ret| {
            b.charge(1);
            let (sum, own) = (b.add(sum, b.index(given, 0)), b.data(item));
            match next {
                None => b.jump(ret, sum),
                Some(next) if number % 2 == 0 => b.tail_call(next, (own, sum)),
                Some(next) => {
                    let address = b.func_address(next);
                    b.tail_call_indirect(address, (own, sum));
                }
            }
        });
        sealed.unwrap();
        // SAFETY: the only raw operation is a call with the callee's own signature.
        latest = Some(unsafe { load(&module).get_unchecked(func) }.unwrap());
    }
    latest.unwrap()
}

#[test]
fn a_chain_of_modules_runs_in_constant_stack() {
    const LENGTH: u64 = 3000;
    for engine in [Engine::Interpreter, Engine::Native] {
        let (function, mut fuel) = (chain_of_modules(LENGTH, |module| engine.load(module)), LENGTH);
        let sum = on_stack_of(96 << 10, || function.call_with_fuel(&mut fuel, &[1], 0).unwrap());
        assert_eq!((sum, fuel), (LENGTH * (LENGTH + 1) / 2, 0), "{engine:?}");
    }
}

#[test]
fn the_step_limit_covers_a_whole_chain_of_modules() {
    let load = |module: &Module| Interpreter::new().step_limit(100).interpret(module).unwrap();
    assert_eq!(chain_of_modules(3, load).call(&[1], 0).unwrap(), 6);
    assert_eq!(chain_of_modules(30, load).call(&[1], 0).unwrap_err().kind(), TrapKind::StepLimit);
}

/// The module for entry `index` of a ring of three. It counts down, and passes the next entry eight
/// words, of which the last is the sum of the indices so far.
fn ring_entry(table: &Table, index: usize, engine: Engine) -> Compiled {
    let module = Module::new();
    let (ring, func) = (
        module.import_table("ring", table),
        module.declare_dyn("entry", table.signature().clone()),
    );
    let sealed = module.define(func, |mut b, x, ret| {
        b.jump_if(b.eq(x[0], b.lit(0)), ret, [x[7]]);
        let (next, sum) =
            (b.int(Ty::I64, (index as i64 + 1) % 3), b.add(x[7], b.lit(index as i128)));
        let args = [&[next, b.sub(x[0], b.lit(1))], &x[1..7], &[sum]].concat();
        b.tail_call(ring, args);
    });
    sealed.unwrap();
    engine.load(&module).get(func).unwrap()
}

#[test]
fn entries_of_a_table_tail_call_each_other_in_constant_stack() {
    for engine in Engine::ALL {
        let fill = move |table: &Table, index| Ok(ring_entry(table, index, engine));
        let signature = Signature::new(&[Ty::I64; 8], &[Ty::I64]);
        let table = Table::with_fallback_dyn(3, signature, fill).unwrap();
        let first = ring_entry(&table, 0, engine);
        let calls: i64 = if engine == Engine::Interpreter { 9000 } else { 3_000_000 };
        let sum =
            on_stack_of(2 * SMALL_STACK, || first.call([calls, 0, 0, 0, 0, 0, 0, 0]).unwrap());
        assert_eq!(sum, [Const::I64(calls)], "{engine:?}");
        table.clear();
    }
}

#[test]
fn a_tail_call_of_a_bad_entry_traps_at_that_call() {
    for engine in Engine::ALL {
        for (len, kind) in [(1, TrapKind::OutOfBounds), (3, TrapKind::EmptyEntry)] {
            let table = Table::new_dyn(len, Signature::new(&[Ty::I64; 8], &[Ty::I64])).unwrap();
            let trap = ring_entry(&table, 0, engine).call([1i64; 8]).unwrap_err();
            assert_eq!((trap.kind(), trap.function()), (kind, Some("entry")), "{engine:?}");
        }
    }
}

#[test]
fn data_outlives_the_tail_call_that_passes_it_even_if_its_module_leaves_the_table() {
    for engine in [Engine::Interpreter, Engine::Native] {
        let (table, token) = (Table::<&[u8], u8>::new(2).unwrap(), Arc::new(()));
        let (seen, removing) = (Arc::downgrade(&token), table.clone());
        let forward = |index: usize, module: Module| {
            let (through, func) = (module.import_table("table", &table), module.declare("forward"));
            let own = module.data("own", &[index as u8 + 6]).unwrap();
            let sealed = module.define(func, |b, _: idom::Value<&[u8]>, _| {
                let args = (index, b.data(own));
                b.tail_call(through, args);
            });
            sealed.unwrap();
            engine.load(&module).get::<_, u8>(func).unwrap()
        };
        let lender = Module::new();
        lender.import("held", move || drop(token.clone()));
        table.set(0, &forward(1, lender)).unwrap();

        let last = Module::new();
        let remove = last.import("remove", move || {
            removing.remove(0);
            assert_eq!(seen.strong_count(), 1);
        });
        let read = last.declare::<&[u8], u8>("read");
        let sealed = last.define(read, |b, bytes, ret| {
            b.call(remove, ());
            let byte = b.index(bytes, 0);
            b.jump(ret, byte);
        });
        sealed.unwrap();
        table.set(1, &engine.load(&last).get(read).unwrap()).unwrap();
        assert_eq!(forward(0, Module::new()).call(&[]).unwrap(), 7, "{engine:?}");
        table.clear();
    }
}
