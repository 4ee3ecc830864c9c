//! Each limit that `docs/ir.md` states: what is exactly at it works, and one more is refused.

use crate::support::in_own_process;
use crate::{Outcome, engines};
use idom::{
    Arg, CSignature, CType, Const, Error, Func, Layout, Module, Signature, TrapKind, Ty, interpret,
};
use std::fmt::Display;

const GIB: usize = 1 << 30;
const MOST: usize = 1 << 24;

/// `attempt` must succeed for `limit`, and for one more give an error that has `words`.
#[track_caller]
fn assert_edge<T, E: Display>(limit: usize, words: &str, attempt: impl Fn(usize) -> Result<T, E>) {
    if let Err(error) = attempt(limit) {
        panic!("{limit} is refused: {error}");
    }
    let Err(error) = attempt(limit + 1) else { panic!("{} is accepted", limit + 1) };
    assert!(error.to_string().contains(words), "{error}");
}

fn parse(items: &str) -> Result<Module, Error> {
    Module::parse(&format!("idom 1\n{items}"), "limits.idom")
}

fn byte() -> Layout {
    Layout::scalar(Ty::I8).unwrap()
}

fn bytes(len: usize) -> Layout {
    Layout::array(byte(), len as u32).unwrap()
}

fn page() -> Layout {
    Layout::aligned_structure(&[byte()], 4096).unwrap()
}

fn unary(module: &Module) -> Func<i64, i64> {
    module.declare("f")
}

#[test]
#[ignore = "needs 2 GiB of memory"]
fn instructions_in_a_function() {
    assert_edge(MOST, "16,777,216 instructions", |count| {
        let module = Module::new();
        let f = unary(&module);
        module.define(f, |b, x, ret| {
            let last = (2..count).fold(x, |value, _| b.neg(value));
            b.jump(ret, last);
        })?;
        module.body(f).map(|function| assert_eq!(function.inst_count(), count))
    });
}

#[test]
#[ignore = "needs 1 GiB of memory"]
fn edge_arguments_that_variables_add() {
    // A variable that is set between two edges to a block adds an argument to each edge there.
    let joins = |edges_and_variables: &[(usize, usize)]| {
        let module = Module::new();
        module.define_graph(unary(&module), |graph, mut b, x, ret| {
            for &(edges, variables) in edges_and_variables {
                let variables: Vec<_> = (0..variables).map(|_| b.var::<i64>(x)).collect();
                let (join, rest, _) = graph.block(&[]);
                (1..edges).for_each(|_| b.jump_if(true, join, []));
                variables.iter().for_each(|&variable| b.set(variable, 0));
                std::mem::replace(&mut b, rest).jump(join, []);
                variables.iter().for_each(|&variable| _ = b.neg(variable));
            }
            b.jump(ret, x);
        })
    };
    assert_edge(MOST, "16,777,216 arguments", |count| {
        joins(&[(4096, 4095), (count - 4096 * 4095, 1)])
    });
}

#[test]
#[ignore = "needs 1 GiB of memory"]
fn cases_of_a_switch() {
    assert_edge(MOST, "16,777,216 cases", |count| {
        let module = Module::new();
        module.define(unary(&module), |b, x, ret| {
            b.switch_to(x, ret, x).case(0..count as i64, ret, 0);
        })
    });
}

#[test]
fn parameters_and_results() {
    let echo = |params: usize, results: usize| {
        let module = Module::new();
        let types = |count| vec![Ty::I64; count];
        let f = module.declare_dyn("f", Signature::new(&types(params), &types(results)));
        module.define(f, |b, args, ret| b.jump(ret, vec![args[params - 1]; results]))?;
        for f in engines(&module, f) {
            let args = (1..=params as i64).map(|arg| Arg::from(Const::I64(arg)));
            let expected = vec![Const::I64(params as i64); results];
            assert_eq!(f.call(args.collect::<Vec<_>>()).unwrap(), expected);
        }
        Ok::<(), Error>(())
    };
    assert_edge(10_000, "10,000 parameters", |count| echo(count, 1));
    assert_edge(10_000, "10,000 results", |count| echo(1, count));
}

#[test]
fn a_signature_that_rustc_checks() -> Outcome {
    type Twelve = (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8);
    let module = Module::new();
    let f = module.declare::<Twelve, Twelve>("f");
    module.define(f, |b, args, ret| b.jump(ret, args))?;
    for f in engines(&module, f) {
        let results = f.call(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)?;
        assert_eq!(results, (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    }
    Ok(())
}

/// A function with these arrays, which writes and reads the last byte of one more, of `len` bytes.
fn frame(others: &[(Layout, usize)], len: usize) -> Result<(Module, Func<u8, u8>), Error> {
    let module = Module::new();
    let f = module.declare::<u8, u8>("f");
    module.define(f, |b, x, ret| {
        others.iter().for_each(|&(element, len)| _ = b.array_dyn(element, len));
        let array = b.array::<u8>(len);
        b.set_index(array, len - 1, x);
        let last = b.index(array, len - 1);
        b.jump(ret, last);
    })?;
    Ok((module, f))
}

#[test]
fn arrays_of_one_function() {
    assert_edge(GIB, "1 GiB", |len| frame(&[], len));
    assert_edge(GIB - 3 - 4096, "1 GiB", |len| frame(&[(byte(), 3), (page(), 1)], len));
    // Each of these takes no bytes, but counts with its alignment, as the last does with 16.
    let empty = vec![(page(), 0); GIB / 4 / 4096];
    assert_edge(GIB - 16, "1.25 GiB", |len| frame(&empty, len));
}

#[test]
#[ignore = "needs 2 GiB of memory"]
fn the_largest_frames_run_as_native_code() {
    let run = || {
        for (others, len) in [(vec![], GIB), (vec![(page(), 0); 60_000], GIB)] {
            let (module, f) = frame(&others, len).unwrap();
            assert_eq!(idom::compile(&module).unwrap().get(f).unwrap().call(7).unwrap(), 7);
        }
    };
    std::thread::Builder::new().stack_size(GIB / 2 * 3).spawn(run).unwrap().join().unwrap();
}

#[test]
fn one_datum() {
    assert_edge(GIB, "1 GiB", |len| Module::new().mutable_data::<u8>("d", &[], len));
    assert_edge(GIB / 8, "1 GiB", |len| parse(&format!("data @d: [i64; {len}]")));
    assert_edge(GIB, "1,073,741,824 elements", |len| parse(&format!("data @d: [{{}}; {len}]")));
}

#[test]
fn one_layout() {
    let in_text = |layout: String| parse(&format!("declare @f(ref {layout})"));
    assert_edge(GIB, "1 GiB", |len| Layout::array(byte(), len as u32));
    assert_edge(GIB - 1, "1 GiB", |len| Layout::structure(&[byte(), bytes(len)]));

    assert_edge(32, "32 levels", |depth| (0..depth).try_fold(byte(), |of, _| Layout::array(of, 1)));
    let nest = |depth: usize| format!("{}i8{}", "{".repeat(depth), "}".repeat(depth));
    assert_edge(32, "32 levels", |depth| in_text(nest(depth)));
    assert_edge(32, "32 levels", |depth| parse(&format!("data @d: [{}; 1]", nest(depth))));

    let wide = |fields: usize| Layout::structure(&vec![byte(); fields]);
    assert_edge(65_536, "65,536 fields", wide);
    assert_edge(65_535, "65,536 fields", |fields| Layout::structure(&[wide(fields)?]));

    assert_edge(u32::MAX as usize, "must fit `u32`", |len| in_text(format!("[{{}}; {len}]")));
    assert_edge(12, "at most 4096", |power| Layout::aligned_structure(&[], 1 << power));
}

#[test]
#[ignore = "needs 2 GiB of memory"]
fn layouts_in_a_process() {
    in_own_process(|| {
        // The scalars and `char` are there from the start.
        const BUILT_IN: usize = 10;
        assert_edge(MOST, "16,777,216 different layouts", |count| {
            let new = if count == MOST { BUILT_IN..count } else { MOST..count };
            new.into_iter().try_for_each(|len| Layout::array(byte(), len as u32).map(drop))
        });
        assert_eq!(bytes(MOST - 1).size() as usize, MOST - 1);
    });
}

#[test]
fn structs_that_c_takes_by_value() {
    let call = |structs: &[Layout]| {
        let module = Module::new();
        let params: Vec<_> = structs.iter().copied().map(CType::Struct).collect();
        let signature = CSignature::new(&params, None);
        let f = module.declare_dyn("f", signature.operands().clone());
        module.define(f, |b, args, ret| {
            b.call_c(&signature, std::ptr::null::<u8>(), args);
            b.jump(ret, []);
        })?;
        idom::compile(&module)
    };
    assert_edge(16 << 20, "16 MiB", |size| call(&[bytes(size - 100), bytes(100)]));
    assert_edge(4, "at most 16", |power| {
        call(&[Layout::aligned_structure(&[byte()], 1 << power)?])
    });
}

#[test]
#[ignore = "needs 2 GiB of memory"]
fn ir_text() {
    // Reading all of it takes minutes in a debug build, so the parser meets a mistake in line 2.
    let refusal = |len: usize| {
        let mut text = "?".repeat(len);
        text.replace_range(..7, "idom 1\n");
        Module::parse(&text, "long.idom").unwrap_err()
    };
    assert_eq!(refusal(2 * GIB).notes()[0].location().to_string(), "long.idom:2:1");
    assert_eq!(refusal(2 * GIB + 1).message(), "IR text may be at most 2 GiB long");
}

#[test]
#[ignore = "needs some seconds in a debug build"]
fn frames_of_the_interpreter() -> Outcome {
    let module = Module::new();
    let depth = crate::interpreter::depth(&module);
    let depth = interpret(&module)?.get(depth)?;
    let overflow = TrapKind::StackOverflow.to_string();
    assert_edge(250_000, &overflow, |frames| depth.call(frames as i64 - 1));
    Ok(())
}

#[test]
fn bytes_of_the_interpreters_stack() {
    assert_edge(512 << 20, &TrapKind::StackOverflow.to_string(), |size| {
        let (module, f) = frame(&[], 1).unwrap();
        let values = 16 * module.body(f).unwrap().inst_count();
        let (module, f) = frame(&[], size - values).unwrap();
        interpret(&module).unwrap().get(f).unwrap().call(7)
    });
}
