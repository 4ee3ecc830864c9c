//! Rewrites a sealed function into a quicker one, for a backend. It is the one stage that makes blocks.
//!
//! Results, traps, their order and locations, stores and fuel all stay the same, unless a pure
//! import traps or the call is interrupted. Each pass first looks for candidates, in time that
//! depends on the blocks and the calls alone. Only if it finds some does it copy the function into
//! a draft, changing it on the way, and seal that again. So a fault here is mostly a seal error,
//! and tests can interpret what comes out.
//!
//! | Pass | Does |
//! |---|---|
//! | `inline` | Inlines hot calls, and turns self tail calls into loops |
//! | `pure` | Drops unused calls of pure imports, and makes invariant ones once |
//! | `unroll` | Writes out each trip of a short loop with a constant count |
//! | `arrays` | Turns small arrays with constant indices into values |
//! | `interrupts` | Drops the tests for an interruption that inlining and unrolling have made needless |
//! | `fast` | Puts a loop without checks, or a vector loop, before a counted loop |
//! | `flatten` | Turns small branches in loops into selects |
//! | `thread` | Duplicates small blocks where that saves a branch or a merge |
//!
//! The last three share one copy. The passes run a fixed number of times and share a budget for
//! growth, so the cost is linear. `effort` keeps them from where they would gain little.

mod arrays;
mod copy;
mod effort;
mod fast;
mod flatten;
mod inline;
mod interrupts;
mod outline;
mod pure;
mod remarks;
mod thread;
mod unroll;
mod writer;

pub(crate) use inline::may_lose_frame;
pub use outline::Outline;
pub use remarks::{Remark, RemarkKind};

use crate::error::{Error, ErrorKind};
use crate::ir::{FuncId, Function, InstId};
use crate::program::Program;
use crate::seal::Seal;
use copy::Copier;
use effort::Worth;
use std::num::NonZeroU32;
use std::sync::Arc;
use writer::Writer;

/// How often inlining and unrolling are repeated on their own output.
const ROUNDS: usize = 3;
/// A function may grow by this many times its size, and by this many instructions more.
const GROWTH: (usize, usize) = (3, 1500);

/// An instruction of a function as the user made it.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The function that had it.
    pub func: FuncId,
    /// The instruction itself.
    pub inst: InstId,
    /// The call in whose place that function was inlined.
    pub call: Option<InlinedCall>,
}

/// A place in a list of the calls that have been inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlinedCall(NonZeroU32);

impl InlinedCall {
    /// Adds `call` to `list`.
    pub fn add<T>(list: &mut Vec<T>, call: T) -> InlinedCall {
        list.push(call);
        InlinedCall(NonZeroU32::new(list.len() as u32).expect("it is not empty"))
    }

    /// Its index in the list.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// What the stage may assume, and what it should do besides.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The size of the machine's vectors.
    pub vector_bytes: usize,
    /// Whether fast loops repeat the checks that they were proved not to need, and run in short
    /// strips. This is for tests.
    pub repeats_checks: bool,
}

/// A function that stands in for the user's. It may use raw accesses where that has checked ones.
#[derive(Clone, Debug)]
pub struct Transformed {
    /// Its own locations mean nothing.
    pub function: Arc<Function>,
    /// For each instruction, the one whose location it has.
    pub origins: Vec<Origin>,
    /// The calls that those name.
    pub inlined: Vec<Origin>,
}

/// A function that is being read: the user's, or the output of an earlier pass.
#[derive(Clone, Copy)]
struct Source<'a> {
    func: FuncId,
    function: &'a Function,
    /// It is empty for the user's own function.
    origins: &'a [Origin],
    /// The call that it is being inlined at.
    call: Option<InlinedCall>,
    outline: &'a Outline,
}

impl Source<'_> {
    fn origin(&self, inst: InstId) -> Origin {
        self.origins.get(inst.index()).copied().unwrap_or(Origin {
            func: self.func,
            inst,
            call: self.call,
        })
    }
}

/// What all the passes on one function share.
struct Context<'a> {
    program: &'a Program,
    settings: Settings,
    /// How many more instructions may be added.
    budget: usize,
    remarks: Option<&'a mut Vec<Remark>>,
}

impl Context<'_> {
    /// Takes `insts` from the budget, if it has that many.
    fn afford(&mut self, insts: usize) -> bool {
        self.budget.checked_sub(insts).inspect(|&left| self.budget = left).is_some()
    }
}

/// The passes, in the order in which they run. The table at the top of this file says what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Pass {
    TailCalls,
    Inline,
    Pure,
    Unroll,
    Arrays,
    Interrupts,
    /// `fast`, `flatten` and `thread`.
    Loops,
}

/// The work of a pass, which gives whether it has written a new function.
type Work<'p> = &'p dyn Fn(&mut Context<'_>, Source<'_>, &mut Writer) -> bool;

/// The stage's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub struct Transformer {
    /// That of the function that the latest run gave, or else of the one that it was given.
    pub outline: Outline,
    /// Where the remarks go, if they are wanted.
    pub remarks: Option<Vec<Remark>>,
    /// These are large, and many compilers never need them.
    tables: Option<Box<(Writer, Seal)>>,
}

impl Transformer {
    /// Transforms `function`, the body of `func`, and gives `None` if there is nothing to do.
    /// It calls `observe` after each pass, with any new function that the pass has made.
    ///
    /// # Errors
    /// If a pass has made something that the seal refuses, which is a fault of ours.
    pub fn run(
        &mut self,
        program: &Program,
        func: FuncId,
        function: &Function,
        settings: Settings,
        observe: &mut dyn FnMut(Pass, Option<&Transformed>),
    ) -> Result<Option<Transformed>, Error> {
        self.outline.find(program, function);
        let has_loops = !self.outline.loops.all().is_empty();
        let has_candidates = has_loops || function.has_arrays || self.outline.calls_pure;
        if !has_candidates && !inline::calls_itself(func, function) {
            return Ok(None);
        }
        let budget = GROWTH.0 * function.inst_count() + GROWTH.1;
        let mut context = Context { program, settings, budget, remarks: self.remarks.as_mut() };
        let (outline, (writer, seal)) =
            (&mut self.outline, &mut **self.tables.get_or_insert_default());
        writer.inlined.clear();
        let mut latest: Option<Transformed> = None;
        let mut apply = |pass: Pass, work: Work<'_>| {
            let (function, origins) =
                latest.as_ref().map_or((function, &[][..]), |it| (&it.function, &it.origins));
            let source = Source { func, function, origins, call: None, outline };
            let mut made = None;
            if outline.loops.is_irreducible() {
                context.irreducible(source);
            } else if work(&mut context, source, writer) {
                match writer.seal(seal, program, func) {
                    Ok(next) => outline.find(program, &made.insert(&*latest.insert(next)).function),
                    Err(error) if error.kind() == ErrorKind::Limit => {}
                    Err(error) => return Err(error),
                }
            }
            observe(pass, made);
            Ok(made.is_some())
        };
        let is_loop_now = apply(Pass::TailCalls, &inline::loop_tail_calls)?;
        for round in 0..ROUNDS {
            let recurses = !is_loop_now && round + 1 < ROUNDS;
            if !apply(Pass::Inline, &|context, source, writer| {
                inline::run(context, source, writer, recurses)
            })? {
                break;
            }
        }
        apply(Pass::Pure, &pure::run)?;
        for _ in 0..ROUNDS {
            if !apply(Pass::Unroll, &unroll::run)? {
                break;
            }
        }
        apply(Pass::Arrays, &arrays::run)?;
        apply(Pass::Interrupts, &interrupts::merge)?;
        apply(Pass::Loops, &improve_loops)?;
        Ok(latest)
    }
}

/// Makes the fast loops, and flattens and threads the branches in all the others.
fn improve_loops(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    if source.outline.loops.all().is_empty() {
        return false;
    }
    let fast_loops = fast::plan(context, source);
    if fast_loops.is_empty() && !Worth::Search.pays(1, source.function) {
        return false;
    }
    let remark_count = context.remark_count();
    let regions = flatten::plan(context, source);
    let duplicated = thread::plan(context, source, &regions);
    let changes = regions.len() + duplicated.len();
    if fast_loops.is_empty() && !context.is_worth_copying(source, changes, remark_count) {
        return false;
    }
    let mut copier = Copier::start(source, context.program, writer);
    fast_loops.iter().for_each(|plan| plan.prepare(&mut copier));
    let mut fast_loops = fast_loops.into_iter().peekable();
    duplicated.into_iter().for_each(|block| copier.allow_duplicates(block));
    let mut regions = regions.iter().peekable();
    for block in source.outline.blocks() {
        let fast = fast_loops.next_if(|plan| plan.header == block);
        let region = regions.next_if(|region| region.head == block);
        if let Some(plan) = fast.filter(|_| copier.is_reached(block)) {
            plan.write(&mut copier, context.settings);
        }
        if copier.enter(block) {
            copier.body(block);
            match region {
                Some(region) => region.write(&mut copier),
                None => copier.terminator(block),
            }
            copier.leave(block);
        }
    }
    true
}
