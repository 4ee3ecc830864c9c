//! The state of one function's translation: its operand stack, its locals and its open block.
//!
//! Every operator has been validated before it gets here, so the stack holds what it needs.

use super::environment::{Environment, GLOBALS, pointer};
use crate::runtime::address;
use crate::value::{V128_LANE, lower, v128_lanes};
use idom::{Block, Dyn, Func, Graph, Label, Op, Row, Ty, Var};
use wasmparser::ValType;

pub(super) type Value<'f, T = Dyn> = idom::Value<'f, 'f, T>;
pub(super) type Target<'f> = Label<'f, 'f, Row>;

/// An entry of the operand stack. An `i32` or a `v128` stays in the form that it came in until it
/// is used.
#[derive(Clone, Copy)]
pub(super) enum Slot<'f> {
    Value(Value<'f>),
    /// An `i32` that is 0 or 1, as a `bool`.
    Test(Value<'f>),
    /// A constant `i32`.
    Known(u32),
    /// A `v128`, with any lanes.
    Vector(Value<'f>),
}

pub(super) struct Function<'f, 'e> {
    pub env: &'e Environment<'e>,
    pub graph: Graph<'f>,
    /// `None` in unreachable code, where only the nesting is followed.
    pub open: Option<Block<'f, 'f>>,
    pub stack: Vec<Slot<'f>>,
    /// The arguments of the jump or call that is being made.
    pub args: Vec<Value<'f>>,
    /// The address of the first byte of memory 0.
    pub heap: Value<'f, *mut u8>,
    /// The length of memory 0, if it was read since the last call or label.
    pub known_len: Option<Value<'f, u64>>,
    locals: Vec<Local<'f>>,
    /// The locals that are used and are no parameters.
    zeroed: Vec<(Var<'f, 'f>, Ty)>,
    /// Stays open until the end, to zero the locals that turn out to be used.
    entry: Block<'f, 'f>,
    body: Target<'f>,
}

/// Six bytes can declare 50,000 locals, so one makes no IR until it is used.
#[derive(Clone, Copy)]
enum Local<'f> {
    Unused(ValType),
    Used(Var<'f, 'f>),
}

impl<'f, 'e> Function<'f, 'e> {
    pub fn new(
        env: &'e Environment<'e>,
        graph: Graph<'f>,
        entry: Block<'f, 'f>,
        params: &[Value<'f>],
    ) -> Self {
        let base =
            env.objects.memories.first().map_or(std::ptr::null_mut(), |memory| memory.base());
        let (body, open, _) = graph.block(&[]);
        let mut locals = Vec::with_capacity(params.len() + 16);
        locals.extend(params.iter().map(|&param| Local::Used(open.var(param))));
        Function {
            env,
            graph,
            stack: Vec::with_capacity(16),
            args: Vec::with_capacity(8),
            heap: open.value(base),
            known_len: None,
            locals,
            zeroed: Vec::with_capacity(16),
            open: Some(open),
            entry,
            body,
        }
    }

    pub fn add_locals(&mut self, count: u32, ty: ValType) {
        self.locals.resize(self.locals.len() + count as usize, Local::Unused(ty));
    }

    pub fn finish(self) {
        let mut zero: Option<Value<'f>> = None;
        for (var, ty) in self.zeroed {
            zero = zero.filter(|zero| zero.ty() == ty);
            self.entry.set(var, *zero.get_or_insert_with(|| constant(&self.entry, ty, 0)));
        }
        self.entry.jump(self.body, []);
    }

    #[inline]
    fn local(&mut self, index: u32) -> Var<'f, 'f> {
        match self.locals[index as usize] {
            Local::Used(var) => var,
            Local::Unused(ty) => self.declare_local(index, ty),
        }
    }

    #[inline(never)]
    fn declare_local(&mut self, index: u32, ty: ValType) -> Var<'f, 'f> {
        let var = self.graph.declare_var(lower(ty));
        self.zeroed.push((var, lower(ty)));
        self.locals[index as usize] = Local::Used(var);
        var
    }

    /// The open block.
    #[inline]
    pub fn b(&self) -> &Block<'f, 'f> {
        self.open.as_ref().expect("unreachable operators are skipped")
    }

    /// Hands over the open block, to be ended.
    pub fn close(&mut self) -> Block<'f, 'f> {
        self.open.take().expect("unreachable operators are skipped")
    }

    /// Goes on in a block that other paths may lead to.
    pub fn reopen(&mut self, block: Block<'f, 'f>) {
        (self.open, self.known_len) = (Some(block), None);
    }

    pub fn constant(&self, ty: Ty, bits: u64) -> Value<'f> {
        constant(self.b(), ty, bits)
    }

    pub fn v128(&self, bits: u128) -> Value<'f> {
        self.b().vector_dyn(&v128_lanes(bits))
    }

    #[inline]
    pub fn push(&mut self, value: Value<'f>) {
        self.stack.push(if value.ty() == Ty::Bool {
            Slot::Test(value)
        } else {
            Slot::Value(value)
        });
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Slot<'f> {
        self.stack.pop().expect("the operator was validated")
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value<'f> {
        let slot = self.pop_slot();
        self.value(slot)
    }

    #[inline(always)]
    pub fn value(&self, slot: Slot<'f>) -> Value<'f> {
        match slot {
            Slot::Value(value) => value,
            Slot::Test(test) => self.b().convert(Op::ZeroExtend, test, Ty::I32),
            Slot::Known(number) => self.b().value(number).into_dyn(),
            Slot::Vector(vector) => self.with_lanes(vector, V128_LANE),
        }
    }

    /// Pops a number, and keeps as many of its low bits as a `ty` has.
    #[inline]
    pub fn pop_as(&mut self, ty: Ty) -> Value<'f> {
        let value = self.pop();
        if value.ty() == ty { value } else { self.b().convert(Op::Narrow, value, ty) }
    }

    /// Pops an `i32`, and extends it with zeros.
    #[inline]
    pub fn pop_wide(&mut self) -> Value<'f, u64> {
        match self.pop_slot() {
            Slot::Value(value) | Slot::Test(value) => {
                typed(self.b().convert(Op::ZeroExtend, value, Ty::I64))
            }
            Slot::Known(number) => self.b().value(u64::from(number)),
            Slot::Vector(_) => unreachable!("the operator was validated"),
        }
    }

    /// Pops an `i32`, and gives whether it is not zero.
    pub fn pop_condition(&mut self) -> Value<'f, bool> {
        match self.pop_slot() {
            Slot::Value(value) => self.b().ne(typed::<u32>(value), 0),
            Slot::Test(test) => typed(test),
            Slot::Known(number) => self.b().value(number != 0),
            Slot::Vector(_) => unreachable!("the operator was validated"),
        }
    }

    /// Makes `args` the top `count` operands, which stay on the stack.
    #[inline]
    pub fn peek_args(&mut self, count: usize) {
        self.args.clear();
        for index in self.stack.len() - count..self.stack.len() {
            self.args.push(self.value(self.stack[index]));
        }
    }

    pub fn pop_args(&mut self, count: usize) {
        self.peek_args(count);
        self.stack.truncate(self.stack.len() - count);
    }

    pub fn push_all(&mut self, values: Vec<Value<'f>>) {
        self.stack.extend(values.into_iter().map(Slot::Value));
    }

    /// Calls `func` with `immediates`, and then the top `operands` of the stack.
    pub fn call(&mut self, func: Func, immediates: &[u32], operands: usize) {
        self.pop_args(operands);
        for (index, &immediate) in immediates.iter().enumerate() {
            self.args.insert(index, self.constant(Ty::I32, immediate.into()));
        }
        self.after_call(self.b().call(func, &self.args));
    }

    /// Pushes the results of a call, which may have grown the memory.
    pub fn after_call(&mut self, results: Vec<Value<'f>>) {
        self.known_len = None;
        self.push_all(results);
    }

    pub fn visit_nop(&mut self) {}

    pub fn visit_drop(&mut self) {
        self.pop_slot();
    }

    pub fn visit_select(&mut self) {
        let (condition, no, yes) = (self.pop_condition(), self.pop(), self.pop());
        self.push(self.b().select(condition, yes, no));
    }

    pub fn visit_typed_select(&mut self, _: ValType) {
        self.visit_select();
    }

    pub fn visit_local_get(&mut self, index: u32) {
        let var = self.local(index);
        self.stack.push(Slot::Value(self.b().value(var)));
    }

    pub fn visit_local_set(&mut self, index: u32) {
        let (var, value) = (self.local(index), self.pop());
        self.b().set(var, value);
    }

    pub fn visit_local_tee(&mut self, index: u32) {
        let (var, slot) = (self.local(index), self.pop_slot());
        self.b().set(var, self.value(slot));
        self.stack.push(slot);
    }

    pub fn visit_global_get(&mut self, index: u32) {
        let global = &self.env.objects.globals[index as usize];
        let ty = lower(global.ty.content_type);
        self.push(if global.ty.mutable {
            self.b().load_dyn(ty, pointer(address(&global.bits)), 0, GLOBALS)
        } else if ty.is_vector() {
            self.v128(global.get())
        } else {
            self.constant(ty, global.get() as u64)
        });
    }

    pub fn visit_global_set(&mut self, index: u32) {
        let (global, value) = (&self.env.objects.globals[index as usize], self.pop());
        self.b().store_at(pointer(address(&global.bits)), 0, value, GLOBALS);
    }
}

/// A value whose type validation has settled.
#[inline]
pub(super) fn typed<T: idom::types::Static>(value: Value<'_>) -> Value<'_, T> {
    value.typed().expect("the operator was validated")
}

fn constant<'f>(b: &Block<'f, 'f>, ty: Ty, bits: u64) -> Value<'f> {
    match ty {
        Ty::I32 => b.value(bits as u32).into_dyn(),
        Ty::F32 => b.value(f32::from_bits(bits as u32)).into_dyn(),
        Ty::F64 => b.value(f64::from_bits(bits)).into_dyn(),
        Ty::Ptr => b.value(pointer(bits)).into_dyn(),
        Ty::Vector(_) => b.vector_dyn(&v128_lanes(bits.into())),
        _ => b.value(bits).into_dyn(),
    }
}
