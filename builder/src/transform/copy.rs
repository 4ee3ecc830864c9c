//! Copies the blocks of a function into the draft, folding constants and joining straight lines.
//!
//! A pass visits the blocks in order, and writes those that it changes itself. A block that no
//! copied edge leads to is skipped. Where a block is copied more than once, its values become
//! variables, so that the seal finds the right copy for each use.

use super::outline::Body;
use super::writer::{SITE, Writer};
use super::{Source, thread};
use crate::draft::VarId;
use crate::ir::{
    BlockId, Const, Edge, Function, Inst, InstId, LayoutKind, List, MemFlags, Op, Switch, Ty,
};
use crate::program::Program;

/// What has become of a block of the source.
#[derive(Clone, Copy)]
pub(super) enum Placed {
    Unreached,
    Block(BlockId),
    /// Its only predecessor jumps to it with these arguments, so it is merged into that block's
    /// copy.
    Continues(BlockId, List),
}

#[derive(Clone, Copy)]
pub(super) struct State {
    pub copy: Placed,
    /// The most edges that may lead to its copy.
    pub entries: u32,
    /// Whether an edge to it may get a copy of its own.
    pub may_duplicate: bool,
}

pub(super) struct Copier<'a> {
    pub source: Source<'a>,
    pub program: &'a Program,
    pub out: &'a mut Writer,
    pub blocks: Vec<State>,
    /// For each value its copy, or `NONE` where it has to be read from its variable.
    values: Vec<InstId>,
    /// It is empty if no block is copied twice.
    variables: Vec<Option<VarId>>,
    /// In an inlined callee, where each `return` jumps. Its promises are dropped, and its tail calls
    /// become ordinary calls, which the frame of its caller outlives.
    pub exit: Option<BlockId>,
    /// The copies that edges have asked for: the new block, the source's, and the arguments.
    duplicates: Vec<(BlockId, BlockId, List)>,
    is_duplicating: bool,
    args: Vec<InstId>,
}

/// The length of a slice that `inst` makes, if that is a constant. `ty_of` gives its operand's type.
pub(super) fn fixed_length(
    inst: &Inst,
    program: &Program,
    ty_of: impl Fn(InstId) -> Ty,
) -> Option<u32> {
    match inst.op {
        Op::Array => inst.array_len(),
        Op::EmptySlice => Some(0),
        Op::FromRef => Some(1),
        Op::Data => inst.data().map(|data| program.data(data).len),
        Op::AsSlice if let LayoutKind::Array(_, len) = ty_of(inst.words[0]).pointee()?.kind() => {
            Some(len)
        }
        _ => None,
    }
}

/// The flags of a raw access that still hold once it is copied. A copy may compute an address
/// earlier than the original can, so `always_valid` stays only for one that needs no computing.
pub(super) fn lasting_flags(function: &Function, access: InstId) -> MemFlags {
    let (flags, address) = (function.inst(access).flags.public(), function.inst(access).words[0]);
    let is_given = address.index() < function.signature().params().len();
    let is_plain = || matches!(function.inst(address).op, Op::Const | Op::DataAddress);
    if !flags.is_always_valid() || is_given || is_plain() {
        flags
    } else {
        flags.not_always_valid()
    }
}

impl<'a> Copier<'a> {
    /// Starts a new function with the signature of `source`.
    pub fn start(source: Source<'a>, program: &'a Program, out: &'a mut Writer) -> Copier<'a> {
        let first = source.function.terminator(BlockId::ENTRY);
        out.start(source.function.signature().params(), source.origin(first));
        for root in &source.function.roots {
            let var = out.variable(root.ty);
            out.draft.make_root(var);
        }
        let params = out.draft.blocks[0].params;
        Copier::at_current_block(source, program, out, params)
    }

    /// Puts the entry of `source` where `out` stands, with `args` for its parameters.
    pub fn at_current_block(
        source: Source<'a>,
        program: &'a Program,
        out: &'a mut Writer,
        args: List,
    ) -> Copier<'a> {
        let blank = State { copy: Placed::Unreached, entries: 0, may_duplicate: false };
        let mut blocks = vec![blank; source.function.blocks.len()];
        for block in source.function.blocks() {
            source
                .outline
                .successors
                .of(block.0)
                .iter()
                .for_each(|&to| blocks[to as usize].entries += 1);
        }
        blocks[0].copy = Placed::Continues(out.block, args);
        let values = vec![InstId::NONE; source.function.inst_count()];
        let (variables, duplicates, args) = Default::default();
        Copier {
            source,
            program,
            out,
            blocks,
            values,
            variables,
            exit: None,
            duplicates,
            is_duplicating: false,
            args,
        }
    }

    /// Prepares for several copies of `block`.
    fn repeat(&mut self, block: BlockId) {
        let function = self.source.function;
        self.variables.resize(function.inst_count(), None);
        for value in function.blocks[block.index()].insts.clone().map(InstId) {
            let inst = function.inst(value);
            if inst.ty != Ty::Never && inst.op != Op::Const {
                self.variables[value.index()] = Some(self.out.variable(inst.ty));
            }
        }
    }

    /// Prepares for several copies of a loop's body, each of which may lead to the loop's exits.
    pub fn repeat_loop(&mut self, body: Body<'_>) {
        for block in body.blocks() {
            self.repeat(block);
            for edge in self.source.function.edges(block).iter().filter(|it| !body.holds(it.target))
            {
                self.blocks[edge.target.index()].entries = u32::MAX;
            }
        }
    }

    /// Lets each edge to `block` have a copy of it, where that pays.
    pub fn allow_duplicates(&mut self, block: BlockId) {
        self.repeat(block);
        self.blocks[block.index()].may_duplicate = true;
        for edge in self.source.function.edges(block) {
            self.blocks[edge.target.index()].entries = u32::MAX;
        }
    }

    /// Makes later uses of the values of `block` read their variables.
    pub fn forget(&mut self, block: BlockId) {
        let insts = &self.source.function.blocks[block.index()].insts;
        self.values[insts.start as usize..insts.end as usize].fill(InstId::NONE);
    }

    pub fn define(&mut self, old: InstId, new: InstId) {
        self.values[old.index()] = new;
        if let Some(&Some(var)) = self.variables.get(old.index()) {
            self.out.set(var, new);
        }
    }

    /// The copy of `old` that is valid in the current block.
    #[inline]
    pub fn value(&mut self, old: InstId) -> InstId {
        let new = self.values[old.index()];
        if new != InstId::NONE {
            return new;
        }
        match self.variables[old.index()] {
            Some(var) => self.out.get(var),
            None => self.make(old),
        }
    }

    /// The same for each of `old`, in the draft's pool.
    pub fn list(&mut self, old: &[InstId]) -> List {
        let mut args = std::mem::take(&mut self.args);
        args.extend(old.iter().map(|&value| self.value(value)));
        let list = self.out.draft.body.list_of(args.drain(..));
        self.args = args;
        list
    }

    pub fn is_reached(&self, block: BlockId) -> bool {
        !matches!(self.blocks[block.index()].copy, Placed::Unreached)
    }

    /// Moves to the copy of `block`, and gives the values of its parameters. It gives `None` if no
    /// copied edge leads there.
    pub fn arrive(&mut self, block: BlockId) -> Option<List> {
        let (new, args) = match self.blocks[block.index()].copy {
            Placed::Unreached => return None,
            Placed::Block(new) => (new, self.out.draft.blocks[new.index()].params),
            Placed::Continues(new, args) => (new, args),
        };
        self.out.block = new;
        Some(args)
    }

    /// The same, and defines the parameters.
    pub fn enter(&mut self, block: BlockId) -> bool {
        self.arrive(block).inspect(|&args| self.bind(block, args)).is_some()
    }

    pub fn bind(&mut self, block: BlockId, args: List) {
        for (param, at) in self.source.function.params(block).zip(args.range()) {
            self.define(param, self.out.draft.body.pool[at]);
        }
    }

    /// Makes the duplicates that the edges of `block` have asked for.
    pub fn leave(&mut self, block: BlockId) {
        if self.blocks[block.index()].may_duplicate {
            self.forget(block);
        }
        self.is_duplicating = true;
        while let Some((new, block, args)) = self.duplicates.pop() {
            self.out.block = new;
            self.bind(block, args);
            self.body(block);
            self.terminator(block);
            self.forget(block);
        }
        self.is_duplicating = false;
    }

    /// Copies all of `block`, if anything leads to it.
    pub fn block(&mut self, block: BlockId) {
        if self.enter(block) {
            self.body(block);
            self.terminator(block);
        }
    }

    pub fn body(&mut self, block: BlockId) {
        self.source.function.body_of(block).for_each(|inst| self.inst(inst));
    }

    pub fn inst(&mut self, old: InstId) {
        let function = self.source.function;
        if function.inst(old).op != Op::Result {
            self.out.set_origin(self.source.origin(old));
            let new = self.make(old);
            self.define(old, new);
            function
                .results(old)
                .zip(new.0 + 1..)
                .for_each(|(old, new)| self.define(old, InstId(new)));
        }
    }

    fn make(&mut self, old: InstId) -> InstId {
        let function = self.source.function;
        let mut inst = *function.inst(old);
        let Some(arity) = inst.op.arity() else { return self.call(old) };
        for word in &mut inst.words[..arity] {
            *word = self.value(*word);
        }
        if self.exit.is_some() {
            inst.flags = inst.flags.without_promises();
        } else if inst.op == Op::Load {
            inst.flags = lasting_flags(function, old);
        }
        if inst.op == Op::Const && inst.ty.is_wide() {
            return self.out.wide_constant(inst.ty, function.body.wide_constant(&inst));
        } else if inst.op == Op::Len
            && let Some(len) = self.length(inst.words[0])
        {
            return self.out.constant(Ty::I64, len.into());
        }
        self.out.push(inst)
    }

    fn length(&self, slice: InstId) -> Option<u32> {
        let insts = &self.out.draft.body.insts;
        let mut inst = &insts[slice.index()];
        if inst.op == Op::AsShared {
            inst = &insts[inst.words[0].index()];
        }
        fixed_length(inst, self.program, |value| self.out.ty(value))
    }

    /// A copy of any kind of call or of a `return`, which is in no block yet.
    fn listing(&mut self, old: InstId) -> Inst {
        let function = self.source.function;
        let (inst, args) = (function.inst(old), self.list(function.operands(old)));
        let inst = Inst::listing(inst.op, args).with_immediate(inst.immediate());
        self.out.draft.body.with_signature_from(inst, &function.body)
    }

    fn call(&mut self, old: InstId) -> InstId {
        let (function, call) = (self.source.function, self.listing(old));
        let draft = &mut self.out.draft;
        let call = draft.append(self.out.block, call, SITE);
        for result in function.results(old).map(|result| function.inst(result)) {
            draft.unlisted(
                Inst::new(Op::Result, result.ty, &[call]).with_immediate(result.immediate()),
                SITE,
            );
        }
        call
    }

    /// A new block for `block`, which later edges lead to.
    pub fn new_copy(&mut self, block: BlockId) -> BlockId {
        let function = self.source.function;
        let new = self.out.new_block(function.params(block).map(|param| function.ty(param)));
        self.out.draft.blocks[new.index()].cold = function.is_cold(block);
        self.blocks[block.index()].copy = Placed::Block(new);
        new
    }

    /// An edge to the copy of `block`.
    pub fn edge_to(&mut self, block: BlockId, args: List) -> Edge {
        let State { copy, may_duplicate, .. } = self.blocks[block.index()];
        let known = |at: usize| self.out.known(self.out.draft.body.pool[args.range()][at]);
        if may_duplicate && !self.is_duplicating && thread::pays(self.source.function, block, known)
        {
            let target = self.out.new_block([]);
            self.duplicates.push((target, block, args));
            return Edge { target, args: List::default() };
        }
        Edge {
            target: if let Placed::Block(new) = copy { new } else { self.new_copy(block) },
            args,
        }
    }

    /// Ends the current block by going to `block`.
    pub fn jump_to(&mut self, block: BlockId, args: List) {
        let state = &mut self.blocks[block.index()];
        if state.entries == 1 && !self.source.function.is_cold(block) {
            state.copy = Placed::Continues(self.out.block, args);
        } else {
            let edge = self.edge_to(block, args);
            self.out.jump(edge);
        }
    }

    fn edge(&mut self, edge: Edge) -> Edge {
        let args = self.list(self.source.function.args(edge));
        self.edge_to(edge.target, args)
    }

    pub fn terminator(&mut self, block: BlockId) {
        let function = self.source.function;
        let (old, edges) = (function.terminator(block), function.edges(block));
        let inst = *function.inst(old);
        self.out.set_origin(self.source.origin(old));
        if inst.op == Op::Return || inst.op.is_tail_call() {
            let (end, out) = (self.listing(old), &mut *self.out);
            let Some(target) = self.exit else {
                out.draft.terminate(out.block, end, SITE);
                return;
            };
            let args = out.draft.returned_by(out.block, end, function.signature().results(), SITE);
            return out.jump(Edge { target, args });
        }
        if inst.op.is_try_call() {
            let (call, targets) =
                (self.listing(old), [0, 1].map(|at| self.new_copy(edges[at].target)));
            let call = self.out.draft.body.with_targets(call, targets);
            self.out.draft.terminate(self.out.block, call, SITE);
            return;
        } else if edges.is_empty() {
            let mut trap = inst;
            for (word, &operand) in trap.words.iter_mut().zip(function.operands(old)) {
                *word = self.value(operand);
            }
            self.out.draft.terminate(self.out.block, trap, SITE);
            return;
        }
        let on = function.operands(old).first().map(|&on| self.value(on));
        match (on, on.and_then(|on| self.out.known(on))) {
            (Some(on), None) if inst.op == Op::Branch => {
                let (yes, no) = (self.edge(edges[0]), self.edge(edges[1]));
                self.out.branch(on, yes, no);
            }
            (Some(on), None) => {
                let cases = function.body.switches[inst.immediate() as usize].cases.clone();
                let edges = edges.iter().map(|&edge| self.edge(edge)).collect();
                let draft = &mut self.out.draft;
                let switch = Inst::new(Op::Switch, Ty::Never, &[on])
                    .with_immediate(draft.body.switches.len() as u32);
                draft.body.switches.push(Switch { edges, cases });
                draft.terminate(self.out.block, switch, SITE);
            }
            (_, key) => {
                let edge = function.taken_edge(block, key.map_or(0, Const::to_bits));
                let args = self.list(function.args(edge));
                self.jump_to(edge.target, args);
            }
        }
    }
}
