//! One call from Rust, run an instruction at a time.
//!
//! It relies on the seal for types and dominance, and on its caller for raw pointers.

use super::stack::{Frame, Slot, Stack, reserve};
use super::{Interpreted, Replacements, atomics, enums, make_valid, memory, vectors};
use crate::ir::validity::is_valid;
use crate::ir::{Const, Edge, FuncId, InstId, Op, Signature, TrapKind, Ty};
use crate::ir::{array_len, atomic_behind, evaluate, evaluate_scalar, word_count};
use crate::program::{Callable, FuncDecl, FuncKind, Program, Storage};
use crate::run::{Compiled, Interrupt, Limits, Roots};
use crate::transform::{Origin, Transformed};
use crate::trap::{CALLS_PAST_HANDLER, Trap, TrapPlace, rethrown};
use std::collections::HashMap;
use std::iter::{repeat_n, successors};

pub(super) struct Machine<'p> {
    program: &'p Program,
    data: &'p [Storage],
    replacements: &'p Replacements,
    transformed: &'p HashMap<FuncId, Transformed>,
    step_limit: u64,
    steps_left: u64,
    fuel: &'p mut u64,
    interrupt: Option<&'p Interrupt>,
    /// Those of the generated code that called this machine.
    outer_roots: Roots<'p>,
    stack: Stack<'p>,
    /// The arguments or results that are on their way to a block or a function. A vector is
    /// here as all of its slots.
    passing: Vec<Slot>,
    /// The trap that a handler took last, for `rethrow`.
    caught: Option<Trap>,
}

/// A tail call from the outermost frame to an interpreted function of another module.
pub(super) struct Handover {
    pub callee: Compiled,
    pub args: Vec<u64>,
    pub steps_left: u64,
}

impl<'p> Machine<'p> {
    /// It may run `steps` instructions, unless the limit of `engine` is lower.
    pub fn new(
        program: &'p Program,
        engine: &'p Interpreted,
        steps: u64,
        limits: &'p mut Limits<'_>,
        outer_roots: Roots<'p>,
    ) -> Self {
        let Interpreted { data, step_limit, replacements, transformed } = engine;
        let (steps_left, stack, passing) = (steps, Stack::new(), Vec::new());
        Machine {
            program,
            data,
            replacements,
            transformed,
            step_limit: *step_limit,
            steps_left,
            fuel: &mut limits.fuel,
            interrupt: limits.interrupt,
            outer_roots,
            stack,
            passing,
            caught: None,
        }
    }

    /// Writes the results of `func`, or gives the call that is to write them.
    ///
    /// # Safety
    /// As for `Engine::invoke`, whose words are both `args` and `results`. Every private method
    /// below counts on that too.
    pub unsafe fn run(
        &mut self,
        func: FuncId,
        args: *const u64,
        results: *mut u64,
    ) -> Result<Option<Handover>, Trap> {
        let signature = &self.program.func(func).signature;
        // SAFETY: the caller gives the words of each argument.
        let args = unsafe { std::slice::from_raw_parts(args, word_count(signature.params())) };
        self.pass_words(signature.params(), args)?;
        // The function may itself be an import, which then needs no machine of its own.
        if let Some(handover) =
            self.hand_over(func).map_err(|trap| self.blame_import(func, trap))?
        {
            return Ok(Some(handover));
        }
        self.steps_left = self.steps_left.min(self.step_limit);
        if let Some(mut frame) = self.call(func).map_err(|trap| self.blame_import(func, trap))? {
            let handover = loop {
                match self.execute(&mut frame) {
                    Ok(handover) => break handover,
                    Err(trap) => self.catch(&mut frame, trap)?,
                }
            };
            if handover.is_some() {
                return Ok(handover);
            }
        }
        for (index, word) in self.passed_words(signature.results()).enumerate() {
            // SAFETY: the caller leaves room for the results.
            unsafe { results.add(index).write(word) };
        }
        Ok(None)
    }

    /// Runs until the outermost function has ended. After a trap, `frame` is where it happened.
    fn execute(&mut self, frame: &mut Frame<'p>) -> Result<Option<Handover>, Trap> {
        loop {
            let steps_left = self.steps_left.checked_sub(1);
            self.steps_left = steps_left.ok_or_else(|| self.trap(TrapKind::StepLimit))?;
            let function = frame.function;
            let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
            match inst.op {
                Op::Jump | Op::Branch | Op::Switch => {
                    let edge = self.chosen_edge(frame);
                    self.pass(frame, function.args(edge))?;
                    frame.enter(edge.target);
                    self.receive(frame)?;
                }
                Op::Call | Op::CallIndirect | Op::TryCall | Op::TryCallIndirect => {
                    let callee = self.pass_to_callee(frame)?;
                    self.stack.callers.push(*frame);
                    let outcome = self.call(callee).inspect_err(|_| _ = self.stack.callers.pop());
                    match outcome.map_err(|trap| self.blame(frame, callee, trap))? {
                        Some(inner) => *frame = inner,
                        None => _ = self.resume_caller(frame)?,
                    }
                }
                Op::TailCall | Op::TailCallIndirect => {
                    let callee = self.pass_to_callee(frame)?;
                    let handover = self.hand_over(callee);
                    if let Some(handover) =
                        handover.map_err(|trap| self.blame(frame, callee, trap))?
                    {
                        return Ok(Some(handover));
                    }
                    self.stack.end_roots(frame);
                    // An import is an ordinary call, so the frame is there while it runs.
                    let kind = &self.program.func(self.program.behind_export(callee)).kind;
                    if !matches!(kind, FuncKind::Rust { .. }) {
                        self.stack.pop(frame);
                    }
                    match self.call(callee).map_err(|trap| self.blame(frame, callee, trap))? {
                        Some(next) => *frame = next,
                        None if self.leave(frame)? => {}
                        None => return Ok(None),
                    }
                }
                Op::TrapWith | Op::Rethrow => {
                    let bits = |at: usize| self.stack.get(frame, operands[at]).bits;
                    let payload = bits(operands.len() - 1).cast_signed();
                    let code = bits(0) as u32;
                    return Err(match inst.trap_kind() {
                        Some(kind) => Trap::new(kind).with_payload(payload),
                        None => rethrown(&mut self.caught, code, payload),
                    });
                }
                Op::CallC => return Err(cannot_call_c()),
                Op::Return => {
                    self.pass(frame, operands)?;
                    if !self.leave(frame)? {
                        return Ok(None);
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

    /// Passes the arguments of the call or tail call that `frame` stands at, and gives its callee.
    fn pass_to_callee(&mut self, frame: &Frame) -> Result<FuncId, Trap> {
        let function = frame.function;
        let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
        let (callee, args) = match inst.func() {
            Some(callee) => (callee, operands),
            None => {
                let signature = &function.body.signatures[inst.immediate() as usize];
                let address = self.stack.get(frame, operands[0]).bits;
                (self.func_at(address, signature)?, &operands[1..])
            }
        };
        self.pass(frame, args).map(|()| callee)
    }

    /// A trap from `callee`, for the call or tail call that `frame` stands at.
    fn blame(&self, frame: &Frame, callee: FuncId, trap: Trap) -> Trap {
        match frame.function.inst(frame.inst).func() {
            Some(_) => trap,
            None => self.blame_import(callee, trap),
        }
    }

    /// The tail call of `callee` with what is being passed, if another machine is to make it.
    fn hand_over(&mut self, callee: FuncId) -> Result<Option<Handover>, Trap> {
        if !self.stack.callers.is_empty() {
            return Ok(None);
        }
        let FuncDecl { kind, signature, .. } =
            self.program.func(self.program.behind_export(callee));
        let FuncKind::Rust { callable: Some(callable), .. } = kind else { return Ok(None) };
        // A table takes its first word for itself.
        let (callee, taken) = match callable.table() {
            Some(table) => (Some(self.stack.wait_for(|| table.resolve(self.passing[0].bits))?), 1),
            None => (callable.compiled().cloned(), 0),
        };
        let Some(callee) = callee.filter(|it| it.interpreted().is_some()) else { return Ok(None) };
        let mut args = Vec::new();
        reserve(&mut args, word_count(signature.params())).map_err(|kind| self.trap(kind))?;
        args.extend(self.passed_words(signature.params()).skip(taken));
        Ok(Some(Handover { callee, args, steps_left: self.steps_left }))
    }

    /// Adds the import `func` to the trap's frames. Native code reports an import in this way when
    /// it is called indirectly or from Rust.
    fn blame_import(&self, func: FuncId, mut trap: Trap) -> Trap {
        if let FuncKind::Rust { .. } = self.program.func(func).kind {
            TrapPlace::new(self.program, func, None).add_to(&mut trap, self.program);
        }
        trap
    }

    /// Completes `trap`, which happened in `frame`, and moves to the handler that takes it, if any does.
    #[cold]
    fn catch(&mut self, frame: &mut Frame<'p>, trap: Trap) -> Result<(), Trap> {
        let function = frame.function;
        let is_rethrown = function.inst(frame.inst).op == Op::Rethrow && trap.frames().len() > 0;
        let trap = if is_rethrown { trap } else { self.add_frames(frame, trap) };
        if !trap.kind().is_catchable() || !self.stack.unwind(frame) {
            return Err(trap);
        }
        frame.enter(frame.function.edges(frame.block)[1].target);
        for word in [trap.kind().code().into(), trap.payload().cast_unsigned()] {
            self.stack.set(frame, frame.inst, Slot::from(word));
            frame.inst.0 += 1;
        }
        self.caught = Some(trap);
        Ok(())
    }

    /// Adds `innermost` and its callers to `trap`.
    #[cold]
    fn add_frames(&self, innermost: &Frame, mut trap: Trap) -> Trap {
        let frames = std::iter::once(innermost).chain(self.stack.callers.iter().rev());
        let handler = frames.clone().position(Frame::has_handler);
        let limit = handler.filter(|_| trap.kind().is_catchable());
        let frames = frames.take(limit.map_or(usize::MAX, |depth| depth + CALLS_PAST_HANDLER));
        let mut origins = frames.flat_map(|&Frame { func, inst, .. }| {
            let changed = self.transformed.get(&func);
            let own =
                changed.map_or(Origin { func, inst, call: None }, |it| it.origins[inst.index()]);
            successors(Some(own), move |origin| Some(changed?.inlined[origin.call?.index()]))
        });
        origins.all(|Origin { func, inst, .. }| {
            TrapPlace::new(self.program, func, Some(inst)).add_to(&mut trap, self.program)
        });
        trap
    }

    /// Ends the call. The values are freed first, since they may hold the memory that a trap needs.
    #[cold]
    fn trap(&mut self, kind: TrapKind) -> Trap {
        self.stack.free_values();
        Trap::new(kind)
    }

    fn pass(&mut self, frame: &Frame, values: &[InstId]) -> Result<(), Trap> {
        self.passing.clear();
        reserve(&mut self.passing, values.len()).map_err(|kind| self.trap(kind))?;
        for &value in values {
            if frame.function.ty(value).is_vector() {
                let room = self.stack.vector(frame, value).len() + values.len();
                reserve(&mut self.passing, room).map_err(|kind| self.trap(kind))?;
                self.passing.extend(self.stack.vector(frame, value));
            } else {
                self.passing.push(self.stack.get(frame, value));
            }
        }
        Ok(())
    }

    /// Passes the values of `types` that lie in `words`, as they do in a call from Rust.
    fn pass_words(&mut self, types: &[Ty], mut words: &[u64]) -> Result<(), Trap> {
        self.passing.clear();
        reserve(&mut self.passing, words.len()).map_err(|kind| self.trap(kind))?;
        for &ty in types {
            let own;
            (own, words) = words.split_at(ty.words());
            match *own {
                [word] => self.passing.push(ty.wrap(word).into()),
                _ => self.passing.extend(own.chunks(2).map(Slot::of_words)),
            }
        }
        Ok(())
    }

    /// What is being passed, which has `types`, as it lies in a call from Rust.
    fn passed_words(&self, types: &[Ty]) -> impl Iterator<Item = u64> {
        let used = types.iter().flat_map(|&ty| repeat_n(ty.words().min(2), slot_count(ty)));
        self.passing.iter().zip(used).flat_map(|(slot, used)| slot.words().into_iter().take(used))
    }

    /// Gives what is being passed to the parameters or results that `frame` stands at.
    fn receive(&mut self, frame: &mut Frame) -> Result<(), Trap> {
        let mut rest = self.passing.iter().copied();
        while rest.len() > 0 {
            let slot = match frame.function.ty(frame.inst) {
                ty @ Ty::Vector(_) => {
                    match self.stack.set_vector(frame, rest.by_ref().take(slot_count(ty))) {
                        Ok(place) => place,
                        Err(kind) => return Err(self.trap(kind)),
                    }
                }
                _ => rest.next().unwrap_or_default(),
            };
            self.stack.set(frame, frame.inst, slot);
            frame.inst.0 += 1;
        }
        Ok(())
    }

    /// Frees `frame` and returns what is being passed. Gives whether there was a caller to take it.
    fn leave(&mut self, frame: &mut Frame<'p>) -> Result<bool, Trap> {
        self.stack.pop(frame);
        self.resume_caller(frame)
    }

    /// Whether there was a caller to go back to.
    fn resume_caller(&mut self, frame: &mut Frame<'p>) -> Result<bool, Trap> {
        let Some(caller) = self.stack.callers.pop() else { return Ok(false) };
        *frame = caller;
        if frame.has_handler() {
            frame.enter(frame.function.edges(frame.block)[0].target);
        } else {
            frame.inst.0 += 1;
        }
        self.receive(frame).map(|()| true)
    }

    fn chosen_edge(&self, frame: &Frame) -> Edge {
        let function = frame.function;
        let key = function.operands(frame.inst).first().map(|&on| self.stack.get(frame, on));
        function.taken_edge(frame.block, key.map_or(0, Slot::wide_bits))
    }

    /// Gives the callee's new frame, or runs an import to its end.
    fn call(&mut self, callee: FuncId) -> Result<Option<Frame<'p>>, Trap> {
        let FuncDecl { kind, signature, .. } = self.program.func(callee);
        match kind {
            FuncKind::Defined(function) => {
                let function = self.transformed.get(&callee).map_or(function, |it| &it.function);
                let mut frame =
                    self.stack.push(callee, function).map_err(|kind| self.trap(kind))?;
                self.receive(&mut frame).inspect_err(|_| self.stack.pop(&frame))?;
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
        let (params, results) = (signature.params(), signature.results());
        let (mut words, count) = (Vec::new(), word_count(params).max(word_count(results)));
        reserve(&mut words, count).map_err(|kind| self.trap(kind))?;
        words.extend(self.passed_words(params));
        words.resize(count, 0);
        // SAFETY: the seal has checked the arguments' types, and there is room for results.
        let call = |roots: Roots<'_>| unsafe {
            Limits::lend(self.fuel, self.interrupt, |limits| {
                callable.invoke(words.as_mut_ptr(), limits, roots)
            })
        };
        self.stack.wait_for(|| self.stack.lend_roots(self.outer_roots, call))?;
        self.pass_words(results, &words).map(|()| None)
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
            Op::Const if inst.ty == Ty::I128 => Slot::of_words(function.body.wide_constant(inst)),
            Op::Const | Op::Select | Op::Read | Op::Load if inst.ty.is_vector() => {
                self.compute_lanes(frame)?
            }
            Op::Const => inst.bits().into(),
            Op::Select => [c, b][usize::from(a.bits != 0)],
            Op::Array => {
                let element = inst.ty.pointee().ok_or(TrapKind::Unreachable)?;
                let array = self.stack.array(frame, element, inst.immediate())?;
                // SAFETY: the array has that many elements, and the seal has limited its size.
                unsafe { make_valid(array.bits, element, inst.immediate()) };
                array
            }
            Op::Data | Op::DataAddress => {
                let index = inst.immediate() as usize;
                Slot { bits: self.data[index].address(), len: self.program.data[index].len.into() }
            }
            Op::FuncAddress => address_of(self.program, FuncId(inst.immediate())).into(),
            Op::GetRoot => self.stack.root(frame, inst.immediate()).get().into(),
            Op::SetRoot => self.stack.root(frame, inst.immediate()).replace(a.bits).into(),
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
            Op::AsSlice => Slot { bits: a.bits, len: array_len(ty_of(0)) },
            Op::AsVector => match inst.ty.pointee().and_then(|layout| layout.as_value()?.lanes()) {
                Some(lanes) if lanes as u64 <= a.len => a.bits.into(),
                _ => return Err(TrapKind::OutOfBounds),
            },
            Op::AsShared => a,
            Op::FromRef => Slot { bits: a.bits, len: 1 },
            Op::EmptySlice => {
                u64::from(inst.ty.pointee().map_or(1, |element| element.align())).into()
            }
            Op::AsChunks => Slot { len: a.len / array_len(inst.ty), ..a },
            Op::AsFlattened => {
                Slot { len: a.len.checked_mul(array_len(ty_of(0))).ok_or(TrapKind::Overflow)?, ..a }
            }
            Op::CopySlice if a.len != b.len => return Err(TrapKind::OutOfBounds),
            Op::CopySlice => {
                let size = pointee().map_or(0, |element| element.size());
                // SAFETY: both slices are valid by their types, which the seal has compared.
                unsafe { memory::copy(a.bits, b.bits, a.len * u64::from(size)) };
                a
            }
            // SAFETY: a reference is valid by its type.
            Op::ReadTag | Op::ReadPayload | Op::CopyPayload | Op::WriteVariant => unsafe {
                enums::run(&mut self.stack, frame)?
            },
            Op::AsPtr | Op::AsAtomic => a.bits.into(),
            Op::ByteOffset => a.bits.wrapping_add(b.bits).into(),
            // SAFETY: a reference is valid by its type, and the caller of `run` vouches for raw
            // pointers.
            Op::Read | Op::Load => Slot::wide(unsafe { memory::load_bits(inst.ty, address()) }),
            Op::Write if pointee().is_some_and(|layout| !is_valid(layout, b.wide_bits())) => {
                return Err(TrapKind::InvalidValue);
            }
            Op::Write | Op::Store if ty_of(1).is_vector() => self.compute_lanes(frame)?,
            Op::Write | Op::Store | Op::Copy | Op::Fill => {
                // SAFETY: as for reading; the seal lets `write` have only a mutable reference.
                unsafe {
                    match inst.op {
                        Op::Copy => memory::copy(a.bits, b.bits, c.bits),
                        Op::Fill => memory::fill(a.bits, b.bits as u8, c.bits),
                        _ => memory::store_bits(ty_of(1), address(), b.wide_bits()),
                    }
                }
                a
            }
            Op::TrapIf if a.bits == 0 => a,
            Op::TrapIf | Op::Trap => return Err(stated_trap()),
            Op::CheckInterrupt => match self.interrupt.is_some_and(Interrupt::is_requested) {
                true if inst.ty != Ty::Bool => return Err(TrapKind::Interrupted),
                is_requested => u64::from(is_requested).into(),
            },
            Op::Charge => {
                let left = self.fuel.checked_sub(a.bits);
                *self.fuel = left.unwrap_or(0);
                left.ok_or(TrapKind::OutOfFuel)?.into()
            }
            op if op.is_atomic() => {
                let ty = atomic_behind(ty_of(0)).unwrap_or(Ty::Never);
                // SAFETY: a reference to an atomic is valid by its type, and the caller of `run`
                // vouches for one from `as_atomic`.
                unsafe { atomics::run(inst, ty, a.bits, [b.bits, c.bits]) }?.into()
            }
            op if op == Op::MulAdd || inst.ty.is_wide() || ty_of(0).is_wide() => {
                self.compute_wide(frame)?
            }
            op => {
                let first = Const::from_word(ty_of(0), a.bits).ok_or(TrapKind::Unreachable)?;
                let second = Const::from_word(ty_of(1), b.bits).unwrap_or(first);
                evaluate(op, inst.ty, first, second).ok_or(TrapKind::Unreachable)??.into()
            }
        })
    }

    /// Runs `mul_add`, and arithmetic on `i128`s and vectors, none of which `evaluate` handles.
    #[inline(never)]
    fn compute_wide(&mut self, frame: &Frame) -> Result<Slot, TrapKind> {
        let function = frame.function;
        let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
        if inst.ty.is_vector() || function.ty(operands[0]).is_vector() {
            return self.compute_lanes(frame);
        }
        let scalar =
            |&value| Const::from_bits(function.ty(value), self.stack.get(frame, value).wide_bits());
        let scalars =
            [0, 1, 2].map(|at| operands.get(at).and_then(scalar).unwrap_or(Const::Bool(false)));
        let result = evaluate_scalar(inst.op, inst.ty, scalars).ok_or(TrapKind::Unreachable)??;
        Ok(Slot::wide(result.to_bits()))
    }

    fn compute_lanes(&mut self, frame: &Frame) -> Result<Slot, TrapKind> {
        // SAFETY: references and slices are valid by their types, and the caller of `run` vouches
        // for raw pointers.
        unsafe { vectors::run(&mut self.stack, frame) }
    }
}

/// How many slots a value takes while it is being passed.
fn slot_count(ty: Ty) -> usize {
    ty.words().div_ceil(2)
}

/// A function's address is that of its declaration, which nothing else can have.
pub(super) fn address_of(program: &Program, func: FuncId) -> u64 {
    (program.funcs.as_ptr().addr() + func.index() * size_of::<FuncDecl>()) as u64
}

fn cannot_call_c() -> Trap {
    Trap::host("the interpreter cannot call a C function; compile the module instead")
}
