//! Terminators that lead to labels.

use super::{Args, Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Edge, Inst, InstId, List, Op, Switch, Ty};
use crate::seal::MAX_INSTS;
use crate::types::{Int, Label, Raw, Scalar};
use std::marker::PhantomData;

impl<'f, 's> Block<'f, 's> {
    /// Ends the block with a jump. A jump to the function's own label returns.
    #[inline]
    #[track_caller]
    pub fn jump<S>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        to: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) {
        self.stage(args);
        self.state().jump(self.id, to.0);
    }

    /// Jumps if `condition` holds, and otherwise goes on in this scope.
    #[inline]
    #[track_caller]
    pub fn jump_if<S>(
        &mut self,
        condition: impl Operand<'f, bool>,
        to: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) {
        self.side_exit(self.operand(condition), self.edge(to, args), |exit, on| [exit, on]);
    }

    /// Jumps unless `condition` holds, and otherwise goes on in this scope.
    #[inline]
    #[track_caller]
    pub fn jump_unless<S>(
        &mut self,
        condition: impl Operand<'f, bool>,
        to: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) {
        self.side_exit(self.operand(condition), self.edge(to, args), |exit, on| [on, exit]);
    }

    /// Ends the block with a jump to `yes` if `condition` holds, and to `no` otherwise. Each is a
    /// label and its arguments.
    #[track_caller]
    pub fn branch<S, T>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        condition: impl Operand<'f, bool>,
        yes: (Label<'f, '_, S>, impl Args<'f, S>),
        no: (Label<'f, '_, T>, impl Args<'f, T>),
    ) {
        let condition = self.operand(condition);
        self.end_in_branch(condition.id, [self.edge(yes.0, yes.1), self.edge(no.0, no.1)]);
    }

    /// Ends the block with a switch between labels. It jumps to `default` unless a case that is
    /// added to the result matches.
    #[track_caller]
    pub fn switch_to<T: Int, S>(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        on: impl Operand<'f, T>,
        default: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) -> Cases<'f, 's, T> {
        let on = self.operand_as(on, Ty::Never);
        let table = self.end_in_switch(on, self.edge(default, args));
        Cases { block: self, table, key: PhantomData }
    }

    #[inline]
    #[track_caller]
    fn edge<S>(&self, to: Label<'f, '_, S>, args: impl Args<'f, S>) -> Edge {
        self.stage(args);
        self.state().edge(self.id, to.0)
    }

    /// Branches to `exit` and to a new block, which carries on this one's chain.
    #[inline]
    #[track_caller]
    fn side_exit(&mut self, condition: Raw, exit: Edge, order: fn(Edge, Edge) -> [Edge; 2]) {
        let on = self.arm(self.id, "");
        self.end_in_branch(condition.id, order(exit, on));
        let info = &mut self.state().info;
        info[on.target.index()].chain = info[self.id.index()].chain;
        self.id = on.target;
    }

    /// An edge to a new block that only `from` leads to.
    #[track_caller]
    pub(super) fn arm(&self, from: BlockId, name: &'static str) -> Edge {
        let mut state = self.state();
        let reachable = state.is_reachable(from);
        Edge { target: state.block(name, reachable), args: List::default() }
    }

    #[track_caller]
    pub(super) fn end_in_branch(&self, condition: InstId, edges: [Edge; 2]) {
        let mut state = self.state();
        let site = state.site();
        state.draft.terminate_with(self.id, Some(condition), &edges, site);
    }

    #[track_caller]
    pub(super) fn end_in_switch(&self, on: Raw, default: Edge) -> Table {
        let mut state = self.state();
        let index = state.draft.body.switches.len();
        state.draft.body.switches.push(Switch { edges: vec![default], cases: Vec::new() });
        let switch = Inst::new(Op::Switch, Ty::Never, &[on.id]).with_immediate(index as u32);
        state.terminate(self.id, switch);
        Table { index, ty: on.ty }
    }

    /// Makes each of `keys` take `edge`.
    #[track_caller]
    pub(super) fn add_case<T: Int>(
        &self,
        table: Table,
        keys: impl Iterator<Item = i128>,
        edge: Edge,
    ) {
        // A key of 128 bits is a bit pattern, since no `i128` is as large as some `u128`s.
        let signed = T::known_ty().filter(|&ty| ty != Ty::I128).map(|_| T::SIGNED);
        let index = {
            let edges = &mut self.state().draft.body.switches[table.index].edges;
            edges.push(edge);
            edges.len() as u32 - 1
        };
        for key in keys {
            let mut state = self.state();
            if state.draft.body.switches[table.index].cases.len() == MAX_INSTS {
                let message = "a switch may have at most 16,777,216 cases".to_owned();
                return state.mistake(
                    ErrorKind::Limit,
                    message,
                    "test a wide range with comparisons",
                );
            }
            let site = state.site();
            let bits = state.fit("case", key, table.ty, signed, site);
            state.draft.body.switches[table.index].cases.push((bits, index));
        }
    }
}

/// One switch of a draft, and the type of its operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    index: usize,
    ty: Ty,
}

/// An integer of the switch's own type, as a number, or for a `u128` as its bits.
pub(super) fn key<T: Int + Scalar>(key: T) -> i128 {
    let bits = key.to_double_word();
    if T::SIGNED { T::ty().signed_wide(bits) } else { bits as i128 }
}

/// The cases of a [`Block::switch_to`] on a `T`.
#[derive(Debug)]
pub struct Cases<'f, 's, T> {
    block: Block<'f, 's>,
    table: Table,
    key: PhantomData<fn() -> T>,
}

impl<'f, T: Int> Cases<'f, '_, T> {
    /// Jumps to `to` if the operand is one of `keys`.
    #[track_caller]
    pub fn case<S>(
        &mut self,
        keys: impl IntoIterator<Item = T>,
        to: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) where
        T: Scalar,
    {
        self.case_dyn(keys.into_iter().map(key), to, args);
    }

    /// As [`case`](Self::case), for a generic or `Dyn` operand. A key that does not fit is a seal error.
    /// For a 128-bit operand a key is a bit pattern, so write a large `u128` as `key as i128`.
    #[track_caller]
    pub fn case_dyn<S>(
        &mut self,
        keys: impl IntoIterator<Item = i128>,
        to: Label<'f, '_, S>,
        args: impl Args<'f, S>,
    ) {
        self.block.add_case::<T>(self.table, keys.into_iter(), self.block.edge(to, args));
    }
}
