//! The lines of one function, whether it is sealed or is a draft that the seal refused.

use super::literal::{c_signature, commas, ordering, scalar, trap_kind};
use super::names::{Ident, Names, Space, Symbols, quote};
use crate::draft::{Draft, VarId, Variable, Written};
use crate::ir::{BlockId, Body, Edge, FuncId, Function, InstId, Member, Op, Signature, Ty};
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, from_fn};

/// A switch with more edges than this takes a line for each.
const INLINE_EDGES: usize = 4;

/// One block, as the text shows it.
#[derive(Debug)]
pub(crate) struct ListedBlock {
    pub id: BlockId,
    pub cold: bool,
    params: Vec<InstId>,
    /// Those that take a line: a call's results share the call's.
    pub insts: Vec<InstId>,
}

/// What one line of a function stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// The name and the signature.
    Header,
    /// The declaration of a variable or a root.
    Variable(usize),
    /// The start of a block.
    Label(BlockId),
    /// An instruction. A large `switch` has line breaks in its text.
    Inst(InstId),
    /// The closing brace.
    End,
}

/// The text of one function, a line at a time. It takes linear time to make.
#[derive(Debug)]
pub struct Listing<'a> {
    symbols: &'a Symbols<'a>,
    pub(super) func: FuncId,
    pub(super) body: &'a Body,
    variables: &'a [Variable],
    /// Where each root is among those. It is empty if they are all roots.
    roots: &'a [VarId],
    /// By `BlockId`.
    pub(super) blocks: Vec<ListedBlock>,
    /// The blocks that are shown, in order.
    pub(super) order: Vec<BlockId>,
    value_names: Names<'a>,
    messages: HashMap<InstId, &'a str>,
    block_names: Names<'a>,
    variable_names: Names<'a>,
}

fn value_names<'a>(body: &'a Body, written: &[u32]) -> Names<'a> {
    let mut names = vec![None; body.insts.len()];
    let is_value = |id: &InstId| body.insts[id.index()].trap_kind().is_none();
    for (value, name) in body.names.iter().filter(|(id, _)| is_value(id)) {
        names[value.index()] = Some(&**name);
    }
    Names::new(Space::Value, names, written)
}

fn messages(body: &Body) -> HashMap<InstId, &str> {
    let traps = body.names.iter().filter(|(id, _)| body.insts[id.index()].trap_kind().is_some());
    traps.map(|(id, message)| (*id, &**message)).collect()
}

impl<'a> Listing<'a> {
    /// The listing of `function`, which is the body of `func`.
    pub fn new(symbols: &'a Symbols<'a>, func: FuncId, function: &'a Function) -> Self {
        let list = |id| ListedBlock {
            id,
            cold: function.is_cold(id),
            params: function.params(id).collect(),
            insts: function.insts(id).filter(|&at| function.inst(at).op != Op::Result).collect(),
        };
        let block_names = function.blocks().map(|block| function.block_name(block));
        Listing {
            symbols,
            func,
            body: &function.body,
            variables: &function.roots,
            roots: &[],
            blocks: function.blocks().map(list).collect(),
            order: function.blocks().collect(),
            value_names: value_names(&function.body, &[]),
            messages: messages(&function.body),
            block_names: Names::new(Space::Block, block_names, &[]),
            variable_names: Names::new(
                Space::Variable,
                function.roots.iter().map(|root| root.name.as_deref()),
                &[],
            ),
        }
    }

    /// The listing of a draft, without its empty blocks that nothing leads to. Parsed blocks keep
    /// their order. Built ones may have been filled in any, so the `reachable` come first, as given.
    pub(crate) fn of_draft(
        symbols: &'a Symbols<'a>,
        func: FuncId,
        draft: &'a Draft,
        reachable: &[u32],
    ) -> Self {
        let ids = || (0..draft.blocks.len()).map(BlockId::new);
        let list = |id: BlockId| {
            let data = &draft.blocks[id.index()];
            let terminator = (data.terminator != InstId::NONE).then_some(data.terminator);
            let insts = draft.listed(id).chain(terminator).collect();
            ListedBlock { id, cold: data.cold, params: draft.params(id).to_vec(), insts }
        };
        let blocks: Vec<ListedBlock> = ids().map(list).collect();
        let is_filled = |block: &ListedBlock| block.insts.len() + block.params.len() > 0;
        let mut is_due: Vec<bool> = blocks.iter().map(is_filled).collect();
        is_due[0] = true;
        for edge in ids().flat_map(|block| draft.edges(block)) {
            is_due[edge.target.index()] = true;
        }
        let first = if draft.written.blocks.is_empty() { reachable } else { &[] };
        let candidates = first.iter().copied().map(BlockId);
        let order = candidates.chain(ids()).filter(|id| std::mem::take(&mut is_due[id.index()]));
        let Written { values, blocks: block_numbers, variables } = &draft.written;
        let block_names = draft.blocks.iter().map(|block| block.name.as_deref());
        let variable_names = draft.variables.iter().map(|variable| variable.name.as_deref());
        Listing {
            symbols,
            func,
            body: &draft.body,
            variables: &draft.variables,
            roots: &draft.roots,
            blocks,
            order: order.collect(),
            value_names: value_names(&draft.body, values),
            messages: messages(&draft.body),
            block_names: Names::new(Space::Block, block_names, block_numbers),
            variable_names: Names::new(Space::Variable, variable_names, variables),
        }
    }

    /// The function's first line.
    pub fn header(&self) -> impl Display {
        let results = Signature::new(&[], self.symbols.program.func(self.func).signature.results());
        let (name, params) = (self.name(), self.typed(self.blocks[0].params.iter().copied()));
        let marks = self.symbols.program.func(self.func).marks;
        format!("fn{marks} {name}({params}){} {{", results.to_string().trim_start_matches("()"))
    }

    /// The line that opens `block`.
    pub fn label(&self, block: BlockId) -> impl Display {
        from_fn(move |f| {
            let ListedBlock { params, cold, .. } = &self.blocks[block.index()];
            self.block(block).fmt(f)?;
            if block != BlockId::ENTRY && !params.is_empty() {
                write!(f, "({})", self.typed(params.iter().copied()))?;
            }
            f.write_str(if *cold { " cold:" } else { ":" })
        })
    }

    /// The line of an instruction, with no indentation. A call's result has the line of its call,
    /// a parameter has its name and type, and a large `switch` takes several lines.
    pub fn inst(&self, id: InstId) -> impl Display {
        from_fn(move |f| {
            let inst = &self.body.insts[id.index()];
            match inst.op {
                Op::Param => self.typed([id]).fmt(f),
                Op::Result => self.write_inst(f, inst.words[0]),
                _ => self.write_inst(f, id),
            }
        })
    }

    /// How the text spells the function's name.
    pub fn spell_name(&self) -> impl Display {
        self.name()
    }

    /// How the text spells `value`.
    pub fn spell_value(&self, value: InstId) -> impl Display {
        self.value(value)
    }

    /// How the text spells `block`.
    pub fn spell_block(&self, block: BlockId) -> impl Display {
        self.block(block)
    }

    pub(crate) fn name(&self) -> Ident<'a> {
        self.symbols.func(self.func)
    }

    pub(crate) fn value(&self, value: InstId) -> Ident<'a> {
        self.value_names.get(value.index())
    }

    pub(crate) fn block(&self, block: BlockId) -> Ident<'a> {
        self.block_names.get(block.index())
    }

    pub(crate) fn variable(&self, index: usize) -> Ident<'a> {
        self.variable_names.get(index)
    }

    fn root(&self, index: usize) -> Ident<'a> {
        self.variable(self.roots.get(index).map_or(index, |var| var.0 as usize))
    }

    /// The block that holds `value`, and the line that defines it, in linear time.
    pub(crate) fn find(&self, value: InstId) -> Option<(BlockId, Line)> {
        let inst = &self.body.insts[value.index()];
        let value = if inst.op == Op::Result { inst.words[0] } else { value };
        self.blocks.iter().find_map(|block| {
            let line = match block.params.contains(&value) {
                true if block.id == BlockId::ENTRY => Line::Header,
                true => Line::Label(block.id),
                false => block.insts.contains(&value).then_some(Line::Inst(value))?,
            };
            Some((block.id, line))
        })
    }

    /// Every line, in order.
    pub fn lines(&self) -> impl Iterator<Item = Line> {
        let blocks = self.order.iter().flat_map(|&block| self.lines_of(block));
        let variables = (0..self.variables.len()).map(Line::Variable);
        [Line::Header].into_iter().chain(variables).chain(blocks).chain([Line::End])
    }

    pub(super) fn lines_of(&self, block: BlockId) -> impl Iterator<Item = Line> {
        let insts = self.blocks[block.index()].insts.iter().copied().map(Line::Inst);
        [Line::Label(block)].into_iter().chain(insts)
    }

    /// The text of `line`, with its indentation.
    pub fn line(&self, line: Line) -> impl Display {
        from_fn(move |f| match line {
            Line::Header => self.header().fmt(f),
            Line::Variable(at) => {
                let Variable { ty, root, .. } = self.variables[at];
                write!(
                    f,
                    "    {} {}: {ty}",
                    if root.is_some() { "root" } else { "var" },
                    self.variable(at)
                )
            }
            Line::Label(block) => self.label(block).fmt(f),
            Line::Inst(inst) => write!(f, "    {}", self.inst(inst)),
            Line::End => f.write_str("}"),
        })
    }

    fn typed(&self, values: impl IntoIterator<Item = InstId, IntoIter: Clone>) -> impl Display {
        commas(values.into_iter().map(move |value| {
            from_fn(move |f| {
                write!(f, "{}: {}", self.value(value), self.body.insts[value.index()].ty)
            })
        }))
    }

    fn values(&self, values: &[InstId]) -> impl Display {
        commas(values.iter().map(|&value| self.value(value)))
    }

    fn edge(&self, edge: Edge) -> impl Display {
        from_fn(move |f| match &self.body.pool[edge.args.range()] {
            [] => self.block(edge.target).fmt(f),
            args => write!(f, "{}({})", self.block(edge.target), self.values(args)),
        })
    }

    fn write_inst(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let (inst, operands) = (&self.body.insts[id.index()], self.body.operands(id));
        let results = self.body.results(id);
        if results.len() > 0 {
            write!(f, "{} = ", self.typed(results))?;
        } else if inst.op.gives_value() {
            write!(f, "{} = ", self.typed([id]))?;
        }
        inst.op.fmt(f)?;
        let (all, index) = (self.values(operands), inst.immediate() as usize);
        match inst.op {
            Op::Const => match self.body.constants(inst)[..] {
                [] => Ok(()),
                [value] => write!(f, " {}", scalar(value)),
                ref lanes => write!(f, " [{}]", commas(lanes.iter().copied().map(scalar))),
            },
            Op::Array => write!(f, " {index}"),
            Op::Field => write!(f, " {all}, {index}"),
            Op::ReadPayload | Op::CopyPayload | Op::WriteVariant => {
                let Member { variant, field } = Member::of(inst.immediate());
                if inst.op != Op::WriteVariant {
                    return write!(f, " {all}, {variant}, {field}");
                }
                write!(
                    f,
                    " {}, {variant}({})",
                    self.value(operands[0]),
                    self.values(&operands[1..])
                )
            }
            Op::Get => write!(f, " {}", self.variable(index)),
            Op::Set => write!(f, " {}, {all}", self.variable(index)),
            Op::GetRoot => write!(f, " {}", self.root(index)),
            Op::SetRoot => write!(f, " {}, {all}", self.root(index)),
            Op::Load | Op::Store => self.write_access(f, id),
            Op::TryCall | Op::TryCallIndirect => {
                match inst.func() {
                    Some(func) => write!(f, " {}({all})", self.symbols.func(func))?,
                    None => self.write_indirect(f, id)?,
                }
                self.body.edges(id).iter().try_for_each(|&edge| write!(f, ", {}", self.edge(edge)))
            }
            Op::CallIndirect | Op::TailCallIndirect | Op::CallC => self.write_indirect(f, id),
            Op::Switch => self.write_switch(f, id),
            _ => {
                let func = inst.func().map(|func| self.symbols.func(func));
                if let Some(symbol) = func.or(inst.data().map(|data| self.symbols.data(data))) {
                    write!(f, " {symbol}")?;
                    return inst.callee().map_or(Ok(()), |_| write!(f, "({all})"));
                }
                let mut comma = "";
                let mut part =
                    |part: &dyn Display| write!(f, "{} {part}", std::mem::replace(&mut comma, ","));
                operands.iter().try_for_each(|&value| part(&self.value(value)))?;
                self.body.edges(id).iter().try_for_each(|&edge| part(&self.edge(edge)))?;
                let mut orderings = inst.ordering().into_iter().chain(inst.failure_ordering());
                orderings.try_for_each(|each| part(&ordering(each)))?;
                inst.trap_kind().map_or(Ok(()), |kind| part(&trap_kind(kind)))?;
                let message = self.messages.get(&id);
                message.map_or(Ok(()), |text| part(&fmt::from_fn(|f| quote(f, text))))
            }
        }
    }

    fn write_indirect(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let (inst, operands) = (&self.body.insts[id.index()], self.body.operands(id));
        let ((pointer, args), index) =
            (operands.split_at(operands.len().min(1)), inst.immediate() as usize);
        write!(f, " {}({}) as ", self.values(pointer), self.values(args))?;
        match inst.op {
            Op::CallC => f.write_str(&c_signature(&self.body.c_signatures[index])),
            _ => self.body.signatures[index].fmt(f),
        }
    }

    fn write_access(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let (inst, operands) = (&self.body.insts[id.index()], self.body.operands(id));
        write!(f, " {}", self.value(operands[0]))?;
        match inst.offset().unwrap_or(0) {
            0 => {}
            offset @ 1.. => write!(f, " + {offset}")?,
            offset => write!(f, " - {}", offset.unsigned_abs())?,
        }
        operands[1..].iter().try_for_each(|&value| write!(f, ", {}", self.value(value)))?;
        let flags = [
            (inst.flags.is_volatile(), "volatile"),
            (inst.flags.is_read_only(), "read_only"),
            (inst.flags.is_always_valid(), "always_valid"),
        ];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| write!(f, ", {}", flag.1))?;
        match inst.flags.class().number() {
            0 => Ok(()),
            class => write!(f, ", class({class})"),
        }
    }

    /// The keys that take each edge of the `switch` `id`, in rising order.
    pub(super) fn keys(&self, id: InstId) -> Vec<Vec<i128>> {
        let inst = &self.body.insts[id.index()];
        let table = &self.body.switches[inst.immediate() as usize];
        let ty: Ty = self.body.insts[inst.words[0].index()].ty;
        let mut keys = vec![Vec::new(); table.edges.len()];
        for &(key, edge) in &table.cases {
            keys[edge as usize].push(ty.signed_wide(key));
        }
        keys.iter_mut().for_each(|keys| keys.sort_unstable());
        keys
    }

    fn write_switch(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let edges = self.body.edges(id);
        write!(f, " {}, {}", self.values(self.body.operands(id)), self.edge(edges[0]))?;
        let gap = if edges.len() > INLINE_EDGES { "\n        " } else { " " };
        let mut cases = edges.iter().zip(self.keys(id)).skip(1);
        cases.try_for_each(|(&edge, keys)| {
            write!(f, ",{gap}[{}] => {}", commas(&keys), self.edge(edge))
        })
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines().try_for_each(|line| writeln!(f, "{}", self.line(line)))
    }
}
