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

impl<'f> Generator<'f> {
    /// Gives what `site` has cached for the shape of `object`, or else jumps to `miss`.
    fn probe(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        object: Value<'f>,
        miss: Label<'f, 'f>,
    ) -> Value<'f, usize> {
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

    /// Gives a field that `site` has cached and `object` has, or else jumps to `miss`.
    fn cached_field(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        object: Value<'f>,
        miss: Label<'f, 'f>,
    ) -> Value<'f> {
        let (memory, slot) = (self.memory, self.probe(b, site, object, miss));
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

    /// Binds a method that `site` has cached. If that needs a collection, it too jumps to `miss`.
    fn bind_cached_method(
        &self,
        b: &mut Block<'f>,
        site: SiteId,
        object: Value<'f>,
        miss: Label<'f, 'f>,
    ) -> Value<'f> {
        let (vm, memory, slot) = (self.vm, self.memory, self.probe(b, site, object, miss));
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
        let (no_field, mut slow) = self.block();
        let value = self.cached_field(b, field, object, no_field);
        let result = b.var(value);

        if self.program[self.program[method].name].is_method {
            let (no_method, slower) = self.block();
            let bound = self.bind_cached_method(&mut slow, method, object, no_method);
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
        let (result, (miss, slow)) = (b.var(word), self.block());
        let slot = self.probe(b, site, object, miss);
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
        let (first, (no_method, mut slow)) = (b.var(object), self.block());
        let found = self.probe(b, method, object, no_method);
        let class = emit!(b, memory[object as usize] >> PAYLOAD_SHIFT);
        let entry = self.cached_method(b, method, class, found);
        let entry = b.var(entry);

        if self.program[self.program[field].name].is_field {
            let (no_field, slower) = self.block();
            let callee = self.cached_field(&mut slow, field, object, no_field);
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
        let (miss, slow) = self.block();
        let found = self.probe(b, site, superclass, miss);
        let entry = self.cached_method(b, site, superclass, found);
        let (entry, args) = (b.var(entry), (self.vm, self.memory, site.0, superclass, count));
        slow.set(entry, slow.call(self.imports.find_super, args));
        self.join(b, slow);
        b.value(entry)
    }
}
