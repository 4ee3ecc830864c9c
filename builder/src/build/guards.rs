//! Structured control flow. Each construct is a guard that borrows its parent block.
//!
//! Guards, rather than closures, let `?`, `return` and `&mut self` cross a construct freely.
//! While a guard lives, its parent already stands at the construct's exit.

use super::jumps::{Table, key};
use super::{Args, Block, Operand};
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, Ty};
use crate::types::{Int, Label, Scalar, Shape};
use std::marker::PhantomData;

impl<'f, 's> Block<'f, 's> {
    /// Starts an `if`. It gives a guard that opens the two arms, and the label where they join. An
    /// arm that is never opened jumps to that label with no arguments.
    ///
    /// ```
    /// # use idom_builder::Module;
    /// # let module = Module::new();
    /// module.define(module.declare::<i64, i64>("magnitude"), |mut b, x, ret| {
    ///     let (mut cond, join) = b.if_(b.lt(x, 0));
    ///     let then = cond.then();
    ///     let negated = then.neg(x);
    ///     then.jump(join, negated);
    ///     cond.else_().jump(join, x);
    ///     let result = cond.end();
    ///     b.jump(ret, result)
    /// })?;
    /// # Ok::<(), idom_builder::Error>(())
    /// ```
    #[track_caller]
    pub fn if_<'b, S: Shape>(
        &'b mut self,
        condition: impl Operand<'f, bool>,
    ) -> (If<'f, 's, 'b, S>, Label<'f, 'b, S>) {
        let condition = self.operand(condition);
        let edges = [self.arm(self.id, "then"), self.arm(self.id, "else")];
        self.end_in_branch(condition.id, edges);
        let (exit, join) = Exit::new(self, "join");
        (If { exit, arms: edges.map(|edge| Once::new(edge.target)) }, join)
    }

    /// Starts a `switch` on an integer. It gives a guard that opens any number of arms, and the
    /// label where they join. If the default arm is never opened, it jumps to that label with no
    /// arguments.
    #[track_caller]
    pub fn switch<'b, S: Shape, T: Int>(
        &'b mut self,
        on: impl Operand<'f, T>,
    ) -> (Switch<'f, 's, 'b, S, T>, Label<'f, 'b, S>) {
        let (on, from) = (self.operand_as(on, Ty::Never), self.id);
        let default = self.arm(from, "default");
        let table = self.end_in_switch(on, default);
        let (exit, join) = Exit::new(self, "join");
        (Switch { exit, from, table, default: Once::new(default.target), key: PhantomData }, join)
    }

    /// Starts a loop whose parameters begin as `init`. It gives a guard that opens the body, the
    /// label that starts the next iteration, and the label that leaves the loop.
    #[track_caller]
    #[allow(clippy::type_complexity, reason = "the three parts are always taken apart")]
    pub fn loop_<'b, P: Shape, S: Shape>(
        &'b mut self,
        init: impl Args<'f, P>,
    ) -> (Loop<'f, 's, 'b, P, S>, Label<'f, 'b, P>, Label<'f, 'b, S>) {
        let head = self.target::<P>("loop");
        self.stage(init);
        self.state().jump(self.id, head);
        let (exit, leave) = Exit::new(self, "exit");
        (Loop { exit, head: Once::new(head), params: PhantomData }, Label::new(head), leave)
    }

    /// Starts a labelled block, like Rust's `'a: { … }`. It gives a guard that opens the body, and
    /// the label at its end. Use it to write `&&`, a chain of `else if` or an early exit without
    /// nesting.
    #[track_caller]
    pub fn region<'b, S: Shape>(&'b mut self) -> (Region<'f, 's, 'b, S>, Label<'f, 'b, S>) {
        let body = Once::new(self.id);
        let (exit, join) = Exit::new(self, "join");
        (Region { exit, body }, join)
    }
}

/// A block that may be opened once.
#[derive(Debug)]
pub(super) struct Once {
    block: BlockId,
    opened: Option<&'static std::panic::Location<'static>>,
}

impl Once {
    pub fn new(block: BlockId) -> Once {
        Once { block, opened: None }
    }
}

/// What every guard has: its parent, which stands at the exit, whose parameters have the shape `S`.
#[derive(Debug)]
pub(super) struct Exit<'f, 's, 'b, S> {
    pub parent: &'b mut Block<'f, 's>,
    shape: PhantomData<fn() -> S>,
}

impl<'f, 's, 'b, S: Shape> Exit<'f, 's, 'b, S> {
    #[track_caller]
    pub fn new(parent: &'b mut Block<'f, 's>, name: &'static str) -> (Self, Label<'f, 'b, S>) {
        parent.id = parent.target::<S>(name);
        let label = Label::new(parent.id);
        (Exit { parent, shape: PhantomData }, label)
    }

    /// Opens `once`. A second time it is a mistake, and gives an unreachable block.
    #[track_caller]
    pub fn open<'c>(&self, once: &mut Once, what: &str) -> Block<'f, 'c> {
        let at = std::panic::Location::caller();
        let Some(first) = once.opened.replace(at) else { return self.parent.open(once.block) };
        let report = Report::new(ErrorKind::OpenedTwice, format!("{what} is opened twice"));
        let mut state = self.parent.state();
        state.draft.record(
            report
                .note("first", first)
                .note("again", at)
                .help("keep the `Block` from the first time"),
        );
        self.parent.open(state.block("", false))
    }

    /// Sends each arm that was never opened to the exit, and gives the exit's parameters.
    #[track_caller]
    pub fn end(self, arms: &[Once]) -> S::Values<'f, 's> {
        for arm in arms.iter().filter(|arm| arm.opened.is_none()) {
            let mut state = self.parent.state();
            state.draft.blocks[arm.block.index()].unopened = true;
            state.jump(arm.block, self.parent.id);
        }
        self.parent.params_of::<S>(self.parent.id)
    }
}

/// The guard of [`Block::if_`], whose arms give an `S`.
#[derive(Debug)]
#[must_use = "open the arms, and then call `end`"]
pub struct If<'f, 's, 'b, S> {
    exit: Exit<'f, 's, 'b, S>,
    arms: [Once; 2],
}

impl<'f, 's, S: Shape> If<'f, 's, '_, S> {
    /// Opens the arm that runs if the condition holds.
    #[track_caller]
    pub fn then(&mut self) -> Block<'f, '_> {
        self.exit.open(&mut self.arms[0], "the `then` arm")
    }

    /// Opens the arm that runs otherwise.
    #[track_caller]
    pub fn else_(&mut self) -> Block<'f, '_> {
        self.exit.open(&mut self.arms[1], "the `else` arm")
    }

    /// Closes the construct, and gives the values that the arms passed to the join. The parent
    /// block continues there.
    #[track_caller]
    pub fn end(self) -> S::Values<'f, 's> {
        self.exit.end(&self.arms)
    }
}

/// The guard of a [`Block::switch`] on a `T`, whose arms give an `S`.
#[derive(Debug)]
#[must_use = "open the arms, and then call `end`"]
pub struct Switch<'f, 's, 'b, S, T> {
    exit: Exit<'f, 's, 'b, S>,
    from: BlockId,
    table: Table,
    default: Once,
    key: PhantomData<fn() -> T>,
}

impl<'f, 's, S: Shape, T: Int> Switch<'f, 's, '_, S, T> {
    /// Opens an arm that runs if the operand is one of `keys`.
    #[track_caller]
    pub fn case(&mut self, keys: impl IntoIterator<Item = T>) -> Block<'f, '_>
    where
        T: Scalar,
    {
        self.case_dyn(keys.into_iter().map(key))
    }

    /// As [`case`](Self::case), for a generic or `Dyn` operand. A key that does not fit is a seal error.
    /// For a 128-bit operand a key is a bit pattern, so write a large `u128` as `key as i128`.
    #[track_caller]
    pub fn case_dyn(&mut self, keys: impl IntoIterator<Item = i128>) -> Block<'f, '_> {
        let parent = &*self.exit.parent;
        let edge = parent.arm(self.from, "case");
        parent.add_case::<T>(self.table, keys.into_iter(), edge);
        parent.open(edge.target)
    }

    /// Opens the arm that runs if no case matches.
    #[track_caller]
    pub fn default(&mut self) -> Block<'f, '_> {
        self.exit.open(&mut self.default, "the default arm")
    }

    /// Closes the construct, and gives the values that the arms passed to the join. The parent
    /// block continues there.
    #[track_caller]
    pub fn end(self) -> S::Values<'f, 's> {
        self.exit.end(&[self.default])
    }
}

/// The guard of a [`Block::loop_`] with parameters `P`, which gives an `S`.
#[derive(Debug)]
#[must_use = "open the body, and then call `end`"]
pub struct Loop<'f, 's, 'b, P, S> {
    exit: Exit<'f, 's, 'b, S>,
    head: Once,
    params: PhantomData<fn() -> P>,
}

impl<'f, 's, P: Shape, S: Shape> Loop<'f, 's, '_, P, S> {
    /// Opens the body, and gives the loop's parameters for the current iteration.
    #[track_caller]
    pub fn body(&mut self) -> (Block<'f, '_>, P::Values<'f, '_>) {
        let params = self.exit.parent.params_of::<P>(self.head.block);
        (self.exit.open(&mut self.head, "the loop's body"), params)
    }

    /// Closes the loop, and gives the values that were passed to its exit. The parent block
    /// continues there.
    #[track_caller]
    pub fn end(self) -> S::Values<'f, 's> {
        self.exit.end(&[])
    }
}

/// The guard of a [`Block::region`] that gives an `S`.
#[derive(Debug)]
#[must_use = "open the body, and then call `end`"]
pub struct Region<'f, 's, 'b, S> {
    exit: Exit<'f, 's, 'b, S>,
    body: Once,
}

impl<'f, 's, S: Shape> Region<'f, 's, '_, S> {
    /// Opens the body.
    #[track_caller]
    pub fn body(&mut self) -> Block<'f, '_> {
        self.exit.open(&mut self.body, "the region's body")
    }

    /// Closes the region, and gives the values that were passed to its label. The parent block
    /// continues there.
    #[track_caller]
    pub fn end(self) -> S::Values<'f, 's> {
        self.exit.end(&[])
    }
}
