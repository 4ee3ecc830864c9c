//! Runs one random module under idom and under `wasmi`, and compares all that can be seen.
//!
//! A fuzz target includes this file too, so it uses only `arbitrary`, `wasm-smith`, `wasmi`,
//! `idom` and `idom-wasm`.

use arbitrary::{Result, Unstructured};
use idom::{Compiler, Interpreter, TrapKind};
use idom_wasm::{Error, Extern, Store, Val, ValType};
use wasmi::TrapCode;

/// The calls and loop trips that a module may make in all. No stack is too small for it.
const FUEL: u32 = 400;

/// Panics on any difference. Gives the number of calls that returned.
pub fn compare(input: &mut Unstructured<'_>) -> Result<usize> {
    let (few_registers, baseline_cpu) = input.arbitrary()?;
    let compiler = Compiler::new().few_registers(few_registers).baseline_cpu(baseline_cpu);
    let mut store = if input.ratio(1, 8)? {
        Store::new(Interpreter::new())
    } else {
        Store::new(compiler.check_allocation(true))
    };
    let mut arguments = Unstructured::new(input.bytes(input.len() / 16)?);
    let bytes = generate(input)?;

    let mut config = wasmi::Config::default();
    let engine =
        wasmi::Engine::new(config.set_max_stack_height(1 << 26).wasm_wide_arithmetic(true));
    let module = wasmi::Module::new(&engine, &bytes).unwrap();
    let mut reference = wasmi::Store::new(&engine, ());
    let started =
        (store.instantiate(&bytes, |_| None), wasmi::Instance::new(&mut reference, &module, &[]));
    let (ours, theirs) = match started {
        (Ok(ours), Ok(theirs)) => (ours, theirs),
        (Err(Error::Trap(_)), Err(_)) => return Ok(0),
        (ours, theirs) => panic!("starting gave {ours:?}, and {theirs:?} under wasmi"),
    };

    let mut returns = 0;
    for name in module.exports().map(|export| export.name()) {
        let Ok(func) = ours.func(name) else { continue };
        let ty = store.func_type(func).clone();
        let args: Vec<_> =
            ty.params().iter().map(|&ty| argument(&mut arguments, ty)).collect::<Result<_>>()?;
        let (args, their_args): (Vec<_>, Vec<_>) = args.into_iter().unzip();
        let mut results = vec![wasmi::Val::I32(0); ty.results().len()];
        let their_func = theirs.get_func(&reference, name).unwrap();
        match (store.call(func, &args), their_func.call(&mut reference, &their_args, &mut results))
        {
            (Ok(got), Ok(())) => {
                assert!(
                    got.iter().zip(&results).all(is_same),
                    "`{name}`: {got:?}, not {results:?}"
                );
                returns += 1;
            }
            (Err(Error::Trap(trap)), Err(error))
                if is_same_trap(trap.kind(), error.as_trap_code()) => {}
            (got, wanted) => panic!("`{name}`: {got:?}, not {wanted:?}"),
        }
    }

    for name in module.exports().map(|export| export.name()) {
        match ours.export(name).unwrap() {
            Extern::Global(global) => {
                let got = store.global(global);
                let wanted = theirs.get_global(&reference, name).unwrap().get(&reference);
                assert!(is_same((&got, &wanted)), "`{name}`: {got:?}, not {wanted:?}");
            }
            Extern::Memory(memory) => {
                let wanted = theirs.get_memory(&reference, name).unwrap().data(&reference);
                assert!(store.with_memory(memory, |got| got == wanted), "the memories differ");
            }
            _ => {}
        }
    }
    Ok(returns)
}

fn generate(input: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let config = wasm_smith::Config {
        // Most modules that may trap do so at once.
        disallow_traps: input.ratio(3, 4)?,
        canonicalize_nans: true,
        export_everything: true,
        max_imports: 0,
        min_types: 1,
        max_types: 8,
        min_funcs: 1,
        max_funcs: 8,
        max_globals: 8,
        max_data_segments: 3,
        max_element_segments: 3,
        max_elements: 10,
        max_instructions: 1_000,
        // With maximums, growing fails at the same size under both.
        memory_max_size_required: true,
        max_memory32_bytes: 4 << 16,
        table_max_size_required: true,
        max_table_elements: 100,
        max_tables: 2,
        max_memories: 2,
        exceptions_enabled: false,
        extended_const_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        relaxed_simd_enabled: false,
        simd_enabled: input.ratio(2, 3)?,
        tail_call_enabled: true,
        threads_enabled: false,
        wide_arithmetic_enabled: true,
        ..Default::default()
    };
    let mut module = wasm_smith::Module::new(config, input)?;
    module.ensure_termination(FUEL).unwrap();
    Ok(module.to_bytes())
}

fn argument(input: &mut Unstructured<'_>, ty: ValType) -> Result<(Val, wasmi::Val)> {
    let bits = input.arbitrary::<i64>()? >> input.int_in_range(0..=63)?;
    Ok(match ty {
        ValType::I32 => (Val::I32(bits as i32), (bits as i32).into()),
        ValType::I64 => (Val::I64(bits), bits.into()),
        ValType::F32 => (Val::F32((bits as f32 / 8.0).to_bits()), (bits as f32 / 8.0).into()),
        ValType::F64 => (Val::F64((bits as f64 / 8.0).to_bits()), (bits as f64 / 8.0).into()),
        ValType::V128 => {
            let bits = u128::from(input.arbitrary::<u64>()?) << 64 | u128::from(bits as u64);
            (Val::V128(bits), wasmi::Val::V128(bits.into()))
        }
        ValType::FUNCREF => (Val::FuncRef(None), wasmi::Val::FuncRef(wasmi::Nullable::Null)),
        _ => (Val::ExternRef(None), wasmi::Val::ExternRef(wasmi::Nullable::Null)),
    })
}

fn is_same(values: (&Val, &wasmi::Val)) -> bool {
    match values {
        (Val::I32(ours), wasmi::Val::I32(theirs)) => ours == theirs,
        (Val::I64(ours), wasmi::Val::I64(theirs)) => ours == theirs,
        (Val::F32(ours), wasmi::Val::F32(theirs)) => *ours == theirs.to_bits(),
        (Val::F64(ours), wasmi::Val::F64(theirs)) => *ours == theirs.to_bits(),
        (Val::V128(ours), wasmi::Val::V128(theirs)) => *ours == theirs.as_u128(),
        (Val::FuncRef(ours), wasmi::Val::FuncRef(theirs)) => ours.is_none() == theirs.is_null(),
        (Val::ExternRef(ours), wasmi::Val::ExternRef(theirs)) => ours.is_none() == theirs.is_null(),
        _ => false,
    }
}

fn is_same_trap(ours: TrapKind, theirs: Option<TrapCode>) -> bool {
    match theirs {
        Some(TrapCode::UnreachableCodeReached) => ours == TrapKind::Unreachable,
        Some(TrapCode::MemoryOutOfBounds) => ours == TrapKind::OutOfBounds,
        Some(TrapCode::IntegerDivisionByZero) => ours == TrapKind::DivisionByZero,
        Some(TrapCode::IntegerOverflow) => ours == TrapKind::Overflow,
        _ => matches!(ours, TrapKind::User(_)),
    }
}
