//! What each pass does, and what it must leave alone.

use crate::support::*;
use idom::{Block, Const, Error, Location, MemFlags, Module, Op, TrapKind, Value, passes};

/// A function of one block.
fn straight(
    module: &Module,
    body: impl for<'f> FnOnce(&Block<'f, 'f>, Value<'f, 'f, i64>) -> Value<'f, 'f, i64>,
) -> Unary {
    let func = module.declare::<i64, i64>("straight");
    let defined = module.define(func, |b, x, ret| {
        let result = body(&b, x);
        b.jump(ret, result);
    });
    defined.map(|()| func).unwrap()
}

#[test]
fn metering_counts_instructions_and_blames_the_block_that_cannot_be_paid_for() -> Result<(), Error>
{
    let module = Module::new();
    let callee = diamond(&module);
    let f = straight(&module, |b, x| {
        b.set_location(Location::new("guest.src", 4, 2));
        b.neg(b.call(callee, x))
    });
    passes::meter(&module, f)?;
    for f in on_each_engine(&module, f) {
        let mut fuel = 10;
        assert_eq!((f.call_with_fuel(&mut fuel, 1).unwrap(), fuel), (-2, 7));
        let trap = f.call_with_fuel(&mut 2, 1).unwrap_err();
        assert_eq!(trap.location(), Some(&Location::new("guest.src", 4, 2)));
    }
    Ok(())
}

#[test]
fn tracing_reports_each_type_in_the_order_of_computation() -> Result<(), Error> {
    let module = Module::new();
    let pair = module.import("pair", |x: i64| (x as i8, x as f32));
    let f = straight(&module, |b, x| {
        let (byte, float) = b.call(pair, x);
        _ = b.cast::<f64, _>(float);
        _ = b.eq(byte, byte);
        x
    });
    let log = Log::new();
    let writer = log.clone();
    let choose = |function: &idom::ir::Function, inst| Some(function.inst(inst).op());
    passes::trace(&module, f, choose, move |&op, value| writer.push((op, value)))?;
    for f in on_each_engine(&module, f) {
        assert_eq!(f.call(-2).unwrap(), -2);
        let expected = [
            (Op::Param, Const::I64(-2)),
            (Op::Result, Const::I8(-2)),
            (Op::Result, Const::F32(-2.0)),
            (Op::Promote, Const::F64(-2.0)),
            (Op::Eq, Const::Bool(true)),
        ];
        assert_eq!(log.take(), expected);
    }
    Ok(())
}

#[test]
fn inlining_takes_the_chosen_calls_and_leaves_imports() -> Result<(), Error> {
    let module = Module::new();
    let (small, looping, (note, log)) = (diamond(&module), triangle(&module), logger(&module));
    let f = straight(&module, |b, x| {
        b.call(note, b.call(small, x));
        b.call(looping, b.call(small, x))
    });
    let is_small =
        |function: &idom::ir::Function, call| function.inst(call).func() == Some(small.id());
    assert_eq!(passes::inline(&module, f, |function, call, _| is_small(function, call))?, 2);
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 1);
    assert_eq!(count(&module, f, Op::Call), 1);
    assert_logs(&module, f, &log, -3, &[9]);
    assert_gives(&module, f, &[(-3, 45), (3, 10)]);
    Ok(())
}

#[test]
fn a_replaceable_function_is_never_inlined() -> Result<(), Error> {
    let module = Module::new();
    let hot = module.replaceable("hot", diamond(&module))?;
    let f = straight(&module, |b, x| b.call(hot, x));
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 0);
    Ok(())
}

#[test]
fn inlining_unrolls_recursion_once() -> Result<(), Error> {
    let module = Module::new();
    let f = module.declare::<i64, i64>("factorial");
    module.define(f, |mut b, n, ret| {
        b.jump_if(b.le(n, 1), ret, 1);
        let product = b.mul(n, b.call(f, b.sub(n, 1)));
        b.jump(ret, product);
    })?;
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 1);
    assert_eq!((count(&module, f, Op::Mul), count(&module, f, Op::Call)), (2, 1));
    assert_gives(&module, f, &[(1, 1), (2, 2), (5, 120)]);
    Ok(())
}

#[test]
fn an_inlined_trap_keeps_its_location() -> Result<(), Error> {
    let module = Module::new();
    let fail = module.declare::<(), i64>("fail");
    module.define(fail, |b, (), _| {
        b.set_location(Location::new("callee.src", 9, 1));
        b.trap(TrapKind::User(3));
    })?;
    let f = straight(&module, |b, x| {
        b.set_location(Location::new("caller.src", 1, 1));
        b.add(x, b.call(fail, ()))
    });
    passes::inline(&module, f, |_, _, _| true)?;
    for f in on_each_engine(&module, f) {
        assert_eq!(f.call(0).unwrap_err().location(), Some(&Location::new("callee.src", 9, 1)));
    }
    Ok(())
}

#[test]
fn an_inlined_load_promises_nothing_about_the_rest_of_its_caller() -> Result<(), Error> {
    let module = Module::new();
    let peek = module.declare::<*mut i64, i64>("peek");
    module.define(peek, |b, at, ret| {
        let value = b.load_at::<i64, _>(at, 0, MemFlags::new().read_only());
        b.jump(ret, value);
    })?;
    let f = straight(&module, |b, x| {
        let at = b.as_ptr(b.slot::<i64>());
        let before = b.call(peek, at);
        b.store(at, x);
        b.sub(b.call(peek, at), before)
    });
    passes::inline(&module, f, |_, _, _| true)?;
    let function = module.body(f)?;
    let mut insts = function.blocks().flat_map(|block| function.insts(block));
    assert!(insts.all(|inst| function.inst(inst).flags() == MemFlags::new()));
    for code in engines(&module) {
        // SAFETY: the function's only raw accesses are to its own slot.
        assert_eq!(unsafe { code.get_unchecked(f)? }.call(8).unwrap(), 8);
    }
    Ok(())
}

#[test]
fn dead_code_goes_and_what_can_trap_stays() -> Result<(), Error> {
    let module = Module::new();
    let f = straight(&module, |b, x| {
        _ = b.mul(b.neg(x), x);
        _ = b.array::<u8>(8);
        _ = b.div(x, x);
        x
    });
    assert_eq!(passes::remove_dead_code(&module, f)?, 3);
    assert_eq!(ops(&*module.body(f)?), [Op::Param, Op::SDiv, Op::Return]);
    assert_eq!(passes::remove_dead_code(&module, f)?, 0);
    Ok(())
}

#[test]
fn a_sum_that_only_feeds_itself_is_dead() -> Result<(), Error> {
    let module = Module::new();
    let f = triangle(&module);
    module.edit(f, |e| e.replace_operand(first(e, Op::Return), 0, e.params(e.entry())[0]))?;
    passes::remove_dead_code(&module, f)?;
    assert_eq!((count(&module, f, Op::Add), count(&module, f, Op::Param)), (0, 2));
    assert_gives(&module, f, &[(6, 6)]);
    Ok(())
}

#[test]
fn slots_in_and_around_a_loop_become_values_and_start_zeroed() -> Result<(), Error> {
    let module = Module::new();
    let f = module.declare::<i64, i64>("fibonacci");
    module.define(f, |mut b, n, ret| {
        let pair = b.array::<i64>(2);
        b.set_index(pair, 1, 1);
        let (mut trips, again, exit) = b.loop_::<i64, ()>(n);
        let (mut body, left) = trips.body();
        body.jump_if(body.eq(left, 0), exit, ());
        let fresh = body.slot::<i64>();
        let sum = body.add(body.index(pair, 0), body.index(pair, 1));
        body.write(fresh, body.add(body.read(fresh), sum));
        body.set_index(pair, 0, body.index(body.subslice(pair, 1, 2), 0));
        body.set_index(pair, 1, body.read(body.as_shared(fresh)));
        let left = body.sub(left, 1);
        body.jump(again, left);
        trips.end();
        let result = b.add(b.index(pair, 0), b.cast::<i64, _>(b.len(pair)));
        b.jump(ret, result);
    })?;
    assert_eq!(passes::promote_slots(&module, f)?, 2);
    assert_eq!([Op::Array, Op::Read, Op::Write].map(|op| count(&module, f, op)), [0; 3]);
    assert_gives(&module, f, &[(0, 2), (10, 57)]);
    Ok(())
}

#[test]
fn the_elements_of_nested_arrays_stay_apart() -> Result<(), Error> {
    let module = Module::new();
    let f = straight(&module, |b, x| {
        let grid = b.array::<[i64; 2]>(2);
        let row = |at: usize| b.as_slice(b.element(grid, at));
        b.set_index(row(0), 1, x);
        b.set_index(row(1), 0, 100);
        b.add(b.add(b.index(row(0), 1), b.index(row(1), 0)), b.index(row(1), 1))
    });
    assert_eq!(passes::promote_slots(&module, f)?, 1);
    assert_gives(&module, f, &[(5, 105)]);
    Ok(())
}

#[test]
fn a_slot_that_escapes_or_may_trap_stays() -> Result<(), Error> {
    let module = Module::new();
    let fill = module.import("fill", |slot: &mut i64| *slot = 4);
    let f = straight(&module, |b, x| {
        let (passed, indexed) = (b.slot::<i64>(), b.array::<i64>(2));
        b.call(fill, passed);
        _ = b.as_ptr(b.slot::<i64>());
        b.write(b.select(b.lt(x, 0), b.slot::<i64>(), b.slot::<i64>()), x);
        b.add(b.read(passed), b.index(indexed, b.cast::<usize, _>(x)))
    });
    let beyond = straight(&module, |b, _| b.index(b.array::<i64>(2), 2));
    assert_eq!(passes::promote_slots(&module, f)? + passes::promote_slots(&module, beyond)?, 0);
    assert_gives(&module, f, &[(1, 4)]);
    Ok(())
}

#[test]
fn inlining_lets_a_slot_that_was_passed_be_promoted() -> Result<(), Error> {
    let module = Module::new();
    let bump = module.declare::<(&mut i64, i64), ()>("bump");
    module.define(bump, |b, (slot, by), ret| {
        b.write(slot, b.add(b.read(slot), by));
        b.jump(ret, ());
    })?;
    let f = straight(&module, |b, x| {
        let slot = b.slot::<i64>();
        b.call(bump, (slot, x));
        b.call(bump, (slot, 1));
        b.read(slot)
    });
    passes::inline(&module, f, |_, _, _| true)?;
    assert_eq!(passes::promote_slots(&module, f)?, 1);
    assert_gives(&module, f, &[(5, 6)]);
    Ok(())
}
