//! WebAssembly through idom-wasm.

use super::Times;
use super::wasi::Wasi;
use crate::measure::timed;
use anyhow::Result;
use idom::Const;
use idom_wasm::{Extern, HostFunc, Import, Store, Unstarted};

fn resolve(import: &Import, wasi: &Wasi) -> Option<Extern> {
    let (ty, name, wasi) = (import.func_type?, import.name.to_owned(), wasi.clone());
    let results = ty.results().len();
    Some(Extern::Host(HostFunc::new(ty.clone(), move |memory, args| {
        let args: Vec<u64> = args.iter().map(|arg| arg.to_bits() as u64).collect();
        Ok(vec![Const::I32(wasi.call(&name, memory, &args)); results])
    })))
}

/// idom-wasm links before it translates, so this has the work of linking too.
pub fn compile<'s>(store: &'s mut Store, bytes: &[u8], wasi: &Wasi) -> Result<Unstarted<'s>> {
    Ok(store.compile(bytes, |import| resolve(import, wasi))?)
}

pub fn translate(bytes: &[u8]) -> Result<idom::Module> {
    Ok(Store::default().translate(bytes, |import| resolve(import, &Wasi::default()))?)
}

/// Compiles a WASI command and runs it.
pub fn execute(bytes: &[u8], wasi: &Wasi) -> Result<Times> {
    let mut store = Store::default();
    let (compile, unstarted) = timed(|| compile(&mut store, bytes, wasi))?;
    let (start, instance) = timed(|| Ok(unstarted.start()?))?;
    let (run, _) = timed(|| Ok(store.call(instance.func("_start")?, &[])?))?;
    Ok(Times { compile, run: start + run })
}
