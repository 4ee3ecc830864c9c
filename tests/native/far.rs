//! Branches, constants, tables and frames that are beyond the reach of a machine's short forms.

use crate::generate::engines::Engine;
use crate::harness::handles;
use idom::{Module, TrapKind};

fn parse(text: &str) -> Module {
    Module::parse(&format!("idom 1\n{text}"), "test.idom").unwrap_or_else(|error| panic!("{error}"))
}

/// A test of one bit skips `count` increments, and another goes back to them. The constant, the jump
/// table and the stub lie beyond them all.
fn check_across(count: u64) {
    let increment = |n| {
        format!(
            "%a{n}: i64 = load %p, volatile\n%b{n}: i64 = add %a{n}, %one\nstore %p, %b{n}, volatile\n"
        )
    };
    let module = parse(&format!(
        "fn @main(%p: ptr, %bits: i64, %key: i64, %x: f64) -> f64 {{
        entry:
            %one: i64 = const 1
            %zero: i64 = const 0
            %tenth: f64 = const 0.1
            %y: f64 = fmul %x, %tenth
            %quotient: i64 = udiv %bits, %key
            switch %key, test, [2, 4] => done(%y), [3, 5] => done(%x)
        test:
            %low: i64 = and %quotient, %one
            %skips: bool = ne %low, %zero
            branch %skips, after(%bits), work(%bits)
        work(%rest: i64):
            {}
            jump after(%rest)
        after(%seen: i64):
            %next: i64 = ushr %seen, %one
            %bit: i64 = and %next, %one
            %repeats: bool = ne %bit, %zero
            branch %repeats, work(%next), done(%y)
        done(%result: f64):
            return %result
        }}",
        (0..count).map(increment).collect::<String>()
    ));
    let main = module.typed::<(*mut u8, u64, u64, f64), f64>(module.find("main").unwrap()).unwrap();
    let main = &handles(&[Engine::Native], &module, main)[0];
    let run = |bits, key| {
        let mut total = 0u64;
        let result = main.call((&raw mut total).cast(), bits, key, 20.0);
        result.map(|result| (total / count, total % count, result)).map_err(|trap| trap.kind())
    };
    for (bits, trips) in [(0b1, 0), (0b0, 1), (0b111, 2), (0b1110, 4)] {
        assert_eq!(run(bits, 1), Ok((trips, 0, 2.0)), "{bits:b}");
    }
    assert_eq!(
        [4, 5, 0].map(|key| run(0, key)),
        [Ok((0, 0, 2.0)), Ok((0, 0, 20.0)), Err(TrapKind::DivisionByZero)]
    );
}

#[test]
fn branches_reach_past_32_kibibytes() {
    check_across(9_000);
}

#[test]
#[ignore = "needs a minute"]
fn branches_constants_and_tables_reach_past_a_mebibyte() {
    check_across(300_000);
}

#[test]
fn five_thousand_values_and_a_distant_byte_live_across_a_call() {
    let each = |line: &dyn Fn(usize) -> String| (0..5_000).map(line).collect::<String>();
    let module = parse(&format!(
        "import @host()
        fn @main(%p: ptr, %byte: i8) -> i8 {{
            %array: slice mut i8 = array 5000
            %start: ptr = as_ptr %array
            store %start + 4999, %byte, volatile
            {}
            call @host()
            {}
            %kept: i8 = load %start + 4999, volatile
            return %kept
        }}",
        each(&|at| format!("%v{at}: i64 = load %p + {}, volatile\n", 8 * at)),
        each(&|at| format!("store %p + {}, %v{at}\n", 8 * (4_999 - at))),
    ));
    module.bind(module.find("host").unwrap(), || ()).unwrap();
    let main = module.typed::<(*mut u8, i8), i8>(module.find("main").unwrap()).unwrap();
    let mut words = Vec::from_iter(0..5_000u64);
    assert_eq!(
        handles(&[Engine::Native], &module, main)[0].call(words.as_mut_ptr().cast(), -7).unwrap(),
        -7
    );
    assert!(words.into_iter().eq((0..5_000).rev()));
}
