//! The low-level IR: SSA over machine words.
//!
//! Slices, narrow arithmetic and checks are spelled out here. Every integer is held extended with
//! zeros to 64 bits: an `I32` operation reads the low halves of its operands, and clears the upper
//! half of its result. So widening is free. `pipeline/verify` lists the rules that it obeys.

use super::flow::{BlockId, EdgeId};
use super::image::Symbol;
use super::ops::{Area, Op};
use super::origin::Origin;
use super::{Class, Id, Literal, Reg, RegSet, Size, Span, Table, Width, ids};
use idom_builder::{CSignature, TrapKind};
use std::sync::atomic::Ordering;

ids! {
    /// A node, and the value that it defines.
    Value "v"
    /// A place in the table that holds every list of values.
    Item "item"
    /// The first is the function's entry.
    TransferId "transfer"
    PinId "pin"
    CaseId "case"
    SymbolId "symbol"
    LiteralId "literal"
    /// The first is the function's own stack overflow.
    TrapId "trap"
    CSignatureId "signature"
}

const ORDERINGS: [Ordering; 5] =
    [Ordering::Relaxed, Ordering::Release, Ordering::Acquire, Ordering::AcqRel, Ordering::SeqCst];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub width: Width,
    /// An integer result is below 2 to this power.
    pub bits: u8,
    /// Those that are absent are `NONE`.
    pub args: [Value; 3],
    pub imm: u64,
    pub block: BlockId,
    /// The node before it in its block.
    pub previous: Value,
}

impl Node {
    pub fn new<const N: usize>(op: Op, width: Width, operands: [Value; N]) -> Node {
        let arg = |index| if index < N { operands[index] } else { Value::NONE };
        let (args, block) = ([arg(0), arg(1), arg(2)], BlockId::FIRST);
        Node { op, width, bits: width.bits(), args, imm: 0, block, previous: Value::NONE }
    }

    /// A node whose immediate is an index.
    pub fn naming<const N: usize>(op: Op, id: impl Id, operands: [Value; N]) -> Node {
        Node { imm: id.index() as u64, ..Node::new(op, Width::I64, operands) }
    }

    /// An integer constant has no width of its own.
    pub fn constant(width: Width, imm: u64) -> Node {
        let width = if width.is_float() { width } else { Width::I64 };
        Node { imm, bits: (64 - imm.leading_zeros()) as u8, ..Node::new(Op::Const, width, []) }
    }

    /// The address `offset` bytes into `area`.
    pub fn area(area: Area, offset: u32) -> Node {
        Node { imm: offset.into(), ..Node::new(Op::Area(area), Width::I64, []) }
    }

    /// A load or a store.
    pub fn access<const N: usize>(op: Op, width: Width, operands: [Value; N], offset: i32) -> Node {
        let bits = if let Op::Load(size) | Op::VolatileLoad(size) = op { size.bits() } else { 0 };
        let bits = bits.min(width.bits());
        Node { imm: offset.cast_unsigned().into(), bits, ..Node::new(op, width, operands) }
    }

    /// An atomic access of `size`, or a fence. Its offset is 0.
    pub fn atomic(op: Op, size: Size, ordering: Ordering, operands: [Value; 3]) -> Node {
        let ordering = ORDERINGS.iter().position(|&it| it == ordering).unwrap_or(4);
        let imm = (ordering as u64) << 40 | u64::from(size.bytes()) << 32;
        Node { imm, bits: size.bits(), ..Node::new(op, Width::of(size.int_type()), operands) }
    }

    /// What `atomic` was given.
    pub fn atomicity(&self) -> (Size, Ordering) {
        (Size::at_most((self.imm >> 32) as u8 as u32), ORDERINGS[(self.imm >> 40) as usize])
    }

    /// The class of the result.
    pub fn class(&self) -> Class {
        match self.op {
            Op::FloatCompare(_) | Op::FloatToInt(_) | Op::FloatToUnsigned(_) | Op::FloatToBits => {
                Class::Int
            }
            _ => self.width.class(),
        }
    }

    /// The bytes that the result takes in a stack slot.
    pub fn slot_size(&self) -> Size {
        self.width.size().max(Size::B64)
    }

    /// The offset of a load or a store.
    pub fn offset(&self) -> i32 {
        self.imm as i32
    }

    /// The immediate as an index.
    pub fn id<I: Id>(&self) -> I {
        I::new(self.imm as usize)
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> + use<> {
        self.args.into_iter().take_while(|arg| arg.is_some())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Named(Symbol),
    At(Value),
}

/// Which of the conventions a transfer follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Own,
    Runtime,
    /// Its words are the signature's operands, so an address stands for each struct. A struct
    /// result also counts as a word that the callee sends back: the address where it was put.
    C(CSignatureId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TransferKind {
    Entry,
    /// It takes place at this node.
    Call(Value, Callee, Origin),
    /// It ends this block.
    Return(BlockId),
    /// It ends this block. The callee's stack arguments take the place of the function's own.
    TailCall(BlockId, Callee),
}

/// A value in the register that a convention gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    pub value: Value,
    pub reg: Reg,
}

/// A place where words pass between this function and another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub kind: TransferKind,
    pub protocol: Protocol,
    pub sent: Span<Item>,
    pub received: Span<Value>,
    /// The edge that a trap in the callee takes, or `NONE`.
    pub handler: EdgeId,
    /// The `abi` stage fills in the rest: the registers that are read, written and destroyed, and
    /// the bytes of stack that the callee pops.
    pub uses: Span<PinId>,
    pub defs: Span<PinId>,
    pub clobbers: RegSet,
    pub popped: u32,
}

impl TransferKind {
    pub fn callee(self) -> Option<Callee> {
        match self {
            TransferKind::Call(_, callee, _) | TransferKind::TailCall(_, callee) => Some(callee),
            TransferKind::Entry | TransferKind::Return(_) => None,
        }
    }
}

impl Transfer {
    pub fn new(kind: TransferKind, protocol: Protocol, sent: Span<Item>) -> Transfer {
        let (received, uses, defs, popped) = Default::default();
        Transfer {
            kind,
            protocol,
            sent,
            received,
            handler: EdgeId::NONE,
            uses,
            defs,
            clobbers: RegSet::EMPTY,
            popped,
        }
    }
}

/// What a trap reports. Checks that would report the same may share one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trap {
    pub kind: TrapKind,
    pub origin: Origin,
    /// The edge that it takes, or `NONE`.
    pub handler: EdgeId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    /// The upper half of a key of 128 bits.
    pub high: u64,
    pub key: u64,
    pub edge: EdgeId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Exit {
    /// Nothing leads to the block.
    Unreached,
    Jump,
    /// Takes the first edge on 1, and the second on 0.
    Branch(Value),
    /// On a word, and on a high word if there is one. The keys rise. The first edge is the default.
    Switch([Value; 2], Span<CaseId>),
    /// Takes the first edge, to a block that starts with a call. A trap in that call takes this
    /// second one, which keeps only what is in the frame. Neither has arguments.
    Try(EdgeId),
    /// By a return or a tail call.
    Return(TransferId),
    Trap(TrapId),
}

/// The contents of a block of the flow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    /// One that turned out not to be needed is `NONE`.
    pub params: Span<Item>,
    pub last: Value,
    pub exit: Exit,
    /// The first of the edges that lead here and can be taken.
    pub first_entry: EdgeId,
}

/// The contents of an edge of the flow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// The first of its arguments. It has one for each of the target's parameters.
    pub args: Item,
    /// The next edge to the same block.
    pub next_entry: EdgeId,
}

/// The bytes of each area of the frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Areas {
    pub arrays: u32,
    /// A part of the arrays.
    pub roots: super::RootSlots,
    pub words: u32,
    pub outgoing: u32,
    /// How far the stack arguments of tail calls reach below the function's own.
    pub growth: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Lir {
    pub nodes: Table<Value, Node>,
    pub blocks: Table<BlockId, Block>,
    pub edges: Table<EdgeId, Edge>,
    pub lists: Table<Item, Value>,
    pub transfers: Table<TransferId, Transfer>,
    pub pins: Table<PinId, Pin>,
    pub cases: Table<CaseId, Case>,
    pub symbols: Table<SymbolId, Symbol>,
    pub literals: Table<LiteralId, Literal>,
    pub traps: Table<TrapId, Trap>,
    pub c_signatures: Table<CSignatureId, CSignature>,
    /// The calls that have been inlined, which origins name.
    pub inlined: Vec<Origin>,
    pub areas: Areas,
    pub has_handlers: bool,
    /// The size of the widest vector that a node has, even a dead one, or 0.
    pub vector_bytes: usize,
    /// The first node that each instruction of the IR made, in rising order, if that is wanted.
    pub origins: Option<Vec<(Value, Origin)>>,
}

impl Lir {
    /// Whether it calls anything, other than by a tail call.
    pub fn makes_calls(&self) -> bool {
        self.transfers.iter().any(|transfer| matches!(transfer.kind, TransferKind::Call(..)))
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.lists.clear();
        self.transfers.clear();
        self.pins.clear();
        self.cases.clear();
        self.symbols.clear();
        self.literals.clear();
        self.vector_bytes = 0;
        self.has_handlers = false;
        self.traps.clear();
        self.c_signatures.clear();
        self.inlined.clear();
        self.areas = Areas::default();
    }

    /// The bits of an integer or float constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        let node = &self[value];
        matches!(node.op, Op::Const).then_some(node.imm)
    }

    /// The bytes of a vector constant.
    pub fn literal(&self, value: Value) -> Option<Literal> {
        let node = &self[value];
        (node.op == Op::Literal).then(|| self.literals[node.id::<LiteralId>()])
    }

    /// Whether `value` is a vector constant that has `byte` everywhere.
    pub fn is_filled_with(&self, value: Value, byte: u8) -> bool {
        let bytes = self[value].width.bytes();
        self.literal(value).is_some_and(|literal| literal[..bytes].iter().all(|&it| it == byte))
    }

    /// `from` and the nodes before it in its block, backwards.
    pub fn back_from(&self, from: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(from.some(), |&value| self[value].previous.some())
    }

    pub fn reached_blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.blocks.ids().filter(|&block| !matches!(self.blocks[block].exit, Exit::Unreached))
    }

    /// The edges that lead to `block`.
    pub fn entries(&self, block: BlockId) -> impl Iterator<Item = EdgeId> + Clone {
        let mut next = self.blocks[block].first_entry;
        std::iter::from_fn(move || {
            let edge = self.edges.get(next)?;
            Some(std::mem::replace(&mut next, edge.next_entry))
        })
    }

    /// The parameters of `block` that are needed.
    pub fn params(&self, block: BlockId) -> impl Iterator<Item = Value> {
        self.lists[self.blocks[block].params].iter().filter_map(|param| param.some())
    }

    /// Each parameter of `block` that is needed, with the place of what `edge` passes to it.
    pub fn arguments(&self, edge: EdgeId, block: BlockId) -> impl Iterator<Item = (Value, Item)> {
        let params = self.lists[self.blocks[block].params].iter().zip(self.edges[edge].args.0..);
        params.filter_map(|(param, item)| Some((param.some()?, Item(item))))
    }

    /// The same, with the argument itself.
    pub fn bindings(&self, edge: EdgeId, block: BlockId) -> impl Iterator<Item = (Value, Value)> {
        self.arguments(edge, block).map(|(param, item)| (param, self.lists[item]))
    }

    /// What `edge` passes to `param`.
    pub fn argument(&self, edge: EdgeId, param: Value) -> Value {
        self.lists[Item(self.edges[edge].args.0 + self[param].imm as u32)]
    }

    /// Makes `origin` that of the next nodes.
    pub fn come_from(&mut self, origin: Origin) {
        if let Some(origins) = &mut self.origins {
            origins.push((self.nodes.next_id(), origin));
        }
    }

    /// Where `node` came from, if that was noted.
    pub fn origin(&self, node: Value) -> Option<Origin> {
        let origins = self.origins.as_ref()?;
        Some(origins[..origins.partition_point(|origin| origin.0 <= node)].last()?.1)
    }
}

impl std::ops::Index<Value> for Lir {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}
