//! The editor and the passes keep a tail call one, unless code must run after it.

use crate::support::*;
use idom::edit::{At, Repeat};
use idom::{Const, Error, ErrorKind, Module, Op, passes};

/// Two functions that count down in turn. The one that reaches 0 gives 10 or 20.
fn ping_pong(module: &Module) -> [Unary; 2] {
    let pair = ["ping", "pong"].map(|name| module.declare::<i64, i64>(name));
    for (func, other, result) in [(pair[0], pair[1], 10), (pair[1], pair[0], 20)] {
        let defined = module.define(func, |mut b, n, ret| {
            b.jump_if(b.eq(n, 0), ret, result);
            let (fewer, _unused) = (b.sub(n, 1), b.neg(n));
            b.tail_call(other, fewer);
        });
        defined.unwrap();
    }
    pair
}

#[test]
fn inlining_a_tail_call_keeps_the_tail_calls_in_it() -> Result<(), Error> {
    let module = Module::new();
    let [ping, _] = ping_pong(&module);
    for _ in 0..2 {
        assert_eq!(passes::inline(&module, ping, |_, _, _| true)?, 1);
        assert_eq!((count(&module, ping, Op::TailCall), count(&module, ping, Op::Call)), (1, 0));
        assert_gives(&module, ping, &[(0, 10), (1, 20), (6, 10), (7, 20)]);
    }
    Ok(())
}

#[test]
fn a_diagram_shows_a_tail_call_with_no_edge() -> Result<(), Error> {
    let module = Module::new();
    let drawn = module.diagram(ping_pong(&module)[0])?.control_flow();
    let edges = drawn.lines().filter(|line| line.contains(" -> ")).count();
    assert!(drawn.contains("tail_call @pong(") && edges == 2, "{drawn}");
    Ok(())
}

#[test]
fn a_pasted_tail_call_becomes_a_call() -> Result<(), Error> {
    let module = Module::new();
    let ([ping, pong], indirect) = (ping_pong(&module), module.declare::<i64, i64>("indirect"));
    module.define(indirect, |b, n, _| {
        let address = b.func_address(pong);
        b.tail_call_indirect(address, n);
    })?;
    let f = module.declare::<i64, i64>("f");
    module.define(f, |b, n, ret| {
        let difference = b.sub(b.call(ping, n), b.call(indirect, n));
        b.jump(ret, difference);
    })?;
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 2);
    let counts = [Op::Call, Op::CallIndirect, Op::TailCall, Op::TailCallIndirect];
    assert_eq!(counts.map(|op| count(&module, f, op)), [1, 1, 0, 0]);
    for code in engines(&module) {
        // SAFETY: the only raw operation is a call with the callee's own signature.
        let f = unsafe { code.get_unchecked(f) }?;
        assert_eq!([0, 3].map(|n| f.call(n).unwrap()), [-10, 10]);
    }
    Ok(())
}

#[test]
fn the_other_passes_treat_it_as_a_terminator() -> Result<(), Error> {
    let (module, log) = (Module::new(), Log::new());
    let ([ping, _], writer) = (ping_pong(&module), log.clone());
    assert_eq!(passes::remove_dead_code(&module, ping)?, 1);
    let ends_in_one = |function: &idom::ir::Function, block| {
        u64::from(function.inst(function.terminator(block)).op().is_tail_call())
    };
    passes::meter_with(&module, ping, ends_in_one)?;
    let choose =
        |function: &idom::ir::Function, inst| (function.inst(inst).op() == Op::Sub).then_some(());
    passes::trace(&module, ping, choose, move |(), value| writer.push(value))?;
    for ping in on_each_engine(&module, ping) {
        let mut fuel = 10;
        assert_eq!((ping.call_with_fuel(&mut fuel, 5).unwrap(), fuel), (20, 7));
        assert_eq!(log.take(), [4, 2, 0].map(Const::I64));
    }
    Ok(())
}

#[test]
fn an_edit_changes_its_arguments_or_leaves_by_another() -> Result<(), Error> {
    let module = Module::new();
    let ([ping, _], other) = (ping_pong(&module), triangle(&module));
    module.edit(ping, |e| {
        let (call, start) = (first(e, Op::TailCall), At::Start(e.entry()));
        refused(e.erase(call), ErrorKind::BadEdit, "cannot be erased");
        refused(e.clone_to(call, start, Repeat::PURE), ErrorKind::BadEdit, "cannot be copied");
        let zero = e.at(At::Before(call), |b| b.value(0i64))?;
        e.replace_operand(call, 0, zero)
    })?;
    assert_gives(&module, ping, &[(0, 10), (6, 20)]);
    module.edit(ping, |e| {
        let n = e.params(e.entry())[0].typed::<i64>()?;
        e.at(At::Before(first(e, Op::TailCall)), |b| b.take().tail_call(other, n))
    })?;
    assert_gives(&module, ping, &[(0, 10), (6, 21)]);
    Ok(())
}
