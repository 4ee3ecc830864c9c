//! Copying a whole function to a place, in time proportional to that function.

use super::editor::Editor;
use super::handles::At;
use crate::build::State;
use crate::draft::Variable;
use crate::error::{Error, ErrorKind};
use crate::ir::direct::without_promises;
use crate::ir::{BlockId, Edge, Function, Inst, InstId, Op, Site, Switch, Ty};
use crate::module::Func;
use crate::seal::{MAX_INSTS, TOO_MANY_INSTS};
use crate::types::Value;
use std::ops::Range;

/// What a pasted body does where it returns or makes a tail call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It goes on with the code after it.
    GoesOn,
    /// It ends the function, which has the same results. The code after it never runs.
    Leaves,
}

impl<'f> Editor<'f> {
    /// Copies the body of `source` to `to`, with `args` for its parameters, and gives what it
    /// returns. If `source` is the function that is being edited, its original body is copied.
    ///
    /// The copied loads and stores lose the promises in their [`MemFlags`](crate::MemFlags),
    /// which were made for one run of `source` alone. Volatile ones stay volatile, and atomic
    /// operations keep their orderings. A tail call becomes an ordinary call, since the code after
    /// `to` needs its results. The roots of `source` become new roots, which are zero outside the copy.
    ///
    /// # Errors
    /// If `source` has no body or belongs to another module, `args` do not fit it, or the function
    /// would grow too large.
    #[track_caller]
    pub fn paste<P, R>(
        &mut self,
        source: Func<P, R>,
        to: At<'f>,
        args: &[Value<'f, '_>],
    ) -> Result<Vec<Value<'f, 'f>>, Error> {
        self.paste_ending(source, to, args, Ending::GoesOn)
    }

    #[track_caller]
    pub(crate) fn paste_ending<P, R>(
        &mut self,
        source: Func<P, R>,
        to: At<'f>,
        args: &[Value<'f, '_>],
        ending: Ending,
    ) -> Result<Vec<Value<'f, 'f>>, Error> {
        let source = self.module().body(source)?;
        let args = self.live_args("the function", args, source.signature().params())?;
        let ended = self.original().root_count();
        let tails =
            source.blocks().filter(|&at| source.inst(source.terminator(at)).op.is_tail_call());
        let cleared = match ending {
            Ending::GoesOn => source.root_count().saturating_mul(1 + tails.count()),
            Ending::Leaves => ended,
        };
        let added = source.inst_count().saturating_add(cleared.saturating_mul(2));
        if self.state().draft.body.insts.len().saturating_add(added) > MAX_INSTS {
            return Err(self
                .refusal(ErrorKind::Limit, TOO_MANY_INSTS)
                .help("call it instead")
                .into());
        }
        self.at(to, |b| {
            let state = &mut *b.state();
            let mut paste = Paste::new(state, &source, b.id, args);
            // The roots of earlier copies are zero here already.
            if ending == Ending::Leaves {
                paste.clear_roots(b.id, 0..ended as u32);
            }
            b.id = paste.run(ending);
            state.params(b.id).map(Value::new).collect()
        })
    }
}

struct Paste<'a> {
    state: &'a mut State,
    source: &'a Function,
    /// The copy of each value and block of the source.
    values: Vec<InstId>,
    blocks: Vec<BlockId>,
    /// Where each `return` jumps.
    exit: BlockId,
    /// How many positions the draft had before those of the source.
    positions: u32,
    /// The same for its roots.
    roots: u32,
}

impl<'a> Paste<'a> {
    fn new(state: &'a mut State, source: &'a Function, head: BlockId, args: Vec<InstId>) -> Self {
        let positions = state.draft.body.positions.len() as u32;
        state.draft.body.positions.extend_from_slice(&source.body.positions);
        let exit = state.target("", source.signature().results(), false);
        let roots = state.draft.roots.len() as u32;
        let mut paste =
            Paste { state, source, values: args, blocks: vec![head], exit, positions, roots };
        for root in &source.roots {
            let site = paste.site(root.site);
            paste.state.root(root.ty, root.name.clone(), site);
        }
        paste.values.resize(source.inst_count(), InstId::NONE);
        paste.state.draft.blocks[head.index()].cold = source.is_cold(BlockId::ENTRY);
        for block in source.blocks().skip(1) {
            let data = &source.blocks[block.index()];
            let (copy, site) = (paste.state.block_like(data), paste.site(data.site));
            let draft = &mut paste.state.draft;
            draft.blocks[copy.index()].site = site;
            draft.set_params(copy, source.params(block).map(|param| source.ty(param)));
            for (old, &new) in source.params(block).zip(draft.params(copy)) {
                paste.values[old.index()] = new;
            }
            paste.blocks.push(copy);
        }
        paste
    }

    /// Copies the instructions, and gives the block where control goes on.
    fn run(mut self, ending: Ending) -> BlockId {
        let source = self.source;
        for block in source.blocks() {
            let mut insts = source.insts(block);
            insts.next_back();
            insts.for_each(|inst| self.copy_inst(self.blocks[block.index()], inst));
            self.copy_terminator(block, ending);
        }
        if ending == Ending::GoesOn {
            self.clear_roots(self.exit, self.own_roots());
        }
        let params = source.signature().params().len();
        let names = source.body.names.iter().filter(|(value, _)| value.index() >= params);
        let names = names.map(|(value, name)| (self.values[value.index()], name.clone()));
        self.state.draft.body.names.extend(names);
        self.exit
    }

    fn own_roots(&self) -> Range<u32> {
        self.roots..self.roots + self.source.roots.len() as u32
    }

    /// Zeroes `roots`, whose frame would have ended here.
    fn clear_roots(&mut self, block: BlockId, roots: Range<u32>) {
        let draft = &mut self.state.draft;
        for root in roots {
            let Variable { ty, site, .. } = *draft.root(root);
            let zero = draft.append(block, Inst::of_bits(ty, 0), site);
            draft.access_root(block, root, Some(zero), site);
        }
    }

    fn site(&self, site: Site) -> Site {
        let position = site.position;
        Site { position: if position == 0 { 0 } else { position + self.positions }, ..site }
    }

    fn copies(&self, values: &[InstId]) -> Vec<InstId> {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    /// `old` with the copies of its operands, and its site.
    fn remapped(&mut self, old: InstId) -> (Inst, Site) {
        let operands = self.copies(self.source.operands(old));
        let body = &mut self.state.draft.body;
        let inst = body.with_operands(*self.source.inst(old), &operands);
        (body.with_signature_from(inst, &self.source.body), self.site(self.source.site(old)))
    }

    fn copy_inst(&mut self, block: BlockId, old: InstId) {
        let source = self.source;
        if source.inst(old).op == Op::Result {
            return;
        }
        let (mut inst, site) = self.remapped(old);
        inst.flags = without_promises(inst.flags);
        if let Some(root) = inst.root() {
            inst = inst.with_immediate(self.roots + root);
        }
        if inst.op == Op::Const && inst.ty.is_wide() {
            inst = self.state.draft.body.constant(inst.ty, source.body.wide_constant(&inst));
        }
        let results: Vec<Ty> = source.results(old).map(|result| source.ty(result)).collect();
        let new = self.state.draft.append_call(block, inst, &results, site);
        for offset in 0..=results.len() {
            self.values[old.index() + offset] = InstId::new(new.index() + offset);
        }
    }

    fn copy_terminator(&mut self, from: BlockId, ending: Ending) {
        let (source, block) = (self.source, self.blocks[from.index()]);
        let old = source.terminator(from);
        let (inst, site) = self.remapped(old);
        let mut edges = Vec::new();
        for &edge in source.edges(from) {
            let args = self.copies(source.args(edge));
            let args = self.state.draft.body.list_of(args);
            edges.push(Edge { target: self.blocks[edge.target.index()], args });
        }
        let draft = &mut self.state.draft;
        match inst.op {
            Op::Jump => draft.terminate_with(block, None, &edges, site),
            Op::Branch => draft.terminate_with(block, Some(inst.words[0]), &edges, site),
            Op::Return | Op::TailCall | Op::TailCallIndirect if ending == Ending::GoesOn => {
                if inst.op.is_tail_call() {
                    self.clear_roots(block, self.own_roots());
                }
                let draft = &mut self.state.draft;
                let args = draft.returned_by(block, inst, source.signature().results(), site);
                draft.terminate_with(block, None, &[Edge { target: self.exit, args }], site);
                self.state.info[self.exit.index()].reachable = true;
            }
            Op::TryCall | Op::TryCallIndirect => {
                let call = draft.body.with_targets(inst, [edges[0].target, edges[1].target]);
                draft.terminate(block, call, site);
            }
            Op::Switch => {
                let cases = source.body.switches[inst.immediate() as usize].cases.clone();
                let table = draft.body.switches.len() as u32;
                draft.body.switches.push(Switch { edges, cases });
                draft.terminate(block, inst.with_immediate(table), site);
            }
            _ => self.values[old.index()] = draft.terminate(block, inst, site),
        }
    }
}
