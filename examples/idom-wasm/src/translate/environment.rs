//! What all the functions of one instance refer to.

use crate::decode::Sections;
use crate::error::Error;
use crate::link::{HostFunc, Linked, Origin};
use crate::runtime::{Objects, TypeId};
use crate::value::lower_signature;
use idom::{AliasClass, Compiled, Func, MemFlags, Module, Signature};
use std::borrow::Cow;
use std::sync::Arc;

const fn class(number: u8) -> MemFlags {
    MemFlags::new().in_class(AliasClass::new(number))
}

pub(super) const HEAP: MemFlags = class(1);
/// The sizes of memories and of tables, and where a table's elements are. Only calls change them.
pub(super) const EXTENTS: MemFlags = class(2).always_valid();
pub(super) const GLOBALS: MemFlags = class(3).always_valid();
pub(super) const TABLES: MemFlags = class(4);

/// An address as a constant operand.
pub(super) fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

pub(super) struct Environment<'e> {
    pub objects: &'e Objects,
    /// By type index.
    pub signatures: Vec<Signature>,
    pub type_ids: &'e [TypeId],
    /// By function index.
    pub funcs: Vec<Func>,
    pub func_types: &'e [u32],
    pub helpers: Helpers,
}

impl<'e> Environment<'e> {
    pub fn new(
        module: &Module,
        sections: &'e Sections<'_>,
        linked: &'e Linked,
        earlier: &[Compiled],
    ) -> Result<Self, Error> {
        let signatures: Vec<_> = sections.types.iter().map(lower_signature).collect();
        let mut funcs = Vec::with_capacity(sections.funcs.len());
        for ((index, &ty), origin) in (0..).zip(&sections.funcs).zip(&linked.origins) {
            let signature = signatures[ty as usize].clone();
            let name = match sections.func_names.get(&index) {
                Some(&name) => Cow::Borrowed(name),
                None => Cow::Owned(format!("func{index}")),
            };
            funcs.push(match origin {
                Origin::Defined => module.declare_dyn(name, signature),
                Origin::Host(host) => import(module, &name, signature, host, &linked.objects)?,
                Origin::OtherInstance(func) => module.import_compiled(name, &earlier[func.0]),
            });
        }
        Ok(Environment {
            objects: &linked.objects,
            signatures,
            type_ids: &linked.type_ids,
            funcs,
            func_types: &sections.funcs,
            helpers: Helpers::new(module, &linked.objects),
        })
    }

    pub fn signature_of(&self, func: u32) -> &Signature {
        &self.signatures[self.func_types[func as usize] as usize]
    }
}

fn import(
    module: &Module,
    name: &str,
    signature: Signature,
    host: &HostFunc,
    objects: &Objects,
) -> Result<Func, idom::Error> {
    let (host, memory) = (host.clone(), objects.memories.first().cloned());
    module.import_dyn(name, signature, move |args| match &memory {
        // SAFETY: generated code is the caller.
        Some(memory) => unsafe { memory.with_bytes(|bytes| host.call(bytes, args)) },
        None => host.call(&mut [], args),
    })
}

/// Imports the instructions that are left to Rust. Each takes its immediates, then its operands.
macro_rules! helpers {
    ($objects:ident; $($name:ident($($arg:ident: $ty:ty),*) $body:block)*) => {
        pub(super) struct Helpers {
            $(pub $name: Func,)*
        }

        impl Helpers {
            fn new(module: &Module, objects: &Arc<Objects>) -> Helpers {
                Helpers {$(
                    $name: {
                        let $objects = objects.clone();
                        module.import(stringify!($name), move |$($arg: $ty),*| $body).into_dyn()
                    },
                )*}
            }
        }
    };
}

helpers! {
    objects;
    memory_grow(memory: u32, more: u32) { objects.memory(memory).grow(more).unwrap_or(u32::MAX) }
    memory_init(memory: u32, segment: u32, to: u32, from: u32, len: u32) {
        // SAFETY: generated code is the caller.
        unsafe { objects.init_memory(memory, segment, to, from, len) }
    }
    data_drop(segment: u32) { objects.data[segment as usize].discard() }
    table_grow(table: u32, value: *mut u8, more: u32) {
        objects.tables[table as usize].grow(value as u64, more).unwrap_or(u32::MAX)
    }
    table_fill(table: u32, to: u32, value: *mut u8, len: u32) {
        objects.fill_table(table, to, value as u64, len)
    }
    table_copy(table: u32, source: u32, to: u32, from: u32, len: u32) {
        objects.copy_table(table, source, to, from, len)
    }
    table_init(table: u32, segment: u32, to: u32, from: u32, len: u32) {
        objects.init_table(table, segment, to, from, len)
    }
    elem_drop(segment: u32) { objects.elements[segment as usize].discard() }
}
