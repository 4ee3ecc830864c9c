//! Instances, and calls into them.
//!
//! A store frees nothing until it is dropped, since any table may refer to any instance's code.

use crate::decode::{self, Mode};
use crate::engine::Engine;
use crate::error::Error;
use crate::link::{Extern, Import, Registry, evaluate};
use crate::runtime::{Objects, address};
use crate::translate::translate;
use crate::value::{Func, Global, Memory, Val, v128_lanes};
use idom::{Arg, Code, Compiled, Const};
use std::collections::HashMap;
use std::sync::Arc;
use wasmparser::{FuncType, ValType};

/// Instances that can be linked to each other, and all that they own.
///
/// A method that is given a handle from another store may panic, or pick some object of this one.
#[derive(Debug, Default)]
pub struct Store {
    engine: Engine,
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
            if let Mode::Active { into, offset } = mode {
                let (to, len) = (evaluate(objects, offset) as u32, segment.items().len() as u32);
                // SAFETY: `self` has the store mutably.
                unsafe { objects.init_memory(into, index, to, 0, len)? };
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
    /// An empty store whose modules are run by `engine`: a compiler or an interpreter.
    pub fn new(engine: impl Into<Engine>) -> Store {
        Store { engine: engine.into(), ..Store::default() }
    }

    /// An empty store whose code is metered. Its calls, start functions included, share `fuel`,
    /// of which each IR instruction takes one unit, and trap when it runs out.
    pub fn with_fuel(engine: impl Into<Engine>, fuel: u64) -> Store {
        Store { fuel: Some(fuel), ..Store::new(engine) }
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
        let translation = translate(&sections, &linked, &self.callables, bodies)?;
        if self.fuel.is_some() {
            translation.meter()?;
        }
        let code = self.engine.code_of(&translation.module)?;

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

    /// The IR that [`compile`](Self::compile) would make of a module, without any metering.
    ///
    /// # Errors
    /// As for `compile`.
    pub fn translate(
        &mut self,
        bytes: &[u8],
        resolve: impl FnMut(&Import<'_>) -> Option<Extern>,
    ) -> Result<idom::Module, Error> {
        let (sections, bodies) = decode::decode(bytes)?;
        let linked = self.registry.link(&sections, resolve)?;
        Ok(translate(&sections, &linked, &self.callables, bodies)?.module)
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
        let args: Vec<_> = args.iter().map(|&arg| self.lower(arg)).collect::<Result<_, _>>()?;
        let mut plenty = u64::MAX;
        let fuel = self.fuel.as_mut().unwrap_or(&mut plenty);
        let results = self.callables[func.0].call_with_fuel(fuel, args)?;
        let mut scalars = results.into_iter().map(Const::to_bits);
        // A `v128` comes as its two lanes.
        let next = |&ty| {
            let halves = scalars.by_ref().take(if ty == ValType::V128 { 2 } else { 1 });
            self.lift(ty, halves.zip([0, 64]).map(|(bits, shift)| bits << shift).sum())
        };
        Ok(ty.results().iter().map(next).collect())
    }

    /// The type of a function.
    pub fn func_type(&self, func: Func) -> &FuncType {
        self.registry.func_type(func)
    }

    /// The value of a global.
    pub fn global(&self, global: Global) -> Val {
        self.lift(self.registry.global_type(global), self.registry.globals[global.0].get())
    }

    /// Lends the bytes of a memory.
    pub fn with_memory<T>(&mut self, memory: Memory, access: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the store is held mutably.
        unsafe { self.registry.memories[memory.0].with_bytes(access) }
    }

    fn lower(&self, value: Val) -> Result<Arg<'static>, idom::Error> {
        let scalar = match value {
            Val::I32(value) => Const::I32(value),
            Val::I64(value) => Const::I64(value),
            Val::F32(bits) => Const::F32(f32::from_bits(bits)),
            Val::F64(bits) => Const::F64(f64::from_bits(bits)),
            Val::V128(bits) => return Arg::vector(&v128_lanes(bits)),
            Val::FuncRef(func) => {
                Const::Ptr(func.map_or(0, |func| address(&*self.registry.funcs[func.0])))
            }
            Val::ExternRef(number) => Const::Ptr(number.map_or(0, |number| u64::from(number) + 1)),
        };
        Ok(scalar.into())
    }

    fn lift(&self, ty: ValType, bits: u128) -> Val {
        match ty {
            ValType::I32 => Val::I32(bits as i32),
            ValType::I64 => Val::I64(bits as i64),
            ValType::F32 => Val::F32(bits as u32),
            ValType::F64 => Val::F64(bits as u64),
            ValType::V128 => Val::V128(bits),
            ValType::FUNCREF => Val::FuncRef(self.registry.func_refs.get(&(bits as u64)).copied()),
            _ => Val::ExternRef(bits.checked_sub(1).map(|number| number as u32)),
        }
    }
}
