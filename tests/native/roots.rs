//! Roots under a collector that moves every object and spoils the old copies.

use crate::generate::engines::Engine;
use idom::edit::At;
use idom::{Cold, Compiled, ErrorKind, Func, Module, Op, Pure, Roots, Table, Trap, Ty, WithRoots};
use std::sync::{Arc, Mutex};

const SPOILED: i64 = -1;

/// An object is a number, and its address is its index.
#[derive(idom::Element)]
#[repr(C)]
struct Heap {
    #[idom(opaque)]
    objects: Vec<i64>,
    /// The objects that each collection found, in the order of their roots.
    #[idom(opaque)]
    found: Vec<Vec<i64>>,
}

fn heap() -> Heap {
    Heap { objects: vec![SPOILED], found: Vec::new() }
}

fn collect(roots: Roots<'_>, heap: &mut Heap) {
    let old = heap.objects.clone();
    heap.objects.fill(SPOILED);
    roots.visit(|root| {
        heap.objects.push(old[*root as usize]);
        *root = heap.objects.len() as u64 - 1;
    });
    heap.found.push(heap.objects[old.len()..].to_vec());
}

fn place(heap: &mut Heap, number: i64) -> u64 {
    heap.objects.push(number);
    heap.objects.len() as u64 - 1
}

fn allocate(roots: Roots<'_>, heap: &mut Heap, number: i64) -> u64 {
    collect(roots, heap);
    place(heap, number)
}

fn read(heap: &Heap, object: u64) -> i64 {
    heap.objects[object as usize]
}

type Params<'a> = (&'a mut Heap, i64);
type Main<'a> = Func<Params<'a>, i64>;

/// Gives the result and what the collections found, on which all engines must agree.
#[track_caller]
fn run(module: &Module, main: Main<'_>, arg: i64) -> (i64, Vec<Vec<i64>>) {
    let outcomes = Engine::ALL.into_iter().chain(Engine::TRANSFORMED).map(|engine| {
        let mut heap = heap();
        (engine.load(module).get(main).unwrap().call(&mut heap, arg).unwrap(), heap.found)
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes[0].clone()
}

#[test]
fn a_root_that_is_read_only_at_the_top_of_a_loop_has_its_own_slot() {
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, trips: i64) -> i64 {
            #[root]
            let mut early = allocate(heap, 1000);
            let mut sum = 0;
            for trip in 0..trips {
                sum += read(heap, early);
                #[root]
                let mut late: u64 = allocate(heap, trip);
                collect(heap);
                sum += read(heap, late);
            }
            sum
        }
    });
    let (sum, found) = run(&module, main.unwrap(), 3);
    assert_eq!(sum, 3003);
    let later = [[0, 1000], [0, 1000], [1, 1000], [1, 1000], [2, 1000]];
    assert_eq!(found[..2], [vec![], vec![1000]]);
    assert_eq!(found[2..], later);
}

#[test]
fn a_root_is_right_after_a_collection_on_a_cold_path() {
    let (module, rarely) = (Module::new(), Cold(WithRoots(collect)));
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, trips: i64) -> i64 {
            #[root]
            let mut total = place(heap, 0);
            #[root]
            let mut step = place(heap, 10);
            #[root]
            let mut _unread = place(heap, 7);
            for trip in 0..trips {
                if trip % 3 == 1 {
                    rarely(heap);
                }
                total = place(heap, read(heap, total) + read(heap, step));
            }
            read(heap, total)
        }
    });
    assert_eq!(run(&module, main.unwrap(), 6), (60, vec![vec![7, 10, 10], vec![7, 10, 40]]));
}

#[test]
fn a_value_that_was_read_before_a_collection_is_not_updated() {
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, number: i64) -> i64 {
            #[root]
            let mut object = place(heap, number);
            let copy = object;
            collect(heap);
            read(heap, object) * read(heap, copy)
        }
    });
    assert_eq!(run(&module, main.unwrap(), 5).0, 5 * SPOILED);
}

#[test]
fn a_root_that_was_never_set_hides_what_earlier_frames_left() {
    let module = Module::new();
    let (_, main) = idom::define!(module, {
        fn maybe(heap: &mut Heap, number: i64) {
            if number != 0 {
                #[root]
                let mut _object = place(heap, number);
                collect(heap);
            }
            collect(heap);
        }
        fn main(heap: &mut Heap, number: i64) -> i64 {
            for trip in 0..4 {
                maybe(heap, number * (trip % 2));
            }
            0
        }
    })
    .unwrap();
    let once = [vec![], vec![9], vec![9]];
    assert_eq!(run(&module, main, 9).1, [once.clone(), once].concat());
}

#[test]
fn each_frame_of_a_recursion_keeps_its_roots() {
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, depth: i64) -> i64 {
            #[root]
            let mut own = place(heap, depth);
            if depth == 0 {
                collect(heap);
                return read(heap, own);
            }
            main(heap, depth - 1)
        }
    });
    assert_eq!(run(&module, main.unwrap(), 200).1, [Vec::from_iter(0..=200)]);
}

/// A function that ends in each kind of tail call, under one whose root stays.
fn tail_calls(module: &Module) -> [Main<'static>; 2] {
    fn last(roots: Roots<'_>, heap: &mut Heap) -> i64 {
        collect(roots, heap);
        0
    }
    let (chain, main) = idom::define!(module, {
        fn chain(heap: &mut Heap, left: i64) -> i64 {
            if left % 2 == 0 {
                #[root]
                let mut _own = place(heap, left);
            }
            collect(heap);
            if left == 0 {
                become last(heap);
            }
            become chain(heap, left - 1);
        }
        fn main(heap: &mut Heap, left: i64) -> i64 {
            #[root]
            let mut own = place(heap, 50);
            chain(heap, left);
            collect(heap);
            read(heap, own)
        }
    })
    .unwrap();
    [chain, main]
}

#[test]
fn a_tail_call_ends_the_roots_of_its_frame_even_when_it_is_inlined() {
    let module = Module::new();
    let [chain, main] = tail_calls(&module);
    let expected = (50, vec![vec![2, 50], vec![50], vec![0, 50], vec![50], vec![50]]);
    assert_eq!(run(&module, main, 2), expected);
    for (func, roots) in [(chain, 2), (main, 3)] {
        assert_eq!(idom::passes::inline(&module, func, |_, _, _| true).unwrap(), 1);
        assert_eq!(module.body(func).unwrap().root_count(), roots);
        assert_eq!(run(&module, main, 2), expected);
    }
}

/// Keeps `number` in a root while it calls what `next` declares, and adds it to the result.
fn link(
    engine: Engine,
    next: impl FnOnce(&Module) -> Main<'static>,
) -> Compiled<Params<'static>, i64> {
    let module = Module::new();
    let next = next(&module);
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, number: i64) -> i64 {
            #[root]
            let mut own = place(heap, number);
            let below = next(heap, number + 1);
            below + read(heap, own)
        }
    });
    engine.load(&module).get(main.unwrap()).unwrap()
}

#[test]
fn roots_are_found_across_modules_tables_and_replacements_of_either_engine() {
    fn innermost(roots: Roots<'_>, heap: &mut Heap, _: i64) -> i64 {
        collect(roots, heap);
        0
    }
    for choice in 0..32 {
        let engine = |bit: u32| [Engine::Interpreter, Engine::Native][choice >> bit & 1];
        let module = Module::new();
        let import = module.import("innermost", WithRoots(innermost));
        let bare = engine(0).load(&module).get(import).unwrap();
        let fourth = link(engine(1), |module| module.import_compiled("bare", &bare));

        let table = Table::with_fallback(1, move |_, _| Ok(fourth.clone())).unwrap();
        let third = link(engine(2), |module| {
            let entry = module.import_table("table", &table);
            let through = idom::define!(module, {
                fn through(heap: &mut Heap, number: i64) -> i64 {
                    become entry(0, heap, number);
                }
            });
            through.unwrap()
        });

        let module = Module::new();
        let slot =
            module.replaceable("slot", module.import("first", WithRoots(innermost))).unwrap();
        let second = idom::define!(module, {
            fn second(heap: &mut Heap, number: i64) -> i64 {
                #[root]
                let mut own = place(heap, number);
                slot(heap, number + 1) + read(heap, own)
            }
        });
        let code = engine(3).load(&module);
        code.replace(slot, &third).unwrap();
        let second = code.get(second.unwrap()).unwrap();

        let mut heap = heap();
        let first = link(engine(4), |module| module.import_compiled("second", &second));
        assert_eq!(first.call(&mut heap, 1).unwrap(), 10, "engines {choice:05b}");
        assert_eq!(heap.found, [[4, 3, 2, 1]], "engines {choice:05b}");
    }
}

#[test]
fn many_roots_are_found_beside_arrays_and_stack_arguments() {
    for count in [1, 63, 64, 65, 700] {
        let module = Module::new();
        let (collect, place) =
            (module.import("collect", WithRoots(collect)), module.import("place", place));
        let wide = idom::define!(module, {
            fn wide(heap: &mut Heap, a: i128, b: i128, c: i128, d: i128, e: i128, f: i128) -> i128 {
                #[root]
                let mut own = place(heap, -5);
                collect(heap);
                a + b + c + d + e + f + read(heap, own) as i128
            }
        });
        let (wide, main) = (wide.unwrap(), module.declare::<Params<'_>, i64>("main"));
        let defined = module.define(main, |mut b, (heap, first), ret| {
            let sum = b.var(0i64);
            idom::emit!(b, {
                let mut bytes = [1u8; 3];
                sum = bytes[first as usize] as i64;
            });
            let roots: Vec<_> = (0..count).map(|at| b.root(b.call(place, (heap, at)))).collect();
            idom::emit!(b, {
                sum += wide(heap, 1, 1, 1, 1, 1, 0) as i64;
                #[host]
                for root in roots {
                    sum += read(heap, root);
                }
            });
            b.jump(ret, sum)
        });
        defined.unwrap();
        let found = [-5].into_iter().chain((0..count).rev()).collect();
        assert_eq!(run(&module, main, 2), (1 + (0..count).sum::<i64>(), vec![found]));
    }
}

#[test]
fn an_edit_can_set_a_root_and_add_one() {
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(heap: &mut Heap, number: i64) -> i64 {
            #[root]
            let mut object = place(heap, number);
            collect(heap);
            read(heap, object)
        }
    });
    let main = main.unwrap();
    let edited = module.edit(main, |e| {
        let body = e.original();
        let mut insts = body.blocks().flat_map(|block| body.insts(block));
        let set = insts.find(|&inst| body.inst(inst).op() == Op::SetRoot).unwrap();
        assert_eq!(body.inst(set).root(), Some(0));
        let (old, place) = (e.roots()[0], At::After(e.inst_ref(set)?));
        e.at(place, |b| {
            let _second = b.root(old);
            b.set(old, b.int(Ty::I64, 0));
        })
    });
    edited.unwrap();
    assert_eq!(run(&module, main, 8), (SPOILED, vec![vec![8]]));
}

#[test]
fn text_keeps_roots_and_binds_a_collector() {
    let text = "idom 1

import unsafe @collect(i64)

fn @main(%first: ptr) -> ptr {
    root $object: ptr
entry:
    set_root $object, %first
    %by: i64 = const 16
    call @collect(%by)
    %moved: ptr = get_root $object
    return %moved
}
";
    let module = Module::parse(text, "roots.idom").unwrap();
    assert_eq!(module.to_string(), text);
    let shift = WithRoots(|roots: Roots<'_>, by: u64| roots.visit(|root| *root += by));
    module.bind(module.find("collect").unwrap(), shift).unwrap();
    let main = module.typed::<*const u8, *const u8>(module.find("main").unwrap()).unwrap();
    for handle in crate::harness::handles(&Engine::ALL, &module, main) {
        assert_eq!(handle.call(std::ptr::without_provenance(8)).unwrap().addr(), 24);
    }
}

#[test]
fn the_types_of_a_generic_import_are_inferred_with_or_without_roots() {
    fn plain<A, B>(first: A, _: B) -> A {
        first
    }
    fn rooted<A, B>(_: Roots<'_>, first: A, _: B) -> A {
        first
    }
    let _: Func<(u8, f32), u8> = Module::new().import("plain", plain);
    let _: Func<(u8, f32), u8> = Module::new().import("rooted", WithRoots(rooted));
    let _: Func<u8, u8> = Module::new().import("alone", std::convert::identity);
    let _: Func<i32, i64> = Module::new().import("widen", i64::from);
    let _: Func<i64, u8> =
        Module::new().import("fallible", |x: i64| x.try_into().map_err(Trap::host));
    let both = idom::jit!(|x: u8| -> u8 { plain(x, x) + rooted(x, x) });
    assert_eq!(both.unwrap().call(4).unwrap(), 8);
}

#[test]
fn an_import_that_takes_roots_cannot_be_pure() {
    let (module, count) = (Module::new(), WithRoots(|_: Roots<'_>| 0u64));
    let refused = module.mark_pure(module.import_unsafe("count", count)).unwrap_err();
    assert!(refused.to_string().contains("it takes the roots"), "{refused}");
    let pure = Pure(count);
    assert_eq!(idom::jit!(|| -> u64 { pure() }).unwrap_err().kind(), ErrorKind::BadSignature);
    let module = Module::parse("idom 1\nimport pure @count() -> i64", "pure.idom").unwrap();
    assert!(module.bind(module.find("count").unwrap(), count).is_err());
}

#[test]
fn a_call_from_an_import_has_roots_of_its_own() {
    for (outer, inner) in [0, 1, 2, 3].map(|it| (Engine::ALL[it / 2], Engine::ALL[it % 2])) {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let holding = |engine: Engine, then: Option<Compiled<u64, u64>>| {
            let (module, seen) = (Module::new(), seen.clone());
            let look = module.import(
                "look",
                WithRoots(move |roots: Roots<'_>| {
                    let below = then.as_ref().map_or(Ok(0), |then| then.call(20))?;
                    roots.visit(|root| {
                        seen.lock().unwrap().push(std::mem::replace(root, *root + 1))
                    });
                    Ok::<_, Trap>(below)
                }),
            );
            let main = idom::define!(module, {
                fn main(first: u64) -> u64 {
                    #[root]
                    let mut own = first;
                    look() + own
                }
            });
            engine.load(&module).get(main.unwrap()).unwrap()
        };
        assert_eq!(holding(outer, Some(holding(inner, None))).call(10).unwrap(), 32);
        assert_eq!(*seen.lock().unwrap(), [20, 10]);
    }
}

#[test]
fn a_handler_finds_its_roots_moved_and_those_of_the_frames_that_trapped_gone() {
    let module = Module::new();
    let (_, main) = idom::define!(module, {
        fn fails(heap: &mut Heap, by: i64) -> i64 {
            #[root]
            let mut own = allocate(heap, 30);
            collect(heap);
            read(heap, own) / by
        }
        fn main(heap: &mut Heap, mut by: i64) -> i64 {
            #[root]
            let mut kept = allocate(heap, 1000);
            loop {
                match catch!(fails(heap, by)) {
                    Ok(part) => break read(heap, kept) + part,
                    Err(_) => {
                        kept = allocate(heap, read(heap, kept) + 100);
                        by += 2;
                    }
                }
            }
        }
    })
    .unwrap();
    let found = [&[][..], &[1000], &[30, 1000], &[1000], &[1100], &[30, 1100]].map(<[i64]>::to_vec);
    assert_eq!(run(&module, main, 0), (1115, found.to_vec()));
}

/// `@main(n)` has `roots` roots that hold 1, and its case `n` of `exits` tail-calls `callee`.
fn with_many_exits(roots: usize, exits: usize, callee: &str) -> (Module, Func<i64, i64>) {
    let lines = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let roots = lines(roots, &|at| format!("root $r{at}: i64\nset $r{at}, %one\n"));
    let cases = lines(exits, &|at| format!(", [{at}] => case{at}"));
    let exits = lines(exits, &|at| format!("case{at}:\ntail_call @{callee}()\n"));
    let text = format!(
        "idom 1\nimport @count() -> i64
        fn @rooted() -> i64 {{\nroot $own: i64\n%two: i64 = const 2\nset $own, %two
        %count: i64 = call @count()\nreturn %count\n}}
        fn @main(%n: i64) -> i64 {{\n%one: i64 = const 1\n{roots}%all: i64 = call @count()
        switch %n, other{cases}\nother:\nreturn %all\n{exits}}}"
    );
    let module = Module::parse(&text, "exits.idom").unwrap();
    let count = |roots: Roots<'_>| {
        let mut count = 0_i64;
        roots.visit(|_| count += 1);
        count
    };
    module.bind(module.find("count").unwrap(), WithRoots(count)).unwrap();
    let main = module.typed(module.find("main").unwrap()).unwrap();
    (module, main)
}

#[cfg(feature = "disassemble")]
#[test]
fn ending_many_roots_at_many_tail_calls_takes_linear_code() {
    let (module, main) = with_many_exits(200, 200, "count");
    let lines = idom::Compiler::new().disassemble(&module).unwrap().lines().count();
    assert!(lines < 10_000, "{lines}");
    for engine in Engine::ALL {
        let main = engine.load(&module).get(main).unwrap();
        assert_eq!([-1, 0, 199].map(|case| main.call(case).unwrap()), [200, 0, 0]);
    }
}

#[test]
fn inlining_many_tail_calls_of_a_function_with_roots_takes_linear_code() {
    let (module, main) = with_many_exits(1, 200, "rooted");
    assert_eq!(idom::passes::inline(&module, main, |_, _, _| true).unwrap(), 200);
    let size = module.body(main).unwrap().inst_count();
    assert!(size < 4_000, "{size}");
    for engine in Engine::ALL {
        let main = engine.load(&module).get(main).unwrap();
        assert_eq!([-1, 0, 199].map(|case| main.call(case).unwrap()), [1, 1, 1]);
    }
}

#[test]
fn a_paste_counts_the_roots_that_it_would_end_towards_its_limit() {
    let (module, main) = with_many_exits(3_000, 3_000, "count");
    let outer = module.declare::<i64, i64>("outer");
    idom::define!(&module, outer, |n: i64| main(n)).unwrap();
    let error = idom::passes::inline(&module, outer, |_, _, _| true).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("call it instead"), "{error}");
}
