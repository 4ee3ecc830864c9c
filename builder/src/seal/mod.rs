//! The seal: turns a draft into a [`Function`], or says what is wrong with it.
//!
//! In the blocks that the entry reaches, it checks that
//!
//! - each has a terminator;
//! - each use of a value is dominated by its definition;
//! - each read of a variable has a write on every path to it;
//! - each operand, argument and result has the type that its place asks for;
//! - no tail call passes a reference that may point into the function's own arrays;
//! - only its `try_call` leads to a block that takes results or a trap;
//! - each switch has each case once, and the function is within its limits.
//!
//! It drops every other block, and turns variables into block parameters. It relies on nothing
//! that the builder's lifetimes prove. Time is near linear, and nothing recurses on size.

mod copy;
mod dangling;
mod explain;
mod fault;
mod paths;
mod type_cache;
mod types;
mod variables;

use crate::draft::Draft;
use crate::error::{Error, Report};
use crate::graphs::{Adjacency, Dominators};
use crate::ir::{BlockId, FuncId, Function, InstId};
use crate::program::Program;
use fault::Fault;
use std::sync::Arc;

/// The most instructions that a draft may have, and the most arguments that its variables may
/// add to its edges.
pub(crate) const MAX_INSTS: usize = 1 << 24;
pub(crate) const TOO_MANY_INSTS: &str = "a function may have at most 16,777,216 instructions";

/// A draft's control flow.
#[derive(Debug, Default)]
struct Flow {
    successors: Adjacency,
    tree: Dominators,
}

/// The seal's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Seal {
    flow: Flow,
    variables: variables::Variables,
    tables: copy::Tables,
}

impl Seal {
    /// Seals `draft` as the body of `func`. The entry's parameters must be the function's.
    pub fn run(
        &mut self,
        draft: &Draft,
        program: &Program,
        func: FuncId,
    ) -> Result<Arc<Function>, Error> {
        self.check(draft, program, func)
            .map_err(|fault| explain::explain(*fault, draft, &self.flow, program, func))
    }

    /// Each instruction of `draft`, which was sealed last, with what it became.
    pub fn placements(&self, draft: &Draft) -> impl Iterator<Item = (InstId, InstId)> {
        self.tables.placements(draft)
    }

    fn check(
        &mut self,
        draft: &Draft,
        program: &Program,
        func: FuncId,
    ) -> Result<Arc<Function>, Box<Fault>> {
        if let Some(report) = &draft.mistake {
            return Err(Fault::Reported(Report::clone(report)).into());
        }
        if let Some(report) = program.func(func).flaw() {
            return Err(Fault::Reported(report).into());
        }
        if draft.body.insts.len() > MAX_INSTS {
            return Err(Fault::limit(TOO_MANY_INSTS));
        }
        let Flow { successors, tree } = &mut self.flow;
        successors.clear();
        for block in (0..draft.blocks.len()).map(BlockId::new) {
            successors.push(draft.edges(block).iter().map(|edge| edge.target.0));
        }
        tree.compute(successors);
        let is_open = |&&block: &&u32| draft.blocks[block as usize].terminator == InstId::NONE;
        if let Some(&open) = tree.order().iter().find(is_open) {
            return Err(Fault::Unterminated(BlockId(open)).into());
        }
        self.variables.resolve(draft, &self.flow)?;
        copy::copy(draft, program, func, &self.flow, &self.variables, &mut self.tables)
    }
}
