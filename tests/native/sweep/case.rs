//! One function that holds one operation: where its operands come from, and what uses its result.

use crate::generate::operations::{Operation, constant, lane_count, vector, with_lane};
use crate::harness::{Value, int, number};
use idom::{Block, Const, Func, Graph, MemFlags, Module, Op, Signature, TrapKind, Ty};
use std::mem;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Argument,
    /// The last bytes of a page.
    Memory,
    Constant(Vec<Const>),
    /// A scalar argument in every lane.
    Splat,
    /// An argument with lanes of this type, under this conversion.
    Converted(Op, Ty),
    /// Whether the lanes of an argument, which have this type, are negative.
    Compared(Ty),
    /// The first lanes of a longer vector, whose other lanes then stay in the register.
    FirstLanes(Box<Source>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Result,
    /// It is stored in the last bytes of a page.
    Memory,
    /// It meets another argument in a block parameter.
    Parameter,
    /// It selects between lanes of this type.
    Select(Ty),
    /// It is extended with zeros to lanes of this type.
    Extend(Ty),
    Bitmask,
    /// A branch tests it, or a mask under this reduction.
    Branch(Op),
    Trap,
}

/// On how many rows of inputs a case runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    /// Enough to tell where each lane goes.
    Few,
    /// Each edge value in each lane.
    Edges,
    /// Also each pair of edge values, in some lane.
    Pairs,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub operation: &'static Operation,
    pub sources: Vec<Source>,
    pub usage: Use,
    pub rows: Rows,
    pub seed: u64,
}

/// A value that Rust gives to a case.
#[derive(Clone, Copy)]
pub struct Input {
    pub ty: Ty,
    pub is_in_memory: bool,
    /// The operand that it is for, unless it is for the use.
    pub operand: Option<usize>,
}

/// At least 16 bytes of lanes, and more than `ty` has.
fn longer(ty: Ty) -> Ty {
    let in_register = 16 / ty.lane().size().unwrap() as usize;
    vector(ty.lane(), in_register.max(2 * lane_count(ty)))
}

impl Source {
    /// The type of the input from which it makes a `ty`.
    fn input(&self, ty: Ty) -> Option<Ty> {
        match *self {
            Source::Argument | Source::Memory => Some(ty),
            Source::Constant(_) => None,
            Source::Splat => Some(ty.lane()),
            Source::Converted(_, lane) | Source::Compared(lane) => Some(with_lane(ty, lane)),
            Source::FirstLanes(ref whole) => whole.input(longer(ty)),
        }
    }

    fn emit<'f>(&self, b: &Block<'f, 'f>, ty: Ty, params: &mut Vec<Value<'f>>) -> Value<'f> {
        match *self {
            Source::Argument => params.remove(0),
            Source::Memory => b.load_dyn(ty, params.remove(0), 0, MemFlags::new()),
            Source::Constant(ref lanes) => constant(b, lanes),
            Source::Splat => b.convert(Op::Splat, params.remove(0), ty),
            Source::Converted(op, _) => b.convert(op, params.remove(0), ty),
            Source::Compared(lane) => {
                let zero = constant(b, &vec![number(lane, 0.0); lane_count(ty)]);
                b.apply(if lane.is_float() { Op::FLt } else { Op::SLt }, [params.remove(0), zero])
            }
            Source::FirstLanes(ref whole) => {
                let first = Vec::from_iter((0..lane_count(ty)).map(|at| int(Ty::I8, at as i64)));
                b.apply(Op::Swizzle, [whole.emit(b, longer(ty), params), b.vector_dyn(&first)])
            }
        }
    }
}

impl Case {
    pub fn inputs(&self) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (at, (source, &ty)) in self.sources.iter().zip(&self.operation.operands).enumerate() {
            let (is_in_memory, operand) = (*source == Source::Memory, Some(at));
            inputs.extend(source.input(ty).map(|ty| Input { ty, is_in_memory, operand }));
        }
        let result = self.operation.result;
        let for_use = match self.usage {
            Use::Parameter => vec![Ty::Bool, result],
            Use::Select(lane) => vec![with_lane(result, lane); 2],
            _ => Vec::new(),
        };
        inputs.extend(for_use.iter().map(|&ty| Input { ty, is_in_memory: false, operand: None }));
        inputs
    }

    /// The function takes its inputs, and then the address of its result if it stores that.
    fn signature(&self) -> Signature {
        let param = |input: &Input| if input.is_in_memory { Ty::Ptr } else { input.ty };
        let mut params: Vec<Ty> = self.inputs().iter().map(param).collect();
        params.extend((self.usage == Use::Memory).then_some(Ty::Ptr));
        let result = match self.usage {
            Use::Result | Use::Parameter => Some(self.operation.result),
            Use::Select(lane) | Use::Extend(lane) => Some(with_lane(self.operation.result, lane)),
            Use::Bitmask | Use::Branch(_) => Some(Ty::I64),
            Use::Memory | Use::Trap => None,
        };
        Signature::new(&params, result.as_slice())
    }

    pub fn define(&self, module: &Module) -> Func {
        let func = module.declare_dyn("case", self.signature());
        let sealed = module.define_graph(func, |graph, mut b, mut params, ret| {
            let sources = self.sources.iter().zip(&self.operation.operands);
            let operands = Vec::from_iter(sources.map(|(it, &ty)| it.emit(&b, ty, &mut params)));
            let result = self.operation.emit(&b, &operands);
            let results = self.emit_use(graph, &mut b, result, &params);
            b.jump(ret, results.as_slice());
        });
        sealed.unwrap_or_else(|error| panic!("{self:?}: {error}"));
        func
    }

    fn emit_use<'f>(
        &self,
        graph: Graph<'f>,
        b: &mut Block<'f, 'f>,
        value: Value<'f>,
        params: &[Value<'f>],
    ) -> Option<Value<'f>> {
        let merge = |b: &mut Block<'f, 'f>, condition: Value<'f>, yes: Value<'f>, no| {
            let (join, after, merged) = graph.block(&[yes.ty()]);
            b.jump_if(condition.typed().unwrap(), join, [yes]);
            // A store keeps this a branch.
            b.write(b.slot::<u8>(), 1);
            mem::replace(b, after).jump(join, [no]);
            Some(merged[0])
        };
        match self.usage {
            Use::Result => return Some(value),
            Use::Parameter => return merge(b, params[0], value, params[1]),
            Use::Select(_) => return Some(b.apply(Op::Select, [value, params[0], params[1]])),
            Use::Extend(lane) => {
                return Some(b.convert(Op::ZeroExtend, value, with_lane(value.ty(), lane)));
            }
            Use::Bitmask => return Some(b.convert(Op::ToBitmask, value, Ty::I64)),
            Use::Branch(op) => {
                let condition = if value.ty().is_mask() { b.apply(op, [value]) } else { value };
                let (yes, no) = (b.int(Ty::I64, 5), b.int(Ty::I64, 9));
                return merge(b, condition, yes, no);
            }
            Use::Memory => b.store_at(params[0], 0, value, MemFlags::new()),
            Use::Trap => b.trap_if(value.typed().unwrap(), TrapKind::User(1)),
        }
        None
    }
}
