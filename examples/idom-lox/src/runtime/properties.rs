//! Looks up fields and methods when an inline cache misses, and fills the cache.

use super::{Vm, error, find_entry};
use crate::layout::*;
use crate::syntax::{NameId, SiteId};
use idom::{Roots, Trap};

pub fn get_property(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    field_site: usize,
    method_site: usize,
    object: Word,
) -> Result<Word, Trap> {
    let header = instance(memory, object, "Only instances have properties.")?;
    if let Some(value) = vm.field(memory, SiteId(field_site), object) {
        return Ok(value);
    }
    let (site, class) = (SiteId(method_site), header.payload());
    let slot = vm.method_slot(memory, vm.program[site].name, class)?;
    vm.remember_method(memory, site, header, slot);
    vm.bind(roots, memory, object, class + slot)
}

pub fn bind_super(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    name: usize,
    this: Word,
    superclass: Word,
) -> Result<Word, Trap> {
    let slot = vm.method_slot(memory, NameId(name), superclass as usize)?;
    vm.bind(roots, memory, this, superclass as usize + slot)
}

/// Gives `value` back, since it may have moved.
pub fn set_field(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    site: usize,
    object: Word,
    value: Word,
) -> Result<Word, Trap> {
    let header = instance(memory, object, "Only instances have fields.")?;
    let (name, shape) = (vm.program[SiteId(site)].name, &vm.shapes[header.shape()]);
    let slot = shape.fields.get(&name).copied();
    if slot.is_none() && shape.methods.contains_key(&name) {
        // The field will hide a method that some cache may hold.
        memory[vm.area.caches.clone()].fill(0);
    }
    let slot = slot.unwrap_or_else(|| vm.shapes.add_field(header.shape(), name));
    let mut held = [object, value];
    if vm.shapes.is_growing() {
        vm.collect(roots, memory, &mut held)?;
    }
    let [object, value] = held;
    memory[object as usize + slot] = value;
    vm.remember(memory, SiteId(site), header, slot);
    Ok(value)
}

/// The entry and the first argument for `object.name(..)` with `count` arguments.
pub fn find_callee(
    vm: &mut Vm,
    memory: &mut Memory,
    field_site: usize,
    method_site: usize,
    object: Word,
    count: usize,
) -> Result<(usize, Word), Trap> {
    let header = instance(memory, object, "Only instances have methods.")?;
    if let Some(callee) = vm.field(memory, SiteId(field_site), object) {
        return Ok((find_entry(memory, callee, count)?, callee));
    }
    let name = vm.program[SiteId(method_site)].name;
    let (entry, cached) = vm.enter_method(memory, name, header.payload(), count)?;
    vm.remember_method(memory, SiteId(method_site), header, cached);
    Ok((entry, object))
}

/// The entry for `super.name(..)` with `count` arguments.
pub fn find_super(
    vm: &mut Vm,
    memory: &mut Memory,
    site: usize,
    superclass: Word,
    count: usize,
) -> Result<usize, Trap> {
    let name = vm.program[SiteId(site)].name;
    let (entry, cached) = vm.enter_method(memory, name, superclass as usize, count)?;
    vm.remember(memory, SiteId(site), Header::of(memory, superclass), cached);
    Ok(entry)
}

fn instance(memory: &Memory, object: Word, otherwise: &str) -> Result<Header, Trap> {
    let header = Header::of(memory, object);
    if header.kind() == Kind::Instance { Ok(header) } else { Err(error(otherwise)) }
}

impl Vm {
    /// Makes `site` find `found` for any object whose header is like `header`.
    fn remember(&self, memory: &mut Memory, site: SiteId, header: Header, found: usize) {
        let way = header.shape().0 & (self.area.ways - 1);
        memory[self.area.cache(site) + way] = header.with_payload(found).0;
    }

    /// The same for a method, unless another instance of the shape may have a field that hides it.
    fn remember_method(&self, memory: &mut Memory, site: SiteId, header: Header, found: usize) {
        if !self.shapes[header.shape()].fields.contains_key(&self.program[site].name) {
            self.remember(memory, site, header, found);
        }
    }

    fn field(&self, memory: &mut Memory, site: SiteId, instance: Word) -> Option<Word> {
        let header = Header::of(memory, instance);
        let slot = *self.shapes[header.shape()].fields.get(&self.program[site].name)?;
        self.remember(memory, site, header, slot);
        Some(memory[instance as usize + slot]).filter(|&value| value != UNDEFINED)
    }

    fn method_slot(&self, memory: &Memory, name: NameId, class: usize) -> Result<usize, Trap> {
        match self.shapes[Header(memory[class]).shape()].methods.get(&name) {
            Some(method) => Ok(method.slot),
            None => Err(error(format!("Undefined property '{}'.", self.program[name].text))),
        }
    }

    /// Prepares a call of a method. It gives the entry, and what a cache should hold: the entry
    /// again, or the method's slot if the caller must pass its closure.
    fn enter_method(
        &mut self,
        memory: &mut Memory,
        name: NameId,
        class: usize,
        count: usize,
    ) -> Result<(usize, usize), Trap> {
        let slot = self.method_slot(memory, name, class)?;
        self.closure = memory[class + slot];
        let entry = find_entry(memory, self.closure, count)?;
        Ok((entry, if self.program[name].needs_closure { slot } else { entry }))
    }

    /// Binds the method that a class has at `address`.
    fn bind(
        &mut self,
        roots: Roots<'_>,
        memory: &mut Memory,
        receiver: Word,
        address: usize,
    ) -> Result<Word, Trap> {
        let method = memory[address];
        let arity = self.program[Header::of(memory, method).function()].params.len();
        let mut held = [receiver, method];
        let bound = self.allocate(roots, memory, METHOD + 1, &mut held)?;
        let header = Header::new(Kind::BoundMethod).with_arity(arity);
        memory[bound] = header.with_payload(Entry::Stub(Stub::BoundMethod).index()).0;
        [memory[bound + RECEIVER], memory[bound + METHOD]] = held;
        Ok(bound as Word)
    }
}
