//! Stage 2: lowers a function to the low-level IR, and optimises it in the same forward walk.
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
//! | Expanding operations | `arithmetic`, `divide`, `convert`, `memory`, `checks` |
//! | Calls | `calls`, `words`, `inline`, `c_calls`, `exports` |
//! | What is known so far | `simplify`, `numbering`, `bounds`, `versions` |

mod arithmetic;
mod body;
mod bounds;
mod c_calls;
mod calls;
mod checks;
mod control;
mod convert;
mod divide;
mod exports;
mod inline;
mod memory;
mod numbering;
mod simplify;
mod versions;
mod words;

use crate::repr::flow::{Flow, NONE};
use crate::repr::lir::{self, Lir, Node, Op, Value};
use crate::x64::{Size, Width};
use idom_builder::TrapKind;
use idom_builder::engine::{FuncKind, Program};
use idom_builder::graphs::reset;
use idom_builder::ir::{self, FuncId, Function, InstId};

/// What a value of the IR has become. Only a slice has the second part, its length.
type Parts = [Value; 2];
const NO_PARTS: Parts = [Value::NONE; 2];

/// The optimiser's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    parts: Vec<Parts>,
    /// For each block of the IR that has been entered, its place in the flow.
    positions: Vec<u32>,
    /// For each loop parameter, whether it can differ from one trip to the next.
    changing: Vec<bool>,
    numbering: numbering::Numbering,
    bounds: bounds::Bounds,
    checks: checks::Run,
    memory: versions::Versions,
    /// The words of the call that is being made.
    words: Vec<Value>,
}

/// The function whose instructions are being read: the one to compile, or a callee to inline.
#[derive(Clone, Copy)]
struct Source<'a> {
    function: &'a Function,
    /// Where its values start in `Tables::parts`.
    base: usize,
}

impl Source<'_> {
    fn is_inlined(self) -> bool {
        self.base != 0
    }
}

struct Optimiser<'a> {
    program: &'a Program,
    flow: &'a mut Flow,
    lir: &'a mut Lir,
    tables: &'a mut Tables,
    /// Whether small callees are inlined.
    inlines: bool,
    block: u32,
    /// What a trap made now would blame.
    origin: (FuncId, Option<InstId>),
}

/// Fills `lir` with the body of `func`, or with its wrapper if it is an import.
pub(crate) fn optimise(
    program: &Program,
    func: FuncId,
    inlines: bool,
    flow: &mut Flow,
    tables: &mut Tables,
    lir: &mut Lir,
) {
    let decl = program.func(func);
    let function =
        if let FuncKind::Defined(function) = &decl.kind { Some(&**function) } else { None };
    let size = function.map_or(0, Function::inst_count);
    lir.clear();
    lir.blocks.resize(flow.blocks.len(), lir::Block::UNREACHED);
    lir.edges.resize(flow.edges.len(), lir::Edge { args: 0, next_entry: NONE });
    reset(&mut tables.parts, size, NO_PARTS);
    tables.numbering.prepare(size);
    tables.bounds.prepare(size);
    tables.checks.end();
    tables.memory.prepare(function, flow);

    let mut optimiser =
        Optimiser { program, flow, lir, tables, inlines, block: 0, origin: (func, None) };
    optimiser.trap_site(TrapKind::StackOverflow);
    if let FuncKind::Export { signature, target } = &decl.kind {
        return optimiser.enter_from_c(signature, *target);
    }
    optimiser.receive(&decl.signature);
    match function {
        Some(function) => optimiser.walk(Source { function, base: 0 }),
        None => {
            match decl.kind {
                FuncKind::Replaceable { .. } => optimiser.call_host(func, decl.signature.results()),
                _ => optimiser.call_func(func),
            }
            optimiser.return_words(&decl.signature);
        }
    }
}

impl Optimiser<'_> {
    fn walk(&mut self, source: Source<'_>) {
        self.bind_words(source, source.function.params(ir::BlockId::ENTRY));
        self.find_changing_params(source);
        reset(&mut self.tables.positions, source.function.blocks().len(), 0);
        for block in 0..self.flow.blocks.len() as u32 {
            if self.enter(source, block) {
                self.tables.positions[self.flow.block(block).source.index()] = block;
                self.fill(source);
                self.tables.memory.leave(block);
            }
        }
    }

    /// Makes `inst` the origin of the next nodes and traps.
    #[inline]
    fn come_from(&mut self, inst: InstId) {
        self.origin.1 = Some(inst);
        if let Some(origins) = &mut self.lir.origins {
            origins.nodes.push((self.lir.nodes.len() as u32, self.origin.0, inst));
        }
    }

    #[inline]
    fn parts(&self, source: Source<'_>, value: InstId) -> Parts {
        self.tables.parts[source.base + value.index()]
    }

    /// Adds a node to the end of the current block, as it is.
    #[inline]
    fn append(&mut self, node: Node) -> Value {
        if node.op.has_effect() && node.op != Op::TrapIf {
            self.tables.checks.end();
        }
        self.append_to(self.block, node)
    }

    #[inline]
    fn append_to(&mut self, block: u32, node: Node) -> Value {
        let value = Value(self.lir.nodes.len() as u32);
        let previous = std::mem::replace(&mut self.lir.blocks[block as usize].last, value);
        self.lir.add(Node { block, previous, ..node })
    }

    /// A value that the current block's entry, or a call in it, defines.
    fn given(&mut self, ty: ir::Ty) -> Value {
        let bits = if ty == ir::Ty::Bool { 1 } else { Size::of(ty).bits() };
        self.lir.add(Node { block: self.block, bits, ..Node::new(Op::Given, Width::of(ty), &[]) })
    }
}
