//! Lowers a function to the low-level IR, and optimises it in the same forward walk.
//!
//! Each instruction is expanded into machine-word nodes. Each node is simplified, looked up among
//! those that dominate it, and put outside every loop that it need not be in. Nothing is revisited,
//! so the cost is linear. What ends up unused is left for selection to skip.
//!
//! Every use stays dominated by its definition in the tree that `analyse` found, although edges are
//! dropped here: the later stages trust that tree.
//!
//! | Part | Files |
//! |---|---|
//! | The walk | `control`, `body` |
//! | Expanding operations | `arithmetic`, `divide`, `convert`, `memory`, `enums`, `atomics`, `checks` |
//! | Values that are more than a word | `typed`, `expand`, `wide`, `vector` |
//! | Calls | `calls`, `inline`, `foreign`, `indirect`, `handlers`, `pure` |
//! | Roots | `roots` |
//! | What is known so far | `simplify`, `carries`, `numbering`, `bounds`, `versions` |

mod arithmetic;
mod atomics;
mod body;
mod bounds;
mod calls;
mod carries;
mod checks;
mod control;
mod convert;
mod divide;
mod enums;
mod expand;
mod foreign;
mod handlers;
mod indirect;
mod inline;
mod memory;
mod numbering;
mod pure;
mod roots;
mod simplify;
mod typed;
mod vector;
mod versions;
mod wide;

use crate::repr::*;
use idom_builder::engine::{FuncKind, Program};
use idom_builder::ir::{self, Function, InstId};
use idom_builder::{TrapKind, Ty};

/// What a value of the IR has become. A slice has its length as the second part, and a 128-bit
/// integer its high word. A vector has no first part, and its second is an index in `Tables::vectors`.
type Parts = [Value; 2];
const NO_PARTS: Parts = [Value::NONE; 2];

/// The optimiser's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    /// Each entry is written before it is read, so the table is never cleared.
    parts: Vec<Parts>,
    /// For each block of the IR that has been entered, its place in the flow.
    places: Vec<BlockId>,
    /// For each loop parameter, whether it can differ from one trip to the next.
    changing: Vec<bool>,
    numbering: numbering::Numbering,
    bounds: bounds::Bounds,
    checks: checks::Run,
    memory: versions::Versions,
    roots: roots::Roots,
    pure_calls: pure::Calls,
    /// The arguments of the call that is being made, and afterwards its results.
    words: Vec<Value>,
    vectors: Vec<vector::Vector>,
    /// The parts of all vectors.
    registers: Table<Item, Value>,
    /// For each block parameter that is a mask, the lane that the first edge to it brought.
    mask_lanes: Vec<Lane>,
}

/// The function whose instructions are being read: the one to compile, or a callee to inline.
#[derive(Clone, Copy)]
struct Source<'a> {
    function: &'a Function,
    /// Where its values start in `Tables::parts`.
    base: usize,
}

impl Source<'_> {
    /// The function to compile has its values after those of any callee.
    const OWN_BASE: usize = inline::MAX_INLINED;

    fn is_inlined(self) -> bool {
        self.base != Source::OWN_BASE
    }
}

struct Optimiser<'a> {
    program: &'a Program,
    /// That of the instructions that are being read.
    body: Body<'a>,
    flow: &'a mut Flow,
    lir: &'a mut Lir,
    tables: &'a mut Tables,
    /// Whether small callees are inlined.
    inlines: bool,
    abilities: Abilities,
    /// Whether any value so far was a 128-bit integer or a vector.
    has_wide: bool,
    block: BlockId,
    /// The instruction of `body` that is being lowered.
    inst: Option<InstId>,
    /// The edge that a trap made now would take, or `NONE`.
    handler: EdgeId,
}

impl Tables {
    /// Makes the low-level IR of the body of `func`, or of its wrapper if it is an import.
    pub fn run(
        &mut self,
        program: &Program,
        body: Body<'_>,
        inlines: bool,
        abilities: Abilities,
        forms: &mut Forms,
    ) {
        let (tables, Forms { flow, lir, .. }) = (self, forms);
        let (Body { func, function, .. }, decl) = (body, program.func(body.func));
        let size = function.map_or(0, Function::inst_count);
        lir.clear();
        lir.inlined.extend(body.inlined.iter().map(|&call| Origin::from(call)));
        let (params, last, exit) = (Span::default(), Value::NONE, Exit::Unreached);
        lir.blocks
            .reset(flow.blocks.len(), lir::Block { params, last, exit, first_entry: EdgeId::NONE });
        lir.edges.grow(flow.edges.len(), lir::Edge { args: Item::FIRST, next_entry: EdgeId::NONE });
        tables.parts.resize(tables.parts.len().max(Source::OWN_BASE + size), NO_PARTS);
        tables.numbering.prepare(size);
        tables.bounds.prepare(size);
        tables.checks.end();
        tables.memory.prepare(program, function, flow);
        tables.pure_calls.clear();
        tables.words.clear();
        tables.vectors.clear();
        tables.registers.clear();

        let mut optimiser = Optimiser {
            program,
            body,
            flow,
            lir,
            tables,
            inlines,
            abilities,
            has_wide: false,
            block: BlockId::FIRST,
            inst: None,
            handler: EdgeId::NONE,
        };
        optimiser.trap(TrapKind::StackOverflow);
        if let FuncKind::Export { signature, target } = &decl.kind {
            return optimiser.enter_from_c(signature, *target);
        }
        optimiser.transfer(TransferKind::Entry, Protocol::Own, decl.signature.params());
        match &decl.kind {
            _ if let Some(function) = function => optimiser.walk(function),
            FuncKind::Replaceable { .. } => {
                optimiser.call_counted(func, decl.signature.results());
                optimiser.return_words(Protocol::Own);
            }
            _ => optimiser.tail_call_func(func),
        }
    }

    /// The nodes that hold `value`, which is in a reached block of the latest function.
    #[cfg(feature = "explain")]
    pub fn nodes_of(&self, value: InstId) -> impl Iterator<Item = Value> {
        let nodes = match &self.parts[Source::OWN_BASE + value.index()] {
            [Value::NONE, at] if at.is_some() => &self.registers[self.vectors[at.index()].parts],
            words => &words[..],
        };
        nodes.iter().filter_map(|node| node.some())
    }
}

impl Optimiser<'_> {
    fn walk(&mut self, function: &Function) {
        let source = Source { function, base: Source::OWN_BASE };
        self.bind_words(source, source.function.params(ir::BlockId::ENTRY));
        self.find_changing_params(source);
        let has_roots = self.start_roots(function);
        self.tables.places.resize(source.function.blocks().len(), BlockId::FIRST);
        for block in self.flow.blocks.ids() {
            if self.enter(source, block) {
                self.tables.places[self.flow.blocks[block].source.index()] = block;
                if has_roots {
                    self.enter_with_roots();
                }
                self.fill(source);
                if has_roots {
                    self.leave_with_roots();
                }
                self.tables.memory.leave(block);
            }
        }
    }

    /// Makes `inst` the origin of the next nodes, calls and traps.
    fn come_from(&mut self, inst: InstId) {
        self.inst = Some(inst);
        if self.lir.origins.is_some() {
            self.lir.come_from(self.origin());
        }
    }

    /// What a trap or a call made now would report.
    fn origin(&self) -> Origin {
        self.inst.map_or(Origin { func: self.body.func, inst: None, call: None }, |inst| {
            self.body.origin(inst)
        })
    }

    fn parts(&self, source: Source<'_>, value: InstId) -> Parts {
        self.tables.parts[source.base + value.index()]
    }

    /// Adds a node to the end of the current block, as it is.
    fn append(&mut self, node: Node) -> Value {
        if node.op.has_effect() && !matches!(node.op, Op::TrapIf) {
            self.tables.checks.end();
        }
        self.append_to(self.block, node)
    }

    #[inline(always)]
    fn append_to(&mut self, block: BlockId, node: Node) -> Value {
        let value = self.lir.nodes.next_id();
        let previous = std::mem::replace(&mut self.lir.blocks[block].last, value);
        self.lir.nodes.push(Node { block, previous, ..node })
    }
}

/// A node without operands that gives a word of type `ty`.
fn given(op: Op, ty: Ty) -> Node {
    let bits = if ty == Ty::Bool { 1 } else { Size::of(ty).bits() };
    Node { bits, ..Node::new(op, Width::of(ty), []) }
}
