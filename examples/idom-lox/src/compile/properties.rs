//! Fields and methods, through inline caches.
//!
//! Each site has a small table of the shapes that it has met, and what it found for them. The whole
//! program is known, so the code for a site leaves out what its name can never need.

use super::operand::Operand;
use super::{Block, Generator, Value};
use crate::layout::*;
use crate::syntax::{Property, SiteId};
use idom::{Label, emit};
use std::mem;

/// A look in the cache of `site` for the shape of `object`. It jumps to `miss` if it fails.
#[derive(Clone, Copy)]
struct Lookup<'f> {
    site: SiteId,
    object: Value<'f>,
    miss: Label<'f, 'f>,
}

impl<'f> Generator<'f> {
    /// Gives a look-up, and the block that runs if it fails.
    fn lookup(&self, site: SiteId, object: Value<'f>) -> (Lookup<'f>, Block<'f>) {
        let (miss, slow) = self.block();
        (Lookup { site, object, miss }, slow)
    }

    /// Gives what the cache holds.
    fn probe(&self, b: &mut Block<'f>, lookup: Lookup<'f>) -> Value<'f, usize> {
        let Lookup { site, object, miss } = lookup;
        let (memory, cache, ways) = (self.memory, self.jit.area.cache(site), self.jit.area.ways);
        emit!(b, {
            if object >= NUMBERS {
                goto!(miss)
            }
            let header = memory[object as usize];
            let entry = memory[cache + (header as usize & host!(ways - 1))];
            if entry as u32 != header as u32 {
                goto!(miss)
            }
            (entry >> PAYLOAD_SHIFT) as usize
        })
    }

    /// Gives the value of a cached field. It also fails if the object has not been given that field.
    fn cached_field(&self, b: &mut Block<'f>, lookup: Lookup<'f>) -> Value<'f> {
        let Lookup { object, miss, .. } = lookup;
        let (memory, slot) = (self.memory, self.probe(b, lookup));
        emit!(b, {
            let value = memory[object as usize + slot];
            if value == UNDEFINED {
                goto!(miss)
            }
            value
        })
    }

    /// The entry of the method that `site` found in `class`.
    fn cached_method(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        class: Value<'f>,
        found: Value<'f, usize>,
    ) -> Value<'f, usize> {
        let (vm, memory, name) = (self.vm, self.memory, &self.program[self.program[site].name]);
        emit!(b, {
            #[host]
            if name.needs_closure {
                let closure = memory[class as usize + found];
                vm.closure = closure;
                (memory[closure as usize] >> PAYLOAD_SHIFT) as usize
            } else {
                found
            }
        })
    }

    /// Binds a cached method. It also fails if that needs a collection.
    fn bind_cached_method(&self, b: &mut Block<'f>, lookup: Lookup<'f>) -> Value<'f> {
        let Lookup { object, miss, .. } = lookup;
        let (vm, memory, slot) = (self.vm, self.memory, self.probe(b, lookup));
        let header =
            Header::new(Kind::BoundMethod).with_payload(Entry::Stub(Stub::BoundMethod).index());
        emit!(b, {
            let bound = vm.top;
            if bound + METHOD >= vm.limit {
                goto!(miss)
            }
            vm.top = bound + METHOD + 1;
            let class = memory[object as usize] >> PAYLOAD_SHIFT;
            let closure = memory[class as usize + slot];
            memory[bound] = host!(header.0) | memory[closure as usize] & ARITY_MASK;
            memory[bound + RECEIVER] = object;
            memory[bound + METHOD] = closure;
            bound as u64
        })
    }

    pub(super) fn get_property(
        &self,
        b: &mut Block<'f>,
        Property { field, method }: Property,
        object: Value<'f>,
    ) -> Value<'f> {
        let (lookup, mut slow) = self.lookup(field, object);
        let value = self.cached_field(b, lookup);
        let result = b.var(value);

        if self.program[self.program[method].name].is_method {
            let (lookup, slower) = self.lookup(method, object);
            let bound = self.bind_cached_method(&mut slow, lookup);
            slow.set(result, bound);
            self.join(b, mem::replace(&mut slow, slower));
        }
        let args = (self.vm, self.memory, field.0, method.0, object);
        slow.set(result, slow.call(self.imports.get_property, args));
        self.join(b, slow);
        b.value(result)
    }

    pub(super) fn set_field(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        object: Operand<'f>,
        value: Operand<'f>,
    ) -> Operand<'f> {
        let (memory, object, word) = (self.memory, object.boxed(b), value.boxed(b));
        let (result, (lookup, slow)) = (b.var(word), self.lookup(site, object));
        let slot = self.probe(b, lookup);
        emit!(b, memory[object as usize + slot] = word);
        let args = (self.vm, memory, site.0, object, word);
        slow.set(result, slow.call(self.imports.set_field, args));
        self.join(b, slow);
        match value {
            Operand::Any(_) => Operand::Any(b.value(result)),
            cannot_move => cannot_move,
        }
    }

    /// The entry and the first value for a call of a method or a field of `object`.
    pub(super) fn find_callee(
        &self,
        b: &mut Block<'f>,
        Property { field, method }: Property,
        object: Value<'f>,
        count: usize,
    ) -> (Value<'f, usize>, Value<'f>) {
        let (vm, memory, find_callee) = (self.vm, self.memory, self.imports.find_callee);
        let (first, (lookup, mut slow)) = (b.var(object), self.lookup(method, object));
        let found = self.probe(b, lookup);
        let class = emit!(b, memory[object as usize] >> PAYLOAD_SHIFT);
        let entry = self.cached_method(b, method, class, found);
        let entry = b.var(entry);

        if self.program[self.program[field].name].is_field {
            let (lookup, slower) = self.lookup(field, object);
            let callee = self.cached_field(&mut slow, lookup);
            let callee_entry = self.entry_of(&mut slow, callee, count);
            emit!(slow, (entry, first) = (callee_entry, callee));
            self.join(b, mem::replace(&mut slow, slower));
        }
        let (method, field) = (method.0, field.0);
        emit!(slow, (entry, first) = find_callee(vm, memory, field, method, object, count));
        self.join(b, slow);
        (b.value(entry), b.value(first))
    }

    /// The entry for a call of a method of `superclass`.
    pub(super) fn find_super(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        superclass: Value<'f>,
        count: usize,
    ) -> Value<'f, usize> {
        let (lookup, slow) = self.lookup(site, superclass);
        let found = self.probe(b, lookup);
        let entry = self.cached_method(b, site, superclass, found);
        let (entry, args) = (b.var(entry), (self.vm, self.memory, site.0, superclass, count));
        slow.set(entry, slow.call(self.imports.find_super, args));
        self.join(b, slow);
        b.value(entry)
    }
}
