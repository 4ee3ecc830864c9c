//! What holds for any module that the seal has accepted, however odd it is.

use super::dice::Dice;
use super::engines::Engine;
use super::operations::{argument, is_plain};
use idom::ir::Function;
use idom::{Code, Compiler, Const, ErrorKind, Func, Interpreter, Module, Op, TrapKind};

/// It prints and parses back, compiles, and does natively what it does interpreted.
pub fn check_sealed(module: &Module, dice: &mut Dice<'_>) {
    check_round_trip(module);
    let mut compiler = Compiler::new()
        .check_allocation(true)
        .few_registers(dice.one_in(2))
        .baseline_cpu(dice.one_in(2));
    let native = match compiler.compile(module) {
        Ok(code) => code,
        Err(error) => {
            use ErrorKind::*;
            let is_fair = matches!(error.kind(), Undefined | BadSignature | Limit | Unsupported);
            return assert!(is_fair, "{error}\n{module}");
        }
    };
    let functions = || module.funcs().filter_map(|func| Some((func, module.body(func).ok()?)));
    if !functions().all(|(_, function)| is_comparable(&function)) {
        return;
    }
    let interpreted = Interpreter::new().step_limit(2000).interpret(module).unwrap();
    let [short, long] = Engine::TRANSFORMED.map(|engine| engine.load(module));
    for (func, function) in functions() {
        let plain = function.signature().params().iter().filter(|&&ty| is_plain(ty));
        let args: Vec<Vec<Const>> = plain.map(|&ty| dice.lanes(ty)).collect();
        let expected = outcome(&interpreted, func, &args);
        if expected != Some(Err(TrapKind::StepLimit)) {
            for code in [&short, &long, &native] {
                assert_eq!(outcome(code, func, &args), expected, "{func:?} of {args:?}\n{module}");
            }
        }
    }
}

pub fn check_round_trip(module: &Module) {
    let text = module.to_string();
    let parsed = Module::parse(&text, "printed").unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(parsed.to_string(), text);
}

/// The results as text, where all NaNs are alike. There are none if the function needs `unsafe`.
fn outcome(code: &Code, func: Func, args: &[Vec<Const>]) -> Option<Result<String, TrapKind>> {
    let results = code.get(func).ok()?.call(args.iter().map(|lanes| argument(lanes)));
    Some(results.map(|results| format!("{results:?}")).map_err(|trap| trap.kind()))
}

/// Whether it cannot see an address or the bits of a NaN, and has a frame that any stack holds.
fn is_comparable(function: &Function) -> bool {
    function.blocks().flat_map(|block| function.insts(block)).all(|id| {
        let inst = function.inst(id);
        match inst.op() {
            Op::AsPtr | Op::DataAddress | Op::FuncAddress | Op::Copysign => false,
            Op::Bitcast => !function.ty(function.operands(id)[0]).lane().is_float(),
            Op::Array => {
                let size = inst.ty().pointee().unwrap().size();
                u64::from(inst.array_len().unwrap()) * u64::from(size) < 256
            }
            _ => true,
        }
    })
}
