//! Runs the `.wast` scripts of the specification's test suite.
//!
//! A trap or a link error must give the reason that the script states. A malformed or invalid
//! module need only be refused, since `wasmparser` and `wast` word those reasons in their own way.

use crate::decode::validate_with_one_memory;
use crate::error::{Error, reason};
use crate::link::Extern;
use crate::store::{Instance, Store};
use crate::text::{assemble, tokens, without_mark};
use crate::value::Val;
use std::collections::{BTreeMap, HashMap};
use wast::core::{AbstractHeapType, HeapType, NanPattern, V128Pattern, WastArgCore, WastRetCore};
use wast::token::{F32, F64, Id};
use wast::{QuoteWat, Wast, WastArg, WastDirective, WastExecute, WastInvoke, WastRet};

/// The module that scripts import from.
const SPECTEST: &str = r#"
    (func (export "print"))
    (func (export "print_i32") (param i32))
    (func (export "print_i64") (param i64))
    (func (export "print_f32") (param f32))
    (func (export "print_f64") (param f64))
    (func (export "print_i32_f32") (param i32 f32))
    (func (export "print_f64_f64") (param f64 f64))
    (global (export "global_i32") i32 (i32.const 666))
    (global (export "global_i64") i64 (i64.const 666))
    (global (export "global_f32") f32 (f32.const 666.6))
    (global (export "global_f64") f64 (f64.const 666.6))
    (table (export "table") 10 20 funcref)
    (memory (export "memory") 1 2)
"#;

/// The reasons for which WebAssembly 2.0 refuses what the multi-memory proposal allows. A script
/// that states one is written for an engine without that proposal, and is answered as by one.
const ONE_MEMORY_RULES: [&str; 2] = ["multiple memories", "zero byte expected"];

/// How a script went.
#[derive(Debug, Default)]
pub struct Report {
    /// The number of assertions that held, by keyword, such as `assert_return`.
    pub passed: BTreeMap<&'static str, usize>,
    /// The assertions that did not hold, and the other commands that failed.
    pub failures: Vec<Failure>,
}

/// A command of a script that failed.
#[derive(Debug)]
pub struct Failure {
    /// Its line, counting from 1.
    pub line: usize,
    /// What happened.
    pub message: String,
}

/// Runs the script `text` in `store`.
///
/// # Errors
/// If it does not parse, or `store` cannot compile anything.
pub fn run(store: &mut Store, text: &str) -> Result<Report, Error> {
    let text = without_mark(text);
    let locate = |mut error: wast::Error| {
        error.set_text(text);
        error
    };
    let buffer = tokens(text).map_err(locate)?;
    let script = wast::parser::parse::<Wast>(&buffer).map_err(locate)?;
    let spectest = store.instantiate(&assemble(SPECTEST)?, |_| None)?;
    let registered = HashMap::from([("spectest", spectest)]);
    let mut runner = Runner { store, registered, named: HashMap::new() };

    let mut report = Report::default();
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    for directive in script.directives {
        let line = 1 + line_ends.partition_point(|&end| end < directive.span().offset());
        match runner.directive(directive) {
            Ok(Some(assertion)) => *report.passed.entry(assertion).or_default() += 1,
            Ok(None) => {}
            Err(error) => report.failures.push(Failure { line, message: error.to_string() }),
        }
    }
    Ok(report)
}

struct Runner<'a, 's> {
    store: &'s mut Store,
    /// By the name that modules import them under.
    registered: HashMap<&'a str, Instance>,
    /// By their `$name`. `None` stands for the latest.
    named: HashMap<Option<&'a str>, Instance>,
}

impl<'a> Runner<'a, '_> {
    /// Gives the keyword if the directive is an assertion.
    fn directive(
        &mut self,
        directive: WastDirective<'a>,
    ) -> Result<Option<&'static str>, Box<dyn std::error::Error>> {
        let is_trap = |error: &Error, message: &str| {
            // A script may give just the start of the reason, or add an index to it.
            matches!(error, Error::Trap(trap)
                if reason(trap).starts_with(message) || message.starts_with(&reason(trap)))
        };
        Ok(Some(match directive {
            WastDirective::Module(mut module) => {
                // If it fails, what follows must not run on an earlier module.
                self.named.remove(&None);
                let instance = self.instantiate(&mut module)?;
                self.named.insert(module.name().map(|id| id.name()), instance.clone());
                self.named.insert(None, instance);
                return Ok(None);
            }
            WastDirective::Register { name, module, .. } => {
                self.registered.insert(name, self.instance(module)?.clone());
                return Ok(None);
            }
            WastDirective::Invoke(call) => {
                self.invoke(call)?;
                return Ok(None);
            }
            WastDirective::AssertReturn { exec, results, .. } => {
                let got = self.execute(exec)?;
                if got.len() != results.len() || !got.iter().zip(&results).all(is_expected) {
                    return Err(format!("expected {results:?}, got {got:?}").into());
                }
                "assert_return"
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                expect_error(self.execute(exec), message, |error| is_trap(error, message))?;
                "assert_trap"
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                expect_error(self.invoke(call), message, |error| is_trap(error, message))?;
                "assert_exhaustion"
            }
            WastDirective::AssertMalformed { mut module, message, .. } => {
                self.expect_refusal(&mut module, message)?;
                "assert_malformed"
            }
            WastDirective::AssertInvalid { mut module, message, .. } => {
                self.expect_refusal(&mut module, message)?;
                "assert_invalid"
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                let is_right =
                    |error: &_| matches!(error, Error::Link(why) if why.starts_with(message));
                expect_error(self.instantiate(&mut QuoteWat::Wat(module)), message, is_right)?;
                "assert_unlinkable"
            }
            _ => return Err("this command is not part of WebAssembly 2.0".into()),
        }))
    }

    fn instantiate(&mut self, module: &mut QuoteWat<'_>) -> Result<Instance, Error> {
        let registered = &self.registered;
        self.store.instantiate(&module.encode()?, |import| {
            registered.get(import.module)?.export(import.name)
        })
    }

    fn expect_refusal(&mut self, module: &mut QuoteWat<'_>, message: &str) -> Result<(), String> {
        let outcome = if ONE_MEMORY_RULES.contains(&message) {
            module.encode().map_err(Error::from).and_then(|bytes| validate_with_one_memory(&bytes))
        } else {
            self.instantiate(module).map(drop)
        };
        expect_error(outcome, message, |error| matches!(error, Error::Text(_) | Error::Invalid(_)))
    }

    fn instance(&self, id: Option<Id<'a>>) -> Result<&Instance, Error> {
        self.named.get(&id.map(|id| id.name())).ok_or_else(|| {
            Error::Link(
                id.map_or("there is no module".into(), |id| {
                    format!("no module is `${}`", id.name())
                }),
            )
        })
    }

    fn execute(&mut self, exec: WastExecute<'a>) -> Result<Vec<Val>, Error> {
        match exec {
            WastExecute::Invoke(call) => self.invoke(call),
            WastExecute::Wat(module) => {
                self.instantiate(&mut QuoteWat::Wat(module)).map(|_| Vec::new())
            }
            WastExecute::Get { module, global, .. } => {
                match self.instance(module)?.export(global) {
                    Some(Extern::Global(global)) => Ok(vec![self.store.global(global)]),
                    _ => Err(Error::Link(format!("the module exports no global `{global}`"))),
                }
            }
        }
    }

    fn invoke(&mut self, call: WastInvoke<'a>) -> Result<Vec<Val>, Error> {
        let func = self.instance(call.module)?.func(call.name)?;
        let args: Vec<_> = call.args.iter().map(argument).collect::<Result<_, _>>()?;
        self.store.call(func, &args)
    }
}

fn expect_error<T>(
    outcome: Result<T, Error>,
    message: &str,
    is_right: impl Fn(&Error) -> bool,
) -> Result<(), String> {
    match outcome {
        Err(error) if is_right(&error) => Ok(()),
        Err(error) => Err(format!("expected \"{message}\", got: {error}")),
        Ok(_) => Err(format!("expected \"{message}\", but it succeeded")),
    }
}

fn null(ty: &HeapType<'_>) -> Option<Val> {
    match ty {
        HeapType::Abstract { ty: AbstractHeapType::Func, .. } => Some(Val::FuncRef(None)),
        HeapType::Abstract { ty: AbstractHeapType::Extern, .. } => Some(Val::ExternRef(None)),
        _ => None,
    }
}

fn argument(arg: &WastArg<'_>) -> Result<Val, Error> {
    let value = match arg {
        WastArg::Core(WastArgCore::I32(value)) => Some(Val::I32(*value)),
        WastArg::Core(WastArgCore::I64(value)) => Some(Val::I64(*value)),
        WastArg::Core(WastArgCore::F32(value)) => Some(Val::F32(value.bits)),
        WastArg::Core(WastArgCore::F64(value)) => Some(Val::F64(value.bits)),
        WastArg::Core(WastArgCore::V128(value)) => {
            Some(Val::V128(u128::from_le_bytes(value.to_le_bytes())))
        }
        WastArg::Core(WastArgCore::RefExtern(number)) => Some(Val::ExternRef(Some(*number))),
        WastArg::Core(WastArgCore::RefNull(ty)) => null(ty),
        _ => None,
    };
    value.ok_or_else(|| Error::Link(format!("cannot pass {arg:?}")))
}

fn is_expected((&got, expected): (&Val, &WastRet<'_>)) -> bool {
    match (got, expected) {
        (Val::I32(got), WastRet::Core(WastRetCore::I32(value))) => got == *value,
        (Val::I64(got), WastRet::Core(WastRetCore::I64(value))) => got == *value,
        (Val::F32(got), WastRet::Core(WastRetCore::F32(pattern))) => f32_matches(got, pattern),
        (Val::F64(got), WastRet::Core(WastRetCore::F64(pattern))) => f64_matches(got, pattern),
        (Val::V128(got), WastRet::Core(WastRetCore::V128(pattern))) => lanes_match(got, pattern),
        (_, WastRet::Core(WastRetCore::RefNull(Some(ty)))) => null(ty) == Some(got),
        (Val::FuncRef(None) | Val::ExternRef(None), WastRet::Core(WastRetCore::RefNull(None)))
        | (Val::FuncRef(Some(_)), WastRet::Core(WastRetCore::RefFunc(None))) => true,
        (Val::ExternRef(Some(got)), WastRet::Core(WastRetCore::RefExtern(number))) => {
            number.is_none_or(|number| number == got)
        }
        _ => false,
    }
}

fn lanes_match(got: u128, pattern: &V128Pattern) -> bool {
    fn each<T>(got: u128, lanes: &[T], matches: impl Fn(u128, &T) -> bool) -> bool {
        let starts = (0..128).step_by(128 / lanes.len());
        starts.zip(lanes).all(|(start, lane)| matches(got >> start, lane))
    }
    match pattern {
        V128Pattern::I8x16(lanes) => each(got, lanes, |got, &lane| got as i8 == lane),
        V128Pattern::I16x8(lanes) => each(got, lanes, |got, &lane| got as i16 == lane),
        V128Pattern::I32x4(lanes) => each(got, lanes, |got, &lane| got as i32 == lane),
        V128Pattern::I64x2(lanes) => each(got, lanes, |got, &lane| got as i64 == lane),
        V128Pattern::F32x4(lanes) => each(got, lanes, |got, lane| f32_matches(got as u32, lane)),
        V128Pattern::F64x2(lanes) => each(got, lanes, |got, lane| f64_matches(got as u64, lane)),
    }
}

fn f32_matches(got: u32, pattern: &NanPattern<F32>) -> bool {
    float_matches(got.into(), pattern, |value| value.bits.into(), 1 << 31, 0x7fc << 20)
}

fn f64_matches(got: u64, pattern: &NanPattern<F64>) -> bool {
    float_matches(got, pattern, |value| value.bits, 1 << 63, 0x7ff8 << 48)
}

fn float_matches<T>(
    got: u64,
    pattern: &NanPattern<T>,
    bits: fn(&T) -> u64,
    sign: u64,
    quiet_nan: u64,
) -> bool {
    match pattern {
        NanPattern::Value(value) => got == bits(value),
        NanPattern::CanonicalNan => got & !sign == quiet_nan,
        NanPattern::ArithmeticNan => got & quiet_nan == quiet_nan,
    }
}
