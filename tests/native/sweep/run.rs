//! Runs cases on every engine, and gathers all that differ from the interpreter into one report.

use super::case::{Case, Input, Use};
use super::inputs::{Row, rows};
use crate::generate::engines::Engine;
use crate::generate::operations::argument;
use crate::harness::{PageEnd, bytes_of, is_quiet_nan, lanes_of};
use idom::{Arg, Code, Compiled, Const, Func, Module, TrapKind};
use std::fmt::Write;
use std::panic::{self, AssertUnwindSafe};

/// How many failures are shown in full, each of another opcode.
const SHOWN_IN_FULL: usize = 6;
/// How many bytes before a stored result must stay as they were.
const MARGIN: usize = 32;

type Outcome = Result<Vec<Const>, TrapKind>;

struct Failure {
    case: Case,
    engine: Engine,
    /// Its first line says what kind of failure this is.
    detail: String,
}

pub struct Runner {
    /// One for each operand, and one for the result.
    pages: [PageEnd; 4],
    failures: Vec<Failure>,
    /// Whether to name each case before it runs, since a crash leaves no other trace.
    is_verbose: bool,
}

impl Runner {
    pub fn new(is_verbose: bool) -> Runner {
        Runner { pages: std::array::from_fn(|_| PageEnd::new()), failures: Vec::new(), is_verbose }
    }

    /// Compiles `cases` in one module, and runs each.
    pub fn run(&mut self, cases: &[Case], engines: &[Engine]) {
        let module = Module::new();
        let funcs: Vec<Func> = cases.iter().map(|case| case.define(&module)).collect();
        let interpreted = Engine::Interpreter.load(&module);
        let codes: Vec<_> = engines.iter().map(|&engine| load(engine, &module)).collect();
        for (case, func) in cases.iter().zip(funcs) {
            let (inputs, rows) = (case.inputs(), rows(case));
            let reference = handle(&interpreted, func);
            let expected = rows.iter().map(|row| self.call(&reference, case, &inputs, row));
            let expected: Vec<Outcome> = expected.collect();
            for (&engine, code) in engines.iter().zip(&codes) {
                if self.is_verbose {
                    eprintln!("{engine:?}: {}", describe(case));
                }
                let native = match code {
                    Ok(code) => Ok(handle(code, func)),
                    Err(_) => compile_alone(engine, case),
                };
                let checked = native.and_then(|native| {
                    rows.iter().zip(&expected).try_for_each(|(row, expected)| {
                        compare(case, row, &self.call(&native, case, &inputs, row), expected)
                    })
                });
                if let Err(detail) = checked {
                    self.failures.push(Failure { case: case.clone(), engine, detail });
                }
            }
        }
    }

    fn call(&mut self, function: &Compiled, case: &Case, inputs: &[Input], row: &Row) -> Outcome {
        let [pages @ .., output] = &mut self.pages;
        let (mut pages, mut args) = (pages.iter_mut(), Vec::<Arg<'_>>::new());
        for (input, lanes) in inputs.iter().zip(row) {
            if !input.is_in_memory && !input.ty.is_slice() {
                args.push(argument(lanes));
                continue;
            }
            let (page, bytes) = (pages.next().unwrap(), bytes_of(lanes));
            let address = page.place_bytes(&bytes);
            args.push(match input.ty.pointee() {
                Some(element) => Arg::slice_dyn(element, page.tail(bytes.len())).unwrap(),
                None => address.into(),
            });
        }
        if case.usage != Use::Memory {
            return function.call(args).map_err(|trap| trap.kind());
        }
        let ty = case.operation.result;
        let len = MARGIN + ty.size().unwrap() as usize;
        args.push(output.place_bytes(&vec![0xa5; len]).wrapping_add(MARGIN).into());
        function.call(args).map_err(|trap| trap.kind())?;
        let (margin, stored) = output.tail(len).split_at(MARGIN);
        let mut lanes = lanes_of(ty.lane(), stored);
        if margin != [0xa5; MARGIN] {
            lanes.extend(lanes_of(ty.lane(), margin));
        }
        Ok(lanes)
    }

    /// Panics if any case has failed, with a few in full, and a line for each operation.
    pub fn finish(mut self) {
        self.failures.sort_by_key(|it| (it.case.operation.op as u8, it.case.operation.to_string()));
        let mut report = String::new();
        let by_op = self.failures.chunk_by(|a, b| a.case.operation.op == b.case.operation.op);
        for failures in by_op.take(SHOWN_IN_FULL) {
            let Failure { case, engine, detail } =
                failures.iter().min_by_key(|it| it.detail.len()).unwrap();
            let module = Module::new();
            case.define(&module);
            writeln!(report, "{module}\n{engine:?}: {detail}\n").unwrap();
        }
        for failures in
            self.failures.chunk_by(|a, b| std::ptr::eq(a.case.operation, b.case.operation))
        {
            let has_failed = |engine: &Engine| failures.iter().any(|it| it.engine == *engine);
            let engines = Vec::from_iter(Engine::EVERY_NATIVE.into_iter().filter(has_failed));
            let (first, count) = (&failures[0], failures.len());
            let (case, kind) = (describe(&first.case), first.detail.lines().next().unwrap_or(""));
            writeln!(report, "{case}: {kind} ({count} in all, on {engines:?})").unwrap();
        }
        assert!(self.failures.is_empty(), "{} cases fail\n{report}", self.failures.len());
    }
}

fn describe(case: &Case) -> String {
    let source = |it| format!("{it:?}").split("([").next().unwrap().to_owned();
    let sources: Vec<String> = case.sources.iter().map(source).collect();
    format!("{}, from {} to {:?}", case.operation, sources.join(" "), case.usage)
}

fn load(engine: Engine, module: &Module) -> Result<Code, String> {
    match panic::catch_unwind(AssertUnwindSafe(|| engine.try_load(module))) {
        Ok(loaded) => loaded.map_err(|error| error.to_string()),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Err(format!("panic: {}", text.or(payload.downcast_ref().copied()).unwrap_or("")))
        }
    }
}

fn compile_alone(engine: Engine, case: &Case) -> Result<Compiled, String> {
    let module = Module::new();
    let func = case.define(&module);
    Ok(handle(&load(engine, &module)?, func))
}

fn handle(code: &Code, func: Func) -> Compiled {
    // SAFETY: a case reaches only the values whose addresses `Runner::call` gives it.
    unsafe { code.get_unchecked(func) }.unwrap()
}

fn compare(case: &Case, row: &Row, found: &Outcome, expected: &Outcome) -> Result<(), String> {
    let is_nan = |it: &Const| it.ty().is_float() && is_quiet_nan(it.ty(), it.to_bits() as u64);
    let agree = |(a, b)| a == b || case.operation.makes_nans() && is_nan(a) && is_nan(b);
    match (found, expected) {
        (Ok(a), Ok(b)) if a.len() == b.len() && a.iter().zip(b).all(agree) => return Ok(()),
        (Err(a), Err(b)) if a == b => return Ok(()),
        _ => {}
    }
    let lane = |it: &Const| match it.ty().is_float() {
        true => format!("{it} ({:#x})", it.to_bits()),
        false => format!("{:#x}", it.to_bits()),
    };
    let list = |lanes: &Vec<Const>| Vec::from_iter(lanes.iter().map(lane)).join(", ");
    let show = |outcome: &Outcome| outcome.as_ref().map_or_else(|trap| format!("{trap:?}"), list);
    let inputs = String::from_iter(row.iter().map(|lanes| format!("   input {}\n", list(lanes))));
    Err(format!("wrong result\n{inputs}   found {}\nexpected {}", show(found), show(expected)))
}
