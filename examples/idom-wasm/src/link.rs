//! Resolves a module's imports, and makes the objects that it defines.

use crate::decode::{Init, Mode, Sections};
use crate::error::Error;
use crate::runtime::{
    FuncEntry, GlobalCell, LinearMemory, Objects, Ref, RefTable, Segment, TypeId, address,
};
use crate::value::{Func, Global, Memory, Table, lower};
use idom::{Const, Trap};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use wasmparser::{ExternalKind, FuncType, TypeRef, ValType};

/// Something that a module imports or exports.
#[derive(Clone, Debug)]
pub enum Extern {
    /// A function of an instance.
    Func(Func),
    /// A function of the host. Once imported it is a [`Func`] of the instance.
    Host(HostFunc),
    /// A table.
    Table(Table),
    /// A memory.
    Memory(Memory),
    /// A global.
    Global(Global),
}

/// What a module asks for.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The first part of the name.
    pub module: &'a str,
    /// The second part of the name.
    pub name: &'a str,
    /// The type, if it is a function.
    pub func_type: Option<&'a FuncType>,
}

impl Import<'_> {
    /// A function that does nothing and returns zeros, if a function is asked for.
    pub fn stub(&self) -> Option<Extern> {
        let ty = self.func_type?;
        let types = ty.results().iter().map(|&ty| lower(ty));
        let scalars = types.flat_map(|ty| std::iter::repeat_n(ty.lane(), ty.lanes().unwrap_or(1)));
        let zeros: Vec<_> = scalars.filter_map(|ty| Const::from_bits(ty, 0)).collect();
        Some(Extern::Host(HostFunc::new(ty.clone(), move |_, _| Ok(zeros.clone()))))
    }
}

type Callback = dyn Fn(&mut [u8], &[Const]) -> Result<Vec<Const>, Trap> + Send + Sync;

/// A Rust closure that a module can import.
#[derive(Clone)]
pub struct HostFunc {
    ty: FuncType,
    callback: Arc<Callback>,
}

impl HostFunc {
    /// `callback` gets the first memory of the importing instance, and the arguments. Results of other
    /// types than `ty` says are a trap, and so is a reference that is not null. A `v128` comes
    /// and goes as two [`Const::I64`]s, the low half first.
    pub fn new(
        ty: FuncType,
        callback: impl Fn(&mut [u8], &[Const]) -> Result<Vec<Const>, Trap> + Send + Sync + 'static,
    ) -> HostFunc {
        HostFunc { ty, callback: Arc::new(callback) }
    }

    pub(crate) fn call(&self, memory: &mut [u8], args: &[Const]) -> Result<Vec<Const>, Trap> {
        let results = (self.callback)(memory, args)?;
        if results.iter().any(|result| matches!(result, Const::Ptr(1..))) {
            return Err(Trap::host("a host function returned a reference that is not null"));
        }
        Ok(results)
    }
}

impl fmt::Debug for HostFunc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostFunc{}", self.ty)
    }
}

/// Where a function of a module's index space comes from.
#[derive(Debug)]
pub(crate) enum Origin {
    Defined,
    Host(HostFunc),
    OtherInstance(Func),
}

/// A module with its imports in place.
#[derive(Debug)]
pub(crate) struct Linked {
    pub objects: Arc<Objects>,
    pub origins: Vec<Origin>,
    pub type_ids: Vec<TypeId>,
}

/// Every object that an instance of one store has exported or referred to, by handle.
#[derive(Debug, Default)]
pub(crate) struct Registry {
    type_ids: HashMap<FuncType, TypeId>,
    types: Vec<FuncType>,
    pub funcs: Vec<Arc<FuncEntry>>,
    /// The handle of each of `funcs`, by its address.
    pub func_refs: HashMap<u64, Func>,
    tables: Vec<Arc<RefTable>>,
    pub memories: Vec<Arc<LinearMemory>>,
    pub globals: Vec<Arc<GlobalCell>>,
}

impl Registry {
    pub fn func_type(&self, func: Func) -> &FuncType {
        &self.types[self.funcs[func.0].ty.0 as usize]
    }

    pub fn link(
        &mut self,
        sections: &Sections<'_>,
        mut resolve: impl FnMut(&Import<'_>) -> Option<Extern>,
    ) -> Result<Linked, Error> {
        let type_ids: Vec<_> = sections.types.iter().map(|ty| self.intern(ty)).collect();
        let new_entry = |ty: u32| Arc::new(FuncEntry { code: 0.into(), ty: type_ids[ty as usize] });
        let (mut objects, mut origins) = (Objects::default(), Vec::new());

        for &wasmparser::Import { module, name, ty } in &sections.imports {
            let func_type = match ty {
                TypeRef::Func(index) => Some(&sections.types[index as usize]),
                _ => None,
            };
            let refuse = |why| Error::Link(format!("{why}: `{name}` from `{module}`"));
            let given = resolve(&Import { module, name, func_type });
            match (ty, given.ok_or_else(|| refuse("unknown import"))?) {
                (TypeRef::Func(ty), Extern::Host(host)) if func_type == Some(&host.ty) => {
                    objects.funcs.push(new_entry(ty));
                    origins.push(Origin::Host(host));
                }
                (_, Extern::Func(func)) if func_type == Some(self.func_type(func)) => {
                    objects.funcs.push(self.funcs[func.0].clone());
                    origins.push(Origin::OtherInstance(func));
                }
                (TypeRef::Table(ty), Extern::Table(table))
                    if let table = &self.tables[table.0]
                        && table.element == ty.element_type
                        && fits((table.len().into(), table.maximum), (ty.initial, ty.maximum)) =>
                {
                    objects.tables.push(table.clone());
                }
                (TypeRef::Memory(ty), Extern::Memory(memory))
                    if let memory = &self.memories[memory.0]
                        && fits((memory.pages(), memory.maximum), (ty.initial, ty.maximum)) =>
                {
                    objects.memories.push(memory.clone());
                }
                (TypeRef::Global(ty), Extern::Global(global))
                    if self.globals[global.0].ty == ty =>
                {
                    objects.globals.push(self.globals[global.0].clone());
                }
                _ => return Err(refuse("incompatible import type")),
            }
        }

        objects.funcs.extend(sections.funcs[origins.len()..].iter().copied().map(new_entry));
        origins.resize_with(sections.funcs.len(), || Origin::Defined);
        define_objects(sections, &mut objects)?;
        Ok(Linked { objects: Arc::new(objects), origins, type_ids })
    }

    pub fn add_func(&mut self, entry: &Arc<FuncEntry>) {
        self.func_refs.insert(address(&**entry), Func(push(&mut self.funcs, entry)));
    }

    /// A handle to one of `objects`. A function must have been added.
    pub fn export(&mut self, objects: &Objects, kind: ExternalKind, index: u32) -> Extern {
        let index = index as usize;
        match kind {
            ExternalKind::Func => Extern::Func(self.func_refs[&address(&*objects.funcs[index])]),
            ExternalKind::Table => {
                Extern::Table(Table(push(&mut self.tables, &objects.tables[index])))
            }
            ExternalKind::Memory => {
                Extern::Memory(Memory(push(&mut self.memories, &objects.memories[index])))
            }
            ExternalKind::Global => {
                Extern::Global(Global(push(&mut self.globals, &objects.globals[index])))
            }
            _ => unreachable!("the validator refuses this export of a {kind:?}"),
        }
    }

    pub fn global_type(&self, global: Global) -> ValType {
        self.globals[global.0].ty.content_type
    }

    fn intern(&mut self, ty: &FuncType) -> TypeId {
        *self.type_ids.entry(ty.clone()).or_insert_with(|| TypeId(push(&mut self.types, ty) as u32))
    }
}

fn define_objects(sections: &Sections<'_>, objects: &mut Objects) -> Result<(), Error> {
    for &ty in &sections.tables {
        objects.tables.push(Arc::new(RefTable::new(ty)?));
    }
    for &ty in &sections.memories {
        objects.memories.push(Arc::new(LinearMemory::new(ty)?));
    }
    for &(ty, init) in &sections.globals {
        objects.globals.push(Arc::new(GlobalCell::new(ty, evaluate(objects, init))));
    }
    for (mode, items) in &sections.elements {
        let items = if matches!(mode, Mode::Declared) { &[] } else { &items[..] };
        let refs = items.iter().map(|&item| evaluate(objects, item) as Ref).collect();
        objects.elements.push(Segment::new(refs));
    }
    objects.data = sections.data.iter().map(|data| Segment::new(data.1.into())).collect();
    Ok(())
}

pub(crate) fn evaluate(objects: &Objects, init: Init) -> u128 {
    match init {
        Init::Bits(bits) => bits,
        Init::Global(index) => objects.globals[index as usize].get(),
        Init::Func(index) => address(&*objects.funcs[index as usize]).into(),
    }
}

/// Whether a size and maximum satisfy those that an import asks for.
fn fits((size, maximum): (u64, Option<u64>), (least, most): (u64, Option<u64>)) -> bool {
    size >= least && most.is_none_or(|most| maximum.is_some_and(|maximum| maximum <= most))
}

fn push<T: Clone>(list: &mut Vec<T>, item: &T) -> usize {
    list.push(item.clone());
    list.len() - 1
}
