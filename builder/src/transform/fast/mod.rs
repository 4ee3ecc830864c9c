//! Loop versioning and vectorisation. A *fast loop* runs the leading iterations, or *trips*, of a
//! counted loop in which no removable check can fail. The original loop, unchanged, then runs the
//! rest.
//!
//! A *guard* before it finds how many trips pass every check and exit test that moves by a constant
//! step, and tests that the memory which is written overlaps nothing that would notice. The fast
//! loop has none of those checks, so any trap of theirs happens in the original loop, in the same
//! trip and after the same stores. It never leaves to anywhere but the original's header.
//!
//! ```text
//! guard:     count = min(n, len(xs), len(ys)), rounded down to a multiple of 16
//!            if count is 0, or xs and ys are too close: goto original(0)
//! fast(t):   ys[t..t + 16] = f(xs[t..t + 16]), with raw accesses
//!            if t + 16 < count: goto fast(t + 16), else goto original(count)
//! original(i): as the user wrote it
//! ```
//!
//! | File | Does |
//! |---|---|
//! | `trip`, `read` | Turn the body into one straight line, with selects for its branches |
//! | `induction` | Finds what moves by a constant step, and which checks that removes |
//! | `overlap` | Finds which accesses must be shown to be apart |
//! | `vectorise`, `narrow` | Decide whether vectors pay, and how wide each lane is |
//! | `guard`, `skeleton`, `scalar`, `vector` | Write the guard, what is around the body, and the two kinds of fast loop |
//! | `strips` | Tests for an interruption once for many trips |

mod guard;
mod induction;
mod narrow;
mod overlap;
mod read;
mod scalar;
mod skeleton;
mod strips;
mod trip;
mod vector;
mod vectorise;

use super::effort::{self, Effort, Worth};
use super::outline::Body;
use super::unroll::constant_or_length;
use super::{Context, Copier, RemarkKind, Settings, Source};
use crate::ir::{BlockId, Const, Function, InstId, Op};
use crate::program::Program;
use read::Cells;
use trip::Trip;

/// The most instructions of a loop that is looked at. With `read::MAX_NODES`, it also bounds the
/// depth of every recursion here.
const MAX_SIZE: usize = 600;

/// Why a loop cannot be made faster in some way.
#[derive(Clone, Copy, Debug)]
struct Refusal {
    at: InstId,
    why: &'static str,
    /// Whether another attempt might succeed with fewer memory locations promoted to cells.
    blames_cell: bool,
}

type Verdict<T> = Result<T, Refusal>;

fn refuse<T>(at: InstId, why: &'static str) -> Verdict<T> {
    Err(Refusal { at, why, blames_cell: false })
}

enum Shape {
    Scalar,
    Vector(vectorise::Vectors),
}

pub(super) struct Plan {
    pub header: BlockId,
    trip: Trip,
    limits: Vec<induction::Limit>,
    alias_checks: Vec<overlap::AliasCheck>,
    /// How many trips of the original one trip of the fast loop does. It is a power of two.
    trips: usize,
    /// The same for the narrower loop that follows a wide one.
    rest: Option<usize>,
    shape: Shape,
}

/// A plan for each loop that gains from one, in the order of their headers.
pub(super) fn plan(context: &mut Context<'_>, source: Source<'_>) -> Vec<Plan> {
    let (mut verdicts, mut reader) = (Vec::new(), read::Tables::default());
    for (body, is_innermost) in source.outline.each_loop() {
        let at = source.function.terminator(body.header());
        let mut not_vectorised = None;
        let effort = match is_innermost {
            false => Effort::Nothing("it holds another loop"),
            _ if body.size(source.function) > MAX_SIZE => {
                Effort::Nothing("it has more than 600 instructions")
            }
            _ => effort::for_loop(source.function, body),
        };
        let mut attempt = |cells| match effort {
            Effort::Nothing(why) => refuse(at, why),
            _ => {
                let trip = reader.read(context.program, source, body, cells)?;
                attempt(context.settings, trip, (body, at), effort, &mut not_vectorised)
            }
        };
        let mut verdict = attempt(Cells::All);
        if verdict.as_ref().is_err_and(|refusal| refusal.blames_cell) {
            verdict = attempt(Cells::Unwritten);
        }
        if verdict.as_ref().is_ok_and(|plan| !context.afford(plan.size())) {
            verdict = refuse(at, "the function has grown as much as it may");
        }
        if verdict.is_ok() || context.remarks.is_some() {
            verdicts.push((body, verdict, not_vectorised));
        }
    }
    let pays =
        Worth::FastLoop.pays(verdicts.iter().filter(|it| it.1.is_ok()).count(), source.function);
    let conclude = |(body, mut verdict, not_vectorised): (Body<'_>, Verdict<Plan>, _)| {
        if verdict.is_ok() && !pays {
            let at = source.function.terminator(body.header());
            verdict = refuse(at, "too few loops would gain, in a large function with raw accesses");
        }
        if context.remarks.is_some() {
            explain(context, source, body, &verdict, not_vectorised);
        }
        verdict.ok()
    };
    verdicts.into_iter().filter_map(conclude).collect()
}

/// Plans a vector loop, or else notes why not and plans a scalar one.
fn attempt(
    settings: Settings,
    mut trip: Trip,
    (body, at): (Body<'_>, InstId),
    effort: Effort,
    not_vectorised: &mut Option<Refusal>,
) -> Verdict<Plan> {
    let mut limits = trip.find_limits(at)?;
    let (shape, trips, alias_checks) = match vectorise::plan(&mut trip, body, settings.vector_bytes)
    {
        Ok((vectors, lanes, alias_checks)) => {
            limits.extend(vectors.assumed.iter().map(|&test| induction::Limit::Holds(test, true)));
            (Shape::Vector(vectors), lanes, alias_checks)
        }
        Err(refusal) => {
            not_vectorised.get_or_insert(refusal);
            if effort == Effort::VectorsOnly {
                return refuse(at, "it has no floats, in a large function with raw accesses");
            }
            let (trips, alias_checks) = scalar::plan(&trip, &limits, at)?;
            (Shape::Scalar, trips, alias_checks)
        }
    };
    trip.require_no_address_wrap(&mut limits);
    let rest = if let Shape::Vector(vectors) = &shape { vectors.rest(trips, body) } else { None };
    Ok(Plan { header: body.header(), trip, limits, alias_checks, trips, rest, shape })
}

fn explain(
    context: &mut Context<'_>,
    source: Source<'_>,
    body: Body<'_>,
    verdict: &Verdict<Plan>,
    not_vectorised: Option<Refusal>,
) {
    let (program, function) = (context.program, source.function);
    let mut remark =
        |at, kind, message: std::fmt::Arguments<'_>| context.remark(source, at, kind, message);
    let header = function.terminator(body.header());
    if let Ok(Plan { shape: Shape::Vector(_), trips, .. }) = verdict {
        return remark(
            header,
            RemarkKind::Vectorised,
            format_args!("the loop is vectorised, {trips} iterations at a time"),
        );
    } else if let Some(Refusal { at, why, .. }) = not_vectorised.or(verdict.as_ref().err().copied())
    {
        remark(at, RemarkKind::NotVectorised, format_args!("the loop is not vectorised: {why}"));
    }
    let is_check = |&id: &InstId| may_fail_check(program, function, id);
    match verdict {
        Ok(plan) => {
            remark(
                header,
                RemarkKind::ChecksRemoved,
                format_args!("the loop runs without the checks that follow its counter"),
            );
            for check in
                plan.trip.nodes.iter().filter(|node| node.op == Op::TrapIf && !node.is_removed)
            {
                let why = "what it tests does not move by a constant step";
                remark(
                    check.source,
                    RemarkKind::CheckKept,
                    format_args!("the check is made in each iteration: {why}"),
                );
            }
        }
        Err(Refusal { why, .. }) => {
            for check in body.blocks().flat_map(|block| function.body_of(block)).filter(is_check) {
                let message = format_args!(
                    "the loop keeps this check, unless an earlier test implies it: {why}"
                );
                remark(check, RemarkKind::CheckKept, message);
            }
        }
    }
}

/// Whether `id` has a check, other than one that its constant operands are sure to pass.
fn may_fail_check(program: &Program, function: &Function, id: InstId) -> bool {
    let inst = function.inst(id);
    let word = |value| constant_or_length(program, function, value).map(Const::to_word);
    let known = |at: usize| match function.inst(inst.words[at]) {
        part if part.op == Op::Subslice => word(part.words[2])?.checked_sub(word(part.words[1])?),
        _ => word(inst.words[at]),
    };
    let passes = || match inst.op {
        Op::Element => Some(known(1)? < known(0)?),
        Op::Subslice => Some(known(1)? <= known(2)? && known(2)? <= known(0)?),
        Op::AsVector => Some(inst.ty.pointee()?.as_value()?.lanes()? as u64 <= known(0)?),
        Op::TrapIf => Some(known(0)? == 0),
        _ => Some(true),
    };
    passes() != Some(true)
}

impl Plan {
    /// About how many instructions it adds.
    fn size(&self) -> usize {
        let copies =
            if let Shape::Scalar = self.shape { self.trips } else { 1 + self.rest.iter().len() };
        copies * self.trip.nodes.len() + 8 * (self.limits.len() + self.alias_checks.len())
    }

    /// Tells the copier that no back edge leads to the guard. If one edge does, the guard then sees
    /// which of its arguments are constants.
    pub fn prepare(&self, copier: &mut Copier<'_>) {
        let outline = copier.source.outline;
        let is_outside = |&from: &BlockId| outline.loop_of(from) != outline.loop_of(self.header);
        copier.blocks[self.header.index()].entries =
            outline.entries(self.header).filter(is_outside).count() as u32;
    }

    /// Writes the guard and the fast loop where the original's header would have been.
    pub fn write(&self, copier: &mut Copier<'_>, settings: Settings) {
        let Some(mut skeleton) = skeleton::Skeleton::open(self, copier, settings) else { return };
        match &self.shape {
            Shape::Scalar => skeleton.stage(self.trips, scalar::write, |_, ()| {}),
            Shape::Vector(vectors) => {
                for lanes in [self.trips].into_iter().chain(self.rest) {
                    skeleton.stage(
                        lanes,
                        |skeleton| vector::write(skeleton, vectors),
                        |skeleton, lanes| lanes.finish(skeleton),
                    );
                }
            }
        }
        skeleton.close();
    }
}
