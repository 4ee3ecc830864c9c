//! The editor and the passes keep a call's handler, and the parameters that the call gives.

use crate::support::*;
use idom::edit::At;
use idom::{Const, Error, ErrorKind, Module, Op, Ty, passes};

const TEXT: &str = "idom 1
fn @hundredth(%x: i64) -> i64 {
    %hundred: i64 = const 100
    %part: i64 = sdiv %hundred, %x
    return %part
}
fn @f(%x: i64) -> i64 {
    try_call @hundredth(%x), returned, caught
returned(%part: i64):
    return %part
caught(%code: i32, %payload: i64):
    %fallback: i64 = const -1
    return %fallback
}";

fn parsed() -> Result<(Module, Unary), Error> {
    let module = Module::parse(TEXT, "handlers.idom")?;
    let f = module.typed(module.find("f").unwrap())?;
    Ok((module, f))
}

#[test]
fn code_on_an_edge_runs_after_the_call_and_code_at_the_end_before_it() -> Result<(), Error> {
    let (module, f) = parsed()?;
    let (log, logged) = logger(&module);
    module.edit(f, |e| {
        e.at(At::End(e.entry()), |b| b.call(log, 1))?;
        for (edge, mark) in e.edges(e.entry()).zip([2, 3]) {
            e.at(At::Edge(edge), |b| b.call(log, mark))?;
        }
        Ok(())
    })?;
    assert_logs(&module, f, &logged, 5, &[1, 2]);
    assert_logs(&module, f, &logged, 0, &[1, 3]);
    Ok(())
}

#[test]
fn the_edges_and_the_parameters_of_a_call_cannot_be_changed() -> Result<(), Error> {
    let (module, f) = parsed()?;
    module.edit(f, |e| {
        let (caught, edge) = (block(e, "caught"), e.edges(e.entry()).next().unwrap());
        let code = e.definition(e.params(caught)[0])?;
        refused(e.erase(code), ErrorKind::BadEdit, "its parameters are what the call gives");
        refused(
            e.add_param(caught, Ty::I64, |_, _, param| Ok(param)),
            ErrorKind::BadEdit,
            "follows a `try_call`",
        );
        refused(e.redirect(edge, caught, &[]), ErrorKind::BadEdit, "cannot be redirected");
        Ok(())
    })?;
    let jumps_in = module.edit(f, |e| {
        let (label, x) = (e.label(block(e, "returned")), e.params(e.entry())[0]);
        e.at(At::Start(block(e, "caught")), |b| b.jump_if(true, label, [x]))
    });
    refused(jumps_in, ErrorKind::TypeMismatch, "has another way into it");
    assert_gives(&module, f, &[(5, 20), (0, -1)]);
    Ok(())
}

#[test]
fn inserted_code_may_have_a_handler() -> Result<(), Error> {
    let (module, f) = parsed()?;
    let (hundredth, (log, logged)) =
        (module.typed::<i64, i64>(module.find("hundredth").unwrap())?, logger(&module));
    module.edit(f, |e| {
        let x = e.params(e.entry())[0].typed::<i64>()?;
        e.at(At::Start(e.entry()), |b| {
            let (mut attempt, handler) = b.region::<(u32, i64)>();
            let mut body = attempt.body();
            let part = body.try_call(hundredth, body.sub(x, 1), handler);
            body.jump(handler, (9, part));
            let (code, payload) = attempt.end();
            b.call(log, b.add(b.cast::<i64, _>(code), payload));
        })
    })?;
    assert_logs(&module, f, &logged, 3, &[59]);
    assert_logs(&module, f, &logged, 1, &[0]);
    Ok(())
}

#[test]
fn the_passes_keep_a_handler() -> Result<(), Error> {
    let (module, f) = parsed()?;
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 0);
    assert_eq!(passes::remove_dead_code(&module, f)?, 0);
    passes::meter(&module, f)?;
    passes::trace(&module, f, |_, _| Some(()), |(), _: Const| ())?;
    let outer = module.declare::<i64, i64>("outer");
    module.define(outer, |b, x, ret| {
        let result = b.call(f, x);
        b.jump(ret, result);
    })?;
    assert_eq!(passes::inline(&module, outer, |_, _, _| true)?, 1);
    assert_eq!(count(&module, outer, Op::TryCall), 1);
    assert_gives(&module, outer, &[(5, 20), (0, -1)]);
    Ok(())
}
