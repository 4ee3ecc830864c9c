//! WebAssembly through Wasmtime, on one thread and without what only helps to debug.

use super::Times;
use super::wasi::Wasi;
use crate::measure::timed;
use anyhow::{Result, anyhow};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};
use wasmtime::{
    Config, Engine, Extern, Func, FuncType, Instance, Module, OptLevel, Store, Strategy, Val,
};

#[derive(Clone, Copy, Debug)]
pub enum Setup {
    /// Cranelift, comparing each address with the memory's length, as idom-wasm does.
    Checked,
    /// Cranelift with Wasmtime's default: guard pages and a signal handler, and so no checks.
    Guarded,
    /// The baseline compiler, with guard pages.
    Winch,
}

pub struct Wasmtime(Engine);

/// Wasmtime has an error type of its own.
fn convert(error: wasmtime::Error) -> anyhow::Error {
    anyhow!("{error:#}")
}

impl Wasmtime {
    pub fn new(setup: Setup) -> Result<Wasmtime> {
        Wasmtime::with(Config::new(), setup)
    }

    /// One that can only compile, for the baseline CPU of `triple`.
    pub fn for_target(triple: idom::Triple, setup: Setup) -> Result<Wasmtime> {
        let mut config = Config::new();
        config.target(&triple.to_string()).map_err(convert)?;
        Wasmtime::with(config, setup)
    }

    fn with(mut config: Config, setup: Setup) -> Result<Wasmtime> {
        config.cranelift_opt_level(OptLevel::Speed).cranelift_debug_verifier(false);
        config.generate_address_map(false);
        match setup {
            Setup::Checked => {
                config.memory_reservation(0).memory_guard_size(0).native_unwind_info(false);
                // As in idom-wasm, the base never changes, and so need not be loaded again.
                config.memory_may_move(false);
                // SAFETY: only the corpus runs here. idom does not mask addresses against
                // speculation, so its peer should not pay for that either.
                unsafe {
                    config.cranelift_flag_set("enable_heap_access_spectre_mitigation", "false")
                };
            }
            Setup::Guarded => _ = config.native_unwind_info(false),
            Setup::Winch => _ = config.strategy(Strategy::Winch),
        }
        Ok(Wasmtime(Engine::new(&config).map_err(convert)?))
    }

    pub fn compile(&self, bytes: &[u8]) -> Result<Module> {
        Module::from_binary(&self.0, bytes).map_err(convert)
    }

    /// The bytes of the module's own functions, with their constants but without any trampolines.
    pub fn code_size(&self, bytes: &[u8]) -> Result<u64> {
        let compiled = self.0.precompile_module(bytes).map_err(convert)?;
        let file =
            ElfFile64::<Endianness>::parse(&*compiled).map_err(|error| anyhow!("{error}"))?;
        let is_function = |name: &str| name.starts_with("wasm[0]::function[");
        Ok(file.symbols().filter(|it| it.name().is_ok_and(is_function)).map(|it| it.size()).sum())
    }

    /// Compiles a WASI command and runs it.
    pub fn execute(&self, bytes: &[u8], wasi: &Wasi) -> Result<Times> {
        let (compile, module) = timed(|| self.compile(bytes))?;
        let mut store = Store::new(&self.0, ());
        let imports = module.imports().filter_map(|import| {
            Some(host_func(&mut store, import.ty().func()?.clone(), import.name(), wasi).into())
        });
        let imports: Vec<Extern> = imports.collect();
        let mut run = || {
            let instance = Instance::new(&mut store, &module, &imports)?;
            instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ())
        };
        Ok(Times { compile, run: timed(|| run().map_err(convert))?.0 })
    }
}

fn host_func(store: &mut Store<()>, ty: FuncType, name: &str, wasi: &Wasi) -> Func {
    let (name, wasi) = (name.to_owned(), wasi.clone());
    Func::new(store, ty, move |mut caller, args, results| {
        let memory = caller.get_export("memory").and_then(Extern::into_memory);
        let memory = memory.map_or(&mut [][..], |memory| memory.data_mut(&mut caller));
        let word = |arg: &Val| Some(arg.i32().map(i64::from).or(arg.i64())? as u64);
        let args: Vec<u64> = args.iter().filter_map(word).collect();
        results.fill(Val::I32(wasi.call(&name, memory, &args)));
        Ok(())
    })
}
