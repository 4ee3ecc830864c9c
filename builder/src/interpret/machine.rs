//! One call from Rust, run an instruction at a time.
//!
//! It relies on the seal for types and dominance, and on its caller for raw pointers.

use super::memory;
use super::stack::{Frame, Slot, Stack, reserve};
use crate::ir::{Const, Edge, FuncId, InstId, LayoutKind, Op, Signature, TrapKind, Ty, evaluate};
use crate::program::{Callable, FuncDecl, FuncKind, Program, Storage};
use crate::run::Replacements;
use crate::trap::{Trap, locate_trap};

pub(super) struct Machine<'p> {
    program: &'p Program,
    data: &'p [Storage],
    replacements: &'p Replacements,
    steps_left: u64,
    fuel: &'p mut u64,
    stack: Stack<'p>,
    /// The arguments or results that are on their way to a block or a function.
    passing: Vec<Slot>,
}

impl<'p> Machine<'p> {
    pub fn new(
        program: &'p Program,
        data: &'p [Storage],
        replacements: &'p Replacements,
        steps: u64,
        fuel: &'p mut u64,
    ) -> Self {
        let stack = Stack::new();
        Machine { program, data, replacements, steps_left: steps, fuel, stack, passing: Vec::new() }
    }

    /// # Safety
    /// As for `Engine::invoke`. Every private method below counts on that too.
    pub unsafe fn run(&mut self, func: FuncId, words: *mut u64) -> Result<(), Trap> {
        let mut indices = 0..;
        // SAFETY: the caller gives a word for each part of each argument.
        let mut next = || unsafe { words.add(indices.next().unwrap_or(0)).read() };
        for ty in self.program.func(func).signature.params() {
            self.passing.push(Slot { bits: next(), len: if ty.is_slice() { next() } else { 0 } });
        }
        if let Some(mut frame) = self.call(func).map_err(|trap| self.blame_import(func, trap))? {
            self.execute(&mut frame).map_err(|trap| {
                let name = &self.program.func(frame.func).name;
                locate_trap(trap, name, frame.function.location(frame.inst))
            })?;
        }
        for (index, result) in self.passing.iter().enumerate() {
            // SAFETY: the caller leaves room for the results.
            unsafe { words.add(index).write(result.bits) };
        }
        Ok(())
    }

    /// Runs until the outermost function returns. After a trap, `frame` is where it happened.
    fn execute(&mut self, frame: &mut Frame<'p>) -> Result<(), Trap> {
        loop {
            let steps_left = self.steps_left.checked_sub(1);
            self.steps_left = steps_left.ok_or_else(|| self.trap(TrapKind::StepLimit))?;
            let function = frame.function;
            let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
            match inst.op {
                Op::Jump | Op::Branch | Op::Switch => {
                    let edge = self.chosen_edge(frame);
                    self.pass(frame, function.args(edge))?;
                    frame.block = edge.target;
                    frame.inst = InstId(function.blocks[edge.target.index()].insts.start);
                    self.receive(frame);
                }
                Op::Call | Op::CallIndirect => {
                    let (callee, args) = match inst.func() {
                        Some(callee) => (callee, operands),
                        None => {
                            let signature = &function.body.signatures[inst.immediate() as usize];
                            let address = self.stack.get(frame, operands[0]).bits;
                            (self.func_at(address, signature)?, &operands[1..])
                        }
                    };
                    self.pass(frame, args)?;
                    self.stack.callers.push(*frame);
                    let outcome = self.call(callee).map_err(|trap| match inst.op {
                        Op::Call => trap,
                        _ => self.blame_import(callee, trap),
                    });
                    match outcome? {
                        Some(inner) => *frame = inner,
                        None => _ = self.resume_caller(frame),
                    }
                }
                Op::CallC => return Err(cannot_call_c()),
                Op::Return => {
                    self.pass(frame, operands)?;
                    self.stack.pop(frame);
                    if !self.resume_caller(frame) {
                        return Ok(());
                    }
                }
                _ => {
                    let value = self.compute(frame).map_err(|kind| self.trap(kind))?;
                    self.stack.set(frame, frame.inst, value);
                    frame.inst.0 += 1;
                }
            }
        }
    }

    /// Native code knows the caller of an import only where the call names it.
    fn blame_import(&self, func: FuncId, trap: Trap) -> Trap {
        let decl = self.program.func(func);
        match decl.kind {
            FuncKind::Rust { .. } => locate_trap(trap, &decl.name, decl.location.clone()),
            _ => trap,
        }
    }

    /// Ends the call. The stack is freed first, since it may hold the memory that a trap needs.
    #[cold]
    fn trap(&mut self, kind: TrapKind) -> Trap {
        self.stack = Stack::new();
        Trap::new(kind)
    }

    fn pass(&mut self, frame: &Frame, values: &[InstId]) -> Result<(), Trap> {
        self.passing.clear();
        reserve(&mut self.passing, values.len()).map_err(|kind| self.trap(kind))?;
        self.passing.extend(values.iter().map(|&value| self.stack.get(frame, value)));
        Ok(())
    }

    /// Gives what is being passed to the parameters or results that `frame` stands at.
    fn receive(&mut self, frame: &mut Frame) {
        for &slot in &self.passing {
            self.stack.set(frame, frame.inst, slot);
            frame.inst.0 += 1;
        }
    }

    /// Whether there was a caller to go back to.
    fn resume_caller(&mut self, frame: &mut Frame<'p>) -> bool {
        let Some(caller) = self.stack.callers.pop() else { return false };
        *frame = caller;
        frame.inst.0 += 1;
        self.receive(frame);
        true
    }

    fn chosen_edge(&self, frame: &Frame) -> Edge {
        let function = frame.function;
        let inst = function.inst(frame.inst);
        let key = || self.stack.get(frame, inst.words[0]).bits;
        let index = match inst.op {
            Op::Branch => usize::from(key() == 0),
            Op::Switch => {
                let cases = &function.body.switches[inst.immediate() as usize].cases;
                let found = cases.binary_search_by_key(&key(), |case| case.0);
                found.map_or(0, |at| cases[at].1 as usize)
            }
            _ => 0,
        };
        function.edges(frame.block)[index]
    }

    /// Gives the callee's new frame, or runs an import to its end.
    fn call(&mut self, callee: FuncId) -> Result<Option<Frame<'p>>, Trap> {
        let FuncDecl { kind, signature, .. } = self.program.func(callee);
        match kind {
            FuncKind::Defined(function) => {
                let mut frame =
                    self.stack.push(callee, function).map_err(|kind| self.trap(kind))?;
                self.receive(&mut frame);
                Ok(Some(frame))
            }
            FuncKind::Rust { callable: Some(callable), .. } => {
                self.call_out(&**callable, signature)
            }
            FuncKind::Replaceable { .. } if let Some(with) = self.replacements.get(callee) => {
                self.call_out(&*with, signature)
            }
            FuncKind::Export { target, .. } | FuncKind::Replaceable { target } => {
                self.call(*target)
            }
            FuncKind::C { .. } => Err(cannot_call_c()),
            _ => Err(Trap::host("the function has no definition")),
        }
    }

    fn call_out(
        &mut self,
        callable: &dyn Callable,
        signature: &Signature,
    ) -> Result<Option<Frame<'p>>, Trap> {
        let (mut words, results) = (Vec::new(), signature.results().len());
        reserve(&mut words, results.max(2 * self.passing.len()))
            .and_then(|()| reserve(&mut self.passing, results))
            .map_err(|kind| self.trap(kind))?;
        for (slot, ty) in self.passing.drain(..).zip(signature.params()) {
            words.push(slot.bits);
            words.extend(ty.is_slice().then_some(slot.len));
        }
        words.resize(words.len().max(results), 0);
        // SAFETY: the seal has checked the arguments' types, and there is room for results.
        self.stack.wait_for(|| unsafe { callable.invoke(words.as_mut_ptr(), self.fuel) })?;
        let results = signature.results().iter().zip(words);
        self.passing.extend(results.map(|(ty, word)| Slot::from(ty.wrap(word))));
        Ok(None)
    }

    fn func_at(&self, address: u64, signature: &Signature) -> Result<FuncId, Trap> {
        let index = address.wrapping_sub(address_of(self.program, FuncId(0)))
            / size_of::<FuncDecl>() as u64;
        let func = FuncId(index as u32);
        match self.program.funcs.get(func.index()) {
            Some(decl)
                if address_of(self.program, func) == address && decl.signature == *signature =>
            {
                Ok(func)
            }
            _ => {
                let message = format!("there is no function `{signature}` at {address:#x}");
                Err(Trap::caused(TrapKind::Signature, message.into()))
            }
        }
    }

    /// Runs an instruction that neither calls nor jumps. One with no result gives any value.
    fn compute(&mut self, frame: &Frame) -> Result<Slot, TrapKind> {
        let function = frame.function;
        let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
        let operand = |at: usize| operands.get(at).map(|&value| self.stack.get(frame, value));
        let [a, b, c] = [0, 1, 2].map(|at| operand(at).unwrap_or_default());
        let ty_of = |at: usize| operands.get(at).map_or(Ty::Never, |&value| function.ty(value));
        let pointee = || ty_of(0).pointee();
        let element = || {
            let size = pointee().map_or(0, |element| element.size());
            a.bits.wrapping_add(b.bits.wrapping_mul(size.into()))
        };
        let address = || a.bits.wrapping_add_signed(inst.offset().unwrap_or(0).into());
        let stated_trap = || inst.trap_kind().unwrap_or(TrapKind::Unreachable);
        Ok(match inst.op {
            Op::Const => inst.bits().into(),
            Op::Select => [c, b][usize::from(a.bits != 0)],
            Op::Array => {
                let element = inst.ty.pointee().ok_or(TrapKind::Unreachable)?;
                self.stack.array(frame, element, inst.immediate())?
            }
            Op::Data | Op::DataAddress => {
                let index = inst.immediate() as usize;
                Slot { bits: self.data[index].address(), len: self.program.data[index].len.into() }
            }
            Op::FuncAddress => address_of(self.program, FuncId(inst.immediate())).into(),
            Op::Len => a.len.into(),
            Op::Element if b.bits < a.len => element().into(),
            Op::Subslice if b.bits <= c.bits && c.bits <= a.len => {
                Slot { bits: element(), len: c.bits - b.bits }
            }
            Op::Element | Op::Subslice => return Err(TrapKind::OutOfBounds),
            Op::Field => {
                let field = pointee().and_then(|layout| layout.field(inst.immediate()));
                (a.bits + u64::from(field.map_or(0, |(offset, _)| offset))).into()
            }
            Op::AsSlice => match pointee().map(|layout| layout.kind()) {
                Some(LayoutKind::Array(_, len)) => Slot { bits: a.bits, len: len.into() },
                _ => return Err(TrapKind::Unreachable),
            },
            Op::AsShared | Op::AsPtr => a,
            Op::ByteOffset => a.bits.wrapping_add(b.bits).into(),
            // SAFETY: a reference is valid by its type, and the caller of `run` vouches for raw
            // pointers.
            Op::Read | Op::Load => unsafe { memory::load(inst.ty, address()) }.into(),
            Op::Write | Op::Store | Op::Copy | Op::Fill => {
                // SAFETY: as for reading; the seal lets `write` have only a mutable reference.
                unsafe {
                    match inst.op {
                        Op::Copy => memory::copy(a.bits, b.bits, c.bits),
                        Op::Fill => memory::fill(a.bits, b.bits as u8, c.bits),
                        _ => memory::store(ty_of(1), address(), b.bits),
                    }
                }
                a
            }
            Op::TrapIf if a.bits == 0 => a,
            Op::TrapIf | Op::Trap => return Err(stated_trap()),
            Op::Charge => {
                let left = self.fuel.checked_sub(a.bits);
                *self.fuel = left.unwrap_or(0);
                left.ok_or(TrapKind::OutOfFuel)?.into()
            }
            op => {
                let first = Const::from_word(ty_of(0), a.bits).ok_or(TrapKind::Unreachable)?;
                let second = Const::from_word(ty_of(1), b.bits).unwrap_or(first);
                evaluate(op, inst.ty, first, second).ok_or(TrapKind::Unreachable)??.into()
            }
        })
    }
}

/// A function's address is that of its declaration, which nothing else can have.
pub(super) fn address_of(program: &Program, func: FuncId) -> u64 {
    (program.funcs.as_ptr().addr() + func.index() * size_of::<FuncDecl>()) as u64
}

fn cannot_call_c() -> Trap {
    Trap::host("the interpreter cannot call a C function; compile the module instead")
}
