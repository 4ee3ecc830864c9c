//! Structured control flow, as a stack of frames. Nothing here recurses.
//!
//! The end of a `block` gets an IR block only once something branches to it.

use super::function::{Function, Slot, Target, Value};
use crate::value::lower;
use idom::{Block, TrapKind, Ty};
use wasmparser::{BlockType, BrTable};

/// The types of a construct's parameters or results.
#[derive(Clone, Copy)]
enum Types<'e> {
    One([Ty; 1]),
    Many(&'e [Ty]),
}

impl Types<'_> {
    fn as_slice(&self) -> &[Ty] {
        match self {
            Types::One(types) => types,
            Types::Many(types) => types,
        }
    }
}

/// A `block`, `loop`, `if` or function body that has not ended.
struct Frame<'f, 'e> {
    /// The height of the operand stack below the parameters.
    height: usize,
    /// What a branch to it passes.
    carried: Types<'e>,
    /// Where that branch goes, once known.
    target: Option<Target<'f>>,
    /// The code after the `end` and its parameters, if `target` is that.
    exit: Option<(Block<'f, 'f>, Vec<Value<'f>>)>,
    /// The `else` arm and the operands that it starts with, until it opens.
    alternative: Option<(Block<'f, 'f>, Vec<Slot<'f>>)>,
}

pub(super) struct Control<'f, 'e> {
    pub function: Function<'f, 'e>,
    frames: Vec<Frame<'f, 'e>>,
    /// The depth and key of each case of a `br_table`.
    cases: Vec<(u32, u32)>,
}

impl<'f, 'e> Control<'f, 'e> {
    pub fn new(function: Function<'f, 'e>, results: &'e [Ty], ret: Target<'f>) -> Self {
        let mut control = Control { function, frames: Vec::with_capacity(16), cases: Vec::new() };
        control.enter(0, Types::Many(results)).target = Some(ret);
        control
    }

    pub fn visit_block(&mut self, ty: BlockType) {
        let (params, results) = self.types(ty);
        self.enter(params.len(), results);
    }

    pub fn visit_loop(&mut self, ty: BlockType) {
        let (params, _) = self.types(ty);
        self.enter(params.len(), Types::Many(params));
        if self.function.open.is_some() {
            let (header, block, values) = self.function.graph.block(params);
            self.function.pop_args(params.len());
            self.function.close().jump(header, &self.function.args);
            self.function.reopen(block);
            self.function.push_all(values);
            self.frame(0).target = Some(header);
        }
    }

    pub fn visit_if(&mut self, ty: BlockType) {
        if self.function.open.is_none() {
            return self.visit_block(ty);
        }
        let condition = self.function.pop_condition();
        let (otherwise, block, none) = self.function.graph.block(&[]);
        let mut then = self.function.close();
        then.jump_unless(condition, otherwise, none);
        self.function.open = Some(then);
        self.visit_block(ty);
        let height = self.frame(0).height;
        self.frame(0).alternative = Some((block, self.function.stack[height..].to_vec()));
    }

    pub fn visit_else(&mut self) {
        self.visit_br(0);
        if let Some((block, operands)) = self.frame(0).alternative.take() {
            let height = self.frame(0).height;
            self.function.stack.truncate(height);
            self.function.stack.extend(operands);
            self.function.reopen(block);
        }
    }

    pub fn visit_end(&mut self) {
        if self.frame(0).alternative.is_some() {
            self.visit_else();
        }
        if self.frame(0).exit.is_some() || self.frames.len() == 1 {
            self.visit_br(0);
        }
        if let Some(Frame { height, exit: Some((block, values)), .. }) = self.frames.pop() {
            self.function.stack.truncate(height);
            self.function.push_all(values);
            self.function.reopen(block);
        }
    }

    pub fn visit_br(&mut self, depth: u32) {
        if self.function.open.is_some() {
            let target = self.aim(depth);
            self.function.close().jump(target, &self.function.args);
        }
    }

    pub fn visit_br_if(&mut self, depth: u32) {
        if self.function.open.is_some() {
            let (condition, target) = (self.function.pop_condition(), self.aim(depth));
            let mut block = self.function.close();
            block.jump_if(condition, target, &self.function.args);
            self.function.open = Some(block);
        }
    }

    pub fn visit_br_table(&mut self, table: BrTable<'_>) {
        if self.function.open.is_none() {
            return;
        }
        let mut cases = std::mem::take(&mut self.cases);
        cases.clear();
        // The validator has read the same targets without an error.
        cases.extend(table.targets().flatten().zip(0..));
        cases.sort_unstable();
        let (key, default) = (self.function.pop(), self.aim(table.default()));
        let mut switch = self.function.close().switch_to(key, default, &self.function.args);
        for group in cases.chunk_by(|a, b| a.0 == b.0) {
            let keys = group.iter().map(|case| case.1.into());
            switch.case_dyn(keys, self.target(group[0].0), &self.function.args);
        }
        self.cases = cases;
    }

    pub fn visit_return(&mut self) {
        self.visit_br(self.frames.len() as u32 - 1);
    }

    pub fn visit_unreachable(&mut self) {
        if let Some(block) = self.function.open.take() {
            block.trap(TrapKind::Unreachable);
        }
    }

    fn types(&self, ty: BlockType) -> (&'e [Ty], Types<'e>) {
        match ty {
            BlockType::Empty => (&[], Types::Many(&[])),
            BlockType::Type(ty) => (&[], Types::One([lower(ty)])),
            BlockType::FuncType(index) => {
                let signature = &self.function.env.signatures[index as usize];
                (signature.params(), Types::Many(signature.results()))
            }
        }
    }

    fn enter(&mut self, params: usize, carried: Types<'e>) -> &mut Frame<'f, 'e> {
        // Unreachable code may lack its parameters, but then its height is never used.
        let height = self.function.stack.len().saturating_sub(params);
        self.frames.push(Frame { height, carried, target: None, exit: None, alternative: None });
        self.frame(0)
    }

    fn frame(&mut self, depth: u32) -> &mut Frame<'f, 'e> {
        let index = self.frames.len() - 1 - depth as usize;
        &mut self.frames[index]
    }

    fn target(&mut self, depth: u32) -> Target<'f> {
        let graph = self.function.graph;
        let frame = self.frame(depth);
        *frame.target.get_or_insert_with(|| {
            let (label, block, values) = graph.block(frame.carried.as_slice());
            frame.exit = Some((block, values));
            label
        })
    }

    /// The target of a branch, whose arguments become the function's `args`.
    fn aim(&mut self, depth: u32) -> Target<'f> {
        let count = self.frame(depth).carried.as_slice().len();
        self.function.peek_args(count);
        self.target(depth)
    }
}
