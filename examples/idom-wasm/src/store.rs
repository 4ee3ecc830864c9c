//! Instances, and calls into them.
//!
//! A store frees nothing until it is dropped, since any table may refer to any instance's code.

use crate::decode::{self, Mode};
use crate::error::Error;
use crate::link::{Extern, Import, Registry, evaluate};
use crate::runtime::{Objects, address};
use crate::translate::translate;
use crate::value::{Func, Global, Memory, Val, lower};
use idom::{Code, Compiled, Compiler, Const};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use wasmparser::{FuncType, ValType};

/// Instances that can be linked to each other, and all that they own.
///
/// A method that is given a handle from another store may panic, or pick some object of this one.
#[derive(Debug, Default)]
pub struct Store {
    compiler: Compiler,
    registry: Registry,
    /// One for each of the registry's functions.
    callables: Vec<Compiled>,
    instances: Vec<(Code, Arc<Objects>)>,
    fuel: Option<u64>,
}

/// A module's exports.
#[derive(Clone, Debug)]
pub struct Instance {
    exports: HashMap<String, Extern>,
}

impl Instance {
    /// The export that is called `name`.
    pub fn export(&self, name: &str) -> Option<Extern> {
        self.exports.get(name).cloned()
    }

    /// The exported function that is called `name`.
    ///
    /// # Errors
    /// If there is none.
    pub fn func(&self, name: &str) -> Result<Func, Error> {
        match self.export(name) {
            Some(Extern::Func(func)) => Ok(func),
            _ => Err(Error::Link(format!("the module exports no function `{name}`"))),
        }
    }
}

/// A module that is compiled, but has neither copied its segments nor run its start function.
#[derive(Debug)]
pub struct Unstarted<'s> {
    store: &'s mut Store,
    objects: Arc<Objects>,
    element_modes: Vec<Mode>,
    data_modes: Vec<Mode>,
    start: Option<Func>,
    instance: Instance,
}

impl Unstarted<'_> {
    /// Copies the active segments and runs the start function.
    ///
    /// # Errors
    /// If either traps. What was written to imported tables and memories until then stays.
    pub fn start(self) -> Result<Instance, Error> {
        let objects = &*self.objects;
        for ((index, mode), segment) in (0..).zip(self.element_modes).zip(&objects.elements) {
            if let Mode::Active { into, offset } = mode {
                let (to, len) = (evaluate(objects, offset) as u32, segment.items().len() as u32);
                objects.init_table(into, index, to, 0, len)?;
                segment.discard();
            }
        }
        for ((index, mode), segment) in (0..).zip(self.data_modes).zip(&objects.data) {
            if let Mode::Active { offset, .. } = mode {
                let (to, len) = (evaluate(objects, offset) as u32, segment.items().len() as u32);
                // SAFETY: `self` has the store mutably.
                unsafe { objects.init_memory(index, to, 0, len)? };
                segment.discard();
            }
        }
        if let Some(start) = self.start {
            self.store.call(start, &[])?;
        }
        Ok(self.instance)
    }
}

impl Store {
    /// An empty store whose modules are compiled by `compiler`.
    pub fn new(compiler: Compiler) -> Store {
        Store { compiler, ..Store::default() }
    }

    /// An empty store whose code is metered. Its calls, start functions included, share `fuel`,
    /// of which each IR instruction takes one unit, and trap when it runs out.
    pub fn with_fuel(compiler: Compiler, fuel: u64) -> Store {
        Store { fuel: Some(fuel), ..Store::new(compiler) }
    }

    /// [Compiles](Self::compile) a module and [starts](Unstarted::start) it.
    ///
    /// # Errors
    /// Those of either step.
    pub fn instantiate(
        &mut self,
        bytes: &[u8],
        resolve: impl FnMut(&Import<'_>) -> Option<Extern>,
    ) -> Result<Instance, Error> {
        self.compile(bytes, resolve)?.start()
    }

    /// Does everything from a module's binary to callable code. `resolve` supplies each import.
    ///
    /// # Errors
    /// If the module is invalid, an import is missing or has another type, or a limit is passed.
    pub fn compile(
        &mut self,
        bytes: &[u8],
        resolve: impl FnMut(&Import<'_>) -> Option<Extern>,
    ) -> Result<Unstarted<'_>, Error> {
        let (sections, bodies) = decode::decode(bytes)?;
        let linked = match self.registry.link(&sections, resolve) {
            Ok(linked) => linked,
            // Being invalid comes before being unlinkable.
            Err(error) => return decode::validate(bodies).and(Err(error)),
        };
        let translation = translate(&sections, &linked, bodies)?;
        if self.fuel.is_some() {
            translation.meter()?;
        }
        let code = self.compiler.compile(&translation.module)?;

        // SAFETY: this function only writes to the entries in `linked`, which are alive.
        unsafe { code.get_unchecked(translation.publish)? }.call()?;
        let objects = linked.objects;
        self.instances.push((code.clone(), objects.clone()));
        for (index, func) in translation.escaping {
            // SAFETY: the translation checks each access and each indirect call. What it reaches
            // lives as long as `self`, which never lends out the handle, and calls it only through
            // `&mut self` and with references that it made.
            self.callables.push(unsafe { code.get_unchecked(func)? });
            self.registry.add_func(&objects.funcs[index]);
        }

        let mut exports = HashMap::new();
        for export in &sections.exports {
            let item = self.registry.export(&objects, export.kind, export.index);
            exports.insert(export.name.to_owned(), item);
        }
        let func_at =
            |index: u32| self.registry.func_refs[&address(&*objects.funcs[index as usize])];
        Ok(Unstarted {
            start: sections.start.map(func_at),
            element_modes: sections.elements.iter().map(|element| element.0).collect(),
            data_modes: sections.data.iter().map(|data| data.0).collect(),
            instance: Instance { exports },
            objects,
            store: self,
        })
    }

    /// Calls a function.
    ///
    /// # Errors
    /// If it traps or exits, or the arguments have other types than it takes.
    pub fn call(&mut self, func: Func, args: &[Val]) -> Result<Vec<Val>, Error> {
        let ty = self.registry.func_type(func);
        if !args.iter().map(|arg| arg.ty()).eq(ty.params().iter().copied()) {
            return Err(Error::Link(format!("a function of type {ty} was called with {args:?}")));
        }
        let args: Vec<_> = args.iter().filter_map(|&arg| self.lower(arg)).collect();
        let mut plenty = u64::MAX;
        let fuel = self.fuel.as_mut().unwrap_or(&mut plenty);
        let results = self.callables[func.0].call_with_fuel(fuel, args)?;
        Ok(ty
            .results()
            .iter()
            .zip(results)
            .map(|(&ty, word)| self.lift(ty, word.to_bits() as u64))
            .collect())
    }

    /// The type of a function.
    pub fn func_type(&self, func: Func) -> &FuncType {
        self.registry.func_type(func)
    }

    /// The value of a global.
    pub fn global(&self, global: Global) -> Val {
        self.lift(
            self.registry.global_type(global),
            self.registry.globals[global.0].bits.load(Relaxed),
        )
    }

    /// Lends the bytes of a memory.
    pub fn with_memory<T>(&mut self, memory: Memory, access: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the store is held mutably.
        unsafe { self.registry.memories[memory.0].with_bytes(access) }
    }

    fn lower(&self, value: Val) -> Option<Const> {
        let bits = match value {
            Val::I32(value) => value as u64,
            Val::I64(value) => value as u64,
            Val::F32(bits) => bits.into(),
            Val::F64(bits) => bits,
            Val::FuncRef(func) => func.map_or(0, |func| address(&*self.registry.funcs[func.0])),
            Val::ExternRef(number) => number.map_or(0, |number| u64::from(number) + 1),
        };
        Const::from_bits(lower(value.ty()), bits.into())
    }

    fn lift(&self, ty: ValType, bits: u64) -> Val {
        match ty {
            ValType::I32 => Val::I32(bits as i32),
            ValType::I64 => Val::I64(bits as i64),
            ValType::F32 => Val::F32(bits as u32),
            ValType::F64 => Val::F64(bits),
            ValType::FUNCREF => Val::FuncRef(self.registry.func_refs.get(&bits).copied()),
            _ => Val::ExternRef(bits.checked_sub(1).map(|number| number as u32)),
        }
    }
}
