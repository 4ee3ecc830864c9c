//! The low-level IR that the optimiser makes: SSA over machine words.
//!
//! Slices, narrow arithmetic, checks and calling conventions are spelled out here. Every integer
//! is held extended with zeros to 64 bits: an `I32` operation reads the low halves of its operands
//! and clears the upper half of its result, as the hardware does. So widening is free.

use super::flow::{NONE, Span};
use super::notes::Origins;
use crate::x64::{Cond, Reg, Size, Width};
use idom_builder::engine::{FuncKind, Program};
use idom_builder::ir::{BlockId, DataId, FuncId, InstId};
use idom_builder::{Location, TrapKind};

/// A node, and the value that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Value(pub u32);

impl Value {
    pub const NONE: Value = Value(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Value::NONE
    }
}

/// Something whose address is known only when the module is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    /// A function's code, under our own convention. An import has a wrapper for this. An export's
    /// is under C's convention.
    Func(FuncId),
    /// An export's address as C sees it. A linker may make that a stub in another file.
    Export(FuncId),
    /// The routine that calls a function of this one's signature from outside.
    Entry(FuncId),
    /// Where traps go.
    TrapExit,
    /// What an import stands for: a C function, earlier code, or the argument that `CallHost` needs.
    Import(FuncId),
    Data(DataId),
    /// The routine that runs a Rust import.
    CallHost,
    /// The routine that gives a call from C its context.
    EnterFromC,
    /// The word that holds the address of what a replaceable function runs now.
    Cell(FuncId),
    Memmove,
    Memset,
    #[cfg(feature = "object")]
    Abort,
}

impl Symbol {
    /// Whether it is in the module's own code. The rest may be anywhere, and are reached through a
    /// table of addresses.
    pub fn is_near(self) -> bool {
        matches!(self, Symbol::Func(_) | Symbol::Entry(_) | Symbol::TrapExit)
    }
}

/// Memory at a fixed distance from a reserved register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    Arrays,
    /// What the caller passed on the stack.
    Incoming,
    /// What this function passes on the stack.
    Outgoing,
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// Numbered as in the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    RotateLeft = 0,
    RotateRight = 1,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
}

/// A float operation on two operands, numbered by its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sse {
    And = 0x54,
    Or = 0x56,
    Xor = 0x57,
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5c,
    Div = 0x5e,
}

impl Sse {
    /// Whether it works on the whole register. In memory, its operand is then 16 aligned bytes.
    #[inline]
    pub fn is_bitwise(self) -> bool {
        matches!(self, Sse::And | Sse::Or | Sse::Xor)
    }
}

/// Numbered as in the immediate of `roundsd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Down,
    Up,
    TowardsZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extremum {
    Min,
    Max,
    /// With these two a NaN wins.
    Minimum,
    Maximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// These three are in no block. They are made again wherever they are needed.
    Const,
    /// The address of `symbols[imm]`.
    Symbol,
    /// The address `imm` bytes into an area.
    Area(Area),
    /// Defined by something other than a node: a block, a call, or the function's entry.
    Given,

    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Neg,
    Not,
    Shift(Shift),
    MulHigh(Sign),
    /// These two fault unless their checks came first, so they never move.
    Div(Sign),
    Rem(Sign),
    Count(Count),
    SwapBytes,
    ZeroExtend(Size),
    SignExtend(Size),
    /// 1 or 0. At a float width, the condition is on the flags of `ucomisd`.
    Compare(Cond),
    AddOverflows,
    MulOverflows(Sign),
    /// The second operand if the first is 1, and the third if it is 0.
    Select,

    Sse(Sse),
    Extremum(Extremum),
    Sqrt,
    Round(Rounding),
    FloatEq,
    /// From a signed 64-bit integer.
    IntToFloat,
    /// To a signed integer of this size, saturating. The node's width is the float's.
    FloatToInt(Size),
    /// From the other float width.
    ResizeFloat,
    BitsToFloat,
    FloatToBits,

    /// The low half of `imm` is the offset, and the upper half the version of memory.
    Load(Size),
    VolatileLoad(Size),
    Store(Size),
    /// `calls[imm]`.
    Call,
    /// Raises `traps[imm]`.
    TrapIf,
    /// Takes its operand from the fuel, or raises `traps[imm]`.
    Charge,
}

impl Op {
    /// Whether the value is cheaper to make again than to keep in memory.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const | Op::Symbol | Op::Area(_))
    }

    /// Whether a load may not move past it.
    #[inline]
    pub fn is_barrier(self) -> bool {
        matches!(self, Op::VolatileLoad(_) | Op::Store(_) | Op::Call)
    }

    #[inline]
    pub fn has_effect(self) -> bool {
        self.is_barrier() || matches!(self, Op::TrapIf | Op::Charge)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub width: Width,
    /// An integer result is below 2 to this power.
    pub bits: u8,
    /// Those that are absent are `NONE`.
    pub args: [Value; 3],
    pub imm: u64,
    pub block: u32,
    /// The node before it in its block.
    pub previous: Value,
}

impl Node {
    #[inline]
    pub fn new(op: Op, width: Width, operands: &[Value]) -> Node {
        let mut args = [Value::NONE; 3];
        args[..operands.len()].copy_from_slice(operands);
        Node { op, width, bits: width.bits(), args, imm: 0, block: 0, previous: Value::NONE }
    }

    /// A load or a store.
    #[inline]
    pub fn access(op: Op, width: Width, operands: &[Value], offset: i32) -> Node {
        let bits = if let Op::Load(size) | Op::VolatileLoad(size) = op { size.bits() } else { 0 };
        Node { imm: offset.cast_unsigned().into(), bits, ..Node::new(op, width, operands) }
    }

    /// Whether the result lives in an `xmm` register.
    #[inline]
    pub fn is_float(&self) -> bool {
        self.width.is_float()
            && !matches!(
                self.op,
                Op::Compare(_) | Op::FloatEq | Op::FloatToInt(_) | Op::FloatToBits
            )
    }

    /// The offset of a load or a store.
    #[inline]
    pub fn offset(&self) -> i32 {
        self.imm as i32
    }
}

/// A value in the register that a convention gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    pub value: Value,
    pub reg: Reg,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// Without one, the callee is among the arguments.
    pub callee: Option<Symbol>,
    /// In `pins`.
    pub args: Span,
    pub results: Span,
}

/// What a trap reports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrapSite {
    pub kind: TrapKind,
    pub func: FuncId,
    /// Without one, the function itself is to blame.
    pub inst: Option<InstId>,
}

impl TrapSite {
    /// Where the frontend made what traps.
    #[inline]
    pub fn location(self, program: &Program) -> Location {
        let decl = program.func(self.func);
        match (&decl.kind, self.inst) {
            (FuncKind::Defined(function), Some(inst)) => function.location(inst),
            // A frontend's user knows the function by its code, not by the call that declared it.
            (FuncKind::Defined(function), None) => {
                let first = function.insts(BlockId::ENTRY).next();
                first.map_or_else(|| decl.location.clone(), |inst| function.location(inst))
            }
            _ => decl.location.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Exit {
    /// Nothing leads to the block.
    Unreached,
    Jump,
    Branch(Value),
    /// Its cases are in `cases`. The first edge is the default.
    Switch(Value, Span),
    /// The results, in `pins`.
    Return(Span),
    Trap(u32),
}

/// The contents of a block of the flow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    /// In `lists`. One that turned out not to be needed is `NONE`.
    pub params: Span,
    pub last: Value,
    pub exit: Exit,
    /// The first of the edges that lead here and can be taken.
    pub first_entry: u32,
}

impl Block {
    pub const UNREACHED: Block = Block {
        params: Span { start: 0, end: 0 },
        last: Value::NONE,
        exit: Exit::Unreached,
        first_entry: NONE,
    };
}

/// The contents of an edge of the flow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// Where its arguments start in `lists`, one for each of the target's parameters.
    pub args: u32,
    /// The next edge to the same block.
    pub next_entry: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Lir {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    pub lists: Vec<Value>,
    pub pins: Vec<Pin>,
    /// The function's parameters that come in registers, in `pins`.
    pub entry: Span,
    pub calls: Vec<Call>,
    /// Each key, in rising order, and its edge.
    pub cases: Vec<(u64, u32)>,
    pub symbols: Vec<Symbol>,
    pub traps: Vec<TrapSite>,
    pub array_bytes: u32,
    pub outgoing_bytes: u32,
    /// Filled in only if the pipeline puts it here.
    pub origins: Option<Origins>,
}

impl Lir {
    /// The index in `traps` of the function's own stack overflow.
    pub const STACK_OVERFLOW: usize = 0;

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.blocks.clear();
        self.edges.clear();
        self.lists.clear();
        self.pins.clear();
        self.calls.clear();
        self.cases.clear();
        self.symbols.clear();
        self.traps.clear();
        (self.array_bytes, self.outgoing_bytes) = (0, 0);
    }

    /// The function that this is.
    #[inline]
    pub fn func(&self) -> FuncId {
        self.traps[Lir::STACK_OVERFLOW].func
    }

    /// Adds a node that is in no block's list.
    #[inline]
    pub fn add(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    /// The bits of an integer or float constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        (self[value].op == Op::Const).then_some(self[value].imm)
    }

    /// The edges that lead to `block`.
    #[inline]
    pub fn entries(&self, block: u32) -> impl Iterator<Item = usize> + Clone {
        let some = |edge: u32| (edge != NONE).then_some(edge as usize);
        std::iter::successors(some(self.blocks[block as usize].first_entry), move |&edge| {
            some(self.edges[edge].next_entry)
        })
    }

    /// Each parameter of `block` that is needed, with what `edge` passes to it.
    #[inline]
    pub fn bindings(&self, edge: usize, block: u32) -> impl Iterator<Item = (Value, Value)> {
        let params = &self.lists[self.blocks[block as usize].params.range()];
        let pairs = params.iter().zip(&self.lists[self.edges[edge].args as usize..]);
        pairs.filter(|(param, _)| param.is_some()).map(|(&param, &arg)| (param, arg))
    }

    /// The same, with the index in `lists` of each argument.
    #[inline]
    pub fn indexed_bindings(
        &self,
        edge: usize,
        block: u32,
    ) -> impl Iterator<Item = (Value, usize)> {
        let params = &self.lists[self.blocks[block as usize].params.range()];
        let pairs = params.iter().copied().zip(self.edges[edge].args as usize..);
        pairs.filter(|(param, _)| param.is_some())
    }

    /// The parameters of `block` that are needed.
    #[inline]
    pub fn params(&self, block: u32) -> impl Iterator<Item = Value> {
        self.lists[self.blocks[block as usize].params.range()]
            .iter()
            .copied()
            .filter(|param| param.is_some())
    }
}

impl std::ops::Index<Value> for Lir {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}
