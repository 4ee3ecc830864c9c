//! Random graphs of roots, collections and handlers, which meet each kind of merge and loop often.

use crate::generate::dice::Dice;
use crate::generate::engines::Engine;
use crate::generate::seeds::check_seeds;
use idom::{Block, Func, Module, Roots, Var};

type Log = [u64; 1];

fn note(log: &mut Log, word: u64) {
    log[0] = (log[0] ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
}

/// Gives each root a new value that depends on all that has happened.
fn collect(roots: Roots<'_>, log: &mut Log) {
    roots.visit(|root| {
        note(log, *root);
        *root = log[0] | 1;
    });
}

/// In most graphs an edge leads back only to a dominator, so that there are true loops.
fn define(module: &Module, dice: &mut Dice<'_>) -> Func<(&'static mut Log, u64), u64> {
    let main = module.declare::<(&mut Log, u64), u64>("main");
    let (collect, note) =
        (module.import("collect", idom::WithRoots(collect)), module.import("note", note));
    let risky = idom::define!(module, {
        fn collects(log: &mut Log, word: u64) {
            #[root]
            let mut own = word;
            collect(log);
            assert!(own % 4 == 1);
        }
        fn is_plain(_log: &mut Log, word: u64) {
            assert!(word >> 40 & 3 == 0);
        }
    });
    let risky = <[_; 2]>::from(risky.unwrap());
    let (count, is_wild, calls) = (dice.count(8, 40) + 1, dice.one_in(4), dice.below(4));
    let defined = module.define_graph(main, |graph, entry, (log, seed), ret| {
        let first = |dice: &mut Dice<'_>| if dice.one_in(2) { seed } else { entry.value(0) };
        let all = Vec::from_iter((0..dice.count(4, 70) + 1).map(|_| entry.root(first(dice))));
        let roots = if dice.one_in(4) { &all } else { &all[all.len().saturating_sub(4)..] };
        let (state, sum) = (entry.var(seed), entry.var(0u64));
        let (labels, blocks): (Vec<_>, Vec<_>) =
            (0..count).map(|_| graph.block(&[])).map(|(label, block, _)| (label, block)).unzip();
        entry.jump(labels[0], []);
        // The blocks that no edge so far has jumped over, and where the longest edge leads.
        let (mut headers, mut furthest) = (Vec::new(), 0);
        for (at, mut b) in blocks.into_iter().enumerate() {
            headers.extend((furthest <= at || is_wild).then_some(at));
            b.charge(1u64);
            for _ in 0..dice.below(4) {
                let root = dice.pick(roots);
                match dice.below(8 + calls) {
                    0 => b.set(root, 0),
                    1 => b.set(root, dice.pick(roots)),
                    2 | 3 => b.set(root, b.add(root, state)),
                    4 => b.set(root, sum),
                    5..8 => b.set(sum, b.add(b.mul(sum, 31), root)),
                    8 | 9 => {
                        b.call(collect, log);
                        dice.one_in(2).then(|| b.mark_cold());
                    }
                    _ => b.call(note, (log, root)),
                }
            }
            if let Some(&next) = labels.get(at + 1).filter(|_| calls > 0 && dice.one_in(6)) {
                let (mut attempt, handler) = b.region::<(u32, i64)>();
                let mut body = attempt.body();
                body.try_call(dice.pick(&risky), (log, state), handler);
                body.jump(next, []);
                let _caught = attempt.end();
            }
            for _ in 0..dice.below(3) {
                let (to, condition) = (at + 1 + dice.below(4), toss(&b, state));
                match labels.get(to) {
                    _ if dice.one_in(3) => b.jump_if(condition, labels[dice.pick(&headers)], []),
                    Some(&label) => {
                        furthest = furthest.max(to);
                        b.jump_if(condition, label, []);
                    }
                    None => b.jump_if(condition, ret, sum),
                }
            }
            match labels.get(at + 1) {
                Some(&next) => b.jump(next, []),
                None => b.jump(ret, sum),
            }
        }
    });
    defined.map(|()| main).unwrap()
}

/// Holds a quarter of the time.
fn toss<'f, 's>(b: &Block<'f, 's>, state: Var<'f, '_, u64>) -> idom::Value<'f, 's, bool> {
    b.set(state, b.add(b.mul(state, 6_364_136_223_846_793_005), 1));
    b.lt(state, 1 << 62)
}

#[test]
fn a_collector_sees_the_same_in_every_engine() {
    check_seeds(400, 600, |bytes| {
        let module = Module::new();
        let main = define(&module, &mut Dice::new(bytes));
        let outcomes = |engine: Engine| {
            let main = engine.load(&module).get(main).unwrap();
            Vec::from_iter((1..=12u64).map(|seed| {
                let (mut log, seed) = ([0], seed.wrapping_mul(0x2545_f491_4f6c_dd1d));
                (main.call_with_fuel(&mut 200, &mut log, seed).map_err(|trap| trap.kind()), log)
            }))
        };
        let expected = outcomes(Engine::Interpreter);
        for engine in [Engine::Native, Engine::FewRegisters] {
            assert_eq!(outcomes(engine), expected, "{engine:?}\n{module}");
        }
    });
}
