//! Tests of how good the code is, apart from whether it is right.

use super::dump;
use crate::repr::image::Image;
use crate::x64::Features;
use idom_builder::{MemFlags, Module, TrapKind};

use super::{Pipeline, Settings};

/// Each allocated instruction of the module's last function, after the heading of its block.
struct Code(Vec<(String, String)>);

impl Code {
    fn of(module: &Module) -> Code {
        let func = module.funcs().last().unwrap().id();
        let registers = crate::pipeline::allocate::registers(false);
        let settings = Settings {
            features: Features::default(),
            registers,
            check_allocation: true,
            inlines: true,
        };
        let (mut pipeline, program) = (Pipeline::default(), idom_builder::engine::snapshot(module));
        pipeline.compile(&program, func, settings, &mut Image::default()).unwrap();
        let mut heading = String::new();
        let entry = |line: &str| {
            if !line.starts_with(' ') {
                heading = line.to_owned();
            }
            (heading.clone(), line.trim().to_owned())
        };
        Code(
            dump::allocation(&pipeline.flow, &pipeline.lir, &pipeline.machine)
                .lines()
                .map(entry)
                .collect(),
        )
    }

    /// How many instructions start with one of `words`, in the blocks that run `once`, in a
    /// `loop`, or are `cold`.
    fn count(&self, place: &str, words: &[&str]) -> usize {
        let starts = |line: &str| words.iter().any(|word| line.starts_with(word));
        self.0.iter().filter(|(heading, line)| heading.contains(place) && starts(line)).count()
    }
}

const MEMORY_MOVES: &[&str] = &["spill", "reload"];

#[test]
fn a_loop_over_a_slice_has_no_checks_and_no_moves() {
    let module = Module::new();
    module
        .define(module.declare::<&[i64], i64>("sum"), |mut b, xs, ret| {
            let (mut each, again, _) = b.loop_::<(usize, i64), ()>((0, 0));
            let (mut b, (i, sum)) = each.body();
            b.jump_unless(b.lt(i, b.len(xs)), ret, sum);
            let sum = b.add(sum, b.index(xs, i));
            let next = b.add(i, 1);
            b.jump(again, (next, sum));
        })
        .unwrap();
    let code = Code::of(&module);
    assert_eq!(code.count("loop", &["TrapIf", "copy", "spill", "reload", "make", "ZeroExtend"]), 0);
    assert_eq!(code.count("loop", &["Add"]), 2);
}

/// A loop with `carried` parameters, which `passing` other values outlive. It may call, rarely.
fn crowded_loop(carried: usize, passing: usize, calls_rarely: bool) -> Code {
    let module = Module::new();
    let log = module.import("log", |_: i64| ());
    module
        .define(module.declare::<(&mut [i64], i64), ()>("crowded"), |mut b, (xs, n), ret| {
            let values: Vec<_> = (0..carried + passing).map(|at| b.index(xs, at)).collect();
            let vars: Vec<_> = values[..carried].iter().map(|&value| b.var(value)).collect();
            let (mut each, again, done) = b.loop_::<i64, ()>(0);
            let (mut body, i) = each.body();
            vars.iter().for_each(|&var| body.set(var, body.xor(var, i)));
            if calls_rarely {
                let (mut rare, join) = body.if_(body.eq(i, 1000));
                let then = rare.then();
                then.mark_cold();
                then.call(log, i);
                then.jump(join, ());
                rare.end();
            }
            let next = body.add(i, 1);
            body.jump_if(body.lt(next, n), again, next);
            body.jump(done, ());
            each.end();
            vars.iter().enumerate().for_each(|(at, &var)| b.set_index(xs, at, var));
            values[carried..]
                .iter()
                .enumerate()
                .for_each(|(at, &value)| b.set_index(xs, carried + at, value));
            b.jump(ret, ())
        })
        .unwrap();
    Code::of(&module)
}

#[test]
fn values_that_only_pass_a_loop_are_spilled_outside_it() {
    let code = crowded_loop(8, 20, false);
    assert_eq!(code.count("loop", MEMORY_MOVES), 0);
    assert!(code.count("once", &["spill"]) >= 14);
}

#[test]
fn a_cold_call_pays_for_its_own_spills() {
    let code = crowded_loop(8, 0, true);
    assert_eq!(code.count("loop", MEMORY_MOVES), 0);
    assert!(code.count("cold", &["spill"]) > 0);
}

#[test]
fn a_value_that_crosses_calls_stays_in_a_saved_register() {
    let module = Module::new();
    let next = module.import("next", |x: i64| x + 1);
    module
        .define(module.declare::<i64, i64>("twice"), |b, x, ret| {
            let first = b.call(next, x);
            let sum = b.add(b.add(b.call(next, first), first), x);
            b.jump(ret, sum)
        })
        .unwrap();
    assert_eq!(Code::of(&module).count("", MEMORY_MOVES), 0);
}

#[test]
fn invariant_work_leaves_the_loop_and_constant_division_is_a_product() {
    let module = Module::new();
    module
        .define(module.declare::<(u32, u32), u32>("f"), |mut b, (x, y), ret| {
            let (mut each, again, _) = b.loop_::<u32, ()>(x);
            let (mut b, i) = each.body();
            let next = b.div(b.xor(i, b.count_ones(y)), 10);
            b.jump_if(b.lt(next, 5), ret, next);
            b.jump(again, next);
        })
        .unwrap();
    let code = Code::of(&module);
    assert_eq!((code.count("once", &["Count"]), code.count("loop", &["Count"])), (1, 0));
    assert_eq!((code.count("", &["Div", "TrapIf"]), code.count("loop", &["Mul"])), (0, 1));
}

#[test]
fn checks_merge_unless_a_store_comes_between() {
    for (stores, checks) in [(false, 1), (true, 3)] {
        let module = Module::new();
        module
            .define(
                module.declare::<(*mut u8, u32, u64), u32>("f"),
                |b, (base, index, len), ret| {
                    let (index, sum) = (b.cast::<u64, _>(index), b.var(0u32));
                    for offset in [0, 8, 4, 12] {
                        b.trap_if(
                            b.gt(b.add(index, offset as u64 + 4), len),
                            TrapKind::OutOfBounds,
                        );
                        let word = b.load_at::<u32, _>(
                            b.byte_offset(base, index),
                            offset,
                            MemFlags::new(),
                        );
                        b.set(sum, b.add(sum, word));
                        if stores {
                            b.store_at(base, 0, sum, MemFlags::new());
                        }
                    }
                    b.jump(ret, sum)
                },
            )
            .unwrap();
        assert_eq!(Code::of(&module).count("", &["TrapIf"]), checks);
    }
}
