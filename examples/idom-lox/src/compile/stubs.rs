//! The code for calling a class, a bound method or the native function.
//!
//! A stub is made once for each number of arguments. It ends in a tail call, so no stack trace shows it.

use super::{Block, Generator, Value};
use crate::layout::*;
use idom::{Error, emit};

impl<'f> Generator<'f> {
    /// `values` has the object that was called, and then the arguments.
    pub(super) fn stub(
        &mut self,
        mut b: Block<'f>,
        stub: Stub,
        mut values: Vec<Value<'f>>,
    ) -> Result<(), Error> {
        let (vm, memory, ret, callee) = (self.vm, self.memory, self.ret, values[0]);
        match stub {
            Stub::Clock => {
                let clock = self.imports.clock;
                let seconds = emit!(b, clock(vm).to_bits() + NUMBERS);
                b.jump(ret, [seconds.into_dyn()]);
                Ok(())
            }
            Stub::BoundMethod => {
                values[0] = emit!(b, memory[callee as usize + RECEIVER]);
                let method = emit!(b, memory[callee as usize + METHOD]);
                self.enter_method(b, method, &values)
            }
            Stub::Construct => {
                // Another stub calls the collector, so that this one needs no roots and no frame.
                let (no_room, slow) = self.block();
                let make_room = slow.value(Entry::Stub(Stub::MakeRoom).index());
                slow.mark_cold();
                self.tail_call(slow, make_room, &values)?;

                let kind = Header::new(Kind::Instance).0;
                let initializer;
                (values[0], initializer) = emit!(b, {
                    let (class, instance) = (callee as usize, vm.top);
                    let (shape, initializer) =
                        (memory[class] & SHAPE_MASK, memory[class + INITIALIZER]);
                    let end = instance + memory[class + INSTANCE_WORDS] as usize;
                    if end > vm.limit {
                        goto!(no_room)
                    }
                    vm.top = end;
                    memory[instance] = callee << PAYLOAD_SHIFT | kind | shape;
                    (instance as u64, initializer)
                });
                b.jump_if(b.eq(initializer, UNDEFINED), ret, [values[0].into_dyn()]);
                self.enter_method(b, initializer, &values)
            }
            Stub::MakeRoom => {
                let roots: Vec<_> = values.iter().map(|&value| b.root(value)).collect();
                let make_room = self.imports.make_room;
                emit!(b, make_room(vm, memory, memory[callee as usize + INSTANCE_WORDS] as usize));
                let moved: Vec<_> = roots.into_iter().map(|root| b.value(root)).collect();
                let construct = b.value(Entry::Stub(Stub::Construct).index());
                self.tail_call(b, construct, &moved)
            }
        }
    }

    fn enter_method(
        &mut self,
        mut b: Block<'f>,
        closure: Value<'f>,
        values: &[Value<'f>],
    ) -> Result<(), Error> {
        let (vm, memory) = (self.vm, self.memory);
        let entry = emit!(b, {
            vm.closure = closure;
            (memory[closure as usize] >> PAYLOAD_SHIFT) as usize
        });
        self.tail_call(b, entry, values)
    }
}
